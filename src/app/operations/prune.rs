//! Frees what nothing needs, in the database and in the cache.

use serde::Serialize;

use super::Operations;
use crate::app::catalog::CatalogError;
use crate::app::{CacheError, off_thread};

/// What has been freed, or would be.
#[derive(Debug, Serialize)]
pub struct Pruned {
    pub dry_run: bool,
    pub revisions: u64,
    /// Tests, statements and other files of problems.
    pub contents: u64,
    pub content_bytes: u64,
    pub cache_entries: u64,
    pub cache_bytes: u64,
    /// Otherwise the database keeps the room for what is stored next.
    pub returned_to_disk: bool,
}

impl Operations {
    pub async fn prune(&self, dry_run: bool) -> Result<Pruned, CatalogError> {
        // The cache goes first, since a full disk leaves the database no room even to delete.
        let archives = self.catalog.current_archives().await?;
        let judge = self.judge.clone();
        let sweep = move || judge.toolbox.cache.sweep(&archives, dry_run);
        let swept = off_thread(sweep).await.map_err(CacheError)?;
        let freed = self.store.prune(dry_run).await?;
        Ok(Pruned {
            dry_run,
            revisions: freed.revisions,
            contents: freed.contents,
            content_bytes: freed.bytes,
            cache_entries: swept.entries,
            cache_bytes: swept.bytes,
            returned_to_disk: !dry_run && self.store.shrink().await?,
        })
    }
}
