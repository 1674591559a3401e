//! The lanes of the queue, and reading what is in them.

pub(super) mod claim;
pub(super) mod enqueue;
pub(super) mod record;
pub(super) mod requeue;
pub(super) mod workers;

use std::time::Duration;

use crate::model::{Reason, RevisionId, Serial, SubmissionId, Timestamp};
use crate::store::db::driver::Fetch;
use crate::store::db::sql::{Sql, Value, in_runs, row, sql};
use crate::store::problems::Cohort;
use crate::store::{Result, Store};
use claim::Claim;
use enqueue::NewSubmission;

/// Work of one cost. Each lane has its own share of a worker, so none holds up another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Small answer files, claimed by the hundred.
    Small,
    /// Large answer files, claimed one at a time.
    Large,
    /// Whatever runs in the sandbox, one to a slot.
    Program,
    /// Whatever a worker held when it died. One at a time, so that a submission which kills
    /// workers uses up only its own attempts.
    Suspect,
}

impl Lane {
    pub const ALL: [Self; 4] = [Self::Small, Self::Large, Self::Program, Self::Suspect];
    pub(in crate::store) const SMALL_BYTES: usize = 32 << 10;

    pub(in crate::store) fn of(new: &NewSubmission) -> Self {
        match new.hand_in.contents.len() {
            _ if new.needs_sandbox => Self::Program,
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
    pub struct Job {
        pub serial: Serial,
        pub id: SubmissionId,
        pub cohort: Cohort,
        pub current: RevisionId,
        pub number: u64,
        pub reason: Reason,
        /// This one included.
        pub attempts: u64,
        pub enqueued_at: Timestamp,
        /// A [`Layout`](crate::model::Layout) as JSON.
        pub layout: String,
        /// Not loaded once the attempts are used up, since loading may be what kills workers.
        pub contents: Option<Vec<u8>>,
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

/// `AND …` for the rows of the queue that need none of these languages.
pub(in crate::store) fn needing_none_of(lacks: &[String]) -> Option<Sql> {
    (!lacks.is_empty()).then(|| sql!("AND needs NOT IN").list(lacks.iter().map(String::as_str)))
}

impl Store {
    /// How many jobs [`Self::load`] returns at most.
    pub const PAGE: usize = 256;

    /// The next page of a claim's jobs, after the one with the given serial.
    pub async fn load(&self, claim: &Claim, after: Serial, max_attempts: u64) -> Result<Vec<Job>> {
        let query = sql!(
            "SELECT s.serial, s.id, s.kind, s.seen, s.held_to, p.revision AS current, q.number, q.reason, q.attempts,
                    q.enqueued_at, h.layout, CASE WHEN q.attempts <= ? THEN h.contents END AS contents
             FROM queue q
             JOIN submissions s ON s.serial = q.submission
             JOIN problems p ON p.name = s.problem
             JOIN hand_ins h ON h.submission = q.submission
             WHERE q.held_until IS NOT NULL AND q.token = ? AND q.submission > ?
             ORDER BY q.submission LIMIT ?",
            max_attempts,
            claim.token,
            after,
            Self::PAGE
        );
        self.db.queue().all(query).await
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
            let query = sql!("SELECT submission AS serial, needs FROM queue WHERE submission IN").list(run);
            owed.extend(self.db.queue().all::<Owed>(query).await?);
        }
        Ok(owed)
    }
}
