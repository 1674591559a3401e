//! Decides, without running any program, whether an input and its answer make a test.

use std::borrow::Cow;

use super::error::FolderFault;
use crate::compare::Comparison;
use crate::problem::Problem;
use crate::reference::Reference;
use crate::text::with_line_ends_of;
use crate::upload::File;

#[derive(Clone, Copy)]
pub struct Validator {
    reference: Option<&'static dyn Reference>,
    compare: Comparison,
    needs_answer: bool,
    keeps_line_ends: bool,
}

/// A test's files as they are stored. Where there is no answer it is empty.
pub struct TestTexts {
    pub input: Vec<u8>,
    pub answer: Vec<u8>,
}

fn with_plain_line_ends(bytes: Vec<u8>) -> Vec<u8> {
    match with_line_ends_of(b"\n", &bytes) {
        Cow::Owned(changed) => changed,
        Cow::Borrowed(_) => bytes,
    }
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

    pub fn check(&self, input: File, answer: Option<File>) -> Result<TestTexts, FolderFault> {
        let Some(reference) = self.reference else {
            if answer.is_none() && self.needs_answer {
                return Err(FolderFault::NoAnswer(input.name));
            }
            let answer = answer.map(|answer| answer.bytes).unwrap_or_default();
            let stored = |bytes| {
                if self.keeps_line_ends {
                    bytes
                } else {
                    with_plain_line_ends(bytes)
                }
            };
            return Ok(TestTexts {
                input: stored(input.bytes),
                answer: stored(answer),
            });
        };
        let valid = reference.validate(&input.bytes).map_err(|source| FolderFault::Input {
            path: input.name,
            source,
        })?;
        if let Some(answer) = answer
            && let Err(mismatch) = self.compare.by_tokens().check(&valid.output, &answer.bytes)
        {
            let mismatch = mismatch.describe(&answer.bytes);
            return Err(FolderFault::Disagrees {
                path: answer.name,
                mismatch,
            });
        }
        Ok(TestTexts {
            input: valid.input,
            answer: valid.output,
        })
    }
}
