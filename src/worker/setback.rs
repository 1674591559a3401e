//! What a fault of the judge leads to, for any kind of job.

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use tracing::warn;

use super::Worker;
use crate::app::judging::JudgingError;
use crate::app::{Classified, ErrorKind};
use crate::store::Postponement;

/// Stands among a job's needs for a release that can read its problem.
const NEWER_RELEASE: &str = "a newer release of judged";

/// How long a job rests when this machine has run short of something. Others go on meanwhile.
const SHORTAGE_PAUSE: Duration = Duration::from_secs(1);

/// One try at a job.
pub(super) struct Attempt<'a> {
    /// What the log calls the job.
    pub job: &'a (dyn Display + Sync),
    /// From 1.
    pub number: u64,
}

/// Why a job got no result of its own.
pub(super) enum Setback {
    /// It stays in the queue.
    Postponed(Postponement),
    /// It ends, for this reason.
    Final(String),
}

impl Worker {
    pub(super) fn max_attempts(&self) -> u64 {
        self.app.config.worker.max_attempts.get().into()
    }

    /// Only an outage of the database is an error.
    pub(super) async fn attempt<T>(
        &self,
        attempt: &Attempt<'_>,
        work: impl Future<Output = Result<T, JudgingError>>,
    ) -> Result<Result<T, Setback>, JudgingError> {
        if attempt.number > self.max_attempts() {
            return Ok(Err(self.after_fault(attempt, "its worker died each time".into())));
        }
        match AssertUnwindSafe(work).catch_unwind().await {
            Ok(Err(JudgingError::Store(outage))) if outage.is_outage() => Err(outage.into()),
            Ok(outcome) => Ok(outcome.map_err(|error| self.setback(attempt, &error))),
            Err(_) => Ok(Err(self.after_fault(attempt, "the grader panicked".into()))),
        }
    }

    fn setback(&self, attempt: &Attempt, error: &JudgingError) -> Setback {
        if error.was_stopped() {
            Setback::Postponed(Postponement::Released)
        } else if error.kind() == ErrorKind::Outage {
            warn!(job = %attempt.job, %error, "cannot grade for now, and will try again");
            Setback::Postponed(Postponement::Shortage(SHORTAGE_PAUSE))
        } else if let Some((language, cause)) = error.missing_language() {
            self.leave_to_others(attempt, language, cause.into())
        } else if error.needs_newer_release() {
            self.leave_to_others(attempt, NEWER_RELEASE, error.to_string())
        } else if error.is_the_problems() {
            Setback::Final(format!("the problem is at fault: {error}"))
        } else {
            self.after_fault(attempt, error.to_string())
        }
    }

    fn leave_to_others(&self, attempt: &Attempt, needs: &str, cause: String) -> Setback {
        warn!(job = %attempt.job, needs, cause, "cannot run this here, so it waits for a worker that can; see `judged doctor`");
        self.note_lack(needs.into(), cause);
        Setback::Postponed(Postponement::Needs(needs.into(), self.app.config.worker.retry))
    }

    /// For a fault that may pass. Each pause is twice the one before.
    fn after_fault(&self, attempt: &Attempt, fault: String) -> Setback {
        let max_attempts = self.max_attempts();
        if attempt.number >= max_attempts {
            return Setback::Final(format!("the judge gave up after {max_attempts} attempts: {fault}"));
        }
        warn!(job = %attempt.job, attempt = attempt.number, fault, "cannot grade, and will try again");
        Setback::Postponed(Postponement::Fault(
            self.app.config.worker.retry * (1 << attempt.number.saturating_sub(1).min(8)),
        ))
    }
}
