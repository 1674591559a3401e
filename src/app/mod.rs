//! The use cases, shared by every interface. Each folder has one struct, with its own error.

pub mod accounts;
pub mod authoring;
mod batch;
pub mod catalog;
mod epoch;
mod error;
pub mod export;
pub mod judging;
pub mod operations;
pub mod policy;
pub mod standings;
pub mod submissions;

use std::sync::Arc;

use crate::config::Config;
use crate::store::{Store, StoreError};
use accounts::Accounts;
use authoring::Authoring;
use catalog::Catalog;
use epoch::EpochWatch;
use judging::Judge;
use operations::Operations;
use standings::Standings;
use submissions::Submissions;

pub use crate::blocking::off_thread;
pub use batch::BatchError;
pub use error::{CacheError, Classified, ErrorKind, Usage};

pub struct App {
    pub config: Arc<Config>,
    pub accounts: Accounts,
    pub authoring: Authoring,
    pub catalog: Arc<Catalog>,
    pub judge: Arc<Judge>,
    pub operations: Operations,
    pub standings: Standings,
    pub submissions: Submissions,
    store: Arc<Store>,
}

impl App {
    pub async fn open(config: Config) -> Result<Arc<Self>, StoreError> {
        let config = Arc::new(config);
        let store = Arc::new(Store::open(&config).await?);
        let epoch = Arc::new(EpochWatch::new(&store));
        let judge = Arc::new(Judge::new(&config, &store));
        let catalog = Arc::new(Catalog::new(&config, &store, &judge, &epoch));
        Ok(Arc::new(Self {
            accounts: Accounts::new(&store, &epoch),
            authoring: Authoring::new(&config, &store, &judge, &catalog),
            operations: Operations::new(&config, &store, &judge, &catalog),
            standings: Standings::new(&config, &store, &judge),
            submissions: Submissions::new(&config, &store, &judge, &catalog),
            config,
            catalog,
            judge,
            store,
        }))
    }

    /// For the worker, which works the queue itself.
    pub fn store(&self) -> &Store {
        &self.store
    }
}
