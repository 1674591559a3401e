//! The use cases, shared by every interface.

mod candidates;
mod check;
mod counterexample;
mod doctor;
mod edit_tests;
mod error;
pub mod export;
mod import;
mod judging;
mod materials;
pub mod portal;
mod preview;
mod problems;
mod publish;
mod reports;
mod scores;
mod submit;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use crate::config::Config;
use crate::language::Toolbox;
use crate::store::Store;

pub use check::{Check, Checked, CheckedTest};
pub use counterexample::Search;
pub use doctor::{Finding, Health};
pub use edit_tests::{AddOptions, TestChange};
pub use error::{Blame, Error};
pub use materials::GradingContext;
pub use preview::Effect;
pub use problems::{ProblemDetail, ProblemSummary, Published, TestData, TestSummary};
pub use publish::Watch;
pub use reports::{Detail, nobody_can};
pub use scores::Standing;

pub type Result<T> = std::result::Result<T, Error>;

pub struct Service {
    pub app: crate::app::App,
    pub config: Arc<Config>,
    pub store: Arc<Store>,
    pub toolbox: Toolbox,
    keys: judging::Keys,
    contents: materials::Cache,
    /// By problem, what the watcher last found wrong with its folder.
    folder_faults: Mutex<BTreeMap<String, String>>,
    this: Weak<Self>,
}

impl Service {
    pub async fn open(config: Config) -> Result<Arc<Self>> {
        let config = Arc::new(config);
        let store = Arc::new(Store::open(&config).await?);
        let app = crate::app::App::new(&config, &store);
        let toolbox = Toolbox::new(
            config.languages.clone(),
            &config.cache,
            &config.problems,
            config.private_paths(),
        );
        let keys = judging::Keys::new(judging::CACHED_KEYS);
        let contents = materials::cache();
        let folder_faults = Mutex::default();
        Ok(Arc::new_cyclic(|this| Self {
            app,
            config,
            store,
            toolbox,
            keys,
            contents,
            folder_faults,
            this: this.clone(),
        }))
    }

    /// A handle for another thread.
    fn shared(&self) -> Arc<Self> {
        self.this.upgrade().expect("a service is only used through its Arc")
    }
}

/// Runs work that blocks or computes for long without holding up other tasks.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}
