//! Decides which jobs have the slots. It has no clock and no threads.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use crate::model::UserId;

/// A job is a newcomer until it has used this much.
pub const FIRST_SHARE: Duration = Duration::from_secs(1);
/// While both kinds wait, long jobs are owed at most this for each second that newcomers get.
const MOST_OWED: f64 = 0.25;

#[derive(Default)]
pub struct Job {
    /// Absent while the job is being claimed.
    pub user: Option<UserId>,
    pub is_rejudge: bool,
    /// How long it waited in the queue, which tells how many others are there.
    pub queued: Duration,
    pub used: Duration,
    pub has_slot: bool,
}

impl Job {
    fn is_long(&self) -> bool {
        self.used >= FIRST_SHARE
    }
}

/// The least goes first, and of equals the job that came first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_rejudge: bool,
    other_slots_of_user: usize,
    is_out_of_turn: bool,
    /// It rises by one each time that the job's use doubles, so jobs of a like length do not keep swapping.
    use_level: Option<u32>,
}

pub struct Line {
    slots: usize,
    /// By their order of arrival.
    jobs: BTreeMap<u64, Job>,
    arrivals: u64,
    /// The seconds that long jobs are owed for giving way. Without this, a stream of newcomers would starve them.
    /// It is negative once their steps have run past what they were owed.
    owed_s: f64,
    /// It begins when they are owed a whole share, and ends when they have had it.
    is_turn_of_long_jobs: bool,
}

impl Line {
    pub fn new(slots: usize) -> Self {
        Self {
            slots,
            jobs: BTreeMap::new(),
            arrivals: 0,
            owed_s: 0.0,
            is_turn_of_long_jobs: false,
        }
    }

    pub fn join(&mut self) -> u64 {
        self.arrivals += 1;
        self.jobs.insert(self.arrivals, Job::default());
        self.grant_free_slots();
        self.arrivals
    }

    pub fn leave(&mut self, id: u64) {
        self.jobs.remove(&id);
        self.grant_free_slots();
    }

    pub fn job(&mut self, id: u64) -> &mut Job {
        self.jobs.get_mut(&id).expect("a job stays until it leaves")
    }

    pub fn users(&self) -> impl Iterator<Item = UserId> {
        self.jobs.values().filter_map(|job| job.user)
    }

    fn other_slots_of_user(&self, id: u64) -> usize {
        let user = self.jobs[&id].user;
        let others = self.jobs.iter().filter(|&(&other, _)| other != id);
        others
            .filter(|(_, job)| job.has_slot && user.is_some() && job.user == user)
            .count()
    }

    fn rank(&self, id: u64) -> Rank {
        let job = &self.jobs[&id];
        Rank {
            is_rejudge: job.is_rejudge,
            other_slots_of_user: self.other_slots_of_user(id),
            is_out_of_turn: job.is_long() != self.is_turn_of_long_jobs,
            use_level: (job.used.as_millis() / FIRST_SHARE.as_millis()).checked_ilog2(),
        }
    }

    fn is_newcomer(&self, id: u64) -> bool {
        let job = &self.jobs[&id];
        job.user.is_some() && !job.is_rejudge && !job.is_long() && self.other_slots_of_user(id) == 0
    }

    fn waiting(&self) -> impl Iterator<Item = u64> {
        self.jobs.iter().filter(|(_, job)| !job.has_slot).map(|(&id, _)| id)
    }

    fn grant_free_slots(&mut self) {
        let held = self.jobs.len() - self.waiting().count();
        for _ in held..self.slots {
            let Some(first) = self.waiting().min_by_key(|&id| self.rank(id)) else {
                break;
            };
            self.job(first).has_slot = true;
        }
    }

    /// The job stands in line again, and gets its slot back at once unless another goes first.
    pub fn give_up_slot(&mut self, id: u64) {
        self.job(id).has_slot = false;
        self.grant_free_slots();
    }

    /// What long jobs are owed for each second of a newcomer. Each of their users gets one share in the time that
    /// it takes to pass through the queue, as if they had gone to its end.
    fn owed_for_a_second_of(&self, newcomer: u64) -> f64 {
        let waiting = self.waiting().map(|id| &self.jobs[&id]);
        let users: HashSet<_> = waiting
            .filter(|job| job.is_long() && !job.is_rejudge)
            .map(|job| job.user)
            .collect();
        let one_pass = (self.jobs[&newcomer].queued * self.slots as u32).max(FIRST_SHARE);
        (users.len() as f64 * FIRST_SHARE.div_duration_f64(one_pass)).min(MOST_OWED)
    }

    /// Notes that a job has had its slot for `held` more, of which `charged` counts as its use.
    pub fn note_use(&mut self, id: u64, held: Duration, charged: Duration) {
        let held_s = held.as_secs_f64();
        let is_kept_waiting = |waiting: u64| !self.jobs[&waiting].is_long() && !self.jobs[&waiting].is_rejudge;
        if !self.jobs[&id].is_long() {
            self.owed_s += held_s * self.owed_for_a_second_of(id);
        } else if self.waiting().any(is_kept_waiting) {
            self.owed_s -= held_s;
        } else {
            // Time that no newcomer wants settles the account, whichever way it stands.
            self.owed_s -= self.owed_s.clamp(-held_s, held_s);
        }
        let threshold = if self.is_turn_of_long_jobs {
            Duration::ZERO
        } else {
            FIRST_SHARE
        };
        self.is_turn_of_long_jobs = self.owed_s > threshold.as_secs_f64();
        self.job(id).used += charged;
    }

    /// Takes the slot from a job in the middle of a step, if that is for a newcomer's sake. Says whether it did.
    pub fn displace(&mut self, id: u64) -> bool {
        let is_displaced = !self.is_newcomer(id)
            && (self.waiting()).any(|other| self.is_newcomer(other) && self.rank(other) < self.rank(id));
        if is_displaced {
            self.give_up_slot(id);
        }
        is_displaced
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job_of(line: &mut Line, user: i64, used_s: u64) -> u64 {
        let id = line.join();
        line.job(id).user = Some(UserId(user));
        line.job(id).used = Duration::from_secs(used_s);
        id
    }

    #[test]
    fn a_user_keeps_no_second_slot_while_another_waits() {
        let mut line = Line::new(2);
        let jobs = [(1, 0), (1, 0), (2, 100)].map(|(user, used_s)| job_of(&mut line, user, used_s));
        line.give_up_slot(jobs[1]);
        assert_eq!(jobs.map(|id| line.job(id).has_slot), [true, false, true]);
    }

    #[test]
    fn a_free_slot_goes_to_the_job_that_has_used_least_and_last_to_a_rejudge() {
        let mut line = Line::new(1);
        let jobs = [(1, 0), (2, 0), (3, 9), (4, 2), (5, 0)].map(|(user, used_s)| job_of(&mut line, user, used_s));
        let [mut holder, rejudge, long, short, new] = jobs;
        line.job(rejudge).is_rejudge = true;
        for next in [new, short, long, rejudge] {
            assert!(!line.job(next).has_slot);
            line.leave(holder);
            assert!(line.job(next).has_slot);
            holder = next;
        }
    }

    #[test]
    fn one_newcomer_displaces_one_long_job_and_no_other_newcomer() {
        let mut line = Line::new(3);
        let [first, second, new] = [(1, 2), (2, 2), (3, 0)].map(|(user, used_s)| job_of(&mut line, user, used_s));
        assert!(!line.displace(first), "nobody waits");
        let newest = job_of(&mut line, 4, 0);
        assert!(!line.displace(new));
        assert!(line.displace(first) && line.job(newest).has_slot);
        assert!(!line.displace(second));
    }

    /// How many of a thousand steps one long job gets, beside an endless stream of newcomers. It keeps its slot for
    /// `at_a_time` of them, as a slow test does.
    fn steps_of_long_job(queued: Duration, at_a_time: usize) -> usize {
        let step = Duration::from_millis(300);
        let mut line = Line::new(1);
        let long = job_of(&mut line, 1, 1);
        let mut newcomer = job_of(&mut line, 2, 0);
        let mut steps = 0;
        for _ in 0..1000 {
            if line.job(long).has_slot {
                steps += 1;
                line.note_use(long, step, step);
                if steps % at_a_time == 0 {
                    line.give_up_slot(long);
                }
            } else {
                line.job(newcomer).queued = queued;
                line.note_use(newcomer, step, step);
                let next = job_of(&mut line, 2, 0);
                line.leave(std::mem::replace(&mut newcomer, next));
            }
        }
        steps
    }

    #[test]
    fn a_long_job_gets_a_fifth_of_the_time_but_only_one_share_for_each_pass_through_a_long_queue() {
        for at_a_time in [1, 10] {
            let beside_short_queue = steps_of_long_job(Duration::ZERO, at_a_time);
            assert!((190..=210).contains(&beside_short_queue), "{beside_short_queue}");
            let beside_long_queue = steps_of_long_job(Duration::from_secs(19), at_a_time);
            assert!((45..=55).contains(&beside_long_queue), "{beside_long_queue}");
        }
    }

    #[test]
    fn long_jobs_carry_no_debt_out_of_a_quiet_time() {
        let minute = Duration::from_secs(60);
        let mut line = Line::new(1);
        let long = job_of(&mut line, 1, 1);
        let newcomer = job_of(&mut line, 2, 0);
        line.note_use(long, minute, minute);
        assert_eq!(line.owed_s, -60.0);
        line.leave(newcomer);
        line.note_use(long, 2 * minute, 2 * minute);
        assert_eq!(line.owed_s, 0.0);
    }
}
