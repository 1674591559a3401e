//! Judges one output, by tokens or by the problem's checkers.

use std::collections::HashMap;
use std::time::Instant;

use super::tools::{VALID, ending};
use super::{Grader, Result, fault};
use crate::language::Invocation;
use crate::model::{Award, TestResult, Verdict, micros};
use crate::problem::{Program, Protocol, Scoring, Test};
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
        let input = if self.problem.task.compares_tokens() {
            Default::default()
        } else {
            self.materials.content(test.input)?
        };
        let expected = self.materials.expected(test)?;
        self.check(
            test,
            Texts {
                input: &input,
                expected: &expected,
            },
            output,
        )
    }

    pub fn check(&self, test: &Test, texts: Texts, output: &[u8]) -> Result<TestResult> {
        // Building comes first, so that it is not timed.
        for checker in self.problem.task.checkers() {
            self.tool(checker)?;
        }
        let started = Instant::now();
        let result = if self.problem.task.compares_tokens() {
            self.compare_tokens(test, texts.expected, output)
        } else {
            self.ask_checkers(test, texts, output)?
        };
        Ok(TestResult {
            compare_us: micros(started.elapsed()).max(1),
            ..result
        })
    }

    fn compare_tokens(&self, test: &Test, expected: &[u8], output: &[u8]) -> TestResult {
        match self.problem.comparison(test).check(expected, output) {
            Ok(()) => TestResult::bare(Verdict::Accepted),
            Err(mismatch) => TestResult {
                message: Some(mismatch.describe(output)),
                difference: Some(mismatch.difference(expected, output)),
                ..TestResult::bare(Verdict::WrongAnswer)
            },
        }
    }

    fn ask_checkers(&self, test: &Test, texts: Texts, output: &[u8]) -> Result<TestResult> {
        // testlib reads the output from a file, and the package format from standard input.
        let (file, stdin) = match self.problem.task.protocol() {
            Protocol::Icpc => (None, output),
            Protocol::Testlib => (Some(output), &[][..]),
        };
        let files = self.checker_files(texts, file)?;
        let mut award = None;
        let mut result = TestResult::bare(Verdict::Accepted);
        for checker in self.problem.task.checkers() {
            let (report, _) =
                self.toolbox
                    .run_on(&*self.tool(checker)?, stdin, self.checker_invocation(test, &files))?;
            result = self.read_checker(checker, test, &report)?;
            if result.verdict != Verdict::Accepted {
                return Ok(result);
            }
            award = result.award.or(award);
        }
        Ok(TestResult { award, ..result })
    }

    pub(super) fn checker_files(&self, texts: Texts, output: Option<&[u8]>) -> Result<Bundle> {
        let files = [("test.in", texts.input), ("test.ans", texts.expected)];
        Ok(Bundle::of(
            files.into_iter().chain(output.map(|output| ("team.out", output))),
        )?)
    }

    pub(super) fn checker_invocation<'a>(&'a self, test: &Test, files: &'a Bundle) -> Invocation<'a> {
        let paths = match self.problem.task.protocol() {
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
        let is_right = match (self.problem.task.protocol(), report.end) {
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
        if self.problem.task.protocol() == Protocol::Testlib {
            feedback.insert("judgemessage.txt".into(), report.stderr.clone().into());
        }
        if feedback.contains_key("nextpass.in") {
            return Err(failed(
                "it asks for another pass, and judged does not support multi-pass problems".into(),
            ));
        }
        let text = |name: &str| feedback.get(name).map(|bytes| sentence(bytes));
        let scoring = self.problem.scoring_of_checker(test);
        let award = read_award(scoring, is_right, text("score.txt"), text("score_multiplier.txt"));
        Ok(TestResult {
            award: award.map_err(|cause| failed(cause.into()))?,
            message: text("teammessage.txt").filter(|message| !message.is_empty()),
            judge_message: text("judgemessage.txt").filter(|message| !message.is_empty()),
            ..TestResult::bare(if is_right {
                Verdict::Accepted
            } else {
                Verdict::WrongAnswer
            })
        })
    }
}

/// The score that a checker wrote down. Whether it fits the test's group is for the scoring rules to say.
fn read_award(
    scoring: Option<Scoring>,
    is_right: bool,
    points: Option<String>,
    share: Option<String>,
) -> std::result::Result<Option<Award>, &'static str> {
    let number = |text: String| {
        text.parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .ok_or("its score is not a number")
    };
    match (scoring, points, share) {
        (Some(Scoring::LegacyChecker), Some(points), _) if is_right => Ok(Some(Award::Points(number(points)?))),
        (Some(Scoring::Modern), None, None) => Ok(None),
        (Some(Scoring::Modern), ..) if !is_right => Err("it gave a score to a wrong answer"),
        (Some(Scoring::Modern), Some(points), None) => Ok(Some(Award::Points(number(points)?))),
        (Some(Scoring::Modern), None, Some(share)) => Ok(Some(Award::Share(number(share)?))),
        (Some(Scoring::Modern), ..) => Err("it gave both a score and a multiplier"),
        _ => Ok(None),
    }
}
