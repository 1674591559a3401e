//! Why a use case failed, and who can put it right.

use crate::app::{Classified, ErrorKind};
use crate::config::ConfigError;
use crate::grade::GradeError;
use crate::grade::output_only::DamagedLayout;
use crate::model::BadUserName;
use crate::package::{Faults, FolderFault};
use crate::reference::RecipeError;
use crate::store::StoreError;
use crate::text::printable;
use crate::upload::FilesError;
use crate::upload::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no {what} `{}`{hint}", printable(name))]
    Unknown {
        what: &'static str,
        name: String,
        hint: String,
    },
    #[error("`{}` fits more than one {what}: {fits}", printable(name))]
    Ambiguous {
        what: &'static str,
        name: String,
        fits: String,
    },
    #[error("{problem} has no {lacks}")]
    Lacks { problem: String, lacks: &'static str },
    #[error(
        "{folder} is not the revision in force, which came from {place}: bring it up to date, or put it in force with `judged problem publish`"
    )]
    OutOfDate { folder: String, place: String },
    #[error("this machine has no folder for {problem}: do this at {place}, or copy the folder here")]
    Elsewhere { problem: String, place: String },
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Forbidden(#[from] crate::app::policy::Forbidden),
    #[error(transparent)]
    Name(#[from] crate::text::NameError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    UserName(#[from] BadUserName),
    #[error(transparent)]
    Files(#[from] FilesError),
    #[error(transparent)]
    HandIn(#[from] Refusal),
    #[error(transparent)]
    Recipe(#[from] RecipeError),
    #[error(transparent)]
    Problem(#[from] Faults),
    #[error(transparent)]
    Pairing(#[from] crate::upload::pairing::PairingError),

    #[error("cannot write: {0}")]
    Write(FolderFault),
    #[error("cannot write to the cache folder: {0}")]
    Cache(std::io::Error),
    #[error("the judge met a fault of its own")]
    Panicked,
    /// It failed several requests at once.
    #[error(transparent)]
    Shared(#[from] crate::app::BatchError),
    #[error("the reference failed on {test}: {cause}")]
    Reference { test: String, cause: String },
    #[error(transparent)]
    Grade(GradeError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Blame {
    /// The request was bad, and it changed nothing.
    Input,
    Judge,
}

impl Error {
    pub fn blame(&self) -> Blame {
        match self {
            Self::Store(StoreError::Obstacle(_)) => Blame::Input,
            Self::Shared(_) => Blame::Judge,
            Self::Cache(_)
            | Self::Panicked
            | Self::Write(_)
            | Self::Reference { .. }
            | Self::Grade(_)
            | Self::Store(_) => Blame::Judge,
            _ => Blame::Input,
        }
    }

    /// The problem's own files are at fault, so trying again would not help.
    pub fn is_the_problems(&self) -> bool {
        matches!(self, Self::Reference { .. } | Self::Grade(GradeError::Problem { .. }))
    }

    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Store(error) if error.is_outage())
            || matches!(self, Self::Shared(error) if error.kind() == ErrorKind::Outage)
    }
}

impl From<FolderFault> for Error {
    fn from(fault: FolderFault) -> Self {
        Self::Problem(fault.into())
    }
}

impl From<GradeError> for Error {
    fn from(error: GradeError) -> Self {
        match error {
            // It is this service's own error, which has been through a grader.
            GradeError::Materials(cause) => cause
                .downcast()
                .map_or_else(|other| Self::Grade(GradeError::Materials(other)), |own| *own),
            other => Self::Grade(other),
        }
    }
}

impl From<DamagedLayout> for Error {
    fn from(error: DamagedLayout) -> Self {
        Self::Grade(error.into())
    }
}

impl Classified for Error {
    fn kind(&self) -> ErrorKind {
        match self {
            _ if self.is_outage() => ErrorKind::Outage,
            _ if self.blame() == Blame::Judge => ErrorKind::Judge,
            Self::Unknown { .. } => ErrorKind::NotFound,
            Self::Forbidden(_) => ErrorKind::Forbidden,
            Self::OutOfDate { .. } | Self::Elsewhere { .. } => ErrorKind::Conflict,
            Self::Files(error) => error.kind(),
            _ => ErrorKind::Invalid,
        }
    }
}
