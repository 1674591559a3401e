//! Stores new submissions. Those that arrive together share a commit, each user's backlog is
//! limited, and a request that is repeated with its key makes no second submission.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use crate::app::batch::{BatchError, Batcher};
use crate::model::{Serial, UserId};
use crate::store::{EarlierRequest, NewSubmission, Result, Store};

pub struct Arrival {
    pub submission: NewSubmission,
    /// Whether the limit on the user's backlog applies.
    pub is_limited: bool,
}

pub enum Admission {
    Stored(Serial),
    /// Its key has been used before.
    Repeated(EarlierRequest),
    TooMany,
}

/// What is known of a user's backlog. It is counted again only when it may have reached the limit.
struct Backlog {
    at_most: u64,
    /// No earlier submission of theirs is waiting.
    from: Serial,
    newest: Serial,
}

struct Backlogs {
    limit: u64,
    by_user: HashMap<UserId, Backlog>,
}

impl Backlogs {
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

    async fn admit(&mut self, store: &Store, batch: Vec<Arrival>) -> Result<Vec<Admission>> {
        let mut admitted = Vec::new();
        let mut unstored: HashMap<UserId, u64> = HashMap::new();
        let mut tickets = Vec::new();
        for Arrival { submission, is_limited } in batch {
            let ahead = unstored.entry(submission.user).or_default();
            let has_room = !is_limited || self.make_room(store, submission.user, *ahead).await?;
            tickets.push((submission.user, submission.request_key, has_room));
            if has_room {
                *ahead += 1;
                admitted.push(submission);
            }
        }

        let mut serials = store.enqueue(admitted).await?.into_iter();
        let mut admissions = Vec::new();
        let mut keys_to_look_up = Vec::new();
        for (index, (user, key, has_room)) in tickets.into_iter().enumerate() {
            let serial = if has_room { serials.next().flatten() } else { None };
            admissions.push(serial.map_or(Admission::TooMany, Admission::Stored));
            match serial {
                Some(serial) => _ = self.by_user.entry(user).and_modify(|backlog| backlog.newest = serial),
                None => keys_to_look_up.extend(key.map(|sent| (index, sent.key))),
            }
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
    pub fn new(store: &Arc<Store>, backlog_limit: u64) -> Self {
        let backlogs = Arc::new(Mutex::new(Backlogs {
            limit: backlog_limit,
            by_user: HashMap::new(),
        }));
        Self(Batcher::new(store, move |store, batch| {
            let backlogs = backlogs.clone();
            async move { backlogs.lock().await.admit(&store, batch).await }
        }))
    }

    /// Returns once the submission is on disk, or has been turned away.
    pub async fn admit(&self, arrival: Arrival) -> std::result::Result<Admission, BatchError> {
        self.0.ask(arrival).await
    }
}
