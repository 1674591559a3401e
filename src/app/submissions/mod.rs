//! Takes submissions, and tells what became of them.

mod feed;
mod files;
mod intake;
mod quota;
mod rejudge;
mod repeats;
mod reports;
mod submit;
mod views;

use std::sync::Arc;

use super::batch::Batcher;
use super::catalog::{Catalog, CatalogError};
use super::judging::{Judge, JudgingError};
use super::policy::{Barred, Forbidden};
use super::schedule::ScheduleCache;
use super::{BatchError, Classified, ErrorKind, Usage};
use crate::config::Config;
use crate::model::Serial;
use crate::store::{Store, StoreError};
use crate::text::NameError;
use intake::SubmissionIntake;

pub use crate::store::EarlierRequest;
pub use crate::store::HeldTo;
pub use feed::{Feed, Subscription};
pub use files::{ExportedFile, ShownFile, ShownFiles, add_to_zip, exported_files};
pub use rejudge::Rejudged;
pub use reports::Detail;
pub use submit::{Receipt, Repeat, SubmitRequest};

#[derive(Debug, thiserror::Error)]
pub enum SubmissionError {
    #[error(
        "{0} of your submissions are waiting, which is the limit (`limits.waiting_per_user`): wait for their verdicts"
    )]
    Backlog(u32),
    #[error(
        "your submissions take {} of the {limit_mib} MiB that each user has (`limits.quota_mib`), which leaves no room for the {} of this one: ask the staff for more",
        crate::text::bytes(*used),
        crate::text::bytes(*needed)
    )]
    Quota { used: u64, needed: u64, limit_mib: u32 },
    #[error("this Idempotency-Key came with other files before")]
    KeyReused,
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error(transparent)]
    Barred(#[from] Barred),
    #[error(transparent)]
    Forbidden(#[from] Forbidden),
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    #[error(transparent)]
    Judging(#[from] JudgingError),
    #[error(transparent)]
    Batch(#[from] BatchError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Classified for SubmissionError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Backlog(_) => ErrorKind::TooMany,
            Self::Quota { .. } => ErrorKind::TooLarge,
            Self::KeyReused | Self::Usage(_) => ErrorKind::Invalid,
            Self::Name(error) => error.kind(),
            Self::Barred(error) => error.kind(),
            Self::Forbidden(error) => error.kind(),
            Self::Catalog(error) => error.kind(),
            Self::Judging(error) => error.kind(),
            Self::Batch(error) => error.kind(),
            Self::Store(error) => error.kind(),
        }
    }
}

type Result<T> = std::result::Result<T, SubmissionError>;

pub struct Submissions {
    config: Arc<Config>,
    store: Arc<Store>,
    judge: Arc<Judge>,
    catalog: Arc<Catalog>,
    schedule: Arc<ScheduleCache>,
    intake: SubmissionIntake,
    /// All who wait for a verdict share one query.
    is_queued: Batcher<Serial, bool>,
    /// However many ask, one large hand-in at a time is loaded to be shown.
    showing_large: tokio::sync::Mutex<()>,
    pub feed: Feed,
}

impl Submissions {
    pub(super) fn new(
        config: &Arc<Config>,
        store: &Arc<Store>,
        judge: &Arc<Judge>,
        catalog: &Arc<Catalog>,
        schedule: &Arc<ScheduleCache>,
    ) -> Self {
        let is_queued = Batcher::new(store, async |store, serials: Vec<_>| {
            let owed = store.still_queued(serials.clone()).await?;
            Ok(serials
                .iter()
                .map(|&serial| owed.iter().any(|owed| owed.serial == serial))
                .collect())
        });
        Self {
            config: config.clone(),
            store: store.clone(),
            judge: judge.clone(),
            catalog: catalog.clone(),
            schedule: schedule.clone(),
            intake: SubmissionIntake::new(store, &config.limits),
            is_queued,
            showing_large: Default::default(),
            feed: Feed::new(store),
        }
    }
}
