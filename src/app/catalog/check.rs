//! The check that a revision must pass to come into force. It tries only what differs from the one in force.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::Catalog;
use crate::app::judging::{Depth, Errand, GradingContext, JudgingError, mismatch};
use crate::grade::Findings;
use crate::model::{CandidateId, ContentHash, Kind};
use crate::problem::{Expected, Problem, TimeLimit};
use crate::store::{CheckResult, Passed};
use crate::upload::matching::usurper;

type Result<T> = std::result::Result<T, JudgingError>;

/// The revision that a candidate would follow.
struct Base {
    problem: Arc<Problem>,
    time_ms: Option<u64>,
    was_checked: bool,
}

pub(super) fn result_of(findings: Findings) -> CheckResult {
    if !findings.faults.is_empty() {
        return CheckResult::Failed(findings.describe_faults());
    }
    CheckResult::Passed(Passed {
        time_ms: findings.time_ms,
        warnings: findings.warnings,
    })
}

/// A new test must not take the answer files that students have named for another.
fn name_clash(problem: &Problem, base: &Problem) -> Option<String> {
    let [new, old] = usurper(&base.tests, &problem.tests).filter(|_| problem.takes(Kind::Answers))?;
    Some(format!(
        "{new} would take the answer files that are named for {old}: give it a number that no other test has"
    ))
}

impl Catalog {
    async fn base(&self, name: &str) -> Result<Option<Base>> {
        let Some(row) = self.store.problem(name).await? else {
            return Ok(None);
        };
        let problem = self.store.revision(row.revision).await?.problem.clone();
        let measurements = self.store.measurements(row.revision).await?;
        let time_ms = problem.time_ms(measurements.derived_time_ms);
        Ok(Some(Base {
            problem,
            time_ms,
            was_checked: measurements.check_warnings.is_some(),
        }))
    }

    /// Absent if it has to be measured. Measuring again could move the limit, and with it verdicts.
    async fn known_time_ms(&self, name: &str, context: &GradingContext, base: Option<&Base>) -> Result<Option<u64>> {
        let of_time_limit = |problem: &Problem| problem.fingerprints(Kind::Program).of_time_limit();
        let problem = &context.problem;
        Ok(match problem.time_limit {
            TimeLimit::StatedMs(ms) => Some(ms),
            TimeLimit::Unstated => base.and_then(|base| base.time_ms),
            TimeLimit::Derived(_) => match base.filter(|base| of_time_limit(&base.problem) == of_time_limit(problem)) {
                Some(base) => base.time_ms,
                None => self.store.earlier_time_ms(name, context.hash).await?,
            },
        })
    }

    /// No output could pass both of two tests that have the same input and different answers.
    async fn contradictions(&self, context: &GradingContext) -> Result<Vec<String>> {
        let problem = &context.problem;
        let mut firsts = HashMap::new();
        let mut faults = Vec::new();
        for test in problem.tests.iter().filter(|_| problem.task.compares_tokens()) {
            let Expected::Answer(answer) = problem.expected(test) else {
                continue;
            };
            let question = ContentHash::of_facts(&(test.input, &test.setup.arguments, &test.setup.files));
            let (first, first_answer) = *firsts.entry(question).or_insert((test, answer));
            if answer == first_answer {
                continue;
            }
            let answer = self.judge.content_once(context, answer).await?;
            let first_answer = self.judge.content_once(context, first_answer).await?;
            let passes_both = mismatch(problem.comparison(first), &first_answer, &answer)
                .await?
                .is_none()
                || mismatch(problem.comparison(test), &answer, &first_answer)
                    .await?
                    .is_none();
            if !passes_both {
                faults.push(format!(
                    "{} and {} have the same input and different answers: mend or remove one",
                    first.name, test.name
                ));
            }
        }
        Ok(faults)
    }

    pub(in crate::app) async fn check(&self, name: &str, context: &GradingContext, depth: Depth) -> Result<Findings> {
        let problem = &context.problem;
        if self.judge.delegates() && problem.has_programs() {
            return self
                .judge
                .delegate(
                    context,
                    &Errand::Check {
                        name: name.into(),
                        depth,
                    },
                )
                .await;
        }
        let base = self.base(name).await?;
        let mut faults = self.contradictions(context).await?;
        faults.extend(
            problem
                .attainable_score(&vec![true; problem.tests.len()])
                .err()
                .map(|fault| fault.to_string()),
        );
        faults.extend(base.as_ref().and_then(|base| name_clash(problem, &base.problem)));
        let time_ms = self.known_time_ms(name, context, base.as_ref()).await?;

        let trusted = base.filter(|base| base.was_checked && depth == Depth::WhatChanged);
        let threads = self.config.worker.slots();
        let verified = self.judge.with_grader(context, move |grader| {
            let mut settled = HashSet::new();
            if let Some(base) = trusted {
                let fingerprints = base.problem.fingerprints(Kind::Program);
                settled.extend(base.problem.tests.iter().map(|test| fingerprints.of_check(test)));
            }
            let fingerprints = grader.problem.fingerprints(Kind::Program);
            let tests: Vec<_> = grader
                .problem
                .tests
                .iter()
                .filter(|test| settled.insert(fingerprints.of_check(test)))
                .collect();
            grader.verify(&tests, time_ms, threads)
        });
        let mut findings = verified.await?;
        findings.faults.splice(0..0, faults);
        findings
            .warnings
            .extend_from_slice(&self.rendering(name, context).await?.gaps);
        Ok(findings)
    }

    /// Checks a queued candidate, and records what came of it. Says how many submissions will be judged again.
    pub async fn check_candidate(&self, id: CandidateId, stop: &CancellationToken) -> Result<u64> {
        let Some(candidate) = self.store.candidate(id).await? else {
            return Ok(0);
        };
        let context = GradingContext::of_candidate(&candidate.problem).until(stop);
        let findings = self.check(&candidate.name, &context, Depth::WhatChanged).await?;
        Ok(self.store.record_check(id, &candidate, result_of(findings)).await?)
    }

    /// Ends a check that cannot be carried out.
    pub async fn give_up_check(&self, id: CandidateId, cause: &str) -> Result<()> {
        let Some(candidate) = self.store.candidate(id).await? else {
            return Ok(());
        };
        let fault = format!("{cause}; `judged problem publish {}` tries again", candidate.name);
        self.store
            .record_check(id, &candidate, CheckResult::Failed(fault))
            .await?;
        Ok(())
    }
}
