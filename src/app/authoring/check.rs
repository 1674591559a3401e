//! `problem check`: the check of a revision on every test, and then every example held to its folder.
//!
//! Builds and results are cached on disk by all that they depend on, so a second check runs only
//! what an edit touched.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::expectation::{disappointment, near_limit};
use super::{Authoring, AuthoringError, Result};
use crate::api::{Check, Checked, CheckedTest, NotRun};
use crate::app::catalog::{CatalogError, CheckedDraft, Depth, FolderState, remark_on_hold};
use crate::app::judging::{Errand, GradingContext};
use crate::config::Config;
use crate::grade::output_only::{AnswerKey, Answers};
use crate::grade::program::Plan;
use crate::grade::{GradeError, Grader, in_parallel};
use crate::language::LanguageError;
use crate::model::{Judging, Kind, PublishReason};
use crate::package::{Demand, Example, Expectation};
use crate::problem::scoring::{falls_short, is_partial};
use crate::problem::{Problem, Scoring};
use crate::text::counted;
use crate::upload::{Extent, File, HandInOptions, Intake, Sorter, Timeline};

/// Files a failure that is the problem's or this machine's, and passes on any other.
fn note<T>(check: &mut Check, name: &str, outcome: Result<T>) -> Result<Option<T>> {
    let cause = match outcome {
        Ok(value) => return Ok(Some(value)),
        Err(AuthoringError::Judging(ref error)) if let Some((_, cause)) = error.missing_language() => cause.into(),
        Err(AuthoringError::HandIn(refusal)) => refusal.to_string(),
        Err(AuthoringError::Judging(fault)) if fault.is_the_problems() => {
            let fault = fault.to_string();
            if !check.faults.iter().any(|known| known.ends_with(&fault)) {
                check.faults.push(format!("{name}: {fault}"));
            }
            return Ok(None);
        }
        Err(error) => return Err(error),
    };
    check.not_run.push(NotRun {
        name: name.into(),
        cause,
    });
    Ok(None)
}

/// What is odd about an example's result, short of a fault.
fn oddity(example: &Example, judging: &Judging) -> Option<&'static str> {
    let most = judging.max_score;
    let is_short = judging.score.zip(most).map(|(score, most)| falls_short(score, most));
    match (&example.expectation, is_short) {
        (Expectation::Verdict(verdicts), _) if verdicts.is_empty() => Some("is in a folder that promises no verdict"),
        (Expectation::Partial, Some(false)) => Some("has the full score"),
        (_, Some(true)) if example.name.starts_with("accepted/") => Some("does not have the full score"),
        _ => None,
    }
}

fn add_example(check: &mut Check, example: &Example, problem: &Problem, judging: Judging) {
    let name = example.name.clone();
    let disappointment = disappointment(&example.expectation, problem, &judging);
    check
        .faults
        .extend(disappointment.as_ref().map(|how| format!("{name} {how}")));
    check
        .warnings
        .extend(oddity(example, &judging).map(|how| format!("{name} {how}")));
    if disappointment.is_none() {
        // Only the newer format demands the margins.
        let findings = match example.expectation {
            Expectation::Tests(_) => &mut check.faults,
            _ => &mut check.warnings,
        };
        findings.extend(near_limit(example, problem, &judging).map(|how| format!("{name} {how}")));
    }
    let tests = judging.tests.iter().map(|test| CheckedTest {
        verdict: test.verdict,
        cpu_us: test.usage.map(|usage| usage.cpu_us),
    });
    let tests: Vec<_> = tests.collect();
    let slowest_us = tests.iter().filter_map(|test| test.cpu_us).max();
    check.submissions.push(Checked {
        name,
        verdict: judging.verdict,
        score: judging.score,
        partial: is_partial(judging.verdict, judging.score, judging.max_score, &judging.parts),
        as_expected: disappointment.is_none(),
        slowest_us,
        share_of_limit: slowest_us
            .zip(judging.time_ms)
            .map(|(slowest, limit)| slowest as f64 / 1000.0 / limit as f64),
        tests,
    });
}

/// Judges a problem's examples.
struct ExampleJudge {
    config: Arc<Config>,
    problem_name: String,
    key: Option<AnswerKey>,
    time_ms: Option<u64>,
}

impl ExampleJudge {
    fn judge_answers(&self, grader: &Grader, key: &AnswerKey, example: &Example) -> Result<Judging> {
        let mut intake = Intake::for_hand_in(self.config.limits.of_submission(), None);
        for (path, &hash) in &example.program.files {
            intake.files.push(File {
                name: path.clone(),
                bytes: grader.materials.content(hash)?.to_vec()?,
                extent: Extent::Whole,
                direct: false,
            });
        }
        let sorter = Sorter {
            languages: &self.config.languages,
            problem_name: &self.problem_name,
            problem: grader.problem,
            options: &HandInOptions::default(),
        };
        let answers = Answers::from(sorter.hand_in(intake)?);
        Ok(grader.judge_answers(key, &answers)?)
    }

    fn judge(&self, grader: &Grader, example: &Example) -> Result<Judging> {
        let solution = match (grader.solution(&example.program), &self.key) {
            (Err(_), Some(key)) => return self.judge_answers(grader, key, example),
            (solution, _) => solution?,
        };
        let Some(time_ms) = self.time_ms else {
            let cause = "the problem takes no programs, or has no time limit yet".into();
            return Err(GradeError::from(LanguageError::Unavailable {
                language: solution.language,
                cause,
            })
            .into());
        };
        let problem = grader.problem;
        let demands = match &example.expectation {
            Expectation::Tests(demands) => Some(demands),
            _ => None,
        };
        let plan = Plan {
            time_ms,
            extra_ms: (grader.time_ms_for(&solution.language, time_ms) as f64 * (example.margins.above - 1.0)).ceil()
                as u64,
            every_test: demands.is_some(),
            until_time_out: problem.scoring == Scoring::PassFail
                && demands.is_some_and(|demands| demands.iter().all(Demand::is_settled_by_time_out)),
            cached: true,
            ..Plan::default()
        };
        Ok(grader.judge_program(&solution, plan)?)
    }
}

impl Authoring {
    /// The folder comes into force if it passes. `progress` is told how many examples are done, and how many there are.
    pub async fn check(&self, typed: &str, progress: impl Fn(usize, usize) + Send + Sync + 'static) -> Result<Check> {
        let name = self.catalog.name(typed).await?;
        let mut check = Check {
            problem: name.clone(),
            ..Check::default()
        };
        let mut draft = match self.catalog.lock_and_read(&name).await {
            Err(CatalogError::Unreadable(faults)) => {
                return Ok(Check {
                    faults: faults.0.iter().map(ToString::to_string).collect(),
                    ..check
                });
            }
            draft => draft?,
        };
        let examples = std::mem::take(&mut draft.examples);
        let context = draft.context.clone();
        let problem = &context.problem;
        check.tests = problem.tests.iter().map(|test| test.name.clone()).collect();
        check.warnings = problem.warnings.clone();
        if examples.is_empty() {
            check
                .warnings
                .push("there are no examples under submissions/, so nothing confirms the answers".into());
        }
        progress(0, examples.len());

        let findings = self.catalog.check(&name, &context, Depth::Everything).await;
        let mut time_ms = problem.time_ms(None);
        if let Some(findings) = note(&mut check, "the problem's programs", findings.map_err(Into::into))? {
            check.faults.clone_from(&findings.faults);
            check.warnings.extend_from_slice(&findings.warnings);
            time_ms = findings.time_ms;
            let folder = self.catalog.lock(&name).await?;
            let checked = Some(CheckedDraft { draft, findings });
            let offer = self
                .catalog
                .offer_locked(&name, &folder, PublishReason::Noticed, checked)
                .await?;
            if let FolderState::OutOfDate(cause) = offer.folder {
                check.warnings.push(cause);
            } else if let Some(contest) = offer.folder.held_for() {
                check.warnings.push(remark_on_hold(&name, contest));
            } else if offer.requeued > 0 {
                check.warnings.push(format!(
                    "the change is in force, so {} will be judged again",
                    counted(offer.requeued as usize, "submission")
                ));
            }
        }
        check.time_ms = time_ms.filter(|_| problem.takes(Kind::Program));
        if self.judge.delegates() {
            let errand = Errand::Examples {
                examples,
                check: check.into(),
            };
            return Ok(self.judge.delegate(&context, &errand).await?);
        }
        self.check_examples(&context, examples, check, progress).await
    }

    /// Adds what comes of each example to `check`.
    pub(super) async fn check_examples(
        &self,
        context: &GradingContext,
        examples: Vec<Example>,
        mut check: Check,
        progress: impl Fn(usize, usize) + Send + Sync + 'static,
    ) -> Result<Check> {
        let problem = &context.problem;
        let mut key = None;
        if problem.takes(Kind::Answers) {
            let built = self.judge.answer_key(&Timeline::of_present(problem), context).await;
            key = note(&mut check, "expected outputs", built.map_err(Into::into))?;
        }

        let judge = ExampleJudge {
            config: self.config.clone(),
            problem_name: check.problem.clone(),
            key,
            time_ms: check.time_ms,
        };
        let threads = self.config.worker.slots();
        let judge_all = move |grader: &Grader| {
            let done = AtomicUsize::new(0);
            let outcomes = in_parallel(threads, &examples, |example| {
                let outcome = judge.judge(grader, example);
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, examples.len());
                outcome
            });
            for (example, outcome) in examples.iter().zip(outcomes) {
                if let Some(judging) = note(&mut check, &example.name, outcome)? {
                    add_example(&mut check, example, grader.problem, judging);
                }
            }
            Ok(check)
        };
        self.judge.with_grader(context, judge_all).await
    }
}
