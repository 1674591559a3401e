//! Who may see what. An admin sees everything. Anyone else sees their own submissions, and of a
//! secret test only its verdict, its cost, and what a checker wrote for submitters.

use std::sync::Arc;

use super::{Portal, Viewer};
use crate::model::{Filter, Kind, Serial, Submission, SubmissionId, Verdict};
use crate::problem::{Problem, Revision, Test};
use crate::service::{Detail, Error, ProblemDetail, ProblemSummary, Published, Result};
use crate::text::listed;

impl Viewer {
    pub(super) fn sees_input(&self, problem: &Problem, test: &Test) -> bool {
        self.sees_everything() || test.is_sample() || problem.takes(Kind::Answers)
    }

    /// What concerns a submission as a whole. A fault of the judge may quote a checker or a test.
    fn redact_summary(&self, submission: &mut Submission) {
        match (submission.verdict, &mut submission.timings) {
            _ if self.sees_everything() => {}
            // Microseconds would tell how far the comparison got.
            (Some(Verdict::WrongAnswer), Some(timings)) => {
                timings.judging_us = timings.judging_us.next_multiple_of(10_000)
            }
            (Some(Verdict::JudgeError), _) => {
                submission.message = Some("the judge failed, which is not your fault; an admin can see why".into());
            }
            _ => {}
        }
    }
}

/// Takes out what the author may not see. It is the problem as it is now that says which tests are open.
fn redact_tests(submission: &mut Submission, judged: &Problem, current: &Problem) {
    let counterparts = judged.counterparts(current);
    for ((report, test), now) in submission
        .tests
        .iter_mut()
        .flatten()
        .zip(&judged.tests)
        .zip(counterparts)
    {
        report.judge_message = None;
        let is_open = now.map_or(test.is_sample(), |now| current.gives_full_feedback(&current.tests[now]));
        if is_open && report.verdict != Verdict::JudgeError {
            continue;
        }
        let is_checkers = !judged.task.compares_tokens();
        if !(is_checkers && matches!(report.verdict, Verdict::Accepted | Verdict::WrongAnswer)) {
            report.message = None;
        }
        report.difference = None;
        // How long the comparison took tells how far it got.
        report.compare_us = report.compare_us.filter(|_| report.verdict == Verdict::Accepted);
    }
    if let Some((wanted, _cause)) = submission.waiting_for.as_ref().and_then(|text| text.split_once(" (")) {
        submission.waiting_for = Some(wanted.into());
    }
}

impl Portal {
    /// By its whole or short id. Another's submission looks just like one that does not exist.
    pub async fn find(&self, viewer: &Viewer, typed: &str) -> Result<Serial> {
        let mut found = self.service.store.with_id(&SubmissionId::spelled(typed)).await?;
        found.retain(|found| viewer.sees_work_of(found.user_id));
        match found[..] {
            [ref only] => Ok(only.serial),
            [] => Err(Error::Unknown {
                what: "submission",
                name: typed.into(),
                hint: String::new(),
            }),
            _ => Err(Error::Ambiguous {
                what: "submission",
                name: typed.into(),
                fits: listed(found.iter().map(|row| row.id)),
            }),
        }
    }

    /// One that [`Self::find`] has found for this viewer.
    pub async fn submission(&self, viewer: &Viewer, serial: Serial) -> Result<Submission> {
        Ok(self.submission_with_revision(viewer, serial, Detail::Tests).await?.0)
    }

    /// Also the revision that its tests belong to. Only an admin gets the history.
    pub async fn submission_with_revision(
        &self,
        viewer: &Viewer,
        serial: Serial,
        detail: Detail,
    ) -> Result<(Submission, Arc<Revision>)> {
        let store = &self.service.store;
        let row = store.submission(serial).await?;
        let current = store.revision(row.current).await?;
        let judged = store
            .revision(row.latest.as_ref().map_or(row.current, |judging| judging.revision))
            .await?;
        let detail = if viewer.sees_everything() {
            detail
        } else {
            Detail::Tests
        };
        let mut submission = self.service.report(row, Some(detail), &mut Default::default()).await?;
        viewer.redact_summary(&mut submission);
        if !viewer.sees_everything() {
            redact_tests(&mut submission, &judged.problem, &current.problem);
        }
        Ok((submission, judged))
    }

    /// A page of submissions, newest first, and where the next starts.
    pub async fn submissions(
        &self,
        viewer: &Viewer,
        mut filter: Filter,
        before: Option<Serial>,
        limit: usize,
    ) -> Result<(Vec<Submission>, Option<Serial>)> {
        if !viewer.sees_everything() && *filter.user.get_or_insert(viewer.user.id) != viewer.user.id {
            viewer.must_have(crate::app::policy::Permission::SeeEverything)?;
        }
        if let Some(typed) = &filter.problem {
            filter.problem = Some(self.revision(viewer, typed).await?.name.clone());
        }
        let (mut page, next) = self.service.submissions(&filter, before, limit).await?;
        page.iter_mut().for_each(|submission| viewer.redact_summary(submission));
        Ok((page, next))
    }

    fn published(&self, viewer: &Viewer, revision: Arc<Revision>) -> Published {
        let fault = self
            .service
            .folder_faults()
            .get(&revision.name)
            .filter(|_| viewer.sees_everything())
            .cloned();
        Published {
            revision,
            fault,
            requeued: 0,
        }
    }

    /// In order of name. An admin also gets those whose folders have never been valid.
    pub async fn problems(&self, viewer: &Viewer) -> Result<Vec<ProblemSummary>> {
        let mut problems = Vec::new();
        for row in self
            .service
            .store
            .problems()
            .await?
            .into_iter()
            .filter(|row| !row.is_withdrawn)
        {
            problems.push(ProblemSummary::from(
                &self.published(viewer, self.service.store.revision(row.revision).await?),
            ));
        }
        for (name, fault) in self.service.folder_faults().iter().filter(|_| viewer.sees_everything()) {
            if !problems.iter().any(|problem| problem.name == *name) {
                problems.push(ProblemSummary::unusable(name.clone(), fault.clone()));
            }
        }
        problems.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
        Ok(problems)
    }

    pub async fn problem(&self, viewer: &Viewer, revision: &Arc<Revision>) -> Result<ProblemDetail> {
        let mut detail = self.service.describe(&self.published(viewer, revision.clone())).await?;
        if !viewer.sees_everything() {
            detail.warnings.clear();
        }
        Ok(detail)
    }
}
