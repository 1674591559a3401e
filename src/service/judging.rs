//! Gathers what it takes to judge a stored submission, and has it judged.

use std::sync::Arc;

use super::materials::GradingContext;
use super::{Result, Service};
use crate::compare::Tokens;
use crate::grade::output_only::{AnswerKey, Bearing, Slot, Versions};
use crate::grade::program::{EarlierResults, Plan, Solution};
use crate::language::SourceFile;
use crate::model::{Judging, Layout, RevisionId, Serial};
use crate::problem::{Problem, Revision};
use crate::store::Cohort;

/// Each holds a problem's expected outputs, so few are kept.
pub const CACHED_KEYS: usize = 16;

pub type Keys = quick_cache::sync::Cache<(Cohort, RevisionId), Arc<AnswerKey>>;

impl Service {
    /// For the problem of `context`.
    pub(super) async fn build_answer_key(
        &self,
        seen: &Arc<Problem>,
        held_to: &Problem,
        context: &GradingContext,
    ) -> Result<AnswerKey> {
        let current = &*context.problem;
        let mut counts = vec![None; seen.tests.len()];
        let mut slots = Vec::new();
        for (test, bearing) in current.tests.iter().zip(Versions { seen, held_to, current }.bearings()) {
            slots.push(match bearing {
                Bearing::NotHeld => Slot::NotHeld,
                Bearing::Demanded => Slot::Demanded,
                Bearing::Seen(seen) => {
                    let expected = self.expected(context, test).await?;
                    counts[seen] = Some(Tokens::new(&expected).count());
                    Slot::Compare {
                        seen,
                        expected,
                        compare: current.comparison(test),
                    }
                }
            });
        }
        // One file for all tests still holds the answers to those that have been removed.
        let then = GradingContext {
            problem: seen.clone(),
            ..context.clone()
        };
        let mut token_counts = Vec::new();
        for (test, count) in seen.tests.iter().zip(counts) {
            token_counts.push(match (count, test.answer) {
                (Some(count), _) => count,
                (None, Some(answer)) => Tokens::new(&self.content(answer).await?).count(),
                (None, None) => Tokens::new(&self.expected(&then, test).await?).count(),
            });
        }
        Ok(AnswerKey {
            is_plain: current.is_plainly_compared(),
            slots,
            token_counts,
        })
    }

    /// What a cohort's answer files are graded against under the `current` revision, which `context` holds.
    pub async fn answer_key(
        &self,
        cohort: Cohort,
        current: RevisionId,
        context: &GradingContext,
    ) -> Result<Arc<AnswerKey>> {
        let build = || async {
            let (seen, held_to) = (
                self.store.revision(cohort.seen).await?,
                self.store.revision(cohort.held_to).await?,
            );
            self.build_answer_key(&seen.problem, &held_to.problem, context)
                .await
                .map(Arc::new)
        };
        self.keys.get_or_insert_async(&(cohort, current), build()).await
    }

    pub async fn judge_answers(
        &self,
        context: &GradingContext,
        key: Arc<AnswerKey>,
        layout: Layout,
        contents: Vec<u8>,
    ) -> Result<Judging> {
        self.with_grader(context, move |grader| {
            Ok(grader.judge_answers(&key, &layout, &contents)?)
        })
        .await
    }

    /// The stated time limit, or else the one derived for the revision, which is done once.
    pub async fn time_ms(&self, revision: &Revision, context: &GradingContext) -> Result<u64> {
        let derivation = match revision.problem.time_limit.clone() {
            crate::problem::TimeLimit::Derived(derivation) => derivation,
            crate::problem::TimeLimit::StatedMs(ms) => return Ok(ms),
            crate::problem::TimeLimit::Unstated => return Ok(0),
        };
        if let Some(time_ms) = self.store.derived_time_ms(revision.id).await? {
            return Ok(time_ms);
        }
        let slots = self.config.worker.slots();
        let time_ms = self
            .with_grader(context, move |grader| Ok(grader.derive_time_ms(&derivation, slots)?))
            .await?;
        Ok(self.store.settle_time_ms(revision.id, time_ms).await?)
    }

    pub(super) async fn solution(&self, serial: Serial) -> Result<Solution> {
        let hand_in = self.store.hand_in(serial).await?;
        let files = hand_in
            .files()
            .map(|(path, bytes)| SourceFile {
                path: path.clone(),
                bytes: bytes.into(),
            })
            .collect();
        Ok(Solution {
            language: hand_in.language.unwrap_or_default(),
            files,
            entry: None,
        })
    }

    /// With `reuse`, only the tests on which the latest judging does not still hold are run.
    pub async fn judge_program(
        &self,
        serial: Serial,
        context: &GradingContext,
        time_ms: u64,
        reuse: bool,
    ) -> Result<Judging> {
        let mut plan = Plan {
            time_ms,
            ..Plan::default()
        };
        if reuse && let Some(latest) = self.store.submission(serial).await?.latest {
            let (results, _) = self.store.results(serial, latest.number).await?;
            let revision = self.store.revision(latest.revision).await?;
            plan.earlier = EarlierResults::of(&revision.problem, results.tests, results.time_ms.unwrap_or_default());
        }
        let solution = self.solution(serial).await?;
        self.with_grader(context, move |grader| Ok(grader.judge_program(&solution, plan)?))
            .await
    }
}
