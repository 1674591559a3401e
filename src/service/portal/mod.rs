//! The use cases as they are offered to people who cannot open the database: who may see what,
//! and what a server keeps between requests so that many can be served at once.

mod access;
mod evidence;
mod feed;
mod inputs;
mod scoreboard;

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Error, Result, Service};
use crate::app::batch::Batcher;
use crate::model::{RevisionId, Serial};
use crate::problem::Revision;

pub use crate::app::policy::Viewer;
pub use evidence::Sample;
pub use feed::{Event, Subscription};
pub use scoreboard::{Board, BoardRow};

pub struct Portal {
    service: Arc<Service>,
    revisions: quick_cache::sync::Cache<(i64, String), RevisionId>,
    is_queued: Batcher<Serial, bool>,
    feed: feed::Feed,
    scoreboard: scoreboard::Scoreboard,
    /// One archive of inputs is made at a time.
    zipping: tokio::sync::Mutex<()>,
}

impl Portal {
    pub fn new(service: &Arc<Service>) -> Arc<Self> {
        Arc::new(Self {
            service: service.clone(),
            revisions: quick_cache::sync::Cache::new(1000),
            is_queued: Batcher::new(&service.store, async |store, serials: Vec<_>| {
                let owed = store.still_queued(serials.clone()).await?;
                Ok(serials
                    .iter()
                    .map(|&serial| owed.iter().any(|owed| owed.serial == serial))
                    .collect())
            }),
            feed: Default::default(),
            scoreboard: Default::default(),
            zipping: Default::default(),
        })
    }

    /// Waits until no judging is owed to a submission.
    pub async fn until_judged(&self, serial: Serial) -> Result<()> {
        let (mut recorded, started) = (self.service.store.recorded(), Instant::now());
        while self.is_queued.ask(serial).await? {
            let rest = (started.elapsed() / 8).min(Duration::from_millis(250));
            if rest > Duration::from_millis(1) {
                tokio::time::sleep(rest).await;
            }
            let _ = tokio::time::timeout(Duration::from_millis(10), recorded.changed()).await;
        }
        Ok(())
    }

    /// The revision in force. Folders are left to the watcher, unless the name is new.
    pub async fn revision(&self, viewer: &Viewer, typed: &str) -> Result<Arc<Revision>> {
        let key = (self.service.app.epoch.last(), typed.to_owned());
        if let Some(id) = self.revisions.get(&key) {
            return Ok(self.service.store.revision(id).await?);
        }
        if let Some(row) = self.service.store.problem(typed).await?.filter(|row| !row.is_withdrawn) {
            self.revisions.insert(key, row.revision);
            return Ok(self.service.store.revision(row.revision).await?);
        }
        match self.service.problem(typed).await {
            Err(Error::Problem(_) | Error::Unknown { .. }) if !viewer.sees_everything() => Err(Error::Unknown {
                what: "problem",
                name: typed.into(),
                hint: String::new(),
            }),
            published => Ok(published?.revision),
        }
    }
}
