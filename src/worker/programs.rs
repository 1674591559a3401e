//! Claims the jobs that need a slot.
//!
//! Each slot has a loop that tends one newcomer at a time. When its job has had its first share, the loop
//! leaves that to run by itself and looks for the next newcomer, to which the earlier job then gives way.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tracing::error;

use super::{OUTAGE_PAUSE, Worker};
use crate::grade::Turn;
use crate::store::{Claim, ClaimRequest, Lane};

/// Each job in line keeps a thread and its compiled program, and no other worker can take it.
const MOST_IN_LINE: usize = 64;
const FULL_PAUSE: Duration = Duration::from_millis(50);

impl Worker {
    fn program_request(&self) -> ClaimRequest {
        let mut users = self.slots.users();
        let only_newcomers = users.len() >= self.row.slots as usize;
        users.sort_by_key(|user| user.0);
        users.dedup();
        ClaimRequest {
            users_served: users,
            only_newcomers,
            ..self.request(Lane::Program)
        }
    }

    /// `place` keeps a slot from longer jobs while the queue is asked once. Nothing comes once the worker stops.
    async fn next_program(&self, mut place: Option<Arc<Turn>>) -> Option<(Claim, Arc<Turn>)> {
        let store = self.app.store();
        while !self.stop.is_cancelled() {
            let place = place.take();
            if self.slots.users().len() >= self.row.slots as usize + MOST_IN_LINE {
                drop(place);
                self.pause(FULL_PAUSE).await;
                continue;
            }
            let claimed = match place {
                Some(_) => store.try_claim(&self.program_request()).await,
                None => store.next_claim(|| self.program_request(), &self.stop).await,
            };
            match claimed {
                Ok(Some(claim)) => return Some((claim, place.unwrap_or_else(|| self.slots.join()))),
                Ok(None) => {}
                Err(error) => {
                    error!(%error, "cannot claim work");
                    drop(place);
                    self.pause(OUTAGE_PAUSE).await;
                }
            }
        }
        None
    }

    pub(super) async fn work_programs(self: Arc<Self>) {
        let mut settled_in = JoinSet::new();
        let mut place = None;
        while let Some((claim, turn)) = self.next_program(place.take()).await {
            let mut job = Box::pin(self.clone().hold(Lane::Program, claim, Some(turn.clone())));
            if tokio::select! { () = &mut job => true, () = turn.settled_in() => false } {
                place = Some(self.slots.join());
                continue;
            }
            let worker = self.clone();
            settled_in.spawn(async move {
                job.await;
                drop(turn);
                // What was passed over for this job's sake may be claimed now.
                worker.app.store().notify(Lane::Program);
            });
            self.app.store().notify(Lane::Program);
            while let Some(ended) = settled_in.try_join_next() {
                ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            }
        }
        settled_in.join_all().await;
    }
}
