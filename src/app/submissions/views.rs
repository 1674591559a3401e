//! Submissions as a viewer may see them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::reports::only_match;
use super::{Detail, Receipt, Result, Submissions};
use crate::api::{Submission, SubmissionSummary, SubmissionView, TestReport};
use crate::app::judging::{GradingContext, JudgingError};
use crate::app::off_thread;
use crate::app::policy::{Permission, Viewer};
use crate::content::with_bytes;
use crate::model::{Feedback, Filter, Scope, Serial, SubmissionId};
use crate::problem::Revision;
use crate::reference::Picture;
use crate::store::IdMatch;
use crate::text::start_of;

const MOST_SOURCES: usize = 50;
const SOURCE_BYTES: usize = 256 << 10;

impl Submissions {
    /// Staff may have submitted for a student to a problem that is still hidden.
    pub async fn scope_of(&self, viewer: &Viewer) -> Result<Option<Scope>> {
        Ok(self.schedule.current().await?.scope(viewer, self.config.clock.now()))
    }

    /// By its whole or short id. Another's submission looks just like one that does not exist.
    pub async fn find_for(&self, viewer: &Viewer, typed: &str) -> Result<Serial> {
        let mut found = self.store.with_id(&SubmissionId::spelled(typed)).await?;
        let scope = self.scope_of(viewer).await?;
        let is_in_scope = |found: &IdMatch| {
            scope
                .as_ref()
                .is_none_or(|scope| scope.covers(found.round_id, &found.problem))
        };
        found.retain(|found| viewer.sees_work_of(found.user_id) && is_in_scope(found));
        only_match(typed, &found)
    }

    /// One that [`Self::find_for`] has found for this viewer, and the revision that its tests belong to.
    pub async fn view(
        &self,
        viewer: &Viewer,
        serial: Serial,
        detail: Detail,
    ) -> Result<(SubmissionView, Arc<Revision>)> {
        let row = self.store.submission(serial).await?;
        let current = self.store.revision(row.current).await?;
        let judged = row.latest.as_ref().map_or(row.current, |judging| judging.revision);
        let judged = self.store.revision(judged).await?;
        let detail = if viewer.sees_everything() {
            detail
        } else {
            Detail::Tests
        };
        let feedback =
            self.schedule
                .current()
                .await?
                .feedback(&viewer.user, row.round_id, &row.problem, self.config.clock.now());
        let submission = self.report_row(row, detail).await?;
        Ok((
            viewer.view_of(submission, &judged.problem, &current.problem, feedback),
            judged,
        ))
    }

    /// The answer to a request that submitted to `revision`.
    pub async fn view_of_receipt(
        &self,
        viewer: &Viewer,
        receipt: Receipt,
        revision: &Revision,
    ) -> Result<SubmissionView> {
        let summary = match receipt {
            Receipt::New { summary, .. } => *summary,
            Receipt::Repeated(serial) => return Ok(self.view(viewer, serial, Detail::Tests).await?.0),
        };
        let waiting_for = self.waiting_for(summary.language.as_deref()).await?;
        let submission = Submission {
            waiting_for,
            ..summary.into()
        };
        Ok(viewer.view_of(submission, &revision.problem, &revision.problem, Feedback::Verdict))
    }

    /// A page of submissions, newest first, and where the next starts.
    pub async fn list_for(
        &self,
        viewer: &Viewer,
        mut filter: Filter,
        before: Option<Serial>,
        limit: usize,
    ) -> Result<(Vec<SubmissionSummary>, Option<Serial>)> {
        if !viewer.sees_everything() && *filter.user.get_or_insert(viewer.user.id) != viewer.user.id {
            viewer.must_have(Permission::SeeEverything)?;
        }
        filter.scope = self.scope_of(viewer).await?;
        if let Some(typed) = &filter.problem {
            let is_known = match &filter.scope {
                Some(scope) => scope.problems.contains(typed),
                None => self.store.problem(typed).await?.is_some(),
            };
            if !is_known {
                filter.problem = Some(self.catalog.in_force_for(viewer, typed).await?.revision.name.clone());
            }
        }
        let (page, next) = self.list(&filter, before, limit).await?;
        Ok((
            page.into_iter()
                .map(|summary| viewer.view_of_summary(summary))
                .collect(),
            next,
        ))
    }

    /// Waits until no judging is owed to a submission.
    pub async fn until_judged(&self, serial: Serial) -> Result<()> {
        let mut recorded = self.store.recorded();
        let started = Instant::now();
        while self.is_queued.ask(serial).await? {
            let rest = (started.elapsed() / 8).min(Duration::from_millis(250));
            if rest > Duration::from_millis(1) {
                tokio::time::sleep(rest).await;
            }
            let _ = tokio::time::timeout(Duration::from_millis(10), recorded.changed()).await;
        }
        Ok(())
    }

    /// The part of the input on which an output first went wrong, drawn with its solution.
    /// `report` has its difference only if the viewer may see that.
    pub async fn picture(&self, viewer: &Viewer, revision: &Revision, report: &TestReport) -> Result<Option<Picture>> {
        let problem = &revision.problem;
        let test = problem
            .tests
            .iter()
            .find(|test| test.name == report.name && viewer.sees_input(problem, test));
        let (Some(test), Some(solver), Some(difference)) = (test, problem.built_in_solver(), &report.difference) else {
            return Ok(None);
        };
        let input = match self.judge.content(&GradingContext::of(revision), test.input).await {
            Err(error) if error.was_pruned() => return Ok(None),
            input => input?,
        };
        let word = difference.word;
        let draw = move || with_bytes([&input], |[input]| solver.pictures(input, word..word + 1).pop());
        Ok(off_thread(draw).await.map_err(JudgingError::from)?)
    }

    /// The names and texts of a program that [`Self::find_for`] has found for the viewer.
    pub async fn sources(&self, serial: Serial) -> Result<Vec<(String, String)>> {
        let _turn = match self.store.is_large_hand_in(serial).await? {
            true => Some(self.showing_large.lock().await),
            false => None,
        };
        let hand_in = self.store.hand_in(serial).await?;
        let files = hand_in.files().take(MOST_SOURCES);
        Ok(files
            .map(|(name, bytes)| (name.clone(), start_of(bytes, SOURCE_BYTES)))
            .collect())
    }
}
