//! The use cases as they are offered to people who cannot open the database: who may see what,
//! and what a server keeps between requests so that many can be served at once.

mod access;
mod batch;
mod desk;
mod evidence;
mod feed;
mod inputs;
mod memory;
mod scoreboard;

use std::collections::HashMap;
use std::sync::Arc;

use super::accounts::{SESSION_LIFETIME, hash_of, mint};
use super::{Error, Result, Service};
use crate::model::{ContentHash, CredentialKind, Serial, UserName};
use crate::problem::Revision;
use crate::store::Credential;
use batch::Batcher;
use memory::Memory;

pub use evidence::Sample;
pub use feed::{Event, Subscription};
pub use scoreboard::{Board, BoardRow};

/// Whoever is asking.
#[derive(Debug, Clone)]
pub struct Viewer {
    pub user: UserName,
    pub admin: bool,
    credential: ContentHash,
}

pub struct Portal {
    service: Arc<Service>,
    memory: Memory,
    is_queued: Batcher<Serial, bool>,
    desk: desk::Desk,
    feed: feed::Feed,
    scoreboard: scoreboard::Scoreboard,
    /// One archive of inputs is made at a time.
    zipping: tokio::sync::Mutex<()>,
}

impl Portal {
    pub fn new(service: &Arc<Service>) -> Arc<Self> {
        Arc::new(Self {
            service: service.clone(),
            memory: Memory::new(service),
            is_queued: Batcher::new(service, async |service, serials: Vec<_>| {
                let queued: HashMap<_, _> = service
                    .store
                    .still_queued(serials.clone())
                    .await?
                    .into_iter()
                    .map(|owed| (owed.serial, ()))
                    .collect();
                Ok(serials.iter().map(|serial| queued.contains_key(serial)).collect())
            }),
            desk: desk::Desk::new(service),
            feed: Default::default(),
            scoreboard: Default::default(),
            zipping: Default::default(),
        })
    }

    pub async fn authenticate(&self, secret: &str, kind: CredentialKind) -> Result<Option<Viewer>> {
        let found = self
            .memory
            .credential(&self.service, hash_of(secret))
            .await?
            .filter(|credential| credential.kind == kind);
        let Some(Credential { hash, user, admin, .. }) = found else {
            return Ok(None);
        };
        Ok(Some(Viewer {
            user: user.parse()?,
            admin,
            credential: hash,
        }))
    }

    pub async fn is_still_valid(&self, viewer: &Viewer) -> Result<bool> {
        Ok(self
            .memory
            .credential(&self.service, viewer.credential)
            .await?
            .is_some())
    }

    /// The secret of a new session, unless the viewer's token has just ended or their link has been used.
    pub async fn sign_in(&self, viewer: &Viewer) -> Result<Option<String>> {
        let (secret, session) = mint(
            viewer.user.as_str(),
            viewer.admin,
            CredentialKind::Session,
            Some(SESSION_LIFETIME),
        );
        Ok(self
            .service
            .store
            .open_session(viewer.credential, session)
            .await?
            .then_some(secret))
    }

    pub async fn sign_out(&self, viewer: &Viewer) -> Result<()> {
        Ok(self.service.store.end_session(viewer.credential).await?)
    }

    /// The revision in force. Folders are left to the watcher, unless the name is new.
    pub async fn revision(&self, viewer: &Viewer, typed: &str) -> Result<Arc<Revision>> {
        if let Some(id) = self.memory.revision(&self.service, typed).await? {
            return Ok(self.service.store.revision(id).await?);
        }
        match self.service.problem(typed).await {
            // What is wrong with a folder may tell of its secret tests, and a hint may name a draft.
            Err(Error::Problem(_) | Error::Unknown { .. }) if !viewer.admin => Err(Error::Unknown {
                what: "problem",
                name: typed.into(),
                hint: String::new(),
            }),
            published => Ok(published?.revision),
        }
    }
}
