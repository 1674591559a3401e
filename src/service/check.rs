//! `problem check`: validates every input, and holds every example submission to its folder.
//!
//! Builds and results are cached on disk by all that they depend on, so a second check runs only
//! what an edit touched.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use super::materials::GradingContext;
use super::{Error, Result, Service};
use crate::grade::output_only::AnswerKey;
use crate::grade::program::Plan;
use crate::grade::{GradeError, Grader, in_parallel};
use crate::language::{DiskCache, LanguageError};
use crate::model::{Judging, Kind, Verdict};
use crate::package::{Demand, Example, Expectation};
use crate::problem::{Problem, Program, Revision, Scoring, Test};
use crate::store::PublishReason;
use crate::text::listed;
use crate::upload::File;

#[derive(Debug, Default, Serialize)]
pub struct Check {
    pub problem: String,
    pub tests: Vec<String>,
    pub time_ms: Option<u64>,
    pub submissions: Vec<Checked>,
    pub not_run: Vec<NotRun>,
    pub warnings: Vec<String>,
    pub faults: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Checked {
    pub name: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub as_expected: bool,
    /// The slowest test's CPU time, and its share of the time limit.
    pub slowest_us: Option<u64>,
    pub share_of_limit: Option<f64>,
    /// In the order of the problem's tests.
    pub tests: Vec<CheckedTest>,
}

#[derive(Debug, Serialize)]
pub struct CheckedTest {
    pub verdict: Verdict,
    pub cpu_us: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct NotRun {
    pub name: String,
    pub cause: String,
}

fn broken_demand(demand: &Demand, problem: &Problem, judging: &Judging) -> Option<String> {
    let results = problem
        .tests
        .iter()
        .zip(&judging.tests)
        .filter(|(test, result)| result.verdict != Verdict::Skipped && demand.covers(&test.name));
    let is_forbidden = |verdict| {
        demand
            .permitted
            .as_ref()
            .is_some_and(|permitted| !permitted.contains(verdict))
    };
    if let Some((test, result)) = results.clone().find(|(_, result)| is_forbidden(&result.verdict)) {
        return Some(format!(
            "gets {} on {}, which is not permitted",
            result.verdict, test.name
        ));
    }
    if let Some(required) = demand
        .required
        .as_ref()
        .filter(|required| !results.clone().any(|(_, result)| required.contains(&result.verdict)))
    {
        return Some(format!("gets {} on no test", listed(required.first())));
    }
    let mut messages = results.filter_map(|(_, result)| result.judge_message.as_ref());
    if let Some(words) = demand
        .message
        .as_ref()
        .filter(|words| !messages.any(|message| message.contains(*words)))
    {
        return Some(format!("is never told `{words}`"));
    }
    let (least, most) = demand.score?;
    let part = judging.parts.iter().find(|part| part.name == demand.scope);
    let score = part
        .map(|part| part.score)
        .or(judging.score.filter(|_| matches!(&*demand.scope, "" | "secret")))?;
    (!(least - 1e-6..=most + 1e-6).contains(&score)).then(|| format!("scores {score}, not {least} to {most}"))
}

/// How a judging departs from what the example's folder promises.
fn disappointment(expectation: &Expectation, problem: &Problem, judging: &Judging) -> Option<String> {
    let failed = problem
        .tests
        .iter()
        .zip(&judging.tests)
        .find(|(_, result)| result.verdict == judging.verdict && result.verdict != Verdict::Accepted);
    let detail = match failed {
        Some((test, result)) => format!(
            " on {}: {}",
            test.name,
            result
                .message
                .as_ref()
                .or(result.judge_message.as_ref())
                .map_or("", String::as_str)
        ),
        None if judging.verdict == Verdict::Incomplete => ": it lacks answers, as it will after a test is added".into(),
        None => judging
            .message
            .as_ref()
            .map(|message| format!(": {message}"))
            .unwrap_or_default(),
    };
    let is_met = match expectation {
        Expectation::Tests(demands) if !judging.tests.is_empty() => {
            return demands
                .iter()
                .find_map(|demand| broken_demand(demand, problem, judging));
        }
        Expectation::Tests(_) => false,
        Expectation::Verdict(verdicts) => verdicts.is_empty() || verdicts.contains(&judging.verdict),
        Expectation::Partial if problem.scoring == Scoring::Modern => judging.score > Some(0.0),
        Expectation::Partial => judging.verdict == Verdict::Accepted,
    };
    (!is_met).then(|| format!("gets {}{}", judging.verdict, detail.trim_end_matches([':', ' '])))
}

/// Work that does not depend on the time limit.
enum Early<'a> {
    Time(&'a Program),
    Validate(&'a Test),
}

impl Check {
    /// Files a failure that is the problem's or this machine's, and passes on any other.
    fn note<T>(&mut self, name: &str, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(Error::Grade(GradeError::Language(LanguageError::Unavailable { cause, .. }))) => {
                self.not_run.push(NotRun {
                    name: name.into(),
                    cause,
                })
            }
            Err(error @ Error::HandIn(_)) => self.not_run.push(NotRun {
                name: name.into(),
                cause: error.to_string(),
            }),
            Err(fault) if fault.is_the_problems() => self.faults.push(format!("{name}: {fault}")),
            Err(error) => return Err(error),
        }
        Ok(None)
    }

    fn validate(&mut self, grader: &Grader, slots: usize) -> Result<()> {
        let problem = grader.problem;
        let (validators, warnings) = self
            .note("input validators", grader.validators().map_err(Error::from))?
            .unwrap_or_default();
        self.warnings.extend(warnings);
        let mut seen = HashSet::new();
        let distinct = problem
            .tests
            .iter()
            .filter(|test| seen.insert(DiskCache::key(&(test.input, test.answer, &test.setup))));
        // The examples that set the time limit go first, and the short jobs fill the gaps that they leave.
        let timed = match &problem.time_limit {
            crate::problem::TimeLimit::Derived(derivation) => &derivation.programs[..],
            _ => &[],
        };
        let timed = timed.iter().map(Early::Time);
        let work: Vec<_> = timed.chain(distinct.map(Early::Validate)).collect();
        let outcomes = in_parallel(slots, &work, |work| match work {
            // What goes wrong here goes wrong again, and is reported, when the example is judged.
            Early::Time(program) => Ok(grader.slowest_us(program).ok().and(None)),
            Early::Validate(test) => {
                if problem.reference.is_some() {
                    grader.materials.expected(test)?;
                }
                Ok(grader.objection(&validators, &test.setup, test.input, || {
                    grader.materials.content(test.input)
                })?)
            }
        });
        for (work, outcome) in work.iter().zip(outcomes) {
            if let Early::Validate(test) = work
                && let Some(Some(objection)) = self.note(&test.name, outcome)?
            {
                self.faults.push(format!("{}: {objection}", test.name));
            }
        }
        Ok(())
    }

    fn add(&mut self, example: &Example, problem: &Problem, judging: Judging) {
        let name = example.name.clone();
        let disappointment = disappointment(&example.expectation, problem, &judging);
        self.faults
            .extend(disappointment.as_ref().map(|how| format!("{name} {how}")));
        let is_best = judging
            .score
            .zip(problem.stated_max_score())
            .map(|(score, best)| score >= best);
        match (&example.expectation, is_best) {
            (Expectation::Verdict(verdicts), _) if verdicts.is_empty() => self
                .warnings
                .push(format!("{name} is in a folder that promises no verdict")),
            (Expectation::Partial, Some(true)) => self.warnings.push(format!("{name} has the full score")),
            (_, Some(false)) if name.starts_with("accepted/") => {
                self.warnings.push(format!("{name} does not have the full score"))
            }
            _ => {}
        }
        let tests: Vec<_> = judging
            .tests
            .iter()
            .map(|test| CheckedTest {
                verdict: test.verdict,
                cpu_us: test.usage.map(|usage| usage.cpu_us),
            })
            .collect();
        let slowest_us = tests.iter().filter_map(|test| test.cpu_us).max();
        let share_of_limit = slowest_us
            .zip(judging.time_ms)
            .map(|(slowest, limit)| slowest as f64 / 1000.0 / limit as f64);
        self.submissions.push(Checked {
            name,
            verdict: judging.verdict,
            score: judging.score,
            as_expected: disappointment.is_none(),
            slowest_us,
            share_of_limit,
            tests,
        });
    }
}

/// What judging any of a problem's examples takes.
struct Setting {
    service: Arc<Service>,
    revision: Arc<Revision>,
    key: Option<AnswerKey>,
    time_ms: Option<u64>,
}

impl Setting {
    fn judge(&self, grader: &Grader, example: &Example) -> Result<Judging> {
        let solution = grader.solution(&example.program);
        if let (Err(_), Some(key)) = (&solution, &self.key) {
            let submissions = &self.service.app.submissions;
            let mut intake = submissions.intake();
            for (path, &hash) in &example.program.files {
                intake.files.push(File {
                    name: path.clone(),
                    bytes: grader.materials.content(hash)?.to_vec(),
                    direct: false,
                });
            }
            let answers = submissions.hand_in(intake, &self.revision, &Default::default())?;
            return Ok(grader.judge_answers(key, &answers.layout, &answers.contents)?);
        }
        let solution = solution?;
        let unavailable = |cause: &str| {
            Error::from(GradeError::from(LanguageError::Unavailable {
                language: solution.language.clone(),
                cause: cause.into(),
            }))
        };
        let time_ms = self
            .time_ms
            .ok_or_else(|| unavailable("the problem takes no programs, or has no time limit yet"))?;
        let extra_ms =
            (grader.problem.time_ms_for(&solution.language, time_ms) as f64 * (example.overrun - 1.0)) as u64;
        let every_test = matches!(example.expectation, Expectation::Tests(_));
        let until_time_out = grader.problem.scoring == Scoring::PassFail
            && matches!(&example.expectation, Expectation::Tests(demands) if demands.iter().all(Demand::is_settled_by_time_out));
        Ok(grader.judge_program(
            &solution,
            Plan {
                time_ms,
                extra_ms,
                every_test,
                until_time_out,
                cached: true,
                ..Plan::default()
            },
        )?)
    }
}

impl Service {
    /// `progress` is told how many examples are done, and how many there are.
    pub async fn check(&self, typed: &str, progress: impl Fn(usize, usize) + Send + Sync + 'static) -> Result<Check> {
        let name = self.problem_name(typed).await?;
        let mut check = Check {
            problem: name.clone(),
            ..Check::default()
        };
        let read = async {
            let folder = self.lock_folder(&name).await?;
            Ok((
                self.publish(&name, &folder, PublishReason::Noticed).await?.revision,
                self.draft(&name).await?.1,
            ))
        };
        let (revision, examples) = match read.await {
            Err(Error::Problem(faults)) => {
                return Ok(Check {
                    faults: faults.0.iter().map(ToString::to_string).collect(),
                    ..check
                });
            }
            read => read?,
        };
        let (problem, slots) = (&revision.problem, self.config.worker.slots());
        check.tests = problem.tests.iter().map(|test| test.name.clone()).collect();
        check.warnings = problem.warnings.clone();
        if examples.is_empty() {
            check
                .warnings
                .push("there are no examples under submissions/, so nothing confirms the answers".into());
        }
        progress(0, examples.len());

        let context = GradingContext::new(problem.clone());
        let mut check = self
            .with_grader(&context, move |grader| check.validate(grader, slots).map(|()| check))
            .await?;
        let mut key = None;
        if problem.takes(Kind::Answers) {
            key = check.note(
                "expected outputs",
                self.build_answer_key(problem, problem, &context).await,
            )?;
        }
        if problem.takes(Kind::Program) {
            check.time_ms = check.note("the time limit", self.time_ms(&revision, &context).await)?;
        }
        let setting = Setting {
            service: self.shared(),
            revision: revision.clone(),
            key,
            time_ms: check.time_ms,
        };
        self.with_grader(&context, move |grader| {
            let done = std::sync::atomic::AtomicUsize::new(1);
            let judge = |example: &Example| {
                (
                    setting.judge(grader, example),
                    progress(done.fetch_add(1, std::sync::atomic::Ordering::Relaxed), examples.len()),
                )
                    .0
            };
            for (example, outcome) in examples.iter().zip(in_parallel(slots, &examples, judge)) {
                if let Some(judging) = check.note(&example.name, outcome)? {
                    check.add(example, grader.problem, judging);
                }
            }
            Ok(check)
        })
        .await
    }
}
