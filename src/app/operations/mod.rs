//! What it takes to run a judge: the state of its queue and its machine, and copies of its database.

mod doctor;
mod prune;

use std::path::Path;
use std::sync::Arc;

use super::catalog::Catalog;
use super::judging::Judge;
use crate::config::{Config, Database};
use crate::store::{Result, Store};

pub use crate::store::{Copied, QueueFigures, WorkerRow};

pub struct Operations {
    config: Arc<Config>,
    store: Arc<Store>,
    judge: Arc<Judge>,
    catalog: Arc<Catalog>,
}

impl Operations {
    pub(super) fn new(config: &Arc<Config>, store: &Arc<Store>, judge: &Arc<Judge>, catalog: &Arc<Catalog>) -> Self {
        Self {
            config: config.clone(),
            store: store.clone(),
            judge: judge.clone(),
            catalog: catalog.clone(),
        }
    }

    pub async fn queue(&self) -> Result<QueueFigures> {
        self.store.queue_figures().await
    }

    pub async fn has_live_worker(&self) -> Result<bool> {
        Ok(!self.store.live_workers().await?.is_empty())
    }

    pub async fn backup(&self, file: &Path) -> Result<()> {
        self.store.backup(file).await
    }

    pub async fn copy_to(&self, target: &Database) -> Result<Vec<Copied>> {
        self.store.copy_to(target, &self.config.problems).await
    }

    pub async fn close(&self) {
        self.store.close().await;
    }
}
