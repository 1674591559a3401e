//! Derives a problem's time limit from its examples.

use super::program::Plan;
use super::tools::in_parallel;
use super::{GradeError, Grader, Result, fault};
use crate::language::LanguageError;
use crate::model::{Kind, TestResult, Verdict};
use crate::problem::{Program, TimeDerivation, covers};

/// What the examples are given while the time limit is not known.
pub(super) const UNTIMED_MS: u64 = 60_000;

impl Grader<'_> {
    /// An example's results on the tests in any of the `scopes`, whatever their verdicts, up to a time-out.
    fn results_within(&self, program: &Program, scopes: &[String]) -> Result<Vec<TestResult>> {
        let Ok(built) = self.compile(&self.solution(program)?, true)? else {
            return Ok(Vec::new());
        };
        let fingerprints = self.problem.fingerprints(Kind::Program);
        let mut results = Vec::new();
        for test in &self.problem.tests {
            if scopes.iter().any(|scope| covers(scope, &test.name)) {
                let result = self.result_of(&built, test, fingerprints.of_test(test), UNTIMED_MS, true)?;
                // It breaks its own rule, which `problem check` reports. It is no ground for a limit.
                if result.verdict == Verdict::TimeLimitExceeded {
                    break;
                }
                results.push(result);
            }
        }
        Ok(results)
    }

    fn results_of_accepted(&self, program: &Program) -> Result<Vec<TestResult>> {
        let plan = Plan {
            time_ms: UNTIMED_MS,
            cached: true,
            ..Plan::default()
        };
        let results = self.judge_program(&self.solution(program)?, plan)?.tests;
        if results.iter().any(|test| test.verdict == Verdict::TimeLimitExceeded) {
            let seconds = UNTIMED_MS / 1000;
            let cause = format!("takes more than {seconds} s, so no time limit can be derived from it");
            return Err(fault(&program.name, cause));
        }
        Ok(results)
    }

    /// The CPU time of an example's slowest test, with no time limit to speak of.
    pub(super) fn slowest_us(&self, derivation: &TimeDerivation, program: &Program) -> Result<Option<u64>> {
        let results = match derivation.scopes.get(&program.name) {
            Some(scopes) => self.results_within(program, scopes)?,
            None => self.results_of_accepted(program)?,
        };
        Ok(results.iter().filter_map(|test| Some(test.usage?.cpu_us)).max())
    }

    /// From those of the examples that can be run here.
    pub fn derive_time_ms(&self, derivation: &TimeDerivation, threads: usize) -> Result<u64> {
        let mut slowest = None;
        let mut unavailable = None;
        for outcome in in_parallel(threads, &derivation.programs, |program| {
            self.slowest_us(derivation, program)
        }) {
            match outcome {
                Ok(time) => slowest = slowest.max(time),
                Err(error @ GradeError::Language(LanguageError::Unavailable { .. })) => unavailable = Some(error),
                Err(error) => return Err(error),
            }
        }
        let Some(slowest_us) = slowest else {
            let cause = "has no program that compiles, to derive the time limit from";
            return Err(unavailable.unwrap_or_else(|| fault("submissions/accepted", cause)));
        };
        let steps = slowest_us as f64 / 1000.0 * derivation.multiplier / derivation.resolution_ms as f64;
        Ok(steps.ceil().max(1.0) as u64 * derivation.resolution_ms)
    }
}
