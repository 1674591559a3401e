//! Checks a changed problem, which comes into force if it passes.

use super::setback::{Attempt, Setback};
use super::{Worker, watch};
use crate::app::judging::JudgingError;
use crate::store::{Claim, JobId, Outcome};

impl Worker {
    /// Nothing, if the claim holds no check. A result is recorded here, since it ends the job in the same transaction.
    pub(super) async fn check_claim(&self, claim: &Claim) -> Result<Option<Outcome>, JudgingError> {
        let Some(job) = self.app.store().load_check(claim).await? else {
            return Ok(None);
        };
        let catalog = &self.app.catalog;
        let check = Box::pin(catalog.check_candidate(job.candidate, &self.stop));
        let attempt = Attempt {
            job: &format!("the check of {}", job.problem),
            number: job.attempts,
        };
        let mut outcome = Outcome::default();
        let requeued = match self.attempt(&attempt, check).await? {
            Ok(requeued) => requeued,
            Err(Setback::Final(cause)) => catalog.give_up_check(job.candidate, &cause).await.map(|()| 0)?,
            Err(Setback::Postponed(why)) => {
                outcome.postponed.push((JobId::Check(job.candidate), why));
                return Ok(Some(outcome));
            }
        };
        watch::log(&job.problem, catalog.last_offer(&job.problem, requeued).await);
        Ok(Some(outcome))
    }
}
