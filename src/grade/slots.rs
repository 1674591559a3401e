//! Shares a worker's slots among its jobs, a test at a time.
//!
//! A worker may hold more jobs than slots. Before each step, a job gives its slot up and stands in line
//! again, and whoever has had least goes first. So a short job runs through, and a long one gets what
//! the short ones leave. A step that has outlasted its patience is cut short for a newcomer, and is done
//! again later with twice the patience, so that every step ends at last.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::Result;
use crate::language::MustStop;
use crate::model::UserId;
use crate::sandbox::SandboxError;

/// A job is a newcomer until its tests have taken this long.
const FIRST_SHARE: Duration = Duration::from_secs(1);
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

#[derive(Default)]
struct Job {
    /// Absent while the job is being claimed.
    user: Option<UserId>,
    is_rejudge: bool,
    used: Duration,
    has_slot: bool,
}

/// The least goes first, and of equals the job that came first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_rejudge: bool,
    other_slots_of_user: usize,
    /// It rises by one each time that the job's use doubles, so jobs of a like length do not keep swapping.
    use_level: u32,
}

#[derive(Default)]
struct Line {
    /// By their order of arrival.
    jobs: BTreeMap<u64, Job>,
    arrivals: u64,
}

impl Line {
    fn job(&mut self, id: u64) -> &mut Job {
        self.jobs.get_mut(&id).expect("a job stays for as long as its turn")
    }

    fn rank(&self, id: u64) -> Rank {
        let job = &self.jobs[&id];
        let is_sibling =
            |&(&other_id, other): &(&u64, &Job)| other_id != id && other.has_slot && other.user == job.user;
        let shares = job.used.as_millis() / FIRST_SHARE.as_millis();
        Rank {
            is_rejudge: job.is_rejudge,
            other_slots_of_user: job.user.map_or(0, |_| self.jobs.iter().filter(is_sibling).count()),
            use_level: shares.checked_ilog2().map_or(0, |doublings| doublings + 1),
        }
    }

    fn waiting(&self) -> impl Iterator<Item = u64> {
        self.jobs.iter().filter(|(_, job)| !job.has_slot).map(|(&id, _)| id)
    }

    fn has_waiting_newcomer(&self) -> bool {
        self.waiting()
            .any(|id| self.jobs[&id].user.is_some() && self.rank(id) == Rank::default())
    }
}

pub struct Slots {
    count: usize,
    line: Mutex<Line>,
    granted: Condvar,
}

impl Slots {
    pub fn new(count: usize) -> Arc<Self> {
        Arc::new(Self {
            count,
            line: Mutex::default(),
            granted: Condvar::new(),
        })
    }

    fn line(&self) -> MutexGuard<'_, Line> {
        self.line.lock().expect("nothing panics while holding the line")
    }

    fn grant_free_slots(&self, line: &mut Line) {
        let held = line.jobs.values().filter(|job| job.has_slot).count();
        for _ in held..self.count {
            let Some(first) = line.waiting().min_by_key(|&id| line.rank(id)) else {
                break;
            };
            line.job(first).has_slot = true;
        }
        self.granted.notify_all();
    }

    /// The user of each job that is running or in line.
    pub fn users(&self) -> Vec<UserId> {
        self.line().jobs.values().filter_map(|job| job.user).collect()
    }

    /// A place in line, which can be taken before it is known whose job will have it.
    pub fn join(self: &Arc<Self>) -> Arc<Turn> {
        let mut line = self.line();
        line.arrivals += 1;
        let id = line.arrivals;
        line.jobs.insert(id, Job::default());
        self.grant_free_slots(&mut line);
        Arc::new(Turn {
            slots: self.clone(),
            id,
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

impl Turn {
    pub fn assign(&self, user: UserId, is_rejudge: bool) {
        let mut line = self.slots.line();
        let has_other_job = line
            .jobs
            .iter()
            .any(|(&id, job)| id != self.id && job.user == Some(user));
        let job = line.job(self.id);
        job.user = Some(user);
        job.is_rejudge = is_rejudge;
        if is_rejudge || has_other_job {
            self.settled_in.cancel();
        }
    }

    /// Returns once the job is no newcomer, and so would give way to one.
    pub async fn settled_in(&self) {
        self.settled_in.cancelled().await;
    }

    fn note_use(&self, line: &mut Line, used: Duration) {
        line.job(self.id).used = used;
        if used >= FIRST_SHARE {
            self.settled_in.cancel();
        }
    }

    fn give_up_slot(&self, line: &mut Line) {
        line.job(self.id).has_slot = false;
        self.slots.grant_free_slots(line);
    }

    /// Says how much the job has used so far.
    fn stand_in_line(&self, must_stop: MustStop) -> Result<Duration> {
        let mut line = self.slots.line();
        self.give_up_slot(&mut line);
        while !must_stop() {
            let job = line.job(self.id);
            if job.has_slot {
                return Ok(job.used);
            }
            let woken = self.slots.granted.wait_timeout(line, LOOK);
            line = woken.expect("nothing panics while holding the line").0;
        }
        Err(SandboxError::Stopped.into())
    }

    /// Notes what a step has used, and says whether it has lost its slot.
    fn gives_way(&self, used: Duration, is_overdue: bool) -> bool {
        let mut line = self.slots.line();
        self.note_use(&mut line, used);
        let gives_way = is_overdue && line.rank(self.id) > Rank::default() && line.has_waiting_newcomer();
        if gives_way {
            self.give_up_slot(&mut line);
        }
        gives_way
    }

    /// Does `work` in a slot, as often as it is cut short. The submitter's own program must be run with the
    /// [`MustStop`] that `work` is given. Patience is counted from the first time that this is asked.
    pub fn take<T>(&self, step: Step, must_stop: MustStop, work: impl Fn(MustStop) -> Result<T>) -> Result<T> {
        let mut patience = step.patience();
        loop {
            let used_before = self.stand_in_line(must_stop)?;
            let started = Instant::now();
            let used = || used_before + step.charge(started.elapsed());
            let program_started = OnceLock::new();
            let was_cut = AtomicBool::new(false);
            let outcome = work(&|| {
                let is_overdue = program_started.get_or_init(Instant::now).elapsed() > patience;
                if !was_cut.load(Ordering::SeqCst) && self.gives_way(used(), is_overdue) {
                    was_cut.store(true, Ordering::SeqCst);
                }
                was_cut.load(Ordering::SeqCst) || must_stop()
            });
            self.note_use(&mut self.slots.line(), used());
            match outcome {
                Err(error) if error.was_stopped() && was_cut.into_inner() => patience = patience.saturating_mul(2),
                outcome => return outcome,
            }
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut line = self.slots.line();
        line.jobs.remove(&self.id);
        self.slots.grant_free_slots(&mut line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job_of(slots: &Arc<Slots>, user: i64, used_s: u64) -> Arc<Turn> {
        let turn = slots.join();
        turn.assign(UserId(user), false);
        turn.note_use(&mut slots.line(), Duration::from_secs(used_s));
        turn
    }

    fn has_slot(turn: &Turn) -> bool {
        turn.slots.line().job(turn.id).has_slot
    }

    #[test]
    fn a_user_keeps_no_second_slot_while_another_waits() {
        let slots = Slots::new(2);
        let [first, second] = [0, 0].map(|used_s| job_of(&slots, 1, used_s));
        let other = job_of(&slots, 2, 100);
        second.give_up_slot(&mut slots.line());
        assert_eq!(
            [&first, &second, &other].map(|turn| has_slot(turn)),
            [true, false, true]
        );
    }

    #[test]
    fn a_free_slot_goes_to_the_job_that_has_used_least_and_last_to_a_rejudge() {
        let slots = Slots::new(1);
        let mut holder = job_of(&slots, 1, 0);
        let rejudge = slots.join();
        rejudge.assign(UserId(2), true);
        let [long, short, new] = [(3, 9), (4, 2), (5, 0)].map(|(user, used_s)| job_of(&slots, user, used_s));
        for next in [new, short, long, rejudge] {
            assert!(!has_slot(&next));
            drop(std::mem::replace(&mut holder, next));
            assert!(has_slot(&holder));
        }
    }

    #[test]
    fn only_one_overdue_step_gives_way_to_one_newcomer() {
        let slots = Slots::new(2);
        let [first, second] = [1, 2].map(|user| job_of(&slots, user, 0));
        let used = 2 * FIRST_SHARE;
        assert!(!first.gives_way(used, true), "nobody waits");
        let newcomer = job_of(&slots, 3, 0);
        assert!(!first.gives_way(used, false), "it has patience left");
        assert!(first.gives_way(used, true) && has_slot(&newcomer));
        assert!(!second.gives_way(used, true));
    }
}
