//! Has submissions judged again.

use std::collections::BTreeSet;

use super::{HeldTo, Result, Submissions};
use crate::app::Usage;
use crate::model::Filter;
use crate::store::Selection;

impl Submissions {
    /// Queues the submissions with these ids, or else all that pass the filter. Says how many.
    pub async fn rejudge(&self, ids: &[String], filter: Filter, held_to: HeldTo) -> Result<u64> {
        if ids.is_empty() && filter.problem.is_none() && filter.user.is_none() && filter.verdict.is_none() {
            return Err(Usage("say what to rejudge: ids, a problem, a user or a verdict".into()).into());
        }
        let mut serials = BTreeSet::new();
        for id in ids {
            serials.insert(self.find(id).await?);
        }
        let selection = Selection {
            serials: serials.into_iter().collect(),
            filter: self.spelled_right(filter).await?,
        };
        Ok(self.store.rejudge(&selection, held_to).await?)
    }
}
