//! Turns the results of tests into a verdict and a score. Every score of a judging is worked out here.
//!
//! A test's share of its group is not stored anywhere. It follows from the tests that a submission is
//! held to, so a test that was added later takes nothing from a submission that is not held to it.

mod rules;
mod tally;
#[cfg(test)]
mod tests;

use super::{Problem, Test};
use crate::model::{Award, Judging, Part, TestResult, Verdict};

pub use rules::{Group, ScoreRule, Scoring, VerdictRule};
pub use tally::{ResultSource, add_up};

/// The problem's rules, or its checker, give a score that cannot be.
#[derive(Debug, thiserror::Error)]
#[error("{subject} {cause}")]
pub struct ScoringFault {
    pub subject: String,
    pub cause: String,
}

/// Sums of shares such as 100/3 must come out whole.
pub fn tidy(score: f64) -> f64 {
    (score * 1e6).round() / 1e6
}

/// Whether a score falls short of the most that there was to get, by more than rounding.
pub fn falls_short(score: f64, most: f64) -> bool {
    score < most - 1e-4
}

impl Problem {
    /// The rules under which a checker's score for this test is read. With none, it is passed over.
    pub fn scoring_of_checker(&self, test: &Test) -> Option<Scoring> {
        match self.scoring {
            _ if self.task.compares_tokens() => None,
            Scoring::Modern if test.is_sample() => None,
            Scoring::PassFail => None,
            scoring => Some(scoring),
        }
    }

    /// What one test of `group` is worth, where `tests` of them count. Absent if only the checker can say.
    fn points_per_test(&self, group: &Group, tests: usize) -> Option<f64> {
        match self.scoring {
            Scoring::Modern if !group.name.starts_with("secret") => Some(0.0),
            Scoring::Modern if group.score == ScoreRule::Sum => Some(group.max_score? / tests as f64),
            Scoring::Modern => group.max_score,
            _ => group.accept_score,
        }
    }

    /// What a test is worth to a submission that is held to all tests.
    pub fn most_points(&self, test: &Test) -> Option<f64> {
        let group = self.group_of(&test.name)?;
        self.points_per_test(group, self.tests.iter().filter(|test| group.holds(&test.name)).count())
    }

    /// The points that a checker's award comes to, where the test is worth `most`.
    pub fn awarded_points(
        &self,
        test: &Test,
        result: &TestResult,
        most: Option<f64>,
    ) -> Result<Option<f64>, ScoringFault> {
        let is_pass_fail = self
            .group_of(&test.name)
            .is_some_and(|group| group.score == ScoreRule::PassFail);
        let cause = match (self.scoring_of_checker(test), result.award, most) {
            (Some(Scoring::Modern), None, None) if result.verdict == Verdict::Accepted => {
                "it gave no score, and the test has no maximum"
            }
            (None, ..) | (_, None, _) => return Ok(None),
            (Some(Scoring::Modern), ..) if is_pass_fail => "it gave a score in a pass-fail group",
            (Some(Scoring::Modern), Some(Award::Points(points)), most)
                if !(0.0..=most.unwrap_or(f64::MAX) + 1e-9).contains(&points) =>
            {
                "its score is outside the test's range"
            }
            (_, Some(Award::Points(points)), _) => return Ok(Some(points)),
            (_, Some(Award::Share(share)), Some(most)) if (0.0..=1.0).contains(&share) => {
                return Ok(Some(share * most));
            }
            (_, Some(Award::Share(_)), _) => "its score is outside the test's range",
        };
        let subject = self
            .task
            .checkers()
            .first()
            .map(|checker| checker.name.clone())
            .unwrap_or_default();
        Err(ScoringFault {
            subject,
            cause: format!("failed on {}: {cause}", test.name),
        })
    }

    /// The top of the range that a scored problem states for itself.
    pub fn stated_max_score(&self) -> Option<f64> {
        let mut outer = self.groups.iter().filter(|group| matches!(&*group.name, "" | "secret"));
        outer
            .find_map(|group| group.max_score)
            .filter(|_| self.scoring != Scoring::PassFail)
    }

    /// Whether the score is the sum of the parts of `secret`, so that the best of each can be combined.
    pub fn sums_parts(&self) -> bool {
        let sums = |group: &Group| group.score == ScoreRule::Sum && group.grader_arguments.is_none();
        let mut outer = self.groups.iter().filter(|group| matches!(&*group.name, "" | "secret"));
        self.scoring != Scoring::PassFail && outer.all(sums)
    }

    /// The points that the tests of `secret` share equally, where it has no groups.
    pub fn shared_points(&self) -> Option<f64> {
        let is_shared = self.scoring == Scoring::Modern && self.secret_groups().next().is_none();
        self.stated_max_score().filter(|_| is_shared)
    }
}

/// Whether an accepted submission got less than it could have. Where the most is not known, a failed part shows it.
pub fn is_partial(verdict: Verdict, score: Option<f64>, max_score: Option<f64>, parts: &[Part]) -> bool {
    let is_short = match score.zip(max_score) {
        Some((score, most)) => falls_short(score, most),
        None => parts.iter().any(|part| part.verdict != Verdict::Accepted),
    };
    verdict == Verdict::Accepted && is_short
}

/// Some packages accept whatever is submitted. A submission that earns nothing gets its first failure instead.
pub fn with_failure_named(mut judging: Judging) -> Judging {
    if judging.verdict == Verdict::Accepted && judging.score == Some(0.0) {
        let mut verdicts = judging.tests.iter().map(|test| test.verdict);
        judging.verdict = match verdicts.find(|verdict| !matches!(verdict, Verdict::Accepted | Verdict::Skipped)) {
            Some(Verdict::Missing) => Verdict::Incomplete,
            failure => failure.unwrap_or(Verdict::Accepted),
        };
    }
    judging
}

/// Answer files to a problem with no groups score the percentage that they pass of the tests that count.
pub fn by_percentage(tests: Vec<TestResult>) -> Judging {
    let count = |verdict| tests.iter().filter(|test| test.verdict == verdict).count();
    let accepted = count(Verdict::Accepted);
    let counted = tests.len() - count(Verdict::Skipped);
    let verdict = if count(Verdict::WrongAnswer) > 0 {
        Verdict::WrongAnswer
    } else if count(Verdict::OutputLimitExceeded) > 0 {
        Verdict::OutputLimitExceeded
    } else if counted == 0 || accepted < counted {
        Verdict::Incomplete
    } else {
        Verdict::Accepted
    };
    // To one decimal, and 100 only when nothing is lacking.
    let tenths = (1000.0 * accepted as f64 / counted.max(1) as f64).round();
    let tenths = if accepted < counted { tenths.min(999.0) } else { tenths };
    Judging {
        verdict,
        score: Some(tenths / 10.0),
        max_score: None,
        message: (counted == 0).then(|| "none of the tests that it was made for is left".into()),
        tests,
        parts: Vec::new(),
        time_ms: None,
    }
}
