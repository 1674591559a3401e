//! What nearly every request needs to know: whose its token is, and which revision is in force.
//!
//! A request reads one number from the database, in a query that it shares with others. All that
//! is remembered here is dropped when that changes, so a revocation holds at once on every server.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::batch::Batcher;
use crate::model::{ContentHash, RevisionId, Timestamp};
use crate::service::{Result, Service};
use crate::store::Credential;

pub struct Memory {
    epoch: Batcher<(), i64>,
    known: Mutex<KnownFiles>,
}

#[derive(Default)]
struct KnownFiles {
    epoch: i64,
    credentials: HashMap<ContentHash, Credential>,
    revisions: HashMap<String, RevisionId>,
}

impl Memory {
    pub fn new(service: &Arc<Service>) -> Self {
        let epoch = Batcher::new(service, async |service, askers: Vec<()>| {
            Ok(vec![service.store.epoch().await?; askers.len()])
        });
        Self {
            epoch,
            known: Mutex::default(),
        }
    }

    fn known(&self) -> MutexGuard<'_, KnownFiles> {
        self.known.lock().expect("nothing panics while holding the memory")
    }

    /// If it is valid now.
    pub async fn credential(&self, service: &Service, hash: ContentHash) -> Result<Option<Credential>> {
        let epoch = self.epoch.ask(()).await?;
        {
            let mut known = self.known();
            if known.epoch != epoch {
                *known = KnownFiles {
                    epoch,
                    ..KnownFiles::default()
                };
            }
            if let Some(credential) = known.credentials.get(&hash) {
                return Ok(credential
                    .expires_at
                    .is_none_or(|end| end > Timestamp::now())
                    .then(|| credential.clone()));
            }
        }
        let found = service.store.credential(hash).await?;
        let mut known = self.known();
        if known.epoch == epoch {
            known
                .credentials
                .extend(found.clone().map(|credential| (hash, credential)));
        }
        Ok(found)
    }

    /// As of the last call of [`Self::credential`], with which every request starts.
    pub async fn revision(&self, service: &Service, problem: &str) -> Result<Option<RevisionId>> {
        let epoch = {
            let known = self.known();
            if let Some(&revision) = known.revisions.get(problem) {
                return Ok(Some(revision));
            }
            known.epoch
        };
        let found = service
            .store
            .problem(problem)
            .await?
            .filter(|row| !row.is_withdrawn)
            .map(|row| row.revision);
        let mut known = self.known();
        if known.epoch == epoch {
            known.revisions.extend(found.map(|revision| (problem.into(), revision)));
        }
        Ok(found)
    }
}
