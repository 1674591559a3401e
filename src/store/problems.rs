//! Revisions, and the publishing of one together with the rejudging that it calls for.

use std::sync::Arc;

use super::db::driver::{Access, Fetch};
use super::db::sql::{Sql, row, sql};
use super::epoch;
use super::queue::Priority;
use super::queue::requeue::requeue;
use super::{Result, Store};
use crate::model::{ContentHash, Kind, Reason, RevisionId, Timestamp};
use crate::package::{KnownFiles, Reading, Stamp};
use crate::problem::{Problem, Revision};

/// Parsed revisions are kept until they have this many tests between them.
pub(super) const CACHED_TESTS: u64 = 200_000;

row! {
    struct RevisionRow {
        problem: String,
        hash: ContentHash,
        version: u64,
        definition: String,
    }
}

row! {
    #[derive(Debug, Clone)]
    pub struct ProblemRow {
        pub name: String,
        pub revision: RevisionId,
        pub is_withdrawn: bool,
        /// The machine and folder that the revision came from. Empty on SQLite, where there is one.
        pub published_from: String,
        /// Of this process's folder, when it was last read.
        folder_stamp: Option<String>,
        /// Whether that reading is the revision in force.
        pub is_in_step: bool,
    }
}

impl ProblemRow {
    /// Whether the folder had this stamp when it was last read.
    pub fn was_read_at(&self, stamp: Stamp) -> bool {
        self.folder_stamp == Some(stamp.0.to_string())
    }
}

/// Why a folder is published. On a shared database, that decides whether it may replace what is in force.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PublishReason {
    /// It changed. It must have been in step, and only the folder that moved on may go back.
    Noticed,
    /// judged itself edited it. It must have been in step.
    Edited,
    /// Someone asked for exactly this.
    Ordered,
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
    fn problem_rows(&self) -> Sql {
        sql!(
            "SELECT p.name, p.revision, p.withdrawn AS is_withdrawn, p.published_from, f.stamp AS folder_stamp,
                    CAST(CASE WHEN f.reading = r.hash AND p.withdrawn = 0 THEN 1 ELSE 0 END AS BIGINT) AS is_in_step
             FROM problems p JOIN revisions r ON r.id = p.revision LEFT JOIN folders f ON f.problem = p.name AND f.place = ?",
            &*self.place
        )
    }

    pub async fn problems(&self) -> Result<Vec<ProblemRow>> {
        self.db.all(self.problem_rows()).await
    }

    pub async fn problem(&self, name: &str) -> Result<Option<ProblemRow>> {
        self.db
            .optional(self.problem_rows().then(sql!("WHERE p.name = ?", name)))
            .await
    }

    /// Whether it is this process's folder that the revision in force came from.
    pub fn is_publisher_of(&self, row: &ProblemRow) -> bool {
        row.published_from == self.place
    }

    /// Takes a problem out of use and keeps all else. Only this process's folder brings it back unasked.
    pub async fn withdraw(&self, name: &str) -> Result<()> {
        let mut tx = self.db.write(Access::Alone).await?;
        tx.push(sql!(
            "UPDATE problems SET withdrawn = 1, published_from = ? WHERE name = ?",
            &*self.place,
            name
        ));
        tx.push(sql!("DELETE FROM folders WHERE problem = ?", name));
        epoch::advance(&mut tx);
        tx.commit().await.map(drop)
    }

    pub async fn known_files(&self, problem: &str) -> Result<KnownFiles> {
        let query = sql!(
            "SELECT file_stamps FROM folders WHERE problem = ? AND place = ?",
            problem,
            &*self.place
        );
        let stamps: Option<Vec<u8>> = self.db.optional(query).await?;
        Ok(KnownFiles::from_bytes(&stamps.unwrap_or_default()))
    }

    pub async fn revision(&self, id: RevisionId) -> Result<Arc<Revision>> {
        let load = async {
            let row: RevisionRow = self
                .db
                .one(sql!(
                    "SELECT problem, hash, version, definition FROM revisions WHERE id = ?",
                    id
                ))
                .await?;
            Ok(Arc::new(Revision {
                id,
                hash: row.hash,
                name: row.problem,
                problem: Problem::from_spec(row.version, &row.definition)?.into(),
            }))
        };
        self.revisions.get_or_insert_async(&id, load).await
    }

    pub async fn derived_time_ms(&self, revision: RevisionId) -> Result<Option<u64>> {
        self.db
            .one(sql!("SELECT derived_time_ms FROM revisions WHERE id = ?", revision))
            .await
    }

    /// Stores a derived time limit, unless another worker was first. Returns the one that stands.
    pub async fn settle_time_ms(&self, revision: RevisionId, time_ms: u64) -> Result<u64> {
        self.db
            .run(
                Access::Rows,
                sql!(
                    "UPDATE revisions SET derived_time_ms = ? WHERE id = ? AND derived_time_ms IS NULL",
                    time_ms,
                    revision
                ),
            )
            .await?;
        Ok(self.derived_time_ms(revision).await?.unwrap_or(time_ms))
    }

    /// Puts a reading of the folder in force. In the same transaction, every submission that
    /// `affects` picks is queued again. Returns the revision and how many those were, or nothing
    /// if the folder is out of date.
    pub async fn publish(
        &self,
        name: &str,
        reading: Reading,
        reason: PublishReason,
        affects: fn(&Change) -> bool,
    ) -> Result<Option<(RevisionId, u64)>> {
        self.put_contents(reading.contents).await?;
        let definition = reading.problem.to_spec();
        let hash = ContentHash::of(definition.as_bytes());
        let find = sql!("SELECT id FROM revisions WHERE problem = ? AND hash = ?", name, hash);

        let mut tx = self.db.write(Access::Alone).await?;
        let before: Option<ProblemRow> = tx
            .optional(self.problem_rows().then(sql!("WHERE p.name = ?", name)))
            .await?;
        let known: Option<RevisionId> = tx.optional(find.clone()).await?;
        tx.push(sql!(
            "INSERT INTO folders (problem, place, stamp, reading, file_stamps) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (problem, place) DO UPDATE
             SET stamp = excluded.stamp, reading = excluded.reading, file_stamps = excluded.file_stamps",
            name,
            &*self.place,
            reading.stamp.0.to_string(),
            hash,
            reading.known.to_bytes()
        ));
        if let Some(before) = &before {
            let is_unchanged = known == Some(before.revision) && !before.is_withdrawn;
            let may_replace = match reason {
                _ if before.is_withdrawn && self.is_publisher_of(before) => true,
                PublishReason::Noticed => before.is_in_step && (known.is_none() || self.is_publisher_of(before)),
                PublishReason::Edited => before.is_in_step,
                PublishReason::Ordered => true,
            };
            if is_unchanged || !may_replace {
                tx.commit().await?;
                return Ok(is_unchanged.then_some((before.revision, 0)));
            }
        }
        tx.push(sql!(
            "INSERT INTO revisions (problem, hash, published_at, version, definition) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            name, hash, Timestamp::now(), crate::problem::spec::VERSION, definition
        ));
        let id: RevisionId = tx.one(find).await?;
        tx.push(sql!(
            "INSERT INTO problems (name, revision, answers_need_programs, published_from) VALUES (?, ?, ?, ?)
             ON CONFLICT (name) DO UPDATE
             SET revision = excluded.revision, answers_need_programs = excluded.answers_need_programs,
                 published_from = excluded.published_from, withdrawn = 0",
            name,
            id,
            reading.problem.answers_need_programs(),
            &*self.place
        ));

        epoch::advance(&mut tx);

        let mut requeued = 0;
        if let Some(before) = before.filter(|before| before.revision != id) {
            let before = self.revision(before.revision).await?;
            // The change may be the cure for a judge error, whatever else it does.
            let mut chosen = sql!(
                "s.problem = ? AND (s.serial IN (SELECT submission FROM judgings WHERE latest = 1 AND verdict = 'judge_error')",
                name
            );
            let mut affected = Vec::new();
            for cohort in tx
                .all::<Cohort>(sql!(
                    "SELECT DISTINCT kind, seen, held_to FROM submissions WHERE problem = ?",
                    name
                ))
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
                chosen = chosen
                    .then(sql!("OR (s.kind, s.seen, s.held_to) IN (VALUES"))
                    .rows(affected)
                    .then(sql!(")"));
            }
            requeued = requeue(&mut tx, chosen.then(sql!(")")), Reason::ProblemChanged, Priority::Bulk).await?;
        }
        self.commit_requeued(tx).await?;
        Ok(Some((id, requeued)))
    }
}
