//! Takes work out of the queue.
//!
//! A claim marks its rows with a fresh token and a lease. Everything that it later does to them
//! checks the token, so a worker that has lost a row can do nothing to it.

use std::sync::MutexGuard;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{HAD_TURN, Lane, Priority, hold_for, needing_none_of};
use crate::model::UserId;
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
    /// The users whose programs it is working on. Everyone else goes first.
    pub users_served: Vec<UserId>,
    /// It has work for every slot, and takes only a fresh submission of another user.
    pub only_newcomers: bool,
}

/// A worker that waits for a claim.
pub(in crate::store) struct Idle {
    request: ClaimRequest,
    sender: oneshot::Sender<Claim>,
}

/// Users are served in rotation, so a job of somebody else lies within this many rows behind the first of those
/// being served.
const LOOK_AHEAD: usize = 32;
/// While their jobs are passed over, the rotation stands still, and each can have this many ahead of a newcomer.
const BACKLOG: usize = 200;

impl ClaimRequest {
    fn first_of_lane(&self, count: u64) -> Sql {
        let runnable = needing_none_of(&self.lacks).filter(|_| self.lane != Lane::Small);
        let is_fresh = self.only_newcomers.then(|| sql!("AND priority = ?", Priority::Fresh));
        sql!("SELECT job FROM queue WHERE held_until IS NULL AND lane = ?", self.lane)
            .then_all([is_fresh, runnable])
            .then(sql!("ORDER BY priority, turn, job LIMIT ?", count))
    }

    /// Selects the jobs to claim.
    fn choice(&self) -> Sql {
        if self.users_served.is_empty() {
            return self.first_of_lane(self.lane.batch());
        }
        let is_served = sql!("(SELECT user_id FROM submissions WHERE serial = job) IN").list(self.users_served.clone());
        let is_newcomer = sql!("AND NOT").then(is_served.clone());
        let rows_of_each = if self.only_newcomers { BACKLOG } else { 1 };
        sql!("SELECT job FROM queue WHERE job {among}")
            .then(self.first_of_lane((rows_of_each * self.users_served.len() + LOOK_AHEAD) as u64))
            // Spelled so, it keeps the planner from walking the whole lane.
            .then(sql!("{/among} AND held_until + 0 IS NULL"))
            .then_all([self.only_newcomers.then_some(is_newcomer)])
            .then(sql!("ORDER BY priority,"))
            .then(is_served)
            .then(sql!(", turn, job LIMIT 1"))
    }

    /// A fresh token, and the statement that claims the chosen jobs and counts an attempt for each.
    fn statement(&self) -> (i64, Sql) {
        let token = fastrand::i64(..);
        let statement = sql!(
            "UPDATE queue SET token = ?, turn = ?, attempts = attempts + 1,",
            token,
            HAD_TURN
        )
        .then(hold_for(self.lease))
        .then(sql!("WHERE job {among}"))
        .then(self.choice())
        .then(sql!("{skip_locked} {/among}"));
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
                Some(claim) => self.pass_on(lane, claim),
                None if stop.is_cancelled() => break,
                None => self.try_claim(&request()).await?,
            };
            if claim.is_some() {
                return Ok(claim);
            }
        }
        Ok(None)
    }

    /// Claims work if any is waiting.
    pub async fn try_claim(&self, request: &ClaimRequest) -> Result<Option<Claim>> {
        let (token, statement) = request.statement();
        let size = self.db.run(Access::Queue, statement).await?;
        Ok(self.pass_on(request.lane, Claim { token, size }))
    }

    /// Gives the claim back unless it is empty. One that is full may have left work for the next worker.
    fn pass_on(&self, lane: Lane, claim: Claim) -> Option<Claim> {
        if claim.size == lane.batch() {
            self.notify(lane);
        }
        (claim.size > 0).then_some(claim)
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
            let size = tx.commit().await?;
            match sender.send(Claim { token, size }) {
                Ok(()) => served = (size > 0).then_some(request.lane),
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
