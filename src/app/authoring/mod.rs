//! What a problem's author does: makes it, checks it, and changes its tests.

mod add_tests;
mod check;
mod counterexample;
mod errands;
mod expectation;
mod import;
mod naming;
mod new_tests;
mod preview;
mod prospect;
mod publish;
mod replace_tests;

use std::sync::Arc;

use super::catalog::{Catalog, CatalogError};
use super::judging::{Judge, JudgingError};
use super::{Classified, ErrorKind, Usage};
use crate::config::Config;
use crate::grade::GradeError;
use crate::package::{Faults, FolderFault};
use crate::reference::RecipeError;
use crate::store::{Store, StoreError};
use crate::text::NameError;
use crate::upload::pairing::PairingError;
use crate::upload::{FilesError, Intake, Refusal};

pub use add_tests::AddOptions;
pub use replace_tests::{Replacement, Trial, WantedTest};

#[derive(Debug, thiserror::Error)]
pub enum AuthoringError {
    #[error("{problem} has no {lacks}")]
    Lacks { problem: String, lacks: &'static str },
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Files(#[from] FilesError),
    #[error(transparent)]
    HandIn(#[from] Refusal),
    #[error(transparent)]
    Recipe(#[from] RecipeError),
    #[error(transparent)]
    Pairing(#[from] PairingError),
    #[error(transparent)]
    Invalid(#[from] Faults),
    #[error("cannot write: {0}")]
    Write(FolderFault),
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    #[error(transparent)]
    Judging(#[from] JudgingError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<GradeError> for AuthoringError {
    fn from(error: GradeError) -> Self {
        Self::Judging(error.into())
    }
}

impl From<std::io::Error> for AuthoringError {
    fn from(error: std::io::Error) -> Self {
        Self::Judging(error.into())
    }
}

impl Classified for AuthoringError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Lacks { .. } | Self::Usage(_) | Self::Recipe(_) | Self::Pairing(_) => ErrorKind::Invalid,
            Self::Invalid(faults) => faults.kind(),
            Self::Write(_) => ErrorKind::Judge,
            Self::Name(error) => error.kind(),
            Self::Files(error) => error.kind(),
            Self::HandIn(error) => error.kind(),
            Self::Catalog(error) => error.kind(),
            Self::Judging(error) => error.kind(),
            Self::Store(error) => error.kind(),
        }
    }
}

type Result<T> = std::result::Result<T, AuthoringError>;

fn usage(message: impl Into<String>) -> AuthoringError {
    Usage(message.into()).into()
}

pub struct Authoring {
    config: Arc<Config>,
    store: Arc<Store>,
    judge: Arc<Judge>,
    catalog: Arc<Catalog>,
}

impl Authoring {
    pub(super) fn new(config: &Arc<Config>, store: &Arc<Store>, judge: &Arc<Judge>, catalog: &Arc<Catalog>) -> Self {
        Self {
            config: config.clone(),
            store: store.clone(),
            judge: judge.clone(),
            catalog: catalog.clone(),
        }
    }

    /// Where to collect the files of new tests.
    pub fn intake(&self) -> Intake {
        Intake::for_problem(self.config.limits.of_tests(), self.judge.spool())
    }
}
