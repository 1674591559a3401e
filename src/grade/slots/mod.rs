//! Shares a worker's slots among its jobs, a test at a time.
//!
//! A worker may hold more jobs than slots. Before each step, a job gives its slot up and stands in line
//! again, and whoever has had least goes first. So a short job runs through, and long ones get what the
//! short ones leave, and a share that keeps them from starving. A step that has outlasted its patience is
//! cut short for a newcomer, and is done again later with twice the patience, so that every step ends at last.

mod line;

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::Result;
use crate::language::MustStop;
use crate::model::UserId;
use crate::sandbox::SandboxError;
use line::{FIRST_SHARE, Line};

/// A compiler's patience. Nor does this much count against its job.
const USUAL_COMPILE: Duration = Duration::from_secs(5);
/// How often a job in line asks whether the worker is stopping.
const LOOK: Duration = Duration::from_millis(50);

/// What a job needs a slot for.
#[derive(Clone, Copy)]
pub enum Step {
    Compile,
    Test {
        time_limit: Duration,
    },
    /// Judging one answer file, which is never cut short.
    Check,
}

impl Step {
    fn patience(self) -> Duration {
        match self {
            Self::Compile => USUAL_COMPILE,
            Self::Test { time_limit } => time_limit,
            Self::Check => Duration::MAX,
        }
    }

    fn charge(self, taken: Duration) -> Duration {
        match self {
            Self::Compile => taken.saturating_sub(USUAL_COMPILE),
            Self::Test { .. } | Self::Check => taken,
        }
    }
}

pub struct Slots {
    line: Mutex<Line>,
    granted: Condvar,
}

impl Slots {
    pub fn new(count: usize) -> Arc<Self> {
        Arc::new(Self {
            line: Line::new(count).into(),
            granted: Condvar::new(),
        })
    }

    fn line(&self) -> MutexGuard<'_, Line> {
        self.line.lock().expect("nothing panics while holding the line")
    }

    /// The user of each job that is running or in line.
    pub fn users(&self) -> Vec<UserId> {
        self.line().users().collect()
    }

    /// A place in line, which can be taken before it is known whose job will have it.
    pub fn join(self: &Arc<Self>) -> Arc<Turn> {
        Arc::new(Turn {
            slots: self.clone(),
            id: self.line().join(),
            settled_in: CancellationToken::new(),
        })
    }
}

/// One job's place among the slots, until it is dropped.
pub struct Turn {
    slots: Arc<Slots>,
    id: u64,
    settled_in: CancellationToken,
}

/// One try at a step.
struct Lap {
    step: Step,
    patience: Duration,
    started: Instant,
    /// How much of it the line has been told of.
    noted: Duration,
    program_started: Option<Instant>,
    was_cut: bool,
}

impl Turn {
    pub fn assign(&self, user: UserId, is_rejudge: bool, queued: Duration) {
        let mut line = self.slots.line();
        if is_rejudge || line.users().any(|other| other == user) {
            self.settled_in.cancel();
        }
        let job = line.job(self.id);
        job.user = Some(user);
        job.is_rejudge = is_rejudge;
        job.queued = queued;
    }

    /// Returns once the job is no newcomer, and so would give way to one.
    pub async fn settled_in(&self) {
        self.settled_in.cancelled().await;
    }

    fn stand_in_line(&self, must_stop: MustStop) -> Result<()> {
        let mut line = self.slots.line();
        line.give_up_slot(self.id);
        if !line.job(self.id).has_slot {
            self.slots.granted.notify_all();
        }
        while !must_stop() {
            if line.job(self.id).has_slot {
                return Ok(());
            }
            let woken = self.slots.granted.wait_timeout(line, LOOK);
            line = woken.expect("nothing panics while holding the line").0;
        }
        Err(SandboxError::Stopped.into())
    }

    fn note_use(&self, lap: &mut Lap) {
        let taken = lap.started.elapsed();
        let charged = lap.step.charge(taken) - lap.step.charge(lap.noted);
        let mut line = self.slots.line();
        line.note_use(self.id, taken - lap.noted, charged);
        lap.noted = taken;
        if line.job(self.id).used >= FIRST_SHARE {
            self.settled_in.cancel();
        }
    }

    /// Asked again and again while the submitter's program runs.
    fn is_cut_short(&self, lap: &mut Lap) -> bool {
        if lap.was_cut {
            return true;
        }
        self.note_use(lap);
        let is_overdue = lap.program_started.get_or_insert_with(Instant::now).elapsed() > lap.patience;
        lap.was_cut = is_overdue && self.slots.line().displace(self.id);
        if lap.was_cut {
            self.slots.granted.notify_all();
        }
        lap.was_cut
    }

    /// Does `work` in a slot, as often as it is cut short. The submitter's own program must be run with the
    /// [`MustStop`] that `work` is given. Patience is counted from the first time that this is asked.
    pub fn take<T>(&self, step: Step, must_stop: MustStop, mut work: impl FnMut(MustStop) -> Result<T>) -> Result<T> {
        let mut patience = step.patience();
        loop {
            self.stand_in_line(must_stop)?;
            let shared_lap = Mutex::new(Lap {
                step,
                patience,
                started: Instant::now(),
                noted: Duration::ZERO,
                program_started: None,
                was_cut: false,
            });
            let lap = || shared_lap.lock().expect("nothing panics while holding the lap");
            let outcome = work(&|| self.is_cut_short(&mut lap()) || must_stop());
            self.note_use(&mut lap());
            match outcome {
                Err(error) if error.was_stopped() && lap().was_cut => patience = patience.saturating_mul(2),
                outcome => return outcome,
            }
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.slots.line().leave(self.id);
        self.slots.granted.notify_all();
    }
}
