//! Lets a server remember tokens and revisions between requests.
//!
//! A request reads one number from the database, in a query that it shares with others. Whatever is
//! remembered is filed under that number, so a revocation holds at once on every server.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use super::batch::{BatchError, Batcher};
use crate::store::Store;

/// A command does not read the epoch, and files what it remembers under this.
const NEVER_READ: i64 = -1;

pub struct EpochWatch {
    reader: Batcher<(), i64>,
    last: AtomicI64,
}

impl EpochWatch {
    pub fn new(store: &Arc<Store>) -> Self {
        let reader = Batcher::new(store, async |store, askers: Vec<()>| {
            Ok(vec![store.epoch().await?.number; askers.len()])
        });
        Self {
            reader,
            last: AtomicI64::new(NEVER_READ),
        }
    }

    pub async fn read(&self) -> Result<i64, BatchError> {
        let epoch = self.reader.ask(()).await?;
        self.last.store(epoch, Ordering::Relaxed);
        Ok(epoch)
    }

    /// The epoch as of the last [`Self::read`], with which every request starts.
    pub fn last(&self) -> i64 {
        self.last.load(Ordering::Relaxed)
    }
}
