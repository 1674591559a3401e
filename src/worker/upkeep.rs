//! What a worker does by the clock: polling and renewing leases.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use tracing::{error, warn};

use super::{OUTAGE_PAUSE, Worker};
use crate::store::{Json, WorkerRow};

/// A worker can miss four heartbeats in a row and keep its work.
const BEATS_PER_LEASE: u32 = 5;

/// How long an idle worker goes by the hint that nothing has changed.
const LONGEST_REST: Duration = Duration::from_millis(250);

impl Worker {
    /// Polling is the source of truth. The notifications from within this process only come sooner.
    pub(super) async fn poll(self: Arc<Self>, drain: bool) {
        let store = self.app.store();
        let mut recorded = store.recorded();
        while !self.stop.is_cancelled() {
            let mut pause = self.app.config.poll();
            match store.waiting(&self.lacks().into_keys().collect::<Vec<_>>()).await {
                Ok(waiting) if drain && waiting.is_drained => self.stop.cancel(),
                Ok(waiting) => waiting.lanes.into_iter().for_each(|lane| store.notify(lane)),
                Err(error) => {
                    error!(%error, "cannot read the queue");
                    pause = OUTAGE_PAUSE;
                }
            }
            let rest = async {
                let until = Instant::now() + LONGEST_REST;
                // A write is sure to be seen only by looks that come soon after it.
                let may_trust_hint = !drain && pause <= LONGEST_REST / 5;
                while self.pause(pause).await && may_trust_hint && Instant::now() < until && store.seems_unchanged() {}
            };
            tokio::select! {
                () = rest => {}
                _ = recorded.changed(), if drain => {}
            }
        }
    }

    pub(super) async fn listen(self: Arc<Self>) {
        self.stop.run_until_cancelled(self.app.store().hear_of_work()).await;
    }

    pub(super) async fn keep_leases(self: Arc<Self>, finished: CancellationToken) {
        let lease = self.app.config.worker.lease;
        loop {
            let tokens = self.claims().iter().copied().collect();
            let row = WorkerRow {
                lacks: Json(self.lacks()),
                ..self.row.clone()
            };
            match self
                .app
                .store()
                .heartbeat(&row, tokens, lease, self.max_attempts())
                .await
            {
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
}
