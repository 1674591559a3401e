//! Runs a submission and its checker together, each reading what the other writes.
//!
//! The judge holds both pipes open until it has heard how a side ended. So neither side can fail
//! because of the other's end before that end is known, and who failed first is never a race.

use std::io::{self, PipeReader, PipeWriter};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use super::checker::Texts;
use super::solution::failure;
use super::tools::VALID;
use super::{Grader, Result};
use crate::language::{Built, Invocation};
use crate::model::TestResult;
use crate::problem::{Program, Test};
use crate::sandbox::{End, Report, Step};

/// After a submission fails, the checker has this long to reject what it had already printed.
const GRACE: Duration = Duration::from_millis(200);

/// A program in a box may open its end again as `/dev/stdin`, and it is another user.
fn open_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    rustix::fs::fchmod(&reader, rustix::fs::Mode::from_raw_mode(0o666))?;
    Ok((reader, writer))
}

impl Grader<'_> {
    pub(super) fn interact(
        &self,
        checker: &Program,
        program: &Built,
        mut invocation: Invocation,
        test: &Test,
        texts: Texts,
    ) -> Result<TestResult> {
        let patience = invocation.limits.wall;
        let mut retries = 3;
        loop {
            let (checker_report, report) = self.converse(checker, program, &invocation, test, texts)?;
            let result = self.read_checker(checker, test, &checker_report)?;
            let Some(report) = report else { return Ok(result) };
            // Waiting for a checker that is slow, or starved, is not the submission's fault.
            let owed = checker_report.cpu + checker_report.delayed;
            if report.end == End::WallLimit && report.wall < owed + patience / 2 && retries > 0 {
                invocation.limits.wall += 3 * owed;
                retries -= 1;
                continue;
            }
            let usage = Some((&report).into());
            return Ok(failure(&report).unwrap_or(TestResult { usage, ..result }));
        }
    }

    /// The checker's report, and the submission's unless the checker rejected it before it could fail.
    fn converse(
        &self,
        checker: &Program,
        program: &Built,
        invocation: &Invocation,
        test: &Test,
        texts: Texts,
    ) -> Result<(Report, Option<Report>)> {
        let checker = self.tool(checker)?;
        let files = self.checker_files(texts, None)?;
        let mut checker_invocation = self.checker_invocation(test, &files);
        checker_invocation.limits.wall += invocation.limits.wall;
        let (questions, ask) = open_pipe().step("make a pipe")?;
        let (replies, reply) = open_pipe().step("make a pipe")?;
        let ends = |reader: &PipeReader, writer: &PipeWriter| {
            Ok::<_, io::Error>([reader.try_clone()?.into(), writer.try_clone()?.into()])
        };
        let checker_ends = ends(&replies, &ask).step("copy a pipe")?;
        let program_ends = ends(&questions, &reply).step("copy a pipe")?;

        let is_decided = AtomicBool::new(false);
        let must_stop = || is_decided.load(Ordering::SeqCst) || (self.must_stop)();
        let (sender, checker_ended) = mpsc::channel();
        std::thread::scope(|scope| {
            let checking = scope.spawn(|| {
                let report = self.toolbox.run(&checker, checker_ends, checker_invocation);
                is_decided.store(
                    !report.as_ref().is_ok_and(|report| report.end == End::Exited(VALID)),
                    Ordering::SeqCst,
                );
                let _ = sender.send(());
                drop(ask);
                report
            });
            let report = self.toolbox.run(
                program,
                program_ends,
                Invocation {
                    must_stop: &must_stop,
                    ..invocation.clone()
                },
            );
            let has_failed = !report.as_ref().is_ok_and(|report| report.end == End::Exited(0));
            let checker_was_first = checker_ended
                .recv_timeout(if has_failed { GRACE } else { Duration::ZERO })
                .is_ok();
            drop((reply, questions));
            let checker_report = checking
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            let is_overruled = has_failed && checker_was_first && is_decided.load(Ordering::SeqCst);
            Ok((checker_report, if is_overruled { None } else { Some(report?) }))
        })
    }
}
