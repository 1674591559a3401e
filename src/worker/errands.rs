//! Does what a server with no worker of its own has asked for.

use super::Worker;
use super::setback::{Attempt, Setback};
use crate::app::judging::{JudgingError, Reply};
use crate::store::{Claim, JobId, Outcome};

impl Worker {
    /// Nothing, if the claim holds no errand.
    pub(super) async fn errand_claim(&self, claim: &Claim) -> Result<Option<Outcome>, JudgingError> {
        let store = self.app.store();
        let Some(job) = store.load_errand(claim).await? else {
            return Ok(None);
        };
        let attempt = Attempt {
            job: &"a server's errand",
            number: job.attempts,
        };
        let errand = Box::pin(self.app.authoring.run_errand(&job, &self.stop));
        let mut outcome = Outcome::default();
        match self.attempt(&attempt, errand).await? {
            Ok(reply) => store.reply_to_errand(job.id, reply).await?,
            Err(Setback::Final(cause)) => {
                store
                    .reply_to_errand(job.id, Reply::<()>::GivenUp(cause).to_json())
                    .await?
            }
            Err(Setback::Postponed(why)) => outcome.postponed.push((JobId::Errand(job.id), why)),
        }
        Ok(Some(outcome))
    }
}
