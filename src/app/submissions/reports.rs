//! Tells everything about submissions. What a viewer may see of that is in `views`.

use std::sync::Arc;

use super::{Result, Submissions};
use crate::api::{PastJudging, Submission, SubmissionSummary, TestReport};
use crate::app::judging::GradingContext;
use crate::model::{Filter, Round, Serial, State, SubmissionId, Timestamp, Timings, UserId, Verdict};
use crate::store::{IdMatch, JudgingRow, SubmissionRow, nobody_can};
use crate::text::{NameError, did_you_mean};

/// How many of the newest ids a mistyped one is compared with.
const RECENT_IDS: usize = 1000;

/// How much is told of one submission.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Detail {
    Tests,
    History,
}

fn timings(judging: &JudgingRow) -> Timings {
    Timings {
        queued_us: judging.queued_us,
        judging_us: judging.judging_us,
    }
}

/// Nothing, if it was on time.
pub(super) fn days_late(round: Option<&Arc<Round>>, user: UserId, at: Timestamp) -> Option<u64> {
    Some(round?.window_for(user).days_late(at)).filter(|&days| days > 0)
}

pub(super) fn only_match(typed: &str, found: &[IdMatch]) -> Result<Serial> {
    match found {
        [only] => Ok(only.serial),
        [] => Err(NameError::unknown("submission", typed, String::new()).into()),
        _ => Err(NameError::ambiguous("submission", typed, found.iter().map(|found| found.id)).into()),
    }
}

impl Submissions {
    /// The submission whose id is, or alone contains, `typed`.
    pub async fn find(&self, typed: &str) -> Result<Serial> {
        let part = SubmissionId::spelled(typed.trim());
        let mut found = Vec::new();
        if !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') {
            found = self.store.with_id(&part).await?;
            if found.is_empty() {
                found = self.store.with_id_part(&part).await?;
            }
        }
        if !found.is_empty() {
            return only_match(typed, &found);
        }
        let is_long = part.len() > 2 * SubmissionId::SHORT;
        let spell = |id: &SubmissionId| if is_long { id.to_string() } else { id.short() };
        let hint = did_you_mean(&part, self.store.recent_ids(RECENT_IDS).await?.iter().map(spell));
        Err(NameError::unknown("submission", typed, hint).into())
    }

    /// The filter with its problem spelled as it is stored.
    pub async fn spelled_right(&self, mut filter: Filter) -> Result<Filter> {
        if let Some(typed) = &filter.problem {
            filter.problem = Some(self.catalog.stored_name(typed).await?);
        }
        Ok(filter)
    }

    pub async fn problem_of(&self, serial: Serial) -> Result<String> {
        Ok(self.store.submission(serial).await?.problem)
    }

    /// A page of submissions, newest first, and where the next page starts if there is one.
    pub async fn list(
        &self,
        filter: &Filter,
        before: Option<Serial>,
        limit: usize,
    ) -> Result<(Vec<SubmissionSummary>, Option<Serial>)> {
        let mut rows = self.store.submissions(filter, before, limit.saturating_add(1)).await?;
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        let next = rows.last().filter(|_| has_more).map(|row| row.serial);
        Ok((self.summarise_all(rows).await?, next))
    }

    /// Of these submissions, oldest first.
    pub async fn summaries(&self, serials: Vec<Serial>) -> Result<Vec<SubmissionSummary>> {
        self.summarise_all(self.store.submissions_with(serials).await?).await
    }

    async fn summarise_all(&self, rows: Vec<SubmissionRow>) -> Result<Vec<SubmissionSummary>> {
        let mut summaries = Vec::with_capacity(rows.len());
        for row in rows {
            summaries.push(self.summarise(row).await?);
        }
        Ok(summaries)
    }

    async fn summarise(&self, row: SubmissionRow) -> Result<SubmissionSummary> {
        let latest = row.latest.as_ref();
        let schedule = self.schedule.current().await?;
        let round = row
            .round_id
            .and_then(|id| schedule.round(id))
            .filter(|round| !round.is_removed);
        Ok(SubmissionSummary {
            days_late: days_late(round, row.user_id, row.submitted_at),
            id: row.id,
            kind: row.cohort.kind,
            state: row.state(),
            verdict: latest.map(|judging| judging.verdict),
            score: latest.and_then(|judging| judging.score),
            max_score: latest.and_then(|judging| judging.max_score),
            partial: latest.is_some_and(JudgingRow::is_partial),
            outdated: self.judge.is_outdated(&row.cohort, row.current).await?,
            revision: row.revision_hash,
            submitted_at: row.submitted_at,
            judged_at: latest.map(|judging| judging.judged_at),
            timings: latest.map(timings),
            message: row.latest.and_then(|judging| judging.message),
            problem: row.problem,
            user: row.user,
            round: row.round,
            void: row.void,
            language: row.language,
        })
    }

    pub async fn report(&self, serial: Serial, detail: Detail) -> Result<Submission> {
        self.report_row(self.store.submission(serial).await?, detail).await
    }

    pub(super) async fn report_row(&self, row: SubmissionRow, detail: Detail) -> Result<Submission> {
        let mut tests = Vec::new();
        let mut groups = Vec::new();
        if let Some(judging) = &row.latest {
            tests = self.test_reports(row.serial, judging).await?;
            groups = judging.parts().to_vec();
        }
        let history = match detail {
            Detail::History => Some(self.history(row.serial).await?),
            Detail::Tests => None,
        };
        let needs = row.needs.as_deref().filter(|_| row.state() == State::Queued);
        let waiting_for = self.waiting_for(needs).await?;
        Ok(Submission {
            summary: self.summarise(row).await?,
            waiting_for,
            warnings: Vec::new(),
            groups,
            tests,
            history,
        })
    }

    /// Why a queued submission that needs this language will not be taken, if that is so.
    pub(super) async fn waiting_for(&self, needs: Option<&str>) -> Result<Option<String>> {
        let Some(needs) = needs.filter(|needs| !needs.is_empty()) else {
            return Ok(None);
        };
        let cause = nobody_can(&self.store.live_workers().await?, needs);
        Ok(cause.map(|cause| format!("a worker that can run {needs} ({cause})")))
    }

    async fn test_reports(&self, serial: Serial, judging: &JudgingRow) -> Result<Vec<TestReport>> {
        let context = GradingContext::of(&*self.store.revision(judging.revision).await?);
        let results = self.store.results(serial, judging.number).await?.tests;
        let was_tried = |index: usize| {
            results
                .get(index)
                .is_some_and(|result| !matches!(result.verdict, Verdict::Missing | Verdict::Skipped))
        };
        let reference_times = self.judge.reference_times(&context, was_tried).await?;
        let tests = context.problem.tests.iter().zip(results).zip(reference_times);
        let reports = tests.map(|((test, result), reference_us)| TestReport {
            name: test.name.clone(),
            verdict: result.verdict,
            reference_us,
            compare_us: Some(result.compare_us).filter(|&us| us > 0),
            cpu_us: result.usage.map(|usage| usage.cpu_us),
            wall_us: result.usage.map(|usage| usage.wall_us),
            memory_bytes: result.usage.map(|usage| usage.memory_bytes),
            difference: result.difference,
            score: result.score,
            message: result.message,
            judge_message: result.judge_message,
            stderr: result.stderr,
        });
        Ok(reports.collect())
    }

    async fn history(&self, serial: Serial) -> Result<Vec<PastJudging>> {
        let mut history = Vec::new();
        let mut previous = None;
        for judging in self.store.history(serial).await? {
            let revision = self.store.revision(judging.revision).await?;
            let earlier = previous.replace(revision.clone());
            history.push(PastJudging {
                number: judging.number,
                reason: judging.reason,
                changes: earlier.and_then(|earlier| revision.problem.changes_since(&earlier.problem)),
                revision: revision.hash,
                verdict: judging.verdict,
                score: judging.score,
                partial: judging.is_partial(),
                judged_at: judging.judged_at,
                timings: timings(&judging),
                message: judging.message,
                worker: judging.worker,
            });
        }
        Ok(history)
    }
}
