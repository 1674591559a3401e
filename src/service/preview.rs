//! What a change to a problem would do to the verdicts, worked out without making it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use serde::Serialize;

use super::problems::affects;
use super::{Result, Service};
use crate::grade::answers::{AnswerKey, DamagedLayout, Versions};
use crate::model::{Filter, Serial, SubmissionId, Verdict};
use crate::problem::{Problem, Revision};
use crate::store::{Change, Cohort};

#[derive(Debug, Serialize)]
pub struct Effect {
    pub id: SubmissionId,
    pub user: String,
    pub verdict_before: Verdict,
    pub verdict_after: Verdict,
    pub score_before: Option<f64>,
    pub score_after: Option<f64>,
    pub outdated_before: bool,
    pub outdated_after: bool,
}

/// What is the same for a whole cohort.
struct Prospect {
    /// Present if the cohort would be judged again.
    key: Option<AnswerKey>,
    outdated: [bool; 2],
}

impl Service {
    async fn prospect(&self, cohort: Cohort, before: &Problem, after: &Problem) -> Result<Prospect> {
        let (seen, held_to) = (self.store.revision(cohort.seen).await?, self.store.revision(cohort.held_to).await?);
        let (seen, held_to) = (&seen.problem, &held_to.problem);
        let key = if affects(&Change { kind: cohort.kind, seen, held_to, before, after }) {
            Some(self.build_answer_key(Versions { seen, held_to, current: after }).await?)
        } else {
            None
        };
        Ok(Prospect { key, outdated: [before, after].map(|problem| problem.has_tests_beyond(held_to)) })
    }

    /// The judged submissions that would not stay as they are, oldest first.
    pub(super) async fn preview(&self, before: &Revision, after: &Problem) -> Result<Vec<Effect>> {
        let filter = Filter { problem: Some(before.name.clone()), ..Filter::default() };
        let mut prospects = HashMap::new();
        let mut effects = Vec::new();
        for row in self.store.score_rows(&filter, Serial(0), usize::MAX).await? {
            let prospect = match prospects.entry(row.cohort) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.prospect(row.cohort, &before.problem, after).await?),
            };
            let (mut verdict, mut score) = (row.verdict, row.score);
            if let Some(key) = &prospect.key {
                let (layout, contents) = self.store.hand_in(row.serial).await?;
                let judging = key.grade(&serde_json::from_str(&layout).map_err(|_| DamagedLayout)?, &contents)?;
                (verdict, score) = (judging.verdict, judging.score);
            }
            let [outdated_before, outdated_after] = prospect.outdated;
            if (verdict, score, outdated_after) != (row.verdict, row.score, outdated_before) {
                effects.push(Effect {
                    id: row.id,
                    user: row.user,
                    verdict_before: row.verdict,
                    verdict_after: verdict,
                    score_before: row.score,
                    score_after: score,
                    outdated_before,
                    outdated_after,
                });
            }
        }
        Ok(effects)
    }
}
