//! Grades the submissions of a claim.

use std::sync::Arc;
use std::time::Instant;

use tracing::{debug, error};

use super::Worker;
use super::setback::{Attempt, Setback};
use crate::app::judging::{CohortKeys, GradingContext, JudgingError};
use crate::grade::Turn;
use crate::grade::output_only::{Answers, DamagedLayout};
use crate::model::{Judging, Kind, Reason, RevisionId, Serial, Timestamp, Timings, Verdict, micros};
use crate::store::{Claim, Cohort, Graded, JobId, JudgingJob, Outcome, Postponement, Store, StoredFiles};

type Result<T> = std::result::Result<T, JudgingError>;

/// What the previous job was graded with, which is nearly always what the next one needs.
struct LastKeys {
    cohort: Cohort,
    current: RevisionId,
    context: GradingContext,
    keys: Arc<CohortKeys>,
}

impl Worker {
    /// Loads the claim a page at a time, so that memory does not grow with the batch.
    pub(super) async fn grade_claim(&self, claim: &Claim, turn: Option<&Arc<Turn>>) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let mut last_keys = None;
        let mut after = Some(Serial(0));
        while let Some(serial) = after {
            let jobs = self.app.store().load(claim, serial, self.max_attempts()).await?;
            let seen = outcome.graded.len() + outcome.postponed.len() + jobs.len();
            after = jobs
                .last()
                .filter(|_| jobs.len() == Store::PAGE && (seen as u64) < claim.size)
                .map(|job| job.serial);
            for job in jobs {
                turn.inspect(|turn| turn.assign(job.user_id, job.number > 1, Timestamp::now().since(job.enqueued_at)));
                self.settle(job, turn, &mut last_keys, &mut outcome).await?;
            }
        }
        Ok(outcome)
    }

    /// Whatever keeps this from being known is met again, and dealt with, when the job is graded.
    async fn takes_long(&self, job: &JudgingJob) -> bool {
        let Ok(revision) = self.app.store().revision(job.current).await else {
            return false;
        };
        Box::pin(self.app.judge.has_large_answers(&revision))
            .await
            .unwrap_or(false)
    }

    /// Adds one job's fate to `outcome`. Only an outage is an error.
    async fn settle(
        &self,
        mut job: JudgingJob,
        turn: Option<&Arc<Turn>>,
        last_keys: &mut Option<LastKeys>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        // Without a turn, a job would hold up its whole batch for as long as it took.
        let is_tried = last_keys.as_ref().is_some_and(|last| last.current == job.current);
        if turn.is_none() && !is_tried && self.takes_long(&job).await {
            outcome
                .postponed
                .push((JobId::Judging(job.serial), Postponement::NeedsSlot));
            return Ok(());
        }
        let queued = Timestamp::now().since(job.enqueued_at);
        let started = Instant::now();
        let contents = job.contents.take();
        let attempt = Attempt {
            job: &job.id,
            number: job.attempts,
        };
        let judging = match self
            .attempt(&attempt, self.grade(&job, contents, turn, last_keys))
            .await?
        {
            Ok(judging) => judging,
            Err(Setback::Final(fault)) => {
                error!(submission = %job.id, fault, "cannot grade");
                Judging::without_tests(Verdict::JudgeError, fault)
            }
            Err(Setback::Postponed(why)) => {
                outcome.postponed.push((JobId::Judging(job.serial), why));
                return Ok(());
            }
        };
        let timings = Timings {
            queued_us: micros(queued),
            judging_us: micros(started.elapsed()),
        };
        outcome.graded.push(Graded::new(&job, judging, timings));
        Ok(())
    }

    async fn grade(
        &self,
        job: &JudgingJob,
        contents: Option<StoredFiles>,
        turn: Option<&Arc<Turn>>,
        last_keys: &mut Option<LastKeys>,
    ) -> Result<Judging> {
        debug!(submission = %job.id, attempt = job.attempts, "grading");
        if job.cohort.kind == Kind::Program {
            return Box::pin(self.grade_program(job, turn)).await;
        }
        let LastKeys { context, keys, .. } = match last_keys {
            Some(last) if last.cohort == job.cohort && last.current == job.current => last,
            _ => last_keys.insert(Box::pin(self.keys_for(job, turn)).await?),
        };
        let layout = serde_json::from_str(&job.layout).map_err(|_| DamagedLayout)?;
        let answers = Answers {
            layout,
            contents: contents.ok_or(DamagedLayout)?.into_bytes().await?,
            oversize: job.oversize.clone().unwrap_or_default().0,
        };
        self.app.judge.judge_answers(keys, answers, context).await
    }

    async fn keys_for(&self, job: &JudgingJob, turn: Option<&Arc<Turn>>) -> Result<LastKeys> {
        let context = GradingContext::of(&*self.app.store().revision(job.current).await?).until(&self.stop);
        let keys = self.app.judge.keys(&job.cohort, &context).await?;
        Ok(LastKeys {
            cohort: job.cohort.clone(),
            current: job.current,
            context: context.in_turn(turn),
            keys,
        })
    }

    async fn grade_program(&self, job: &JudgingJob, turn: Option<&Arc<Turn>>) -> Result<Judging> {
        let revision = self.app.store().revision(job.current).await?;
        let context = GradingContext::of(&revision).until(&self.stop);
        let judge = &self.app.judge;
        let time_ms = judge.time_ms(&revision, &context).await?;
        let context = context.in_turn(turn);
        judge
            .judge_program(job.serial, &context, time_ms, job.reason == Reason::ProblemChanged)
            .await
    }
}
