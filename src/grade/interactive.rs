//! Runs a submission and its interactor together, each reading what the other writes.
//!
//! The judge holds both pipes open until it has heard how a side ended, and then reads whatever is
//! still written to that side. So neither can fail because of the other's end before that end is
//! known, neither ever meets a closed pipe, and who failed first is never a race.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};

use super::checker::Evidence;
use super::ending::failure;
use super::protocol::VALID;
use super::{Grader, Result};
use crate::language::{Built, Invocation};
use crate::model::TestResult;
use crate::problem::{Program, Test};
use crate::sandbox::{End, Report, Step, undisturbed, widen_pipe};

/// After a submission fails, the interactor has this long to reject the last that it has read.
const GRACE: Duration = Duration::from_millis(200);
/// How often a submission that timed out while its interactor was busy is given longer.
const EXTENSIONS: usize = 3;

/// How the two sides ended.
struct Dialogue {
    interactor: Report,
    /// Absent if the interactor ended it.
    program: Option<Report>,
    /// The interactor ended while nothing told it that the program had.
    interactor_was_first: bool,
}

impl Dialogue {
    fn was_disturbed(&self) -> bool {
        self.interactor.was_disturbed || self.program.as_ref().is_some_and(|program| program.was_disturbed)
    }
}

fn open_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    // A program in a box may open its end again as `/dev/stdin`, and it is another user.
    rustix::fs::fchmod(&reader, rustix::fs::Mode::from_raw_mode(0o666))?;
    widen_pipe(&writer);
    Ok((reader, writer))
}

fn streams(reader: &PipeReader, writer: &PipeWriter) -> io::Result<[OwnedFd; 2]> {
    Ok([reader.try_clone()?.into(), writer.try_clone()?.into()])
}

/// Returns once nobody can write to the pipe any more.
fn discard(mut reader: &PipeReader) {
    // Reading a pipe that is open cannot fail.
    let _ = io::copy(&mut reader, &mut io::sink());
}

/// Whether the interactor ends on what a failed program had printed. A flood could keep it busy for
/// minutes, so it has only so long to catch up.
fn ends_by_itself(ended: &Receiver<()>, unread: &PipeReader, patience: Duration) -> bool {
    let started = Instant::now();
    loop {
        let has_read_all = rustix::io::ioctl_fionread(unread).unwrap_or(0) == 0;
        match ended.recv_timeout(GRACE) {
            Err(RecvTimeoutError::Timeout) if has_read_all || started.elapsed() > patience => return false,
            Err(RecvTimeoutError::Timeout) => {}
            _ => return true,
        }
    }
}

impl Grader<'_> {
    pub(super) fn interact(
        &self,
        interactor: &Program,
        program: &Built,
        mut invocation: Invocation,
        test: &Test,
        evidence: Evidence,
    ) -> Result<TestResult> {
        let built = self.tool(interactor)?;
        let files = self.checker_files(evidence, None)?;
        let patience = invocation.limits.wall;
        let mut extensions = 0..EXTENSIONS;
        loop {
            let mut interactor_invocation = self.checker_invocation(test, &files, Some(program));
            interactor_invocation.limits.wall += invocation.limits.wall;
            let converse = || self.converse((&built, &interactor_invocation), (program, &invocation));
            let dialogue = undisturbed(converse, Dialogue::was_disturbed)?;

            // Waiting for an interactor that is slow, or starved, is not the submission's fault.
            let owed = dialogue.interactor.wall.saturating_sub(dialogue.interactor.idle);
            let has_waited = dialogue
                .program
                .as_ref()
                .is_some_and(|report| report.end == End::WallLimit);
            if has_waited && invocation.limits.wall < owed + patience / 2 && extensions.next().is_some() {
                invocation.limits.wall += 3 * owed;
                continue;
            }
            return self.result_of_dialogue(interactor, test, dialogue);
        }
    }

    fn result_of_dialogue(&self, interactor: &Program, test: &Test, dialogue: Dialogue) -> Result<TestResult> {
        let is_overruled = dialogue.interactor_was_first && dialogue.interactor.end != End::Exited(VALID);
        // What an interactor does once a failed program has gone, even a crash, changes nothing.
        if let Some(failure) = dialogue.program.as_ref().filter(|_| !is_overruled).and_then(failure) {
            return Ok(failure);
        }
        Ok(TestResult {
            usage: dialogue
                .program
                .as_ref()
                .filter(|report| report.end == End::Exited(0))
                .map(Into::into),
            ..self.read_checker(interactor, test, &dialogue.interactor)?
        })
    }

    fn converse(&self, interactor: (&Built, &Invocation), program: (&Built, &Invocation)) -> Result<Dialogue> {
        let (questions, ask) = open_pipe().step("make a pipe")?;
        let (replies, reply) = open_pipe().step("make a pipe")?;
        let interactor_streams = streams(&replies, &ask).step("copy a pipe")?;
        let program_streams = streams(&questions, &reply).step("copy a pipe")?;

        let is_decided = AtomicBool::new(false);
        let must_stop = || is_decided.load(Ordering::SeqCst) || (program.1.must_stop)();
        let invocation = Invocation {
            must_stop: &must_stop,
            ..program.1.clone()
        };
        let (is_running, interactor_ended) = mpsc::channel();
        std::thread::scope(|scope| {
            let interacting = scope.spawn(|| {
                let report = self.toolbox.run(interactor.0, interactor_streams, interactor.1);
                let has_accepted = report.as_ref().is_ok_and(|report| report.end == End::Exited(VALID));
                is_decided.store(!has_accepted, Ordering::SeqCst);
                drop(is_running);
                drop(ask);
                discard(&replies);
                report
            });
            let report = self.toolbox.run(program.0, program_streams, &invocation);
            scope.spawn(|| discard(&questions));
            let interactor_was_first = match &report {
                Ok(report) if report.end == End::Exited(0) => false,
                // A time-out may come of the interactor's own delay, so it gets no more time to object.
                Ok(report) if report.end == End::WallLimit => {
                    interactor_ended.try_recv() == Err(TryRecvError::Disconnected)
                }
                _ => ends_by_itself(&interactor_ended, &replies, invocation.limits.wall),
            };
            drop(reply);
            // What a failed program has left unread can no longer change its verdict.
            if !report.as_ref().is_ok_and(|report| report.end == End::Exited(0)) {
                discard(&replies);
            }
            let interactor = interacting
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            let was_stopped = interactor_was_first && is_decided.load(Ordering::SeqCst);
            Ok(Dialogue {
                interactor,
                program: if was_stopped { report.ok() } else { Some(report?) },
                interactor_was_first,
            })
        })
    }
}
