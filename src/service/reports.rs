//! Submissions as users see them.

use std::collections::HashMap;

use super::{Blame, Error, Result, Service};
use crate::model::{
    Filter, Kind, Part, PastJudging, RevisionId, Serial, State, Submission, SubmissionId, TestReport, TestResult,
    Timings, Verdict,
};
use crate::problem::Test;
use crate::store::{Cohort, JudgingRow, SubmissionRow, WorkerRow};
use crate::text::{did_you_mean, listed};

/// How much is told of one submission.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Detail {
    Tests,
    History,
}

/// Remembers, for pairs of revisions, whether the second has tests that the first lacks.
#[derive(Default)]
pub(super) struct Outdated(HashMap<(RevisionId, RevisionId), bool>);

impl Outdated {
    pub async fn check(&mut self, service: &Service, cohort: Cohort, current: RevisionId) -> Result<bool> {
        let held_to = cohort.held_to;
        // A program is run on whatever tests there are.
        if held_to == current || cohort.kind == Kind::Program {
            return Ok(false);
        } else if let Some(&known) = self.0.get(&(held_to, current)) {
            return Ok(known);
        }
        let (earlier, now) = (
            service.store.revision(held_to).await?,
            service.store.revision(current).await?,
        );
        Ok(*self
            .0
            .entry((held_to, current))
            .or_insert(now.problem.has_tests_beyond(&earlier.problem)))
    }
}

/// Why no live worker can run a language, if that is so.
pub fn nobody_can(workers: &[WorkerRow], language: &str) -> Option<String> {
    let causes: Option<Vec<_>> = workers.iter().map(|worker| worker.lacks.0.get(language)).collect();
    Some(causes?.first().map_or("no worker is alive", |cause| cause).into())
}

fn timings(judging: &JudgingRow) -> Timings {
    Timings {
        queued_us: judging.queued_us,
        judging_us: judging.judging_us,
    }
}

fn summary(row: SubmissionRow, outdated: bool) -> Submission {
    let latest = row.latest.as_ref();
    Submission {
        id: row.id,
        kind: row.cohort.kind,
        state: row.state(),
        verdict: latest.map(|judging| judging.verdict),
        score: latest.and_then(|judging| judging.score),
        outdated,
        revision: row.revision_hash,
        submitted_at: row.submitted_at,
        judged_at: latest.map(|judging| judging.judged_at),
        timings: latest.map(timings),
        message: row.latest.and_then(|judging| judging.message),
        problem: row.problem,
        user: row.user,
        language: row.language,
        waiting_for: None,
        warnings: Vec::new(),
        groups: Vec::new(),
        tests: None,
        history: None,
    }
}

impl Service {
    /// The submission whose id is, or alone contains, `typed`.
    pub async fn find_submission(&self, typed: &str) -> Result<Serial> {
        let part = SubmissionId::spelled(typed.trim());
        let mut found = Vec::new();
        if !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') {
            found = self.store.with_id(&part).await?;
            if found.is_empty() {
                found = self.store.with_id_part(&part).await?;
            }
        }
        match found[..] {
            [ref only] => Ok(only.serial),
            [] => {
                let recent = self.store.recent_ids(1000).await?;
                let spell = |id: &SubmissionId| {
                    if part.len() > 2 * SubmissionId::SHORT {
                        id.to_string()
                    } else {
                        id.short()
                    }
                };
                Err(Error::Unknown {
                    what: "submission",
                    name: typed.into(),
                    hint: did_you_mean(&part, recent.iter().map(spell)),
                })
            }
            _ => Err(Error::Ambiguous {
                what: "submission",
                name: typed.into(),
                fits: listed(found.iter().map(|found| found.id)),
            }),
        }
    }

    /// Brings the verdicts of one problem, or of all, up to date with the folders.
    pub async fn notice_changes(&self, problem: Option<&str>) -> Result<()> {
        let Some(name) = problem else {
            return self.problems().await.map(drop);
        };
        match self.refresh(name).await {
            Err(error) if error.blame() == Blame::Judge => Err(error),
            _ => Ok(()),
        }
    }

    /// The filter with its problem spelled right, once the folders it covers have been looked at.
    pub async fn checked(&self, mut filter: Filter) -> Result<Filter> {
        if let Some(typed) = &filter.problem {
            filter.problem = Some(self.stored_problem_name(typed).await?);
        }
        self.notice_changes(filter.problem.as_deref()).await?;
        Ok(filter)
    }

    /// A page of submissions, newest first, and where the next page starts if there may be one.
    pub async fn submissions(
        &self,
        filter: &Filter,
        before: Option<Serial>,
        limit: usize,
    ) -> Result<(Vec<Submission>, Option<Serial>)> {
        let rows = self.store.submissions(filter, before, limit).await?;
        let next = rows.last().filter(|_| rows.len() == limit).map(|row| row.serial);
        Ok((self.reports(rows, None).await?, next))
    }

    pub async fn submission(&self, serial: Serial, detail: Detail) -> Result<Submission> {
        self.report(
            self.store.submission(serial).await?,
            Some(detail),
            &mut Outdated::default(),
        )
        .await
    }

    /// These submissions, oldest first.
    pub async fn submissions_with(&self, serials: Vec<Serial>, detail: Option<Detail>) -> Result<Vec<Submission>> {
        self.reports(self.store.submissions_with(serials).await?, detail).await
    }

    async fn reports(&self, rows: Vec<SubmissionRow>, detail: Option<Detail>) -> Result<Vec<Submission>> {
        let mut outdated = Outdated::default();
        let mut submissions = Vec::with_capacity(rows.len());
        for row in rows {
            submissions.push(self.report(row, detail, &mut outdated).await?);
        }
        Ok(submissions)
    }

    pub(super) async fn report(
        &self,
        row: SubmissionRow,
        detail: Option<Detail>,
        outdated: &mut Outdated,
    ) -> Result<Submission> {
        let outdated = outdated.check(self, row.cohort, row.current).await?;
        let (tests, groups) = match (detail, &row.latest) {
            (Some(_), Some(judging)) => self
                .test_reports(row.serial, judging)
                .await
                .map(|(tests, groups)| (Some(tests), groups))?,
            _ => (detail.map(|_| Vec::new()), Vec::new()),
        };
        let mut waiting_for = None;
        if let Some(needs) = row
            .needs
            .as_ref()
            .filter(|needs| detail.is_some() && !needs.is_empty() && row.state() == State::Queued)
        {
            let cause = nobody_can(&self.store.live_workers().await?, needs);
            waiting_for = cause.map(|cause| format!("a worker that can run {needs} ({cause})"));
        }
        let history = match detail {
            Some(Detail::History) => Some(self.history(row.serial).await?),
            _ => None,
        };
        Ok(Submission {
            tests,
            groups,
            waiting_for,
            history,
            ..summary(row, outdated)
        })
    }

    async fn test_reports(&self, serial: Serial, judging: &JudgingRow) -> Result<(Vec<TestReport>, Vec<Part>)> {
        let (problem, (results, parts)) = (
            &self.store.revision(judging.revision).await?.problem,
            self.store.results(serial, judging.number).await?,
        );
        let tried = problem
            .tests
            .iter()
            .zip(&results.tests)
            .filter(|(_, result)| !matches!(result.verdict, Verdict::Missing | Verdict::Skipped));
        let runs = self
            .reference_runs(problem, tried.map(|(test, _)| test).collect())
            .await?;
        let report = |(test, result): (&Test, TestResult)| TestReport {
            name: test.name.clone(),
            verdict: result.verdict,
            reference_us: runs.get(&test.input).map(|run| run.run_us),
            compare_us: Some(result.compare_us).filter(|&us| us > 0),
            cpu_us: result.usage.map(|usage| usage.cpu_us),
            wall_us: result.usage.map(|usage| usage.wall_us),
            memory_bytes: result.usage.map(|usage| usage.memory_bytes),
            difference: result.difference,
            score: result.score,
            message: result.message,
            judge_message: result.judge_message,
        };
        Ok((problem.tests.iter().zip(results.tests).map(report).collect(), parts))
    }

    async fn history(&self, serial: Serial) -> Result<Vec<PastJudging>> {
        let mut history = Vec::new();
        let mut previous = None;
        for judging in self.store.history(serial).await? {
            let revision = self.store.revision(judging.revision).await?;
            history.push(PastJudging {
                number: judging.number,
                reason: judging.reason,
                changes: previous
                    .replace(revision.clone())
                    .and_then(|earlier| revision.problem.changes_since(&earlier.problem)),
                revision: revision.hash,
                verdict: judging.verdict,
                score: judging.score,
                judged_at: judging.judged_at,
                timings: timings(&judging),
                message: judging.message,
                worker: judging.worker,
            });
        }
        Ok(history)
    }
}
