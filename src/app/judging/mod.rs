//! Gathers what it takes to judge a submission, and has it judged.

mod answers;
mod context;
mod errand;
mod materials;
mod programs;

use std::sync::Arc;

use quick_cache::sync::Cache;

use super::{Classified, ErrorKind};
use crate::cache::{self, WeightedCache};
use crate::config::Config;
use crate::content::{Content, Spool};
use crate::grade::GradeError;
use crate::grade::output_only::DamagedLayout;
use crate::language::Toolbox;
use crate::model::{ContentHash, RevisionId};
use crate::problem::spec::SpecError;
use crate::store::{Cohort, Store, StoreError};

pub use answers::CohortKeys;
pub use context::GradingContext;
pub use errand::{Depth, Errand, Reply, StoredFile, StoredPair};
pub use materials::mismatch;

/// The cache of contents holds this much in memory or this much in files, or any share of each.
const CACHED_IN_MEMORY: u64 = 32 << 20;
const CACHED_IN_FILES: u64 = 2 << 30;
/// Each file takes a descriptor.
const MOST_CACHED_FILES: u64 = 128;
/// What an entry costs beyond its contents.
const ENTRY_BYTES: u64 = 256;
/// Each may hold a problem's expected outputs, so few are kept.
const KEPT_KEYS: usize = 16;
const KEPT_FACTS: usize = 10_000;

fn weight(content: &Content) -> u64 {
    match content.in_memory() {
        Some(_) => (content.len() + ENTRY_BYTES) * (CACHED_IN_FILES / CACHED_IN_MEMORY),
        None => content.len().max(CACHED_IN_FILES / MOST_CACHED_FILES),
    }
}

#[derive(Debug, thiserror::Error)]
pub enum JudgingError {
    #[error(transparent)]
    Grade(GradeError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("this has to run a program, and no worker is alive: start `judged worker`, and try again")]
    NoWorker,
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
            Self::Store(_) | Self::NoWorker => None,
        }
    }

    pub fn needs_newer_release(&self) -> bool {
        matches!(self, Self::Store(StoreError::Spec(SpecError::Newer(_))))
    }

    pub fn was_pruned(&self) -> bool {
        matches!(self, Self::Store(StoreError::Pruned))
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

impl From<std::io::Error> for JudgingError {
    fn from(error: std::io::Error) -> Self {
        Self::Grade(error.into())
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
            Self::NoWorker => ErrorKind::Conflict,
        }
    }
}

type Result<T> = std::result::Result<T, JudgingError>;

pub struct Judge {
    config: Arc<Config>,
    store: Arc<Store>,
    pub toolbox: Toolbox,
    contents: WeightedCache<ContentHash, Content>,
    /// By the hash of the revision that they grade under.
    keys: Cache<(Cohort, ContentHash), Arc<CohortKeys>>,
    outdated: Cache<(Cohort, RevisionId), bool>,
    large_answers: Cache<RevisionId, bool>,
    /// How many tokens an answer file has.
    answer_tokens: Cache<ContentHash, usize>,
}

impl Judge {
    /// A new place to keep contents that need not fit into memory.
    pub fn spool(&self) -> Spool {
        Spool::new(&self.config.cache)
    }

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
            contents: cache::weighted(CACHED_IN_FILES, weight),
            keys: Cache::new(KEPT_KEYS),
            outdated: Cache::new(KEPT_FACTS),
            large_answers: Cache::new(KEPT_FACTS),
            answer_tokens: Cache::new(KEPT_FACTS),
        }
    }
}
