//! Claims, grades and records until told to stop.
//!
//! A worker is a few tasks: some that work each [`Lane`], one that polls for what other processes
//! enqueue, one that keeps the leases up, and one that watches the problems folder. No failure of
//! the database ends any of them.

mod grading;
mod lane;
mod upkeep;
pub mod wait;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::info;

use crate::model::Timestamp;
use crate::service::{Service, Watch};
use crate::store::{Lane, WorkerRow};

/// The pause before the database is tried again after a failure.
const OUTAGE_PAUSE: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Stop once nothing is queued or running.
    pub drain: bool,
    /// Publish problems whose folders change.
    pub watch: bool,
}

struct Worker {
    service: Arc<Service>,
    row: WorkerRow,
    /// The tokens of the claims that are being worked on.
    claims: Mutex<HashSet<i64>>,
    stop: CancellationToken,
}

/// Works until `stop`, and then finishes or releases what it has claimed.
pub async fn run(service: Arc<Service>, options: Options, stop: CancellationToken) {
    let slots = service.config.worker.slots();
    let host = gethostname::gethostname();
    // Containers may share a host name and a process id.
    let name = format!("{}:{}:{:04x}", host.to_string_lossy(), std::process::id(), fastrand::u16(..));
    let row = WorkerRow { name, slots: slots as u64, started_at: Timestamp::now() };
    let worker = Arc::new(Worker { service, row, claims: Mutex::default(), stop: stop.child_token() });
    info!(worker = worker.row.name, slots, database = %worker.service.config.database, "started");

    let mut tasks = JoinSet::new();
    if options.watch {
        let mut watch = Watch::default();
        worker.look_at_problems(&mut watch).await;
        tasks.spawn(worker.clone().watch_problems(watch));
    }
    // The leases are kept up until the last claim has been recorded.
    let finished = CancellationToken::new();
    let _on_panic = finished.clone().drop_guard();
    let heart = tokio::spawn(worker.clone().keep_leases(finished.clone()));
    tasks.spawn(worker.clone().poll(options.drain));
    for lane in Lane::ALL {
        // While one batch of small answers is written, the next is read and graded.
        let loops = if lane == Lane::Small { slots.min(2) } else { 1 };
        for _ in 0..loops {
            tasks.spawn(worker.clone().work(lane));
        }
    }
    tasks.join_all().await;
    finished.cancel();
    heart.await.expect("the heartbeat does not panic");
    if let Err(error) = worker.service.store.retire(&worker.row.name).await {
        tracing::warn!(%error, "cannot sign off, so this worker stays listed until its lease ends");
    }
    info!(worker = worker.row.name, "stopped");
}

impl Worker {
    fn claims(&self) -> std::sync::MutexGuard<'_, HashSet<i64>> {
        self.claims.lock().expect("nothing panics while holding the claims")
    }

    /// Sleeps, and says whether the worker is to go on afterwards.
    async fn pause(&self, duration: Duration) -> bool {
        self.stop.run_until_cancelled(tokio::time::sleep(duration)).await.is_some()
    }
}
