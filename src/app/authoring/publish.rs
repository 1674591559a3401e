//! Puts a folder in force by order, and first works out what that does to a contest.

use super::preview::Preview;
use super::{Authoring, Result};
use crate::api::Publication;
use crate::app::catalog::{CatalogError, Depth};

impl Authoring {
    /// What the folder would do to the verdicts if it came into force, and how it differs from what is.
    async fn preview_folder(&self, name: &str) -> Result<(Preview, Option<String>)> {
        let draft = self.catalog.lock_and_read(name).await?;
        let findings = self.catalog.check(name, &draft.context, Depth::WhatChanged).await?;
        if !findings.faults.is_empty() {
            return Err(CatalogError::Faulty(findings.describe_faults()).into());
        }
        let Some(before) = self.catalog.in_force(name).await? else {
            return Ok(Default::default());
        };
        let preview = self
            .preview(&before.revision, &draft.context, findings.time_ms, None)
            .await?;
        Ok((preview, draft.context.problem.changes_since(&before.revision.problem)))
    }

    /// The same as [`Self::publish`], but it refuses a folder that another copy has overtaken.
    pub async fn publish_newest(&self, typed: &str, dry_run: bool) -> Result<Publication> {
        let name = self.catalog.stored_name(typed).await?;
        self.catalog.must_have_newest_folder(&name).await?;
        self.publish(&name, dry_run).await
    }

    pub async fn publish(&self, typed: &str, dry_run: bool) -> Result<Publication> {
        let name = self.catalog.stored_name(typed).await?;
        if dry_run {
            let (preview, changes) = self.preview_folder(&name).await?;
            return Ok(Publication {
                problem: self.catalog.last_offer(&name, 0).await?.summary(),
                dry_run,
                changes,
                rejudged: preview.rejudged,
                effects: Some(preview.effects),
                unjudged: preview.unjudged,
            });
        }
        let now = self.config.clock.now();
        let rounds = self.store.rounds().await?;
        let mut effects = None;
        if rounds
            .iter()
            .any(|round| round.has(&name) && round.is_running_contest(now))
        {
            effects = Some(self.preview_folder(&name).await?.0.effects);
        }
        let (offer, changes) = self.catalog.publish(&name).await?;
        Ok(Publication {
            problem: offer.summary(),
            dry_run,
            changes,
            rejudged: offer.requeued,
            effects,
            unjudged: 0,
        })
    }
}
