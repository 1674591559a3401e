//! The use cases, shared by every interface. Each folder has one struct, with its own error.

pub mod accounts;
pub(crate) mod batch;
pub(crate) mod epoch;
mod error;
pub mod policy;
pub mod submissions;

use std::sync::Arc;

use crate::config::Config;
use crate::store::Store;
use accounts::Accounts;
use epoch::EpochWatch;
use submissions::Submissions;

pub use batch::BatchError;
pub use error::{Classified, ErrorKind, Usage};

pub struct App {
    pub config: Arc<Config>,
    pub accounts: Accounts,
    pub submissions: Submissions,
    pub(crate) epoch: Arc<EpochWatch>,
}

impl App {
    pub fn new(config: &Arc<Config>, store: &Arc<Store>) -> Self {
        let epoch = Arc::new(EpochWatch::new(store));
        Self {
            config: config.clone(),
            accounts: Accounts::new(store, &epoch),
            submissions: Submissions::new(config, store),
            epoch,
        }
    }
}
