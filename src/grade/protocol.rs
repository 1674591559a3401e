//! Reads a checker's verdict, in the package format's protocol or in testlib's.

use std::collections::HashMap;

use super::ending::ending;
use crate::model::{Award, TestResult, Verdict};
use crate::problem::Scoring;
use crate::sandbox::{End, Report};
use crate::text::sentence;

/// The package format's exit codes.
pub(super) const VALID: i32 = 42;
const WRONG: i32 = 43;

/// Builds of testlib for some judges add this to the exit code of `_pc`.
const PARTIAL_BASE: i32 = 50;

/// The inner error is why the checker is at fault.
type Reading = Result<TestResult, String>;

/// How a validator of inputs or outputs ended, which its author may have meant for a success.
pub(super) fn ending_of_validator(report: &Report) -> String {
    match report.end {
        End::Exited(0) => format!(
            "{}; it must exit with {VALID} to accept, and {WRONG} to reject",
            ending(report)
        ),
        _ => ending(report),
    }
}

fn number(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| "its score is not a number".into())
}

/// The score that a checker wrote down. Whether it fits the test's group is for the scoring rules to say.
fn written_award(
    scoring: Option<Scoring>,
    is_right: bool,
    points: Option<String>,
    share: Option<String>,
) -> Result<Option<Award>, String> {
    match (scoring, points, share) {
        (Some(Scoring::LegacyChecker), Some(points), _) if is_right => Ok(Some(Award::Points(number(&points)?))),
        (Some(Scoring::Modern), None, None) => Ok(None),
        (Some(Scoring::Modern), ..) if !is_right => Err("it gave a score to a wrong answer".into()),
        (Some(Scoring::Modern), Some(points), None) => Ok(Some(Award::Points(number(&points)?))),
        (Some(Scoring::Modern), None, Some(share)) => Ok(Some(Award::Share(number(&share)?))),
        (Some(Scoring::Modern), ..) => Err("it gave both a score and a multiplier".into()),
        _ => Ok(None),
    }
}

/// `scoring` is absent where a checker's score is passed over.
pub(super) fn read_icpc(report: &Report, feedback: HashMap<String, Vec<u8>>, scoring: Option<Scoring>) -> Reading {
    let verdict = match report.end {
        End::Exited(VALID) => Verdict::Accepted,
        End::Exited(WRONG) => Verdict::WrongAnswer,
        _ => return Err(ending_of_validator(report)),
    };
    if feedback.contains_key("nextpass.in") {
        return Err("it asks for another pass, and judged does not support multi-pass problems".into());
    }
    let text = |name: &str| feedback.get(name).map(|bytes| sentence(bytes));
    let is_right = verdict == Verdict::Accepted;
    Ok(TestResult {
        award: written_award(scoring, is_right, text("score.txt"), text("score_multiplier.txt"))?,
        message: text("teammessage.txt").filter(|message| !message.is_empty()),
        judge_message: text("judgemessage.txt").filter(|message| !message.is_empty()),
        ..TestResult::bare(verdict)
    })
}

/// The `n` of `_pc(n)`. Its exit code is `n` too, and so may look like any other verdict's.
fn partial_percent(stderr: &str, code: i32) -> Option<i32> {
    // The message after a verdict may quote the submitter's output, so only the first verdict counts.
    const VERDICTS: [&str; 6] = [
        "partially correct (",
        "ok",
        "wrong ",
        "points ",
        "FAIL ",
        "unexpected eof",
    ];
    let mut lines = stderr.lines();
    let line = lines.find(|line| VERDICTS.iter().any(|verdict| line.starts_with(verdict)))?;
    let percent = line.strip_prefix(VERDICTS[0])?.split_once(')')?.0.parse().ok()?;
    (code == percent || code - PARTIAL_BASE == percent).then_some(percent)
}

/// What a test can make of a checker's score.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Credit {
    Partial,
    /// It is a sample of a scored problem, which earns nothing either way.
    Unscored,
    AllOrNothing,
}

pub(super) fn read_testlib(report: &Report, credit: Credit) -> Reading {
    let End::Exited(code) = report.end else {
        return Err(ending(report));
    };
    let award = match (partial_percent(&report.stderr, code), code) {
        (Some(percent), _) => Award::Share(f64::from(percent) / 100.0),
        (None, 0) => Award::Share(1.0),
        // Wrong answer, presentation error, dirt, and an early end of the output.
        (None, 1 | 2 | 4 | 8) => Award::Share(0.0),
        (None, 7) => {
            let mut words = report.stderr.split_whitespace().skip_while(|word| *word != "points");
            Award::Points(number(words.nth(1).unwrap_or_default())?)
        }
        _ => return Err(ending(report)),
    };
    let (verdict, award) = match (award, credit) {
        (Award::Share(0.0) | Award::Points(0.0), _) => (Verdict::WrongAnswer, None),
        (Award::Share(1.0), _) | (_, Credit::Unscored) => (Verdict::Accepted, None),
        (_, Credit::Partial) => (Verdict::Accepted, Some(award)),
        (Award::Share(_), Credit::AllOrNothing) => (Verdict::WrongAnswer, None),
        (Award::Points(_), Credit::AllOrNothing) => {
            return Err("it gave points where a test can only pass or fail; see `scoring` in problem.toml".into());
        }
    };
    Ok(TestResult {
        award,
        judge_message: Some(sentence(report.stderr.as_bytes())).filter(|message| !message.is_empty()),
        ..TestResult::bare(verdict)
    })
}
