//! Keeps the rounds in memory for as long as the epoch stands.

use std::sync::Arc;

use quick_cache::sync::Cache;

use super::epoch::EpochWatch;
use super::policy::Schedule;
use crate::store::{Result, Store};

/// Requests that began just before a change still ask for an earlier epoch.
const KEPT_EPOCHS: usize = 8;

pub struct ScheduleCache {
    store: Arc<Store>,
    epoch: Arc<EpochWatch>,
    by_epoch: Cache<i64, Arc<Schedule>>,
}

impl ScheduleCache {
    pub fn new(store: &Arc<Store>, epoch: &Arc<EpochWatch>) -> Self {
        Self {
            store: store.clone(),
            epoch: epoch.clone(),
            by_epoch: Cache::new(KEPT_EPOCHS),
        }
    }

    /// No older than `epoch`.
    pub async fn at(&self, epoch: i64) -> Result<Arc<Schedule>> {
        if let Some(schedule) = self.by_epoch.get(&epoch) {
            return Ok(schedule);
        }
        let load = async { Ok(Arc::new(Schedule::new(self.store.rounds().await?))) };
        Box::pin(self.by_epoch.get_or_insert_async(&epoch, load)).await
    }

    /// As of the start of this request or command.
    pub async fn current(&self) -> Result<Arc<Schedule>> {
        self.at(self.epoch.last()).await
    }

    pub async fn fresh(&self) -> Result<Arc<Schedule>> {
        self.at(self.store.epoch().await?.number).await
    }
}
