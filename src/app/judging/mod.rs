//! Gathers what it takes to judge a submission, and has it judged.

mod answers;
mod context;
mod materials;
mod programs;

use std::sync::Arc;

use quick_cache::sync::Cache;

use super::{Classified, ErrorKind};
use crate::cache::{self, WeightedCache};
use crate::config::Config;
use crate::grade::GradeError;
use crate::grade::output_only::DamagedLayout;
use crate::language::Toolbox;
use crate::model::{ContentHash, RevisionId};
use crate::problem::spec::SpecError;
use crate::store::{Cohort, Store, StoreError};

pub use answers::CohortKeys;
pub use context::GradingContext;

const CONTENT_BYTES: u64 = 256 << 20;
/// What an entry costs beyond its contents.
const ENTRY_BYTES: usize = 256;
/// Each holds a problem's expected outputs, so few are kept.
const KEPT_KEYS: usize = 16;
const KEPT_COHORTS: usize = 10_000;

type Bytes = Arc<Vec<u8>>;

#[derive(Debug, thiserror::Error)]
pub enum JudgingError {
    #[error(transparent)]
    Grade(GradeError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl JudgingError {
    /// The problem's own files are at fault, so trying again would not help.
    pub fn is_the_problems(&self) -> bool {
        matches!(self, Self::Grade(GradeError::Problem { .. }))
    }

    /// The language that this machine lacks, and why, if that is what went wrong.
    pub fn missing_language(&self) -> Option<(&str, &str)> {
        match self {
            Self::Grade(error) => error.missing_language(),
            Self::Store(_) => None,
        }
    }

    pub fn needs_newer_release(&self) -> bool {
        matches!(self, Self::Store(StoreError::Spec(SpecError::Newer(_))))
    }

    pub fn was_stopped(&self) -> bool {
        matches!(self, Self::Grade(error) if error.was_stopped())
    }
}

impl From<GradeError> for JudgingError {
    fn from(error: GradeError) -> Self {
        match error {
            // A failure of the database comes back out of the grader as it went in.
            GradeError::Materials(cause) => match cause.downcast() {
                Ok(error) => Self::Store(*error),
                Err(other) => Self::Grade(GradeError::Materials(other)),
            },
            other => Self::Grade(other),
        }
    }
}

impl From<DamagedLayout> for JudgingError {
    fn from(error: DamagedLayout) -> Self {
        Self::Grade(error.into())
    }
}

impl Classified for JudgingError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Grade(error) if error.is_shortage() => ErrorKind::Outage,
            Self::Grade(_) => ErrorKind::Judge,
            Self::Store(error) => error.kind(),
        }
    }
}

type Result<T> = std::result::Result<T, JudgingError>;

pub struct Judge {
    config: Arc<Config>,
    store: Arc<Store>,
    pub toolbox: Toolbox,
    contents: WeightedCache<ContentHash, Bytes>,
    /// By the hash of the revision that they grade under.
    keys: Cache<(Cohort, ContentHash), Arc<CohortKeys>>,
    outdated: Cache<(Cohort, RevisionId), bool>,
}

impl Judge {
    pub(super) fn new(config: &Arc<Config>, store: &Arc<Store>) -> Self {
        Self {
            config: config.clone(),
            store: store.clone(),
            toolbox: Toolbox::new(
                config.languages.clone(),
                &config.cache,
                &config.problems,
                config.private_paths(),
            ),
            contents: cache::weighted(CONTENT_BYTES, |bytes| (bytes.len() + ENTRY_BYTES) as u64),
            keys: Cache::new(KEPT_KEYS),
            outdated: Cache::new(KEPT_COHORTS),
        }
    }
}
