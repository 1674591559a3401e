//! Takes work out of the queue.
//!
//! A claim marks its rows with a fresh token and a lease. Everything that it later does to them
//! checks the token, so a worker that has lost a row can do nothing to it.

use std::sync::MutexGuard;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Lane, hold_for, needing_none_of};
use crate::store::db::driver::{Access, Tx};
use crate::store::db::sql::{Sql, sql};
use crate::store::{Result, Store};

/// The right to record the results of some jobs.
#[derive(Debug)]
pub struct Claim {
    pub token: i64,
    pub size: u64,
}

/// What a worker asks for.
#[derive(Debug, Clone)]
pub struct ClaimRequest {
    pub lane: Lane,
    pub lease: Duration,
    /// The languages that it cannot run.
    pub lacks: Vec<String>,
}

/// A worker that waits for a claim.
pub(in crate::store) struct Idle {
    request: ClaimRequest,
    sender: oneshot::Sender<Claim>,
}

impl ClaimRequest {
    /// A fresh token, and the statement that claims the first of the lane and counts an attempt for each.
    fn statement(&self) -> (i64, Sql) {
        let token = fastrand::i64(..);
        let statement = sql!("UPDATE queue SET token = ?, attempts = attempts + 1,", token)
            .then(hold_for(self.lease))
            .then(sql!(
                "WHERE job {among} SELECT job FROM queue WHERE held_until IS NULL AND lane = ?",
                self.lane
            ));
        let runnable = needing_none_of(&self.lacks).filter(|_| self.lane != Lane::Small);
        let statement = statement.then_all([runnable]).then(sql!(
            "ORDER BY priority, turn, job LIMIT ? {skip_locked} {/among}",
            self.lane.batch()
        ));
        (token, statement)
    }
}

impl Store {
    /// Waits for work and claims it. Returns nothing once `stop` is cancelled.
    pub async fn next_claim(
        &self,
        request: impl Fn() -> ClaimRequest,
        stop: &CancellationToken,
    ) -> Result<Option<Claim>> {
        let lane = request().lane;
        while !stop.is_cancelled() {
            let (sender, mut handed) = oneshot::channel();
            self.idle(lane).push(Idle {
                request: request(),
                sender,
            });
            let claim = tokio::select! {
                biased;
                claim = &mut handed => claim.ok(),
                _ = stop.run_until_cancelled(self.arrivals[lane as usize].notified()) => {
                    handed.close();
                    self.idle(lane).retain(|idle| !idle.sender.is_closed());
                    handed.try_recv().ok()
                }
            };
            let claim = match claim {
                Some(claim) => claim,
                None if stop.is_cancelled() => break,
                None => {
                    let (token, statement) = request().statement();
                    Claim {
                        token,
                        size: self.db.run(Access::Queue, statement).await?,
                    }
                }
            };
            if claim.size == lane.batch() {
                self.notify(lane);
            }
            if claim.size > 0 {
                return Ok(Some(claim));
            }
        }
        Ok(None)
    }

    fn idle(&self, lane: Lane) -> MutexGuard<'_, Vec<Idle>> {
        self.idle[lane as usize]
            .lock()
            .expect("nothing panics while holding the list")
    }

    /// Commits a transaction that put work into `lanes`. If a worker in this process is idle, its
    /// claim shares that commit, which spares a verdict one of its three waits for the disk.
    pub(in crate::store) async fn commit_new_work(&self, mut tx: Tx, lanes: &[Lane]) -> Result<()> {
        tx.announce(lanes);
        let mut served = None;
        if let Some(Idle { request, sender }) = lanes.iter().find_map(|&lane| self.idle(lane).pop()) {
            let (token, statement) = request.statement();
            tx.push(statement);
            match sender.send(Claim {
                token,
                size: tx.commit().await?,
            }) {
                Ok(()) => served = Some(request.lane),
                // The submissions are stored whatever happens, and a claim that stays will lapse.
                Err(unwanted) => self
                    .release(unwanted)
                    .await
                    .unwrap_or_else(|error| tracing::warn!(%error, "cannot release a claim")),
            }
        } else {
            tx.commit().await?;
        }
        lanes
            .iter()
            .filter(|&&lane| Some(lane) != served)
            .for_each(|&lane| self.notify(lane));
        Ok(())
    }

    /// Gives a claim's work back, at no cost in attempts.
    pub async fn release(&self, claim: Claim) -> Result<()> {
        let release = sql!(
            "UPDATE queue SET token = NULL, held_until = NULL, attempts = attempts - 1
             WHERE held_until IS NOT NULL AND token = ?",
            claim.token
        );
        let mut tx = self.db.write(Access::Verdicts).await?;
        tx.push(release);
        self.commit_requeued(tx).await
    }

    /// Commits a transaction that may have put work into any lane.
    pub(in crate::store) async fn commit_requeued(&self, mut tx: Tx) -> Result<()> {
        tx.announce(&Lane::ALL);
        tx.commit().await?;
        Lane::ALL.into_iter().for_each(|lane| self.notify(lane));
        Ok(())
    }
}
