//! Hands a submission's results to the scoring rules, and runs a problem's own grader for them.

use super::{GradeError, Grader, Result, fault};
use crate::model::{Judging, Part, TestResult, Verdict};
use crate::problem::scoring::{self, ResultSource, ScoringFault};
use crate::text::excerpt;

/// The codes that a custom grader may answer with.
const CODES: [(Verdict, &str); 6] = [
    (Verdict::Accepted, "AC"),
    (Verdict::WrongAnswer, "WA"),
    (Verdict::TimeLimitExceeded, "TLE"),
    (Verdict::RunTimeError, "RTE"),
    (Verdict::MemoryLimitExceeded, "MLE"),
    (Verdict::OutputLimitExceeded, "OLE"),
];

/// A verdict and a score take far less than this.
const GRADE_BYTES: usize = 4096;

impl From<ScoringFault> for GradeError {
    fn from(ScoringFault { subject, cause }: ScoringFault) -> Self {
        fault(&subject, cause)
    }
}

struct Runs<'a, F> {
    grader: &'a Grader<'a>,
    run: F,
}

/// The format promises a grader only four codes.
fn line_for_grader(part: &Part) -> String {
    let code = match part.verdict {
        Verdict::Accepted => "AC",
        Verdict::WrongAnswer | Verdict::Missing => "WA",
        Verdict::TimeLimitExceeded => "TLE",
        _ => "RTE",
    };
    format!("{code} {}\n", part.score)
}

fn read_grade(output: &str) -> Option<(Verdict, f64)> {
    let (code, score) = output.trim().split_once(char::is_whitespace)?;
    let (verdict, _) = CODES.iter().find(|(_, known)| *known == code)?;
    let score: f64 = score.trim().parse().ok()?;
    score.is_finite().then_some((*verdict, score))
}

impl<F: FnMut(usize) -> Result<TestResult>> ResultSource for Runs<'_, F> {
    type Error = GradeError;

    fn result(&mut self, test: usize) -> Result<TestResult> {
        (self.run)(test)
    }

    fn grade_group(&mut self, arguments: &[String], parts: &[Part]) -> Result<(Verdict, f64)> {
        let program = self
            .grader
            .problem
            .grader
            .as_ref()
            .ok_or_else(|| fault("graders/", "is empty"))?;
        let lines: String = parts.iter().map(line_for_grader).collect();
        let output = self
            .grader
            .output_of(program, arguments.to_vec(), &lines.into_bytes().into())?
            .start(GRADE_BYTES)?;
        read_grade(&String::from_utf8_lossy(&output)).ok_or_else(|| {
            fault(
                &program.name,
                format!("printed `{}`, not a verdict and a score", excerpt(&output)),
            )
        })
    }
}

impl Grader<'_> {
    /// Calls `run` for those of the `held` tests that bear on the result, or for `every_test` of them.
    pub(super) fn add_up(
        &self,
        held: &[bool],
        every_test: bool,
        run: impl FnMut(usize) -> Result<TestResult>,
    ) -> Result<Judging> {
        scoring::add_up(self.problem, held, every_test, &mut Runs { grader: self, run })
    }
}
