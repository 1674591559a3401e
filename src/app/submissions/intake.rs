//! Stores new submissions. Those that arrive together share a commit, each user's backlog and room
//! are limited, and a request that is repeated with its key makes no second submission.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::quota::{OverQuota, Quotas};
use crate::app::batch::{BatchError, Batcher};
use crate::config::SiteLimits;
use crate::model::{Serial, UserId};
use crate::store::{EarlierRequest, Enqueued, NewSubmission, Result, Store};

pub struct Arrival {
    pub submission: NewSubmission,
    /// Whether the user's quota and the limit on their backlog apply.
    pub is_limited: bool,
}

pub enum Admission {
    Stored(Serial),
    /// Its key has been used before.
    Repeated(EarlierRequest),
    TooMany,
    NoTriesLeft,
    OverQuota(OverQuota),
}

/// What is known of a user's backlog. It is counted again only when it may have reached the limit.
struct Backlog {
    at_most: u64,
    /// No earlier submission of theirs is waiting.
    from: Serial,
    newest: Serial,
}

/// What a user has ahead of a submission in its batch.
#[derive(Default)]
struct Unstored {
    count: u64,
    bytes: u64,
}

struct Gate {
    limit: u64,
    by_user: HashMap<UserId, Backlog>,
    quotas: Quotas,
}

impl Gate {
    /// Counts one more for the user if there is room. `unstored` of theirs are ahead of it in the batch.
    async fn make_room(&mut self, store: &Store, user: UserId, unstored: u64) -> Result<bool> {
        let unknown = Backlog {
            at_most: self.limit,
            from: Serial(0),
            newest: Serial(0),
        };
        let backlog = self.by_user.entry(user).or_insert(unknown);
        if backlog.at_most >= self.limit {
            let counted = store.backlog(user, backlog.from).await?;
            backlog.at_most = counted.count + unstored;
            backlog.from = counted.oldest.unwrap_or(backlog.newest);
        }
        let has_room = backlog.at_most < self.limit;
        backlog.at_most += u64::from(has_room);
        Ok(has_room)
    }

    /// Why the submission is turned away, if it is.
    async fn refusal(&mut self, store: &Store, new: &NewSubmission, ahead: &Unstored) -> Result<Option<Admission>> {
        if !self.make_room(store, new.user, ahead.count).await? {
            return Ok(Some(Admission::TooMany));
        }
        let excess = self.quotas.charge(store, new.user, new.stored_bytes(), ahead.bytes);
        Ok(excess.await?.map(Admission::OverQuota))
    }

    async fn admit(&mut self, store: &Store, batch: Vec<Arrival>) -> Result<Vec<Admission>> {
        let mut admitted = Vec::new();
        let mut unstored: HashMap<UserId, Unstored> = HashMap::new();
        let mut tickets = Vec::new();
        for Arrival { submission, is_limited } in batch {
            let ahead = unstored.entry(submission.user).or_default();
            let refusal = match is_limited {
                true => self.refusal(store, &submission, ahead).await?,
                false => None,
            };
            let is_admitted = refusal.is_none();
            tickets.push((submission.user, submission.request_key, refusal));
            if is_admitted {
                ahead.count += 1;
                ahead.bytes += submission.stored_bytes();
                admitted.push(submission);
            }
        }

        let mut enqueued = store.enqueue(admitted).await?.into_iter();
        let mut admissions = Vec::new();
        let mut keys_to_look_up = Vec::new();
        for (index, (user, key, refusal)) in tickets.into_iter().enumerate() {
            let admission = refusal.unwrap_or_else(|| match enqueued.next() {
                Some(Enqueued::Stored(serial)) => Admission::Stored(serial),
                Some(Enqueued::NoTriesLeft) => Admission::NoTriesLeft,
                Some(Enqueued::KeyUsed) | None => Admission::TooMany,
            });
            match admission {
                Admission::Stored(serial) => _ = self.by_user.entry(user).and_modify(|backlog| backlog.newest = serial),
                _ => keys_to_look_up.extend(key.map(|sent| (index, sent.key))),
            }
            admissions.push(admission);
        }
        // A repeated request gets its first answer, even if the backlog is full by now.
        let earlier = store
            .earlier_requests(keys_to_look_up.iter().map(|&(_, key)| key).collect())
            .await?;
        let earlier: HashMap<_, _> = earlier.into_iter().map(|request| (request.key, request)).collect();
        for (index, key) in keys_to_look_up {
            if let Some(&request) = earlier.get(&key) {
                admissions[index] = Admission::Repeated(request);
            }
        }
        Ok(admissions)
    }
}

pub struct SubmissionIntake(Batcher<Arrival, Admission>);

impl SubmissionIntake {
    pub fn new(store: &Arc<Store>, limits: &SiteLimits) -> Self {
        let gate = Arc::new(Mutex::new(Gate {
            limit: limits.waiting_per_user.get().into(),
            by_user: HashMap::new(),
            quotas: Quotas::new(u64::from(limits.quota_mib.get()) << 20),
        }));
        Self(Batcher::new(store, move |store, batch| {
            let gate = gate.clone();
            async move { gate.lock().await.admit(&store, batch).await }
        }))
    }

    /// Returns once the submission is on disk, or has been turned away.
    pub async fn admit(&self, arrival: Arrival) -> std::result::Result<Admission, BatchError> {
        self.0.ask(arrival).await
    }
}
