//! Takes an edit of a problem's folder to its end.
//!
//! The folder as it would be is first read and checked like any other. A dry run stops there, so it cannot differ from
//! the real thing.

use super::{Authoring, AuthoringError, Result, usage};
use crate::api::TestChange;
use crate::app::catalog::{CatalogError, CheckedDraft, Depth, Draft, FolderState};
use crate::app::off_thread;
use crate::model::PublishReason;
use crate::package::{Edit, Listing, LockedFolder};
use crate::problem::{Problem, Revision};
use crate::text::rounded;

/// What the folder would be after an edit.
pub(super) enum Prospect {
    Passed(Box<CheckedDraft>),
    /// Its check needs a language that this machine lacks.
    Unchecked,
    Faulty(String),
}

/// A subtask goes with its last test, and so do its points.
fn remark_on_most(before: &Revision, after: &Problem) -> Option<String> {
    let most = after.attainable_score(&vec![true; after.tests.len()]).ok()??;
    let former = before.max_score.filter(|&former| rounded(former) != rounded(most))?;
    Some(format!(
        "this changes the full score from {} to {}",
        rounded(former),
        rounded(most)
    ))
}

impl Prospect {
    /// `outcome` says what has not happened.
    pub(super) fn must_not_be_faulty(&self, outcome: &str, problem: &str) -> Result<()> {
        match self {
            Self::Faulty(faults) => Err(usage(format!(
                "{outcome}, because {problem} would not pass its check:\n{faults}"
            ))),
            _ => Ok(()),
        }
    }
}

impl Authoring {
    pub(super) async fn must_be_up_to_date(&self, name: &str, draft: &Draft, reason: PublishReason) -> Result<()> {
        match self.catalog.state_of(name, draft, reason).await? {
            FolderState::OutOfDate(cause) => Err(CatalogError::OutOfDate(cause).into()),
            _ => Ok(()),
        }
    }

    pub(super) async fn prospect(&self, name: &str, listing: Listing, is_dry_run: bool) -> Result<Prospect> {
        let draft = match self.catalog.read(name, listing).await {
            Err(CatalogError::Unreadable(faults)) => return Ok(Prospect::Faulty(faults.to_string())),
            draft => draft?,
        };
        self.must_be_up_to_date(name, &draft, PublishReason::Edited).await?;
        let findings = if is_dry_run {
            Some(self.catalog.check(name, &draft.context, Depth::WhatChanged).await?)
        } else {
            self.catalog.check_if_able(name, &draft).await?
        };
        Ok(match findings {
            Some(findings) if findings.faults.is_empty() => {
                Prospect::Passed(Box::new(CheckedDraft { draft, findings }))
            }
            Some(findings) => Prospect::Faulty(findings.describe_faults()),
            None => Prospect::Unchecked,
        })
    }

    /// Makes the edit, or in a dry run works out what it would do.
    pub(super) async fn conclude(
        &self,
        mut change: TestChange,
        folder: LockedFolder,
        edit: Edit,
        prospect: Prospect,
        preview_limit: Option<usize>,
    ) -> Result<TestChange> {
        let checked = match prospect {
            Prospect::Passed(checked) => Some(*checked),
            Prospect::Unchecked => None,
            Prospect::Faulty(fault) => {
                change.fault = Some(fault);
                None
            }
        };
        let after = checked
            .as_ref()
            .map(|checked| (checked.draft.context.clone(), checked.findings.time_ms));
        if let Some((before, (after, _))) = self.catalog.in_force(&change.problem).await?.zip(after.as_ref()) {
            change.warnings.extend(remark_on_most(&before.revision, &after.problem));
        }
        if change.dry_run {
            drop(folder);
        } else {
            self.apply(&mut change, folder, edit, checked).await?;
        }
        let in_force = self.catalog.in_force(&change.problem).await?;
        change.revision = in_force.as_ref().map(|in_force| in_force.revision.hash);
        let is_only_foreseen = change.dry_run || change.held_for.is_some();
        if let Some((before, (after, time_ms))) = in_force.zip(after).filter(|_| is_only_foreseen) {
            let preview = self.preview(&before.revision, &after, time_ms, preview_limit).await?;
            change.rejudged = preview.rejudged;
            change.unjudged = preview.unjudged;
            change.effects = preview.effects;
        }
        Ok(change)
    }

    async fn apply(
        &self,
        change: &mut TestChange,
        folder: LockedFolder,
        edit: Edit,
        checked: Option<CheckedDraft>,
    ) -> Result<()> {
        let folder = off_thread(move || folder.apply(&edit).map(|()| folder))
            .await
            .map_err(AuthoringError::Write)?;
        let offer = self
            .catalog
            .offer_locked(&change.problem, &folder, PublishReason::Edited, checked)
            .await?;
        if offer.folder.is_pending() {
            change
                .warnings
                .push("the change comes into force once a worker has checked it".into());
        }
        change.fault = offer.folder.fault().map(String::from);
        change.held_for = offer.folder.held_for().map(String::from);
        change.rejudged = offer.requeued;
        Ok(())
    }
}
