//! Problems, and the revisions that they have had in force.

use std::sync::Arc;

use super::db::driver::{Access, Fetch};
use super::db::sql::{Json, Sql, row, sql};
use super::{Result, Store, epoch, folders};
use crate::model::{ContentHash, RevisionId};
use crate::problem::{Problem, Revision};

/// Parsed revisions are kept until they have this many tests between them.
pub(super) const CACHED_TESTS: u64 = 200_000;

/// How many revisions back one file for all tests may have been made.
const EARLIER_REVISIONS: usize = 20;

row! {
    #[derive(Debug, Clone)]
    pub struct ProblemRow {
        pub name: String,
        /// The one in force, and its hash.
        pub revision: RevisionId,
        pub hash: ContentHash,
        /// The one that came into force for the first time last. It differs after a return to an earlier one.
        pub newest: RevisionId,
        pub withdrawn: bool,
        /// The place of the folder that the revision came from.
        pub published_from: String,
    }
}

row! {
    /// What was found out about a revision when it was checked.
    #[derive(Debug, Clone, Default)]
    pub struct Measurements {
        pub derived_time_ms: Option<u64>,
        /// Absent for a revision of format 1, which was never checked.
        pub check_warnings: Option<Json<Vec<String>>>,
    }
}

row! {
    pub(super) struct RevisionRow {
        problem: String,
        hash: ContentHash,
        pub version: u64,
        pub definition: String,
    }
}

pub(super) fn revision_row(id: RevisionId) -> Sql {
    sql!(
        "SELECT problem, hash, version, definition FROM revisions WHERE id = ?",
        id
    )
}

pub(super) fn revisions_until(problem: &str, newest: RevisionId) -> Sql {
    sql!(
        "SELECT id FROM revisions WHERE problem = ? AND id + 0 <= ? ORDER BY id DESC LIMIT ?",
        problem,
        newest,
        EARLIER_REVISIONS
    )
}

fn all_rows() -> Sql {
    sql!(
        "SELECT p.name, p.revision, r.hash, p.withdrawn, p.published_from,
                (SELECT max(id + 0) FROM revisions WHERE problem = p.name) AS newest
         FROM problems p JOIN revisions r ON r.id = p.revision"
    )
}

pub(super) fn row_of(name: &str) -> Sql {
    all_rows().then(sql!("WHERE p.name = ?", name))
}

impl Store {
    pub async fn problems(&self) -> Result<Vec<ProblemRow>> {
        self.db.all(all_rows()).await
    }

    pub async fn problem(&self, name: &str) -> Result<Option<ProblemRow>> {
        self.db.optional(row_of(name)).await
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
        folders::forget(&mut tx, sql!("problem = ?", name));
        epoch::advance(&mut tx);
        tx.commit().await.map(drop)
    }

    pub async fn revision(&self, id: RevisionId) -> Result<Arc<Revision>> {
        let load = async {
            let row: RevisionRow = self.db.one(revision_row(id)).await?;
            let problem = Arc::new(Problem::from_spec(row.version, &row.definition)?);
            let max_score = problem.max_score(&vec![true; problem.tests.len()]);
            Ok(Arc::new(Revision {
                id,
                hash: row.hash,
                name: row.problem,
                problem,
                max_score,
            }))
        };
        self.revisions.get_or_insert_async(&id, load).await
    }

    /// Format 1 stored no maximum with a scored judging. It was always that of the whole revision.
    pub(super) async fn fill_max_score(
        &self,
        max_score: &mut Option<f64>,
        is_scored: bool,
        revision: RevisionId,
    ) -> Result<()> {
        if max_score.is_none() && is_scored {
            *max_score = self.revision(revision).await?.max_score;
        }
        Ok(())
    }

    /// The revisions that one file for all tests may have been made for, from `newest` backwards.
    pub async fn revisions_until(&self, problem: &str, newest: RevisionId) -> Result<Vec<RevisionId>> {
        self.db.all(revisions_until(problem, newest)).await
    }

    pub async fn measurements(&self, revision: RevisionId) -> Result<Measurements> {
        self.db
            .one(sql!(
                "SELECT derived_time_ms, check_warnings FROM revisions WHERE id = ?",
                revision
            ))
            .await
    }

    /// A revision's time limit, if it states one or one has been stored for it.
    pub async fn time_ms(&self, revision: &Revision) -> Result<Option<u64>> {
        let measurements = self.measurements(revision.id).await?;
        Ok(revision.problem.time_ms(measurements.derived_time_ms))
    }

    /// The time limit that was derived when the problem last had this hash, if it ever did.
    pub async fn earlier_time_ms(&self, problem: &str, hash: ContentHash) -> Result<Option<u64>> {
        let query = sql!(
            "SELECT derived_time_ms FROM revisions WHERE problem = ? AND hash = ?",
            problem,
            hash
        );
        Ok(self.db.optional(query).await?.flatten())
    }

    /// Stores a derived time limit, unless another worker was first. Returns the one that stands.
    pub async fn settle_time_ms(&self, revision: RevisionId, time_ms: u64) -> Result<u64> {
        let update = sql!(
            "UPDATE revisions SET derived_time_ms = ? WHERE id = ? AND derived_time_ms IS NULL",
            time_ms,
            revision
        );
        self.db.run(Access::Rows, update).await?;
        Ok(self.measurements(revision).await?.derived_time_ms.unwrap_or(time_ms))
    }
}
