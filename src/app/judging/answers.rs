//! Judges answer files against the tests that their author saw.

use std::sync::Arc;

use tokio::sync::OnceCell;

use super::{GradingContext, Judge, Result};
use crate::app::off_thread;
use crate::compare::Tokens;
use crate::content::{Content, with_bytes};
use crate::grade::fault;
use crate::grade::output_only::{AnswerKey, Answers, Slot};
use crate::model::{ContentHash, Judging, Kind, RevisionId, Verdict};
use crate::problem::scoring::with_failure_named;
use crate::problem::{Expected, Problem, Revision, Test};
use crate::store::{Cohort, StoreError};
use crate::upload::{Bearing, Timeline};

/// Answers up to this size are graded in less time than it takes to hand them to another thread.
const INLINE_BYTES: usize = 32 << 10;
/// A key holds its expected outputs only if they add up to no more than this.
const KEY_BYTES: u64 = 4 << 20;

/// What one cohort's answer files are graded against under one revision.
pub struct CohortKeys {
    cohort: Cohort,
    own: Arc<AnswerKey>,
    earlier: OnceCell<Vec<EarlierKey>>,
}

/// For a file that was made before the last changes to the tests, and handed in after them.
struct EarlierKey {
    revision: ContentHash,
    key: Arc<AnswerKey>,
}

fn accepted_tests(judging: &Judging) -> usize {
    judging
        .tests
        .iter()
        .filter(|test| test.verdict == Verdict::Accepted)
        .count()
}

fn inputs(problem: &Problem) -> Vec<ContentHash> {
    problem.tests.iter().map(|test| test.input).collect()
}

async fn count_tokens(output: Content) -> Result<usize> {
    let is_quick = output.len() <= INLINE_BYTES as u64;
    let count = move || with_bytes([&output], |[output]| Tokens::new(output).count());
    Ok(if is_quick { count() } else { off_thread(count).await }?)
}

impl Judge {
    pub(in crate::app) async fn answer_key(
        self: &Arc<Self>,
        timeline: &Timeline,
        context: &GradingContext,
    ) -> Result<AnswerKey> {
        let current = &*context.problem;
        let mut slots = Vec::new();
        let mut is_plain = current.is_plainly_compared();
        let mut kept_bytes = 0;
        for (test, bearing) in current.tests.iter().zip(timeline.bearings(current)) {
            let mut expected = Vec::new();
            if kept_bytes <= KEY_BYTES && matches!(bearing, Bearing::Seen(_) | Bearing::Spare(_)) {
                let content = self.expected(context, test).await?;
                kept_bytes += content.len();
                is_plain &= kept_bytes <= KEY_BYTES;
                if is_plain {
                    expected = content.to_vec()?;
                }
            }
            slots.push(Slot {
                bearing,
                expected,
                compare: current.comparison(test),
            });
        }
        let mut token_counts = None;
        if timeline.seen.takes_one_file_for_all() {
            token_counts = Some(self.token_counts(&timeline.seen, &slots, context).await?);
        }
        Ok(AnswerKey {
            is_plain,
            slots,
            seen_tests: timeline.seen.tests.len(),
            token_counts,
        })
    }

    /// One file for all tests also holds the answers to those that have since been removed.
    async fn token_counts(
        self: &Arc<Self>,
        seen: &Arc<Problem>,
        slots: &[Slot],
        context: &GradingContext,
    ) -> Result<Vec<usize>> {
        let mut counterparts = vec![None; seen.tests.len()];
        for (slot, test) in slots.iter().zip(&context.problem.tests) {
            if let Bearing::Seen(index) = slot.bearing {
                counterparts[index] = Some(test);
            }
        }
        let then = GradingContext {
            problem: seen.clone(),
            ..context.clone()
        };
        let mut counts = Vec::new();
        for (test, counterpart) in seen.tests.iter().zip(counterparts) {
            counts.push(match (counterpart, test.answer) {
                (Some(counterpart), _) => self.expected_tokens(context, counterpart).await?,
                (None, Some(answer)) => count_tokens(self.content(&then, answer).await?).await?,
                (None, None) => self.expected_tokens(&then, test).await?,
            });
        }
        Ok(counts)
    }

    /// Each cohort needs this, so a large answer is counted once for all of them.
    async fn expected_tokens(self: &Arc<Self>, context: &GradingContext, test: &Test) -> Result<usize> {
        let count = async { count_tokens(self.expected(context, test).await?).await };
        match context.problem.expected(test) {
            Expected::Answer(answer) => self.answer_tokens.get_or_insert_async(&answer, count).await,
            Expected::Reference(_) | Expected::Nothing => count.await,
        }
    }

    /// Whether even a small hand-in takes long to grade, since the stored answers are large.
    pub async fn has_large_answers(&self, revision: &Revision) -> Result<bool> {
        let add_up = async {
            let answers = || revision.problem.tests.iter().filter_map(|test| test.answer);
            let sizes = self.store.content_sizes(answers().collect()).await?;
            Ok(answers().filter_map(|answer| sizes.get(&answer)).sum::<u64>() > KEY_BYTES)
        };
        self.large_answers.get_or_insert_async(&revision.id, add_up).await
    }

    /// A file that was cut at the output limit may have been right, if the limit had no room for the right answer.
    async fn must_have_had_room(
        self: &Arc<Self>,
        cohort: &Cohort,
        answers: &Answers,
        judging: &Judging,
        context: &GradingContext,
    ) -> Result<()> {
        let problem = &context.problem;
        let limit_mib = self.store.revision(cohort.seen).await?.problem.limits.output_mib;
        let mut needed = 0;
        for (test, result) in problem.tests.iter().zip(&judging.tests) {
            if result.verdict != Verdict::OutputLimitExceeded {
                continue;
            }
            let size = self.expected(context, test).await?.len();
            needed = if answers.is_one_oversize_file() {
                needed + size
            } else {
                size
            };
            if needed > limit_mib << 20 {
                let cause = format!(
                    "of {limit_mib} has no room for the right answers: raise it, and have the files handed in again"
                );
                return Err(fault("`limits.output_mib`", cause).into());
            }
        }
        Ok(())
    }

    pub async fn keys(self: &Arc<Self>, cohort: &Cohort, context: &GradingContext) -> Result<Arc<CohortKeys>> {
        let build = async {
            let own = self.answer_key(&self.store.timeline(cohort).await?, context).await?;
            Ok(Arc::new(CohortKeys {
                cohort: cohort.clone(),
                own: own.into(),
                earlier: OnceCell::new(),
            }))
        };
        self.keys
            .get_or_insert_async(&(cohort.clone(), context.hash), build)
            .await
    }

    /// One for each other list of inputs that the problem had before the cohort came, newest first.
    async fn earlier_keys(self: &Arc<Self>, cohort: &Cohort, context: &GradingContext) -> Result<Vec<EarlierKey>> {
        let seen = self.store.revision(cohort.seen).await?;
        let timeline = self.store.timeline(cohort).await?;
        let mut tried = vec![inputs(&seen.problem)];
        let mut keys = Vec::new();
        for id in self.store.revisions_until(&seen.name, cohort.history_until).await? {
            let revision = self.store.revision(id).await?;
            let inputs = inputs(&revision.problem);
            if tried.contains(&inputs) {
                continue;
            }
            tried.push(inputs);
            let timeline = Timeline {
                seen: revision.problem.clone(),
                ..timeline.clone()
            };
            match self.answer_key(&timeline, context).await {
                Ok(key) => keys.push(EarlierKey {
                    revision: revision.hash,
                    key: key.into(),
                }),
                // A revision of format 1 may never have worked, and any may have been pruned before the cohort came.
                Err(fault) if fault.is_the_problems() || fault.was_pruned() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(keys)
    }

    async fn grade(
        self: &Arc<Self>,
        key: &Arc<AnswerKey>,
        answers: &Arc<Answers>,
        context: &GradingContext,
    ) -> Result<Judging> {
        if key.is_plain && answers.contents.len() <= INLINE_BYTES {
            return Ok(key.grade(answers)?);
        }
        let key = key.clone();
        let answers = answers.clone();
        let judging = self
            .with_grader(context, move |grader| grader.judge_answers(&key, &answers))
            .await?;
        Ok(with_failure_named(judging))
    }

    /// Nothing in one file for all tests says which inputs it answers, so it goes by the revision that it fits best.
    pub async fn judge_answers(
        self: &Arc<Self>,
        keys: &CohortKeys,
        answers: Answers,
        context: &GradingContext,
    ) -> Result<Judging> {
        let answers = Arc::new(answers);
        let mut best = self.grade(&keys.own, &answers, context).await?;
        if !answers.oversize.is_empty() {
            Box::pin(self.must_have_had_room(&keys.cohort, &answers, &best, context)).await?;
        }
        if accepted_tests(&best) == keys.own.seen_tests {
            return Ok(best);
        }
        let Some(file) = keys.own.file_for_all(&answers) else {
            return Ok(best);
        };
        let earlier = keys
            .earlier
            .get_or_try_init(|| Box::pin(self.earlier_keys(&keys.cohort, context)))
            .await?;
        if earlier.is_empty() {
            return Ok(best);
        }
        let tokens = Tokens::new(file).count();
        let mut layout = answers.layout.clone();
        layout[0].0 = None;
        let one_file = Arc::new(Answers {
            layout,
            contents: answers.contents.clone(),
            oversize: answers.oversize.clone(),
        });
        for EarlierKey { revision, key } in earlier
            .iter()
            .filter(|earlier| earlier.key.total_tokens() == Some(tokens))
        {
            let judging = self.grade(key, &one_file, context).await?;
            if accepted_tests(&judging) > accepted_tests(&best) {
                let message = format!(
                    "the file answers the inputs as they were before a change (revision {}), so newer tests count as missing; download the inputs again",
                    revision.short()
                );
                best = Judging {
                    message: Some(message),
                    ..judging
                };
            }
        }
        Ok(best)
    }

    /// Whether `problem` has tests that the cohort is not held to. A program is run on whatever tests there are.
    pub async fn is_outdated_under(&self, cohort: &Cohort, problem: &Problem) -> std::result::Result<bool, StoreError> {
        Ok(cohort.kind == Kind::Answers
            && self
                .store
                .timeline(cohort)
                .await?
                .bearings(problem)
                .contains(&Bearing::NotHeld))
    }

    pub async fn is_outdated(&self, cohort: &Cohort, current: RevisionId) -> std::result::Result<bool, StoreError> {
        if cohort.held_to == current || cohort.kind == Kind::Program {
            return Ok(false);
        }
        let decide = async {
            self.is_outdated_under(cohort, &self.store.revision(current).await?.problem)
                .await
        };
        self.outdated
            .get_or_insert_async(&(cohort.clone(), current), Box::pin(decide))
            .await
    }
}
