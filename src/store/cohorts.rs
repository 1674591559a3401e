//! Groups a problem's submissions by what they were handed in against.

use std::sync::Arc;

use super::db::driver::Fetch;
use super::db::sql::{row, sql};
use super::{Result, Store, StoreError};
use crate::model::{ContentHash, Kind, RevisionId};
use crate::upload::{EarlierTests, Timeline};

/// How many histories of tests are kept in memory.
pub(super) const CACHED_HISTORIES: usize = 32;

row! {
    /// The submissions to one problem that any change bears on in the same way.
    #[derive(Debug, Clone, PartialEq, Eq, Hash)]
    pub struct Cohort {
        pub kind: Kind,
        pub seen: RevisionId,
        pub held_to: RevisionId,
        /// They are held to the tests of this revision and of all before it. It is 0 for format 1.
        pub history_until: RevisionId,
        /// JSON, or empty if they have none.
        pub spare_files: String,
    }
}

row! {
    pub struct EarlierTest {
        pub name: String,
        pub input: ContentHash,
    }
}

impl Store {
    /// Every test that a problem has had in force up to a revision, oldest first.
    pub async fn test_history(&self, problem: &str, until: RevisionId) -> Result<Vec<EarlierTest>> {
        self.db
            .all(sql!(
                "SELECT name, input FROM test_history WHERE problem = ? AND since <= ? ORDER BY since",
                problem,
                until
            ))
            .await
    }

    /// Revisions only ever come after `until`, so the answer never changes.
    async fn earlier_tests(&self, problem: &str, until: RevisionId) -> Result<Arc<EarlierTests>> {
        let load = async {
            let tests = self.test_history(problem, until).await?;
            let (names, inputs) = tests.into_iter().map(|test| (test.name, test.input)).unzip();
            Ok(Arc::new(EarlierTests { names, inputs }))
        };
        self.histories.get_or_insert_async(&until, load).await
    }

    pub async fn timeline(&self, cohort: &Cohort) -> Result<Timeline> {
        let seen = self.revision(cohort.seen).await?;
        let spares = match cohort.spare_files.as_str() {
            "" => Vec::new(),
            json => serde_json::from_str(json).map_err(StoreError::damaged)?,
        };
        Ok(Timeline {
            seen: seen.problem.clone(),
            held_to: self.revision(cohort.held_to).await?.problem.clone(),
            earlier: self.earlier_tests(&seen.name, cohort.history_until).await?,
            spares,
        })
    }
}
