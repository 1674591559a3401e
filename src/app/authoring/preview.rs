//! What a change to a problem would do to the verdicts, worked out without making it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Authoring;
use crate::api::Effect;
use crate::app::judging::{Errand, GradingContext, JudgingError};
use crate::grade::output_only::Answers;
use crate::model::{Filter, Judging, Kind, Verdict};
use crate::problem::Revision;
use crate::problem::scoring::is_partial;
use crate::store::SubmissionRow;
use crate::upload::Change;

type Result<T> = std::result::Result<T, JudgingError>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Preview {
    /// How many submissions would be judged again.
    pub rejudged: u64,
    /// How many have no verdict yet, and so none to compare with.
    pub unjudged: u64,
    /// The judged submissions that would not stay as they are, oldest first.
    pub effects: Vec<Effect>,
}

/// What is the same for a whole cohort.
#[derive(Clone, Copy)]
struct Fate {
    is_affected: bool,
    outdated_before: bool,
    outdated_after: bool,
}

impl Authoring {
    /// The judging that a worker would record.
    async fn judge_under(
        &self,
        row: &SubmissionRow,
        context: &GradingContext,
        time_ms: Option<u64>,
    ) -> Result<Judging> {
        let failed = |message: String| Judging::without_tests(Verdict::JudgeError, message);
        let judged = match (row.cohort.kind, time_ms) {
            (Kind::Program, Some(time_ms)) => self.judge.judge_program(row.serial, context, time_ms, true).await,
            (Kind::Program, None) => Ok(failed("there is no time limit".into())),
            (Kind::Answers, _) => {
                let answers = Answers::from(self.store.hand_in(row.serial).await?);
                let keys = self.judge.keys(&row.cohort, context).await?;
                self.judge.judge_answers(&keys, answers, context).await
            }
        };
        match judged {
            Err(fault) if fault.is_the_problems() => Ok(failed(fault.to_string())),
            judged => judged,
        }
    }

    /// Looks at the newest submissions, up to `limit`. Programs are really run, under `time_ms`.
    pub(super) async fn preview(
        &self,
        before: &Revision,
        after: &GradingContext,
        time_ms: Option<u64>,
        limit: Option<usize>,
    ) -> Result<Preview> {
        let problem = &after.problem;
        let before_ms = self.store.time_ms(before).await?;
        let change = Change::new((&before.problem, before_ms), (problem, time_ms));
        let filter = Filter {
            problem: Some(before.name.clone()),
            ..Filter::default()
        };
        let mut rows = self
            .store
            .submissions(&filter, None, limit.unwrap_or(usize::MAX))
            .await?;
        let now = self.config.clock.now();
        let mut closed = self.store.rounds().await?;
        closed.retain(|round| round.is_over(now));
        rows.retain(|row| closed.iter().all(|round| Some(round.id) != row.round_id));
        let has_programs = rows.iter().any(|row| row.cohort.kind == Kind::Program);
        if self.judge.delegates() && (has_programs || problem.answers_need_programs()) {
            let before = before.id;
            return self
                .judge
                .delegate(after, &Errand::Preview { before, time_ms, limit })
                .await;
        }
        let mut report = Preview::default();
        let mut fates = HashMap::new();
        for row in rows.iter().rev() {
            let cohort = &row.cohort;
            if !fates.contains_key(cohort) {
                let fate = Fate {
                    is_affected: change.affects(cohort.kind, &self.store.timeline(cohort).await?),
                    outdated_before: self.judge.is_outdated(cohort, before.id).await?,
                    outdated_after: self.judge.is_outdated_under(cohort, problem).await?,
                };
                fates.insert(cohort.clone(), fate);
            }
            let fate = fates[cohort];
            let has_failed = row
                .latest
                .as_ref()
                .is_some_and(|latest| latest.verdict == Verdict::JudgeError);
            let is_rejudged = fate.is_affected || (has_failed && change.may_cure_errors);
            report.rejudged += u64::from(is_rejudged);
            report.unjudged += u64::from(row.latest.is_none());
            let Some(latest) = &row.latest else { continue };

            let mark_before = (latest.verdict, latest.score, latest.is_partial());
            let mut mark_after = mark_before;
            // One that is already queued will be judged under the change too.
            if is_rejudged || row.needs.is_some() {
                let Judging {
                    verdict,
                    score,
                    max_score,
                    parts,
                    ..
                } = self.judge_under(row, after, time_ms).await?;
                mark_after = (verdict, score, is_partial(verdict, score, max_score, &parts));
            }
            if mark_before != mark_after || fate.outdated_before != fate.outdated_after {
                let (verdict_before, score_before, partial_before) = mark_before;
                let (verdict_after, score_after, partial_after) = mark_after;
                report.effects.push(Effect {
                    id: row.id,
                    user: row.user.clone(),
                    verdict_before,
                    verdict_after,
                    score_before,
                    score_after,
                    partial_before,
                    partial_after,
                    outdated_before: fate.outdated_before,
                    outdated_after: fate.outdated_after,
                });
            }
        }
        Ok(report)
    }
}
