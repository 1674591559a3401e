//! Grades the jobs of a claim, and decides what a fault of the judge leads to.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use tracing::{debug, error, warn};

use super::Worker;
use crate::grade::answers::{AnswerKey, DamagedLayout};
use crate::model::{Judging, RevisionId, Serial, Timestamp, Timings, micros};
use crate::service::{Result, off_thread};
use crate::store::{Claim, Cohort, Graded, Job, Outcome, Store};

/// Answers up to this size are graded in less time than it takes to hand them to another thread.
const INLINE_BYTES: usize = 32 << 10;

/// The key that the previous job used, which is nearly always the one that the next needs.
type LastKey = Option<((Cohort, RevisionId), Arc<AnswerKey>)>;

impl Worker {
    /// Loads the claim a page at a time, so that memory does not grow with the batch.
    pub(super) async fn grade_claim(&self, claim: &Claim) -> Result<Outcome> {
        let max_attempts = self.service.config.worker.max_attempts.get().into();
        let mut outcome = Outcome::default();
        let mut last_key = None;
        let mut after = Some(Serial(0));
        while let Some(serial) = after {
            let jobs = self.service.store.load(claim, serial, max_attempts).await?;
            let seen = outcome.graded.len() + outcome.postponed.len() + jobs.len();
            after =
                jobs.last().filter(|_| jobs.len() == Store::PAGE && (seen as u64) < claim.size).map(|job| job.serial);
            for job in jobs {
                self.settle(job, max_attempts, &mut last_key, &mut outcome).await?;
            }
        }
        Ok(outcome)
    }

    /// Adds one job's fate to `outcome`. Only an outage is an error.
    async fn settle(
        &self,
        mut job: Job,
        max_attempts: u64,
        last_key: &mut LastKey,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let (queued, started) = (Timestamp::now().since(job.enqueued_at), Instant::now());
        let graded = match job.contents.take() {
            None => Err("its worker died each time".to_owned()),
            Some(contents) => {
                debug!(submission = %job.id, attempt = job.attempts, "grading");
                match AssertUnwindSafe(self.grade(&job, contents, last_key)).catch_unwind().await {
                    Ok(Err(outage)) if outage.is_outage() => return Err(outage),
                    Ok(graded) => graded.map_err(|fault| fault.to_string()),
                    Err(_) => Err("the grader panicked".to_owned()),
                }
            }
        };
        let judging = match graded {
            Ok(judging) => judging,
            Err(fault) if job.attempts < max_attempts => {
                let rest = self.service.config.worker.retry * (1 << job.attempts.saturating_sub(1).min(8));
                warn!(submission = %job.id, attempt = job.attempts, fault, "cannot grade, and will try again");
                outcome.postponed.push((job.serial, rest));
                return Ok(());
            }
            Err(fault) => {
                error!(submission = %job.id, fault, "gave up grading");
                Judging::judge_error(format!("the judge gave up after {max_attempts} attempts: {fault}"))
            }
        };
        let timings = Timings { queued_us: micros(queued), judging_us: micros(started.elapsed()) };
        outcome.graded.push(Graded::new(&job, judging, timings));
        Ok(())
    }

    async fn grade(&self, job: &Job, contents: Vec<u8>, last_key: &mut LastKey) -> Result<Judging> {
        let wanted = (job.cohort, job.current);
        let key = match last_key {
            Some((made_for, key)) if *made_for == wanted => key,
            _ => &last_key.insert((wanted, self.service.answer_key(job.cohort, job.current).await?)).1,
        };
        let layout = serde_json::from_str(&job.layout).map_err(|_| DamagedLayout)?;
        if contents.len() <= INLINE_BYTES {
            return Ok(key.grade(&layout, &contents)?);
        }
        let key = key.clone();
        Ok(off_thread(move || key.grade(&layout, &contents)).await?)
    }
}
