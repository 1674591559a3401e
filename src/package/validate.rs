//! Decides, without running any program, whether an input and its answer make a test.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use super::error::{FolderFault, io_fault};
use crate::compare::Comparison;
use crate::content::{Content, Spool, with_bytes};
use crate::problem::Problem;
use crate::reference::Reference;
use crate::text::with_line_ends_of;
use crate::upload::pairing::TestFile;

#[derive(Clone, Copy)]
pub struct Validator {
    reference: Option<&'static dyn Reference>,
    compare: Comparison,
    needs_answer: bool,
    keeps_line_ends: bool,
}

/// A test's files as they are stored. Where there is no answer it is empty.
pub struct TestTexts {
    pub input: Content,
    pub answer: Content,
}

fn unreadable(file: &TestFile) -> impl FnOnce(io::Error) -> FolderFault {
    io_fault(Path::new(&file.name))
}

fn with_plain_line_ends(content: Content, spool: &Spool) -> io::Result<Content> {
    if !content.contains(b'\r')? {
        return Ok(content);
    }
    spool.changed(content, |bytes| match with_line_ends_of(b"\n", bytes) {
        Cow::Owned(changed) => Some(changed),
        Cow::Borrowed(_) => None,
    })
}

/// The input in the solver's own spelling, and the solver's output.
fn solved(reference: &dyn Reference, input: &TestFile, spool: &Spool) -> Result<TestTexts, FolderFault> {
    let solve = |[raw]: [&[u8]; 1]| {
        let valid = reference.validate(raw).map_err(|source| FolderFault::Input {
            path: input.name.clone(),
            source,
        })?;
        let spelled = match valid.input == raw {
            true => input.content.clone(),
            false => spool.keep(valid.input).map_err(unreadable(input))?,
        };
        Ok(TestTexts {
            input: spelled,
            answer: spool.keep(valid.output).map_err(unreadable(input))?,
        })
    };
    with_bytes([&input.content], solve).map_err(unreadable(input))?
}

impl Validator {
    pub fn of(problem: &Problem) -> Self {
        Self {
            reference: problem.built_in_solver(),
            compare: problem.compare,
            needs_answer: problem.reference.is_none() && !problem.task.is_interactive(),
            keeps_line_ends: false,
        }
    }

    /// For tests whose answers are yet to be made by a program.
    pub fn without_answers(self) -> Self {
        Self {
            needs_answer: false,
            ..self
        }
    }

    /// For a package's own tests, which are taken byte for byte.
    pub(super) fn as_written(self) -> Self {
        Self {
            keeps_line_ends: true,
            ..self
        }
    }

    fn as_stored(&self, file: &TestFile, spool: &Spool) -> Result<Content, FolderFault> {
        match self.keeps_line_ends {
            true => Ok(file.content.clone()),
            false => with_plain_line_ends(file.content.clone(), spool).map_err(unreadable(file)),
        }
    }

    /// Whatever has to be changed is kept in `spool`.
    pub fn check(&self, input: TestFile, answer: Option<TestFile>, spool: &Spool) -> Result<TestTexts, FolderFault> {
        let Some(reference) = self.reference else {
            if answer.is_none() && self.needs_answer {
                return Err(FolderFault::NoAnswer(input.name));
            }
            let answer = answer.map(|answer| self.as_stored(&answer, spool));
            return Ok(TestTexts {
                input: self.as_stored(&input, spool)?,
                answer: answer.transpose()?.unwrap_or_default(),
            });
        };
        let texts = solved(reference, &input, spool)?;
        let Some(answer) = answer else { return Ok(texts) };
        let mismatch = with_bytes([&texts.answer, &answer.content], |[output, given]| {
            let mismatch = self.compare.by_tokens().check(output, given).err();
            mismatch.map(|mismatch| mismatch.describe(given))
        });
        match mismatch.map_err(unreadable(&answer))? {
            Some(mismatch) => Err(FolderFault::Disagrees {
                path: answer.name,
                mismatch,
            }),
            None => Ok(texts),
        }
    }
}
