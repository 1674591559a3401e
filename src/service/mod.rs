//! The use cases, shared by every interface.

mod edit_tests;
mod error;
pub mod export;
mod hand_in;
mod keys;
mod preview;
mod problems;
mod reports;
mod scores;
mod submit;

use std::sync::Arc;

use crate::config::Config;
use crate::store::Store;

pub use edit_tests::{AddOptions, TestChange};
pub use error::{Blame, Error};
pub use hand_in::{HandIn, Prepared};
pub use preview::Effect;
pub use problems::{ProblemDetail, ProblemSummary, Published, TestData, TestSummary, Watch};
pub use reports::Detail;
pub use scores::Standing;
pub use submit::{Entry, class_entries};

pub type Result<T> = std::result::Result<T, Error>;

pub struct Service {
    pub config: Config,
    pub store: Store,
    keys: keys::Cache,
}

impl Service {
    pub async fn open(config: Config) -> Result<Arc<Self>> {
        let store = Store::open(&config.database).await?;
        Ok(Arc::new(Self { config, store, keys: keys::Cache::default() }))
    }
}

/// Runs work that blocks or computes for long without holding up other tasks.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}
