//! Revisions, and the publishing of one together with the rejudging that it calls for.

use std::sync::Arc;

use super::driver::Fetch;
use super::enqueue::{Priority, requeue};
use super::sql::{Json, json, row, sql};
use super::{Result, Store};
use crate::model::{ContentHash, Kind, Reason, RevisionId, Timestamp};
use crate::problem::{Known, Problem, Reading, Revision, Stamp};

/// How many parsed revisions are kept.
const CACHED_REVISIONS: usize = 64;

row! {
    #[derive(Debug, Clone)]
    pub struct ProblemRow {
        pub name: String,
        pub revision: RevisionId,
        folder_stamp: String,
    }
}

impl ProblemRow {
    /// Whether the revision was read from a folder with this stamp.
    pub fn was_read_at(&self, stamp: Stamp) -> bool {
        self.folder_stamp == stamp.0.to_string()
    }
}

row! {
    /// The submissions to one problem that any change bears on in the same way.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
    pub struct Cohort {
        pub kind: Kind,
        pub seen: RevisionId,
        pub held_to: RevisionId,
    }
}

/// A new revision as one cohort meets it.
pub struct Change<'a> {
    pub kind: Kind,
    pub seen: &'a Problem,
    pub held_to: &'a Problem,
    pub before: &'a Problem,
    pub after: &'a Problem,
}

impl Store {
    pub async fn problems(&self) -> Result<Vec<ProblemRow>> {
        self.db.all(sql!("SELECT name, revision, folder_stamp FROM problems")).await
    }

    pub async fn problem(&self, name: &str) -> Result<Option<ProblemRow>> {
        self.db.optional(sql!("SELECT name, revision, folder_stamp FROM problems WHERE name = ?", name)).await
    }

    pub async fn known_files(&self, problem: &str) -> Result<Known> {
        let stamps: Option<Vec<u8>> =
            self.db.optional(sql!("SELECT file_stamps FROM problems WHERE name = ?", problem)).await?;
        Ok(Known::from_bytes(&stamps.unwrap_or_default()))
    }

    pub async fn revision(&self, id: RevisionId) -> Result<Arc<Revision>> {
        let cache = || self.revisions.lock().expect("nothing panics while holding the cache");
        if let Some(revision) = cache().get(&id) {
            return Ok(revision.clone());
        }
        let (name, hash, Json(problem)) =
            self.db.one(sql!("SELECT problem, hash, definition FROM revisions WHERE id = ?", id)).await?;
        let revision = Arc::new(Revision { id, hash, name, problem });
        let mut cache = cache();
        if cache.len() >= CACHED_REVISIONS {
            cache.clear();
        }
        cache.insert(id, revision.clone());
        Ok(revision)
    }

    pub async fn derived_time_ms(&self, revision: RevisionId) -> Result<Option<u64>> {
        self.db.one(sql!("SELECT derived_time_ms FROM revisions WHERE id = ?", revision)).await
    }

    /// Stores a derived time limit, unless another worker was first. Returns the one that stands.
    pub async fn settle_time_ms(&self, revision: RevisionId, time_ms: u64) -> Result<u64> {
        self.db
            .run(sql!(
                "UPDATE revisions SET derived_time_ms = ? WHERE id = ? AND derived_time_ms IS NULL",
                time_ms,
                revision
            ))
            .await?;
        Ok(self.derived_time_ms(revision).await?.unwrap_or(time_ms))
    }

    /// Puts a reading of the folder in force. In the same transaction, every submission that
    /// `affects` picks is queued again. Returns the revision and how many those were.
    pub async fn publish(
        &self,
        name: &str,
        reading: Reading,
        affects: fn(&Change) -> bool,
    ) -> Result<(RevisionId, u64)> {
        self.put_contents(reading.contents).await?;
        let definition = json(&reading.problem);
        let hash = ContentHash::of(definition.as_bytes());

        let mut tx = self.db.write().await?;
        let before: Option<RevisionId> =
            tx.optional(sql!("SELECT revision FROM problems WHERE name = ?", name)).await?;
        tx.push(sql!(
            "INSERT INTO revisions (problem, hash, published_at, definition) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            name, hash, Timestamp::now(), definition
        ));
        let id: RevisionId =
            tx.one(sql!("SELECT id FROM revisions WHERE problem = ? AND hash = ?", name, hash)).await?;
        tx.push(sql!(
            "INSERT INTO problems (name, revision, answers_need_programs, folder_stamp, file_stamps) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (name) DO UPDATE
             SET revision = excluded.revision, answers_need_programs = excluded.answers_need_programs,
                 folder_stamp = excluded.folder_stamp, file_stamps = excluded.file_stamps",
            name, id, i64::from(reading.problem.answers_need_programs()), reading.stamp.0.to_string(), reading.known.to_bytes()
        ));

        let mut requeued = 0;
        if let Some(before) = before.filter(|&before| before != id) {
            let before = self.revision(before).await?;
            // The change may be the cure for a judge error, whatever else it does.
            let mut chosen = sql!(
                "s.problem = ? AND (s.serial IN (SELECT submission FROM judgings WHERE latest = 1 AND verdict = 'judge_error')",
                name
            );
            let mut affected = Vec::new();
            for cohort in tx
                .all::<Cohort>(sql!("SELECT DISTINCT kind, seen, held_to FROM submissions WHERE problem = ?", name))
                .await?
            {
                let (seen, held_to) = (self.revision(cohort.seen).await?, self.revision(cohort.held_to).await?);
                let (seen, held_to) = (&seen.problem, &held_to.problem);
                if affects(&Change {
                    kind: cohort.kind,
                    seen,
                    held_to,
                    before: &before.problem,
                    after: &reading.problem,
                }) {
                    affected.push([cohort.kind.as_str().into(), cohort.seen.into(), cohort.held_to.into()]);
                }
            }
            if !affected.is_empty() {
                chosen = chosen.then(sql!("OR (s.kind, s.seen, s.held_to) IN (VALUES")).rows(affected).then(sql!(")"));
            }
            requeued = requeue(&mut tx, chosen.then(sql!(")")), Reason::ProblemChanged, Priority::Bulk).await?;
        }
        tx.commit().await?;
        self.ring_every_lane();
        Ok((id, requeued))
    }
}
