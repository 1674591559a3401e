//! Grades the jobs of a claim, and decides what a fault of the judge leads to.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use tracing::{debug, error, warn};

use super::Worker;
use crate::grade::GradeError;
use crate::grade::output_only::{AnswerKey, DamagedLayout};
use crate::language::LanguageError;
use crate::model::{Judging, Kind, Reason, RevisionId, Serial, Timestamp, Timings, Verdict, micros};
use crate::sandbox::SandboxError;
use crate::service::{Error, GradingContext, Result};
use crate::store::{Claim, Cohort, Graded, Job, Outcome, Postponement, Store};

/// Answers up to this size are graded in less time than it takes to hand them to another thread.
const INLINE_BYTES: usize = 32 << 10;

/// The key that the previous job used, which is nearly always the one that the next needs.
type LastKey = Option<((Cohort, RevisionId), Arc<AnswerKey>)>;

/// Why a job got no verdict of its own.
enum Setback {
    /// It goes back as if it had not been tried.
    NoAttempt(Postponement),
    /// It may pass.
    Fault(String),
    /// It would happen again.
    Final(String),
}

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
            after = jobs
                .last()
                .filter(|_| jobs.len() == Store::PAGE && (seen as u64) < claim.size)
                .map(|job| job.serial);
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
            None => Err(Setback::Fault("its worker died each time".into())),
            Some(contents) => {
                debug!(submission = %job.id, attempt = job.attempts, "grading");
                match AssertUnwindSafe(self.grade(&job, contents, last_key))
                    .catch_unwind()
                    .await
                {
                    Ok(Err(outage)) if outage.is_outage() => return Err(outage),
                    Ok(graded) => graded.map_err(|error| self.setback(&job, error)),
                    Err(_) => Err(Setback::Fault("the grader panicked".into())),
                }
            }
        };
        let verdict = |message: String| {
            error!(submission = %job.id, fault = message, "cannot grade");
            Ok(Judging::without_tests(Verdict::JudgeError, message))
        };
        let settled = graded.or_else(|setback| match setback {
            Setback::NoAttempt(why) => Err(why),
            Setback::Final(fault) => verdict(format!("the problem is at fault: {fault}")),
            Setback::Fault(fault) if job.attempts >= max_attempts => {
                verdict(format!("the judge gave up after {max_attempts} attempts: {fault}"))
            }
            Setback::Fault(fault) => {
                warn!(submission = %job.id, attempt = job.attempts, fault, "cannot grade, and will try again");
                Err(Postponement::Fault(
                    self.service.config.worker.retry * (1 << job.attempts.saturating_sub(1).min(8)),
                ))
            }
        });
        let timings = Timings {
            queued_us: micros(queued),
            judging_us: micros(started.elapsed()),
        };
        match settled {
            Ok(judging) => outcome.graded.push(Graded::new(&job, judging, timings)),
            Err(why) => outcome.postponed.push((job.serial, why)),
        }
        Ok(())
    }

    fn setback(&self, job: &Job, error: Error) -> Setback {
        match error {
            Error::Grade(GradeError::Language(LanguageError::Sandbox(SandboxError::Stopped))) => {
                Setback::NoAttempt(Postponement::Released)
            }
            Error::Grade(GradeError::Language(LanguageError::Unavailable { language, cause })) => {
                warn!(submission = %job.id, language, cause, "cannot run this here, so it waits for a worker that can; see `judged doctor`");
                self.note_lack(language.clone(), cause);
                Setback::NoAttempt(Postponement::Needs(language, self.service.config.worker.retry))
            }
            fault if fault.is_the_problems() => Setback::Final(fault.to_string()),
            fault => Setback::Fault(fault.to_string()),
        }
    }

    async fn grade(&self, job: &Job, contents: Vec<u8>, last_key: &mut LastKey) -> Result<Judging> {
        let service = &self.service;
        let context = || async {
            let revision = service.store.revision(job.current).await?;
            Ok::<_, Error>((
                GradingContext {
                    stop: self.stop.clone(),
                    ..GradingContext::new(revision.problem.clone())
                },
                revision,
            ))
        };
        if job.cohort.kind == Kind::Program {
            let (context, revision) = context().await?;
            let time_ms = service.time_ms(&revision, &context).await?;
            return Box::pin(service.judge_program(
                job.serial,
                &context,
                time_ms,
                job.reason == Reason::ProblemChanged,
            ))
            .await;
        }
        let wanted = (job.cohort, job.current);
        let key = match last_key {
            Some((made_for, key)) if *made_for == wanted => key,
            _ => {
                &last_key
                    .insert((
                        wanted,
                        Box::pin(service.answer_key(job.cohort, job.current, &context().await?.0)).await?,
                    ))
                    .1
            }
        };
        let layout = serde_json::from_str(&job.layout).map_err(|_| DamagedLayout)?;
        if key.is_plain && contents.len() <= INLINE_BYTES {
            return Ok(key.grade(&layout, &contents)?);
        }
        service
            .judge_answers(&context().await?.0, key.clone(), layout, contents)
            .await
    }
}
