//! The life of a claim: taken, graded, and then recorded or given back.

use std::sync::Arc;

use tracing::{error, info, warn};

use super::{OUTAGE_PAUSE, Worker};
use crate::app::judging::JudgingError;
use crate::app::{Classified, ErrorKind};
use crate::grade::Turn;
use crate::store::{Claim, ClaimRequest, Lane, Outcome};

impl Worker {
    pub(super) fn request(&self, lane: Lane) -> ClaimRequest {
        ClaimRequest {
            lane,
            lease: self.app.config.worker.lease,
            lacks: self.lacks().into_keys().collect(),
            users_served: Vec::new(),
            only_newcomers: false,
        }
    }

    /// Sees a claim through, and has its lease kept up meanwhile.
    pub(super) async fn hold(self: Arc<Self>, lane: Lane, claim: Claim, turn: Option<Arc<Turn>>) {
        let token = claim.token;
        self.claims().insert(token);
        self.see_through(lane, claim, turn.as_ref()).await;
        self.claims().remove(&token);
    }

    pub(super) async fn work(self: Arc<Self>, lane: Lane) {
        loop {
            match self.app.store().next_claim(|| self.request(lane), &self.stop).await {
                Ok(None) => return,
                Ok(Some(claim)) => self.clone().hold(lane, claim, None).await,
                Err(error) => {
                    error!(%error, "cannot claim work");
                    self.pause(OUTAGE_PAUSE).await;
                }
            }
        }
    }

    async fn carry_out(&self, lane: Lane, claim: &Claim, turn: Option<&Arc<Turn>>) -> Result<Outcome, JudgingError> {
        if matches!(lane, Lane::Check | Lane::Suspect)
            && let Some(outcome) = self.check_claim(claim).await?
        {
            return Ok(outcome);
        }
        if matches!(lane, Lane::Errand | Lane::Suspect)
            && let Some(outcome) = self.errand_claim(claim).await?
        {
            return Ok(outcome);
        }
        let own_turn = (lane == Lane::Suspect).then(|| self.slots.join());
        self.grade_claim(claim, turn.or(own_turn.as_ref())).await
    }

    /// An outage is waited out with the claim in hand, so that it costs no submission an attempt.
    /// After any other failure the claim is left to lapse, and its members are retried as after a crash.
    async fn see_through(&self, lane: Lane, mut claim: Claim, turn: Option<&Arc<Turn>>) {
        let store = self.app.store();
        let mut graded: Option<Outcome> = None;
        loop {
            let error = match &mut graded {
                None => match self.carry_out(lane, &claim, turn).await {
                    Ok(outcome) => {
                        graded = Some(outcome);
                        continue;
                    }
                    Err(error) => error,
                },
                Some(outcome) => {
                    let expected = outcome.graded.len();
                    match store.record(claim, outcome, &self.row.name).await {
                        Ok(()) => return log(outcome, expected),
                        Err((unspent, error)) => {
                            claim = unspent;
                            error.into()
                        }
                    }
                }
            };
            error!(%error, submissions = claim.size, "cannot finish claimed work");
            if error.kind() != ErrorKind::Outage {
                return;
            } else if !self.pause(OUTAGE_PAUSE).await {
                if let Err(error) = store.release(claim).await {
                    error!(%error, "cannot release claimed work, so it waits for its lease to end");
                }
                return;
            }
        }
    }
}

fn log(outcome: &Outcome, expected: usize) {
    for graded in &outcome.graded {
        info!(submission = %graded.id, verdict = %graded.verdict, judging_us = graded.timings.judging_us, "judged");
    }
    if outcome.graded.len() < expected {
        warn!(
            submissions = expected - outcome.graded.len(),
            "dropped results for work that was taken over or queued again"
        );
    }
}
