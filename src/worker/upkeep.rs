//! What a worker does by the clock: polling, renewing leases and watching the problems folder.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use tracing::{error, info, warn};

use super::{OUTAGE_PAUSE, Worker};
use crate::service::{Published, Watch};
use crate::store::{Json, WorkerRow};

/// A worker can miss four heartbeats in a row and keep its work.
const BEATS_PER_LEASE: u32 = 5;

impl Worker {
    /// Polling is the source of truth. The rings from within this process only come sooner.
    pub(super) async fn poll(self: Arc<Self>, drain: bool) {
        let store = &self.service.store;
        let mut recorded = store.recorded();
        while !self.stop.is_cancelled() {
            let mut pause = self.service.config.poll();
            match store.waiting(&self.lacks().into_keys().collect::<Vec<_>>()).await {
                Ok(waiting) if drain && waiting.is_drained => self.stop.cancel(),
                Ok(waiting) => waiting.lanes.into_iter().for_each(|lane| store.ring(lane)),
                Err(error) => {
                    error!(%error, "cannot read the queue");
                    pause = OUTAGE_PAUSE;
                }
            }
            tokio::select! {
                _ = self.pause(pause) => {}
                _ = recorded.changed(), if drain => {}
            }
        }
    }

    pub(super) async fn listen(self: Arc<Self>) {
        self.stop.run_until_cancelled(self.service.store.hear_of_work()).await;
    }

    pub(super) async fn keep_leases(self: Arc<Self>, finished: CancellationToken) {
        let lease = self.service.config.worker.lease;
        loop {
            let tokens = self.claims().iter().copied().collect();
            let row = WorkerRow { lacks: Json(self.lacks()), ..self.row.clone() };
            match self.service.store.heartbeat(&row, tokens, lease).await {
                Ok(0) => {}
                Ok(submissions) => warn!(submissions, "took over the work of a worker that died"),
                Err(error) => error!(%error, "cannot renew leases"),
            }
            if finished
                .run_until_cancelled(tokio::time::timeout(lease / BEATS_PER_LEASE, self.news.notified()))
                .await
                .is_none()
            {
                return;
            }
        }
    }

    pub(super) async fn watch_problems(self: Arc<Self>, mut watch: Watch) {
        const SHORTEST: Duration = Duration::from_secs(1);
        let mut pause = SHORTEST;
        while self.pause(pause).await {
            let started = Instant::now();
            // Many files are looked at less often, so that an idle worker stays idle.
            pause = match self.look_at_problems(&mut watch).await {
                0 => (started.elapsed() * 400).clamp(SHORTEST, 20 * SHORTEST),
                _ => SHORTEST,
            };
        }
    }

    /// Returns how many folders had changed.
    pub(super) async fn look_at_problems(&self, watch: &mut Watch) -> usize {
        let outcomes = self.service.look_for_changes(watch).await;
        let outcomes = outcomes.inspect_err(|error| error!(%error, "cannot look at the problems")).unwrap_or_default();
        for (problem, outcome) in &outcomes {
            match outcome {
                Ok(Published { revision, fault: None, requeued }) => {
                    info!(
                        problem,
                        revision = revision.hash.short(),
                        tests = revision.problem.tests.len(),
                        rejudging = requeued,
                        "in force"
                    );
                }
                Ok(Published { revision, fault: Some(fault), .. }) => {
                    warn!(
                        problem,
                        revision = revision.hash.short(),
                        fault,
                        "the folder cannot be used, so the last good revision stays in force"
                    );
                }
                Err(error) => warn!(problem, fault = error.to_string(), "cannot publish"),
            }
        }
        outcomes.len()
    }
}
