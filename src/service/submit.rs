//! Rejudging.

use super::{Result, Service};
use crate::model::Filter;
use crate::store::Selection;

impl Service {
    /// Queues the submissions with these ids, or else all that pass the filter. Says how many.
    pub async fn rejudge(&self, ids: &[String], filter: Filter, all_tests: bool) -> Result<u64> {
        if ids.is_empty() && filter.problem.is_none() && filter.user.is_none() && filter.verdict.is_none() {
            return Err(super::Error::Usage(
                "say what to rejudge: ids, a problem, a user or a verdict".into(),
            ));
        }
        let mut selection = Selection {
            serials: Vec::new(),
            filter: self.checked(filter).await?,
        };
        for id in ids {
            selection.serials.push(self.find_submission(id).await?);
        }
        selection.serials.sort();
        selection.serials.dedup();
        Ok(self.store.rejudge(&selection, all_tests).await?)
    }
}
