//! Submissions as a viewer may see them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::reports::only_match;
use super::{Detail, Receipt, Result, Submissions};
use crate::api::{Submission, SubmissionSummary, SubmissionView, TestReport};
use crate::app::judging::{GradingContext, JudgingError};
use crate::app::off_thread;
use crate::app::policy::{Permission, Viewer};
use crate::content::with_bytes;
use crate::model::{Feedback, Filter, Part, Scope, Serial, SubmissionId};
use crate::problem::Revision;
use crate::reference::Picture;
use crate::store::{IdMatch, SubmissionRow};

fn same_work(row: &SubmissionRow) -> Filter {
    Filter {
        problem: Some(row.problem.clone()),
        user: Some(row.user_id),
        ..Filter::default()
    }
}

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

    /// For each part of a submission's score, the most that its author has had on it in that round.
    pub async fn best_on_parts(&self, serial: Serial) -> Result<Vec<f64>> {
        let own = self.store.submission(serial).await?;
        let rows = self.store.submissions(&same_work(&own), None, usize::MAX).await?;
        let counted = rows
            .iter()
            .filter(|row| row.round_id == own.round_id && row.void.is_none());
        let mut best = HashMap::new();
        // A part that was worth something else then is another part.
        let key = |part: &Part| (part.name.clone(), part.max_score.map(f64::to_bits));
        for part in counted.flat_map(|row| &row.latest).flat_map(|judging| judging.parts()) {
            let most = best.entry(key(part)).or_insert(part.score);
            *most = part.score.max(*most);
        }
        let parts = own.latest.iter().flat_map(|judging| judging.parts());
        Ok(parts
            .map(|part| best.get(&key(part)).copied().unwrap_or_default())
            .collect())
    }

    /// The last submission that the same user made to the same problem before this one, of those that the viewer may see.
    pub async fn previous_try(&self, viewer: &Viewer, serial: Serial) -> Result<Option<(Serial, SubmissionId)>> {
        let filter = Filter {
            scope: self.scope_of(viewer).await?,
            ..same_work(&self.store.submission(serial).await?)
        };
        let rows = self.store.submissions(&filter, Some(serial), 1).await?;
        Ok(rows.first().map(|row| (row.serial, row.id)))
    }
}
