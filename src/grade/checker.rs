//! Judges one output, by tokens or by the problem's checkers.

use std::collections::HashMap;
use std::time::Instant;

use super::tools::{VALID, ending};
use super::{Grader, Result, fault};
use crate::language::Invocation;
use crate::model::{TestResult, Verdict, micros};
use crate::problem::{Program, Protocol, ScoreRule, Scoring, Test};
use crate::sandbox::{Bundle, End, Report};
use crate::text::sentence;

const FEEDBACK: &str = "feedback/";
const WRONG: i32 = 43;

/// A test's input and expected output.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    pub input: &'a [u8],
    pub expected: &'a [u8],
}

impl Grader<'_> {
    /// Judges the output for a stored test.
    pub(super) fn check_stored(&self, test: &Test, output: &[u8]) -> Result<TestResult> {
        let input = if self.problem.checking.programs.is_empty() {
            None
        } else {
            Some(self.materials.content(test.input)?)
        };
        self.check(
            test,
            Texts {
                input: input.as_ref().map_or(&[], |input| input),
                expected: &self.materials.expected(test)?,
            },
            output,
        )
    }

    pub fn check(&self, test: &Test, texts: Texts, output: &[u8]) -> Result<TestResult> {
        let checking = &self.problem.checking;
        let checkers = checking
            .programs
            .iter()
            .map(|checker| self.tool(checker))
            .collect::<Result<Vec<_>>>()?;
        let started = Instant::now();
        let mut result = TestResult::bare(Verdict::Accepted);
        if checkers.is_empty()
            && let Err(mismatch) = self.problem.comparison(test).check(texts.expected, output)
        {
            let difference = Some(mismatch.difference(texts.expected, output));
            result = TestResult {
                message: Some(mismatch.describe(output)),
                difference,
                ..TestResult::bare(Verdict::WrongAnswer)
            };
        }
        for (checker, built) in checking.programs.iter().zip(checkers) {
            let is_testlib = checking.protocol == Protocol::Testlib;
            let files = self.checker_files(texts, is_testlib.then_some(output))?;
            let (report, _) = self.toolbox.run_on(
                &built,
                if is_testlib { &[] } else { output },
                self.checker_invocation(test, &files),
            )?;
            let score = result.score;
            result = self.read_checker(checker, test, &report)?;
            result.score = result.score.or(score);
            if result.verdict != Verdict::Accepted {
                break;
            }
        }
        Ok(TestResult {
            compare_us: micros(started.elapsed()).max(1),
            ..result
        })
    }

    pub(super) fn checker_files(&self, texts: Texts, output: Option<&[u8]>) -> Result<Bundle> {
        let files = [("test.in", texts.input), ("test.ans", texts.expected)];
        Ok(Bundle::of(
            files.into_iter().chain(output.map(|output| ("team.out", output))),
        )?)
    }

    pub(super) fn checker_invocation<'a>(&'a self, test: &Test, files: &'a Bundle) -> Invocation<'a> {
        let paths = match self.problem.checking.protocol {
            Protocol::Icpc => ["test.in", "test.ans", FEEDBACK],
            Protocol::Testlib => ["test.in", "team.out", "test.ans"],
        };
        let arguments = paths
            .into_iter()
            .map(String::from)
            .chain(test.setup.checker_arguments.iter().cloned())
            .collect();
        Invocation {
            files: Some(files),
            collect: Some(FEEDBACK),
            survive_closed_pipe: true,
            ..self.tool_invocation(arguments)
        }
    }

    pub(super) fn read_checker(&self, checker: &Program, test: &Test, report: &Report) -> Result<TestResult> {
        let failed = |cause: String| fault(&checker.name, format!("failed on {}: {cause}", test.name));
        let mut feedback: HashMap<_, _> = report
            .collected
            .as_ref()
            .map(Bundle::files)
            .transpose()?
            .into_iter()
            .flatten()
            .collect();
        let is_right = match (self.problem.checking.protocol, report.end) {
            (Protocol::Icpc, End::Exited(VALID)) | (Protocol::Testlib, End::Exited(0)) => true,
            // Wrong answer, presentation error, dirt, and an early end of the output.
            (Protocol::Icpc, End::Exited(WRONG)) | (Protocol::Testlib, End::Exited(1 | 2 | 4 | 8)) => false,
            (Protocol::Testlib, End::Exited(7)) if self.problem.scoring != Scoring::PassFail => {
                let points = report
                    .stderr
                    .split_whitespace()
                    .skip_while(|word| *word != "points")
                    .nth(1);
                feedback.insert("score.txt".into(), points.unwrap_or_default().into());
                true
            }
            _ => return Err(failed(ending(report))),
        };
        if self.problem.checking.protocol == Protocol::Testlib {
            feedback.insert("judgemessage.txt".into(), report.stderr.clone().into());
        }
        if feedback.contains_key("nextpass.in") {
            return Err(failed(
                "it asks for another pass, and judged does not support multi-pass problems".into(),
            ));
        }
        let text = |name: &str| feedback.get(name).map(|bytes| sentence(bytes));
        Ok(TestResult {
            score: self
                .score_of(test, is_right, text("score.txt"), text("score_multiplier.txt"))
                .map_err(|cause| failed(cause.into()))?,
            message: text("teammessage.txt").filter(|message| !message.is_empty()),
            judge_message: text("judgemessage.txt").filter(|message| !message.is_empty()),
            ..TestResult::bare(if is_right {
                Verdict::Accepted
            } else {
                Verdict::WrongAnswer
            })
        })
    }

    /// The score that a checker gives. With none, the test's group decides.
    fn score_of(
        &self,
        test: &Test,
        is_right: bool,
        score: Option<String>,
        multiplier: Option<String>,
    ) -> std::result::Result<Option<f64>, &'static str> {
        let number = |text: String| {
            text.parse()
                .ok()
                .filter(|number: &f64| number.is_finite())
                .ok_or("its score is not a number")
        };
        let group = match (self.problem.scoring, self.problem.group_of(&test.name)) {
            (Scoring::LegacyChecker, _) if is_right => return score.map(number).transpose(),
            (Scoring::Modern, Some(group)) if !test.is_sample() => group,
            _ => return Ok(None),
        };
        match (
            score.map(number).transpose()?,
            multiplier.map(number).transpose()?,
            group.accept_score,
        ) {
            (None, None, None) if is_right => Err("it gave no score, and the test has no maximum"),
            (None, None, _) => Ok(None),
            _ if !is_right => Err("it gave a score to a wrong answer"),
            _ if group.score == ScoreRule::PassFail => Err("it gave a score in a pass-fail group"),
            (Some(_), Some(_), _) => Err("it gave both a score and a multiplier"),
            (Some(score), _, most) if (0.0..=most.unwrap_or(f64::MAX) + 1e-9).contains(&score) => Ok(Some(score)),
            (_, Some(share), Some(most)) if (0.0..=1.0).contains(&share) => Ok(Some(share * most)),
            _ => Err("its score is outside the test's range"),
        }
    }
}
