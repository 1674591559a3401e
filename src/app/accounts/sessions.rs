//! Tells who a secret belongs to, and signs browsers in and out. Only the hashes of secrets are kept.

use std::sync::Arc;
use std::time::Duration;

use quick_cache::sync::Cache;

use super::{Accounts, Result};
use crate::api::Secret;
use crate::app::epoch::EpochWatch;
use crate::app::policy::Viewer;
use crate::model::{ContentHash, CredentialKind, Timestamp, User};
use crate::store::Credential;

pub const SESSION_LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);
const CACHED_CREDENTIALS: usize = 20_000;

/// The valid credentials that have been seen, by epoch and hash.
pub(super) struct AuthCache {
    epoch: Arc<EpochWatch>,
    credentials: Cache<(i64, ContentHash), Credential>,
}

impl AuthCache {
    pub fn new(epoch: &Arc<EpochWatch>) -> Self {
        Self {
            epoch: epoch.clone(),
            credentials: Cache::new(CACHED_CREDENTIALS),
        }
    }
}

/// Secrets are random and long, so a fast hash is enough. Pasting may add spaces or capitals.
fn hash_of(secret: &str) -> ContentHash {
    ContentHash::of(secret.trim().to_ascii_lowercase().as_bytes())
}

pub(super) fn new_secret() -> (Secret, ContentHash) {
    let mut random = [0; 24];
    getrandom::fill(&mut random).expect("the system has a source of randomness");
    // The letters keep a spreadsheet from taking it for a number.
    let secret = format!("jd{}", hex::encode(random));
    let hash = hash_of(&secret);
    (Secret(secret), hash)
}

impl Accounts {
    async fn valid_credential(&self, hash: ContentHash) -> Result<Option<Credential>> {
        let key = (self.auth_cache.epoch.read().await?, hash);
        if let Some(known) = self.auth_cache.credentials.get(&key) {
            let is_valid = known.expires_at.is_none_or(|end| end > Timestamp::now());
            return Ok(is_valid.then_some(known));
        }
        let found = self.store.credential(hash).await?;
        if let Some(credential) = &found {
            self.auth_cache.credentials.insert(key, credential.clone());
        }
        Ok(found)
    }

    pub async fn authenticate(&self, secret: &str, kind: CredentialKind) -> Result<Option<Viewer>> {
        let hash = hash_of(secret);
        let credential = self
            .valid_credential(hash)
            .await?
            .filter(|credential| credential.kind == kind);
        Ok(credential.map(|credential| Viewer {
            user: User {
                id: credential.user_id,
                role: credential.role(),
                name: credential.name,
                group: credential.group_name,
            },
            credential: hash,
        }))
    }

    /// Whether the viewer's secret still lets the same user in, with the same role and group.
    pub async fn is_still_valid(&self, viewer: &Viewer) -> Result<bool> {
        let credential = self.valid_credential(viewer.credential).await?;
        Ok(credential.is_some_and(|now| {
            now.user_id == viewer.user.id && now.role() == viewer.user.role && now.group_name == viewer.user.group
        }))
    }

    /// The secret of a new session, unless the viewer's token has just ended or their link has been used.
    pub async fn sign_in(&self, viewer: &Viewer) -> Result<Option<Secret>> {
        let (secret, hash) = new_secret();
        let is_open = self
            .store
            .open_session(viewer.credential, hash, Timestamp::now().plus(SESSION_LIFETIME))
            .await?;
        Ok(is_open.then_some(secret))
    }

    /// Whether a token that lets nobody in once did.
    pub async fn was_token(&self, secret: &str) -> Result<bool> {
        Ok(self.store.knows_token(hash_of(secret)).await?)
    }

    /// Whoever came in by the first link has none.
    pub async fn has_token(&self, viewer: &Viewer) -> Result<bool> {
        Ok(self.store.has_token(viewer.user.id).await?)
    }

    pub async fn sign_out(&self, viewer: &Viewer) -> Result<()> {
        Ok(self.store.end_session(viewer.credential).await?)
    }
}
