//! The lanes of the queue, and reading what is in them.

pub(super) mod claim;
pub(super) mod enqueue;
pub(super) mod record;
pub(super) mod requeue;
pub(super) mod workers;

use std::time::Duration;

use crate::model::{CandidateId, ErrandId, Reason, RevisionId, Serial, SubmissionId, Timestamp, UserId};
use crate::store::cohorts::Cohort;
use crate::store::db::driver::Fetch;
use crate::store::db::sql::{Json, Sql, Value, in_runs, row, sql};
use crate::store::{Result, Store, StoredFiles};
use claim::Claim;
use enqueue::NewSubmission;

/// Work of one cost. Each lane has its own share of a worker, so none holds up another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Small answer files, claimed by the hundred.
    Small,
    /// Large answer files, claimed one at a time.
    Large,
    /// Whatever runs in the sandbox or has large answers to compare, claimed one at a time.
    Program,
    /// Whatever workers have died on more than once. One at a time, so that a submission which kills
    /// workers uses up only its own attempts.
    Suspect,
    /// Checks of problems.
    Check,
    /// What a server with no worker of its own is waiting for.
    Errand,
}

impl Lane {
    pub const ALL: [Self; 6] = [
        Self::Small,
        Self::Large,
        Self::Program,
        Self::Suspect,
        Self::Check,
        Self::Errand,
    ];
    pub(in crate::store) const SMALL_BYTES: usize = 32 << 10;

    pub(in crate::store) fn of(new: &NewSubmission) -> Self {
        let spare_bytes: usize = new.hand_in.spares.iter().map(|spare| spare.1.len()).sum();
        match new.files.size() + spare_bytes {
            _ if new.needs_slot => Self::Program,
            0..=Self::SMALL_BYTES => Self::Small,
            _ => Self::Large,
        }
    }

    /// How many submissions one claim takes.
    pub fn batch(self) -> u64 {
        if self == Self::Small { 1024 } else { 1 }
    }
}

impl From<Lane> for Value {
    fn from(lane: Lane) -> Self {
        (lane as i64).into()
    }
}

/// A job's kind and subject. The queue keeps both in its one key, which spares it an index.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum JobId {
    Judging(Serial),
    Check(CandidateId),
    Errand(ErrandId),
}

impl From<JobId> for Value {
    fn from(job: JobId) -> Self {
        let (kind, subject) = match job {
            JobId::Judging(serial) => (0, serial.0),
            JobId::Check(candidate) => (1, candidate.0),
            JobId::Errand(errand) => (2, errand.0),
        };
        Self::from((kind << 56) + subject)
    }
}

/// The turn of a job that has been claimed. Should it come back, it goes first, and does not set the rotation back.
const HAD_TURN: i64 = -1;

/// Within a lane, the first of these goes first.
#[derive(Clone, Copy)]
pub(super) enum Priority {
    Fresh,
    /// A rejudge of submissions that someone named.
    Named,
    Bulk,
}

impl From<Priority> for Value {
    fn from(priority: Priority) -> Self {
        (priority as i64).into()
    }
}

row! {
    /// A claimed submission.
    #[derive(Debug)]
    pub struct JudgingJob {
        pub serial: Serial,
        pub id: SubmissionId,
        pub user_id: UserId,
        pub cohort: Cohort,
        pub current: RevisionId,
        pub number: u64,
        pub reason: Reason,
        /// This one included.
        pub attempts: u64,
        pub enqueued_at: Timestamp,
        /// A [`Layout`](crate::model::Layout) as JSON.
        pub layout: String,
        pub oversize: Option<Json<Vec<usize>>>,
        /// Not loaded once the attempts are used up, since loading may be what kills workers.
        pub contents: Option<StoredFiles>,
    }
}

row! {
    /// A claimed candidate.
    #[derive(Debug)]
    pub struct CheckJob {
        pub candidate: CandidateId,
        pub problem: String,
        /// This one included.
        pub attempts: u64,
    }
}

row! {
    /// A judging that is owed.
    pub struct Owed {
        pub serial: Serial,
        /// The language that its worker must have, if any.
        pub needs: String,
    }
}

/// A glance at the queue.
#[derive(Debug)]
pub struct Waiting {
    /// The lanes with something to claim.
    pub lanes: Vec<Lane>,
    /// Nothing is running or resting, and nothing is waiting that this worker could do.
    pub is_drained: bool,
}

pub(in crate::store) fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

/// The assignments that keep a row of the queue from being claimed for a while.
pub(in crate::store) fn hold_for(duration: Duration) -> Sql {
    let hold_ms = milliseconds(duration);
    sql!("held_until = {now} + ?, hold_ms = ?", hold_ms, hold_ms)
}

/// `AND …` for the rows of the queue that need none of these languages.
pub(in crate::store) fn needing_none_of(lacks: &[String]) -> Option<Sql> {
    (!lacks.is_empty()).then(|| sql!("AND needs NOT IN").list(lacks.iter().map(String::as_str)))
}

impl Store {
    /// How many jobs [`Self::load`] returns at most.
    pub const PAGE: usize = 256;

    /// The next page of a claim's judgings, after the one with the given serial.
    pub async fn load(&self, claim: &Claim, after: Serial, max_attempts: u64) -> Result<Vec<JudgingJob>> {
        let query = sql!(
            "SELECT s.serial, s.id, s.user_id, s.kind, s.seen, s.held_to, s.history_until, s.spare_files,
                    p.revision AS current, q.number, q.reason, q.attempts,
                    q.enqueued_at, h.layout, h.oversize, h.inflated_size,
                    CASE WHEN q.attempts <= ? THEN h.contents END AS contents
             FROM queue q
             JOIN submissions s ON s.serial = q.job
             JOIN problems p ON p.name = s.problem
             JOIN hand_ins h ON h.submission = q.job
             WHERE q.held_until IS NOT NULL AND q.token = ? AND q.job > ?
             ORDER BY q.job LIMIT ?",
            max_attempts,
            claim.token,
            after,
            Self::PAGE
        );
        self.db.queue().all(query).await
    }

    /// The check that a claim holds, if it holds one.
    pub async fn load_check(&self, claim: &Claim) -> Result<Option<CheckJob>> {
        let query = sql!(
            "SELECT c.id AS candidate, c.problem, q.attempts FROM queue q JOIN candidates c ON c.id = q.job - ?
             WHERE q.held_until IS NOT NULL AND q.token = ?",
            JobId::Check(CandidateId(0)),
            claim.token
        );
        self.db.queue().optional(query).await
    }

    /// Looks at the queue without writing. This is all that an idle worker does between heartbeats.
    pub async fn waiting(&self, lacks: &[String]) -> Result<Waiting> {
        // -1 stands for whatever is running or resting.
        let mut query =
            sql!("SELECT CAST(-1 AS BIGINT) WHERE EXISTS (SELECT 1 FROM queue WHERE held_until IS NOT NULL)");
        for lane in Lane::ALL {
            let select = sql!(
                "UNION ALL SELECT ? WHERE EXISTS (SELECT 1 FROM queue WHERE held_until IS NULL AND lane = ?",
                lane,
                lane
            );
            query = query.then(select).then_all([needing_none_of(lacks)]).then(sql!(")"));
        }
        let found: Vec<i64> = self.db.queue().all(query).await?;
        let lanes = Lane::ALL
            .into_iter()
            .filter(|&lane| found.contains(&(lane as i64)))
            .collect();
        Ok(Waiting {
            lanes,
            is_drained: found.is_empty(),
        })
    }

    /// Those of `serials` for which a judging is still owed.
    pub async fn still_queued(&self, serials: Vec<Serial>) -> Result<Vec<Owed>> {
        let mut owed = Vec::new();
        for run in in_runs(serials) {
            let query = sql!("SELECT job AS serial, needs FROM queue WHERE job IN").list(run);
            owed.extend(self.db.queue().all::<Owed>(query).await?);
        }
        Ok(owed)
    }
}
