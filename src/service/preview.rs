//! What a change to a problem would do to the verdicts, worked out without making it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use serde::Serialize;

use super::materials::GradingContext;
use super::publish::affects;
use super::{Result, Service};
use crate::grade::output_only::AnswerKey;
use crate::model::{Filter, Kind, SubmissionId, Verdict};
use crate::problem::{Problem, Revision};
use crate::store::{Change, Cohort};

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Effect {
    #[schema(value_type = String, format = "uuid")]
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
    is_affected: bool,
    key: Option<Arc<AnswerKey>>,
    outdated: [bool; 2],
}

impl Service {
    async fn prospect(&self, cohort: Cohort, before: &Problem, after: &GradingContext) -> Result<Prospect> {
        let (seen, held_to) = (
            self.store.revision(cohort.seen).await?,
            self.store.revision(cohort.held_to).await?,
        );
        let (seen, held_to, is_answers) = (&seen.problem, &*held_to.problem, cohort.kind == Kind::Answers);
        let is_affected = affects(&Change {
            kind: cohort.kind,
            seen,
            held_to,
            before,
            after: &after.problem,
        });
        let key = if is_affected && is_answers {
            Some(Arc::new(self.build_answer_key(seen, held_to, after).await?))
        } else {
            None
        };
        Ok(Prospect {
            is_affected,
            key,
            outdated: [before, &after.problem].map(|problem| is_answers && problem.has_tests_beyond(held_to)),
        })
    }

    /// The judged submissions that would not stay as they are, oldest first. Programs are really run.
    pub(super) async fn preview(
        &self,
        before: &Revision,
        after: &GradingContext,
        limit: Option<usize>,
    ) -> Result<Vec<Effect>> {
        let filter = Filter {
            problem: Some(before.name.clone()),
            ..Filter::default()
        };
        let mut prospects = HashMap::new();
        let mut effects = Vec::new();
        for row in self
            .store
            .submissions(&filter, None, limit.unwrap_or(usize::MAX))
            .await?
            .into_iter()
            .rev()
        {
            let Some(latest) = row.latest else { continue };
            let prospect = match prospects.entry(row.cohort) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.prospect(row.cohort, &before.problem, after).await?),
            };
            let judging = if let Some(key) = prospect.key.clone() {
                let hand_in = self.store.hand_in(row.serial).await?;
                Some(
                    self.judge_answers(after, key, hand_in.layout.0, hand_in.contents)
                        .await?,
                )
            } else if prospect.is_affected {
                let time_ms = self
                    .time_ms(before, &GradingContext::new(before.problem.clone()))
                    .await?;
                Some(self.judge_program(row.serial, after, time_ms, true).await?)
            } else {
                None
            };
            let (verdict_after, score_after) = judging.map_or((latest.verdict, latest.score), |judging| {
                (judging.verdict, judging.score)
            });
            let [outdated_before, outdated_after] = prospect.outdated;
            if (verdict_after, score_after, outdated_after) != (latest.verdict, latest.score, outdated_before) {
                let (verdict_before, score_before) = (latest.verdict, latest.score);
                effects.push(Effect {
                    id: row.id,
                    user: row.user,
                    verdict_before,
                    verdict_after,
                    score_before,
                    score_after,
                    outdated_before,
                    outdated_after,
                });
            }
        }
        Ok(effects)
    }
}
