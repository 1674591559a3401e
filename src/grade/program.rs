//! Grades a program: compiles it once, and runs it on each test that has no result yet.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use super::solution::Solution;
use super::solution::wall_limit;
use super::{Grader, Result, Step};
use crate::language::{Built, DiskCache};
use crate::model::{Judging, Kind, TestResult, Usage, Verdict, micros};
use crate::problem::{Fingerprint, Problem, Test};

/// A test's result, and the time limit that it was run under.
#[derive(Clone, Serialize, Deserialize)]
struct TimedResult {
    result: TestResult,
    time_ms: u64,
}

impl TimedResult {
    /// Whether it would be the same under another time limit.
    fn holds_under(&self, time_ms: u64) -> bool {
        let fits = |usage: Usage| usage.cpu_us <= time_ms * 1000 && usage.wall_us <= micros(wall_limit(time_ms));
        let was_in_time = self.result.usage.is_some_and(fits) && self.result.verdict != Verdict::TimeLimitExceeded;
        self.time_ms == time_ms || was_in_time
    }
}

/// Results that need not be made again, by the fingerprints of their tests.
#[derive(Default)]
pub struct EarlierResults(HashMap<Fingerprint, TimedResult>);

impl EarlierResults {
    pub fn of(problem: &Problem, results: Vec<TestResult>, time_ms: u64) -> Self {
        let fingerprints = problem.fingerprints(Kind::Program);
        // Format 1 kept a test's points but not the checker's award, from which they now follow.
        let is_whole = |result: &TestResult| result.award.is_some() == result.score.is_some();
        let results = problem.tests.iter().zip(results);
        let usable = results.filter(|(_, result)| result.verdict != Verdict::Skipped && is_whole(result));
        Self(
            usable
                .map(|(test, result)| (fingerprints.of_test(test), TimedResult { result, time_ms }))
                .collect(),
        )
    }
}

#[derive(Default)]
pub struct Plan {
    /// The problem's time limit.
    pub time_ms: u64,
    /// How long a test may go on past it, for the sake of measuring.
    pub extra_ms: u64,
    pub every_test: bool,
    /// No test is run after a time-out, since each might take the whole limit again.
    pub until_time_out: bool,
    /// Keep the build and the results on disk, and use those that are there.
    pub cached: bool,
    pub earlier: EarlierResults,
}

impl Grader<'_> {
    /// The result from the disk's cache if `cached` and it is there, and else from a run.
    pub(super) fn result_of(
        &self,
        built: &Built,
        test: &Test,
        fingerprint: Fingerprint,
        time_ms: u64,
        cached: bool,
    ) -> Result<TestResult> {
        let key = cached.then(|| DiskCache::key(&(built.identity, fingerprint)));
        let known = key.and_then(|key| self.toolbox.cache.value::<TimedResult>(key));
        if let Some(known) = known.filter(|known| known.holds_under(time_ms)) {
            return Ok(known.result);
        }
        let time_limit = Duration::from_millis(time_ms);
        let result = self.in_slot(Step::Test { time_limit }, |must_stop| {
            let input = self.materials.content(test.input)?;
            self.run(
                built,
                test,
                &input,
                || self.materials.expected(test),
                time_ms,
                must_stop,
            )
        })?;
        let timed = TimedResult { result, time_ms };
        if let Some(key) = key {
            self.toolbox.cache.put_value(key, &timed);
        }
        Ok(timed.result)
    }

    pub fn judge_program(&self, solution: &Solution, mut plan: Plan) -> Result<Judging> {
        let problem = self.problem;
        let time_ms = self.time_ms_for(&solution.language, plan.time_ms);
        let allowed_ms = time_ms + plan.extra_ms;
        let held = vec![true; problem.tests.len()];
        let built = match self.compile_in_slot(solution, plan.cached)? {
            Ok(built) => built,
            Err(message) => {
                return Ok(Judging {
                    score: Some(0.0),
                    ..Judging::without_tests(Verdict::CompileError, message)
                });
            }
        };
        let fingerprints = problem.fingerprints(Kind::Program);
        let mut has_timed_out = false;
        let judging = self.add_up(&held, plan.every_test, |index| {
            if has_timed_out && plan.until_time_out {
                return Ok(TestResult::bare(Verdict::Skipped));
            }
            let test = &problem.tests[index];
            let fingerprint = fingerprints.of_test(test);
            let result = match plan
                .earlier
                .0
                .get(&fingerprint)
                .filter(|known| known.holds_under(allowed_ms))
            {
                Some(known) => known.result.clone(),
                None => self.result_of(&built, test, fingerprint, allowed_ms, plan.cached)?,
            };
            // Groups often share tests.
            plan.earlier.0.insert(
                fingerprint,
                TimedResult {
                    result: result.clone(),
                    time_ms: allowed_ms,
                },
            );
            has_timed_out = result.verdict == Verdict::TimeLimitExceeded;
            if result.usage.is_some_and(|usage| usage.cpu_us > time_ms * 1000) {
                let message = Some("it ran out of time".into());
                return Ok(TestResult {
                    usage: result.usage,
                    message,
                    ..TestResult::bare(Verdict::TimeLimitExceeded)
                });
            }
            Ok(result)
        })?;
        Ok(Judging {
            time_ms: Some(time_ms),
            message: built.notice.clone(),
            ..judging
        })
    }
}
