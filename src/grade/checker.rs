//! Judges one output, by tokens or by the problem's checkers.

use std::time::Instant;

use super::protocol::{Credit, read_icpc, read_testlib};
use super::{Grader, Result, fault};
use crate::content::{Content, with_bytes};
use crate::language::{Built, Invocation};
use crate::model::{TestResult, Verdict, micros};
use crate::problem::{PackageFormat, Program, Protocol, ScoreRule, Scoring, Test};
use crate::sandbox::{Bundle, Report};
use crate::text::with_line_ends_of;

// These lie in the sandbox's scratch folder. They are absolute, since a checker may change its folder.
const TEST: &str = "/scratch/test";
const FEEDBACK: &str = "/scratch/feedback/";
/// It is apart from the checker's own folder, so that no submitted file can stand in for one of its modules.
const SUBMISSION: &str = "/scratch/submission";

/// What an output is judged with.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub input: &'a Content,
    pub expected: &'a Content,
    /// The program that made the output, if one did.
    pub program: Option<&'a Built>,
}

impl Grader<'_> {
    /// Judges an answer file for a stored test.
    pub(super) fn check_answer(&self, test: &Test, answer: &[u8]) -> Result<TestResult> {
        let input = if self.problem.task.compares_tokens() {
            Default::default()
        } else {
            self.materials.content(test.input)?
        };
        let expected = self.materials.expected(test)?;
        let evidence = Evidence {
            input: &input,
            expected: &expected,
            program: None,
        };
        let answer = with_bytes([&expected], |[model]| with_line_ends_of(model, answer).into_owned())?;
        self.check(test, evidence, &answer.into())
    }

    pub fn check(&self, test: &Test, evidence: Evidence, output: &Content) -> Result<TestResult> {
        // Building comes first, so that it is not timed.
        for checker in self.problem.task.checkers() {
            self.tool(checker)?;
        }
        let started = Instant::now();
        let result = if self.problem.task.compares_tokens() {
            with_bytes([evidence.expected, output], |[expected, output]| {
                self.compare_tokens(test, expected, output)
            })?
        } else {
            self.ask_checkers(test, evidence, output)?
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

    fn ask_checkers(&self, test: &Test, evidence: Evidence, output: &Content) -> Result<TestResult> {
        // testlib reads the output from a file, and the package format from standard input.
        let (file, stdin) = match self.problem.task.protocol() {
            Protocol::Icpc => (None, output),
            Protocol::Testlib => (Some(output), &Content::default()),
        };
        let files = self.checker_files(evidence, file)?;
        let invocation = self.checker_invocation(test, &files, evidence.program);
        let is_chosen = |checker: &&Program| test.setup.checker.as_ref().is_none_or(|name| *name == checker.name);
        let mut award = None;
        let mut result = TestResult::bare(Verdict::Accepted);
        for checker in self.problem.task.checkers().iter().filter(is_chosen) {
            let (report, _) = self.toolbox.run_on(&*self.tool(checker)?, stdin, &invocation)?;
            result = self.read_checker(checker, test, &report)?;
            if result.verdict != Verdict::Accepted {
                return Ok(result);
            }
            award = result.award.or(award);
        }
        Ok(TestResult { award, ..result })
    }

    pub(super) fn checker_files(&self, evidence: Evidence, output: Option<&Content>) -> Result<Bundle> {
        let files = [("test.in", evidence.input), ("test.ans", evidence.expected)];
        let output = output.map(|output| ("team.out", output));
        let files = files.into_iter().chain(output);
        Ok(Bundle::of(files.map(|(name, content)| (name, content.clone())))?)
    }

    pub(super) fn checker_invocation<'a>(
        &'a self,
        test: &Test,
        files: &'a Bundle,
        program: Option<&'a Built>,
    ) -> Invocation<'a> {
        let path = |name| format!("{TEST}/{name}");
        let paths = match self.problem.task.protocol() {
            Protocol::Icpc => [path("test.in"), path("test.ans"), FEEDBACK.into()],
            Protocol::Testlib => ["test.in", "team.out", "test.ans"].map(path),
        };
        let mut invocation = self.tool_invocation([&paths[..], &test.setup.checker_arguments].concat());
        invocation.files.push((TEST, files));
        invocation.collect = Some(FEEDBACK);
        // Only the newer format promises the submitted files. Other checkers may count on finding their own.
        if self.problem.format == PackageFormat::Modern {
            invocation.working_folder = SUBMISSION;
            invocation
                .files
                .extend(program.map(|program| (SUBMISSION, &program.files)));
        }
        invocation
    }

    fn credit(&self, test: &Test) -> Credit {
        let problem = self.problem;
        let group = problem.group_of(&test.name);
        match problem.scoring_of_checker(test) {
            _ if group.is_some_and(|group| group.score == ScoreRule::PassFail) => Credit::AllOrNothing,
            Some(Scoring::Modern | Scoring::LegacyChecker) => Credit::Partial,
            None if problem.scoring == Scoring::Modern => Credit::Unscored,
            _ => Credit::AllOrNothing,
        }
    }

    pub(super) fn read_checker(&self, checker: &Program, test: &Test, report: &Report) -> Result<TestResult> {
        let reading = match self.problem.task.protocol() {
            Protocol::Testlib => read_testlib(report, self.credit(test)),
            Protocol::Icpc => {
                let feedback = report.collected.as_ref().map(Bundle::files).transpose()?;
                let feedback = feedback.into_iter().flatten().collect();
                read_icpc(report, feedback, self.problem.scoring_of_checker(test))
            }
        };
        reading.map_err(|cause| fault(&checker.name, format!("failed on {}: {cause}", test.name)))
    }
}
