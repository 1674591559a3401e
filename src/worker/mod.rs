//! Claims, grades and records until told to stop.
//!
//! A worker is a few tasks: some that work each [`Lane`], one that polls for what other processes
//! enqueue, one that keeps the leases up, and one that watches the problems folder. No failure of
//! the database ends any of them.

mod checking;
mod errands;
mod grading;
mod lane;
mod programs;
mod setback;
mod upkeep;
pub mod wait;
pub mod watch;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::info;

use crate::app::App;
use crate::grade::Slots;
use crate::model::Timestamp;
use crate::store::{Lane, WorkerRow};

/// The pause before the database is tried again after a failure.
const OUTAGE_PAUSE: Duration = Duration::from_millis(500);

/// A toolchain may be installed or mended while the worker runs.
const RETRY_LANGUAGE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Stop once nothing is queued or running.
    pub drain: bool,
    /// Offer problems whose folders change.
    pub watch: bool,
}

struct Worker {
    app: Arc<App>,
    row: WorkerRow,
    slots: Arc<Slots>,
    /// The tokens of the claims that are being worked on.
    claims: Mutex<HashSet<i64>>,
    /// The languages that it cannot run, why, and until when it will not try again.
    lacks: Mutex<BTreeMap<String, (String, Instant)>>,
    /// Brings the next heartbeat forward.
    news: Notify,
    stop: CancellationToken,
}

/// How the names of this process's workers begin.
fn name_prefix() -> String {
    format!(
        "{}:{}:",
        gethostname::gethostname().to_string_lossy(),
        std::process::id()
    )
}

/// Works until `stop`, and then finishes or releases what it has claimed.
pub async fn run(app: Arc<App>, options: Options, stop: CancellationToken) {
    let slots = app.config.worker.slots();
    // Containers may share a host name and a process id.
    let name = format!("{}{:04x}", name_prefix(), fastrand::u16(..));
    let row = WorkerRow {
        name,
        slots: slots as u64,
        started_at: Timestamp::now(),
        lacks: Default::default(),
    };
    let worker = Arc::new(Worker {
        app,
        row,
        slots: Slots::new(slots),
        claims: Mutex::default(),
        lacks: Mutex::default(),
        news: Notify::new(),
        stop: stop.child_token(),
    });
    worker
        .app
        .judge
        .toolbox
        .absent()
        .for_each(|(language, cause)| worker.note_lack(language.clone(), cause));
    info!(worker = worker.row.name, slots, database = %worker.app.config.database, "started");

    let mut tasks = JoinSet::new();
    if options.watch {
        // A worker that drains would otherwise end before a large problem is in force.
        let patience = if options.drain { Duration::MAX } else { watch::PATIENCE };
        tasks.spawn(watch::start(worker.app.clone(), patience, worker.stop.clone()).await);
    }
    // The leases are kept up until the last claim has been recorded.
    let finished = CancellationToken::new();
    let _on_panic = finished.clone().drop_guard();
    let heart = tokio::spawn(worker.clone().keep_leases(finished.clone()));
    tasks.spawn(worker.clone().poll(options.drain));
    tasks.spawn(worker.clone().listen());
    for lane in Lane::ALL {
        let loops = match lane {
            // While one batch is written, the next is read and graded.
            Lane::Small => slots.min(2),
            Lane::Program => slots,
            // One problem's long check must not hold up every other's.
            Lane::Check | Lane::Errand => 2,
            Lane::Large | Lane::Suspect => 1,
        };
        for _ in 0..loops {
            match lane {
                Lane::Program => tasks.spawn(worker.clone().work_programs()),
                _ => tasks.spawn(worker.clone().work(lane)),
            };
        }
    }
    tasks.join_all().await;
    finished.cancel();
    heart.await.expect("the heartbeat does not panic");
    if let Err(error) = worker.app.store().retire(&worker.row.name).await {
        tracing::warn!(%error, "cannot sign off, so this worker stays listed until its lease ends");
    }
    info!(worker = worker.row.name, "stopped");
}

impl Worker {
    fn claims(&self) -> std::sync::MutexGuard<'_, HashSet<i64>> {
        self.claims.lock().expect("nothing panics while holding the claims")
    }

    fn note_lack(&self, language: String, cause: String) {
        self.lacks
            .lock()
            .expect("nothing panics while holding the list")
            .insert(language, (cause, Instant::now() + RETRY_LANGUAGE));
        self.news.notify_one();
    }

    /// The languages that it cannot run, and why.
    fn lacks(&self) -> BTreeMap<String, String> {
        let mut lacks = self.lacks.lock().expect("nothing panics while holding the list");
        lacks.retain(|_, (_, until)| *until > Instant::now());
        lacks
            .iter()
            .map(|(language, (cause, _))| (language.clone(), cause.clone()))
            .collect()
    }

    /// Sleeps, and says whether the worker is to go on afterwards.
    async fn pause(&self, duration: Duration) -> bool {
        self.stop
            .run_until_cancelled(tokio::time::sleep(duration))
            .await
            .is_some()
    }
}
