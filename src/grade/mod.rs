//! Turns a submission and a problem into a judging. Nothing here touches the database.
//!
//! [`output_only`] is pure and quick. Whatever needs a program is done by a [`Grader`], which blocks.

mod batch;
mod checker;
mod ending;
mod groups;
mod interactive;
mod lint;
pub mod output_only;
pub mod program;
mod protocol;
mod slots;
mod solution;
mod time_limit;
mod tools;
mod verify;

use std::sync::Arc;

use quick_cache::sync::Cache;

use crate::content::Content;
use crate::language::{Built, LanguageError, MustStop, Toolbox};
use crate::model::ContentHash;
use crate::problem::{Problem, Test};
use crate::sandbox::SandboxError;
use crate::shortage::is_shortage;
use slots::Step;

pub use checker::Evidence;
pub use slots::{Slots, Turn};
pub use tools::{AnswerMaker, in_parallel};
pub use verify::Findings;

/// How many of a problem's own programs a grader keeps at hand.
const KEPT_TOOLS: usize = 16;

/// Why there is no verdict. None of these is the submitter's doing.
#[derive(Debug, thiserror::Error)]
pub enum GradeError {
    #[error(transparent)]
    Language(#[from] LanguageError),
    /// One of the problem's own programs is at fault, and would be again.
    #[error("{program} {cause}")]
    Problem { program: String, cause: String },
    #[error(transparent)]
    Layout(#[from] output_only::DamagedLayout),
    #[error("cannot read or keep the data of a test: {0}")]
    Content(#[from] std::io::Error),
    #[error(transparent)]
    Materials(Box<dyn std::error::Error + Send + Sync>),
}

impl GradeError {
    pub fn was_stopped(&self) -> bool {
        matches!(self, Self::Language(LanguageError::Sandbox(SandboxError::Stopped)))
    }

    /// Whether this machine has run short of something, so that waiting is the cure.
    pub fn is_shortage(&self) -> bool {
        match self {
            Self::Language(LanguageError::Sandbox(SandboxError::Shortage { .. })) => true,
            Self::Content(error) => is_shortage(error),
            _ => false,
        }
    }

    /// The language that this machine lacks, and why, if that is what went wrong.
    pub fn missing_language(&self) -> Option<(&str, &str)> {
        match self {
            Self::Language(LanguageError::Unavailable { language, cause }) => Some((language, cause)),
            _ => None,
        }
    }
}

impl From<SandboxError> for GradeError {
    fn from(error: SandboxError) -> Self {
        Self::Language(error.into())
    }
}

pub type Result<T> = std::result::Result<T, GradeError>;

/// Where a problem's contents come from.
pub trait Materials: Sync {
    fn content(&self, hash: ContentHash) -> Result<Content>;
    fn expected(&self, test: &Test) -> Result<Content>;
}

pub struct Grader<'a> {
    pub toolbox: &'a Toolbox,
    pub problem: &'a Problem,
    pub materials: &'a dyn Materials,
    pub must_stop: MustStop<'a>,
    /// Present for a submission that shares a worker's slots with others.
    pub turn: Option<&'a Turn>,
    tools: Cache<String, Arc<Built>>,
}

impl<'a> Grader<'a> {
    pub fn new(
        toolbox: &'a Toolbox,
        problem: &'a Problem,
        materials: &'a dyn Materials,
        must_stop: MustStop<'a>,
    ) -> Self {
        Self {
            toolbox,
            problem,
            materials,
            must_stop,
            turn: None,
            tools: Cache::new(KEPT_TOOLS),
        }
    }

    /// See [`Turn::take`].
    fn in_slot<T>(&self, step: Step, mut work: impl FnMut(MustStop) -> Result<T>) -> Result<T> {
        match self.turn {
            Some(turn) => turn.take(step, self.must_stop, work),
            None if (self.must_stop)() => Err(SandboxError::Stopped.into()),
            None => work(self.must_stop),
        }
    }
}

pub fn fault(program: &str, cause: impl Into<String>) -> GradeError {
    GradeError::Problem {
        program: program.into(),
        cause: cause.into(),
    }
}
