//! Takes submissions, and tells what became of them.

mod intake;
mod submit;

use std::sync::Arc;

use super::{BatchError, Classified, ErrorKind};
use crate::config::Config;
use crate::store::{Store, StoreError};
use intake::SubmissionIntake;

pub use submit::{Receipt, Repeat, SubmitRequest};

#[derive(Debug, thiserror::Error)]
pub enum SubmissionError {
    #[error(
        "{0} of your submissions are waiting, which is the limit (`limits.waiting_per_user`): wait for their verdicts"
    )]
    Backlog(u32),
    #[error("this Idempotency-Key came with other files before")]
    KeyReused,
    #[error(transparent)]
    Batch(#[from] BatchError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Classified for SubmissionError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Backlog(_) => ErrorKind::TooMany,
            Self::KeyReused => ErrorKind::Invalid,
            Self::Batch(error) => error.kind(),
            Self::Store(error) => error.kind(),
        }
    }
}

type Result<T> = std::result::Result<T, SubmissionError>;

pub struct Submissions {
    config: Arc<Config>,
    store: Arc<Store>,
    intake: SubmissionIntake,
}

impl Submissions {
    pub(super) fn new(config: &Arc<Config>, store: &Arc<Store>) -> Self {
        let intake = SubmissionIntake::new(store, config.limits.waiting_per_user.get().into());
        Self {
            config: config.clone(),
            store: store.clone(),
            intake,
        }
    }
}
