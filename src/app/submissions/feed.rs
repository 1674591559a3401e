//! Verdicts as they land, whichever process recorded them. One task follows the judgings for all
//! subscribers, and only while there are any.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::{Notify, broadcast};
use tokio::time::{sleep, timeout};

use super::Result;
use crate::api::Event;
use crate::app::policy::Viewer;
use crate::model::{Filter, JudgingId, UserId};
use crate::store::{Landed, Store};

/// How many judgings are read at once.
const PAGE: i64 = 1000;
/// How far back a subscriber who returns can catch up.
const MEMORY: i64 = 10_000;
/// A subscriber who is this many pages behind is dropped, and can return.
const BACKLOG: usize = 64;
/// While judgings arrive by the page, the feed rests between pages and leaves the machine to grading.
const BUSY_REST: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(100);
const REST: Duration = Duration::from_millis(20);

fn event(
    Landed {
        judging,
        judged_at,
        round_id,
        result,
        ..
    }: Landed,
) -> Event {
    Event {
        position: judging,
        user_id: result.user_id,
        round_id,
        id: result.id,
        problem: result.problem,
        user: result.user,
        verdict: result.verdict,
        score: result.score,
        judged_at,
    }
}

type Events = Arc<Vec<Event>>;

pub struct Feed {
    store: Arc<Store>,
    audiences: Mutex<Audiences>,
    subscribed: Notify,
}

#[derive(Default)]
struct Audiences {
    /// By user, and under `None` the staff.
    channels: HashMap<Option<UserId>, broadcast::Sender<Events>>,
    /// All up to here has been sent.
    position: JudgingId,
}

pub struct Subscription {
    missed: Option<Events>,
    live: broadcast::Receiver<Events>,
    /// Nothing up to here will be given.
    pub position: JudgingId,
}

impl Subscription {
    /// Nothing, once the subscriber has fallen too far behind.
    pub async fn next(&mut self) -> Option<Vec<Event>> {
        let events = match self.missed.take() {
            Some(missed) => missed,
            None => self.live.recv().await.ok()?,
        };
        Some(
            events
                .iter()
                .filter(|event| event.position > self.position)
                .cloned()
                .collect(),
        )
    }
}

impl Feed {
    pub(super) fn new(store: &Arc<Store>) -> Self {
        Self {
            store: store.clone(),
            audiences: Mutex::default(),
            subscribed: Notify::new(),
        }
    }

    fn audiences(&self) -> MutexGuard<'_, Audiences> {
        self.audiences
            .lock()
            .expect("nothing panics while holding the audiences")
    }

    /// The viewer's own verdicts, or for staff all, from now or from after `since`.
    pub async fn subscribe(&self, viewer: &Viewer, since: Option<JudgingId>) -> Result<Subscription> {
        let now = self.store.last_judging().await?;
        let user = (!viewer.sees_everything()).then_some(viewer.user.id);
        let (live, sent) = {
            let mut audiences = self.audiences();
            if audiences.channels.is_empty() {
                audiences.position = now;
            }
            let channel = audiences.channels.entry(user);
            (
                channel.or_insert_with(|| broadcast::Sender::new(BACKLOG)).subscribe(),
                audiences.position,
            )
        };
        self.subscribed.notify_one();
        let position = since.unwrap_or(now).clamp(JudgingId(now.0 - MEMORY), now);
        let mut missed = None;
        if position < sent {
            let landed = self
                .store
                .landed(
                    position,
                    sent,
                    &Filter {
                        user,
                        ..Filter::default()
                    },
                )
                .await?;
            missed = Some(Arc::new(landed.into_iter().map(event).collect()));
        }
        Ok(Subscription { missed, live, position })
    }

    /// Feeds the subscribers. Other processes' verdicts are found by polling.
    pub async fn follow_verdicts(&self) -> Infallible {
        let mut recorded = self.store.recorded();
        let mut newest = JudgingId::default();
        loop {
            self.audiences()
                .channels
                .retain(|_, channel| channel.receiver_count() > 0);
            if self.audiences().channels.is_empty() {
                self.subscribed.notified().await;
            }
            let before = newest.max(self.audiences().position);
            match self.send_page(&mut newest).await {
                Ok(_) if newest.0 - before.0 >= PAGE => sleep(BUSY_REST).await,
                Ok(true) => {}
                Ok(false) => {
                    sleep(REST).await;
                    let _ = timeout(POLL, recorded.changed()).await;
                }
                Err(error) => {
                    tracing::error!(%error, "cannot follow the verdicts");
                    sleep(BUSY_REST).await;
                }
            }
        }
    }

    /// Notes the `newest` judging, and says whether more is waiting to be sent.
    async fn send_page(&self, newest: &mut JudgingId) -> Result<bool> {
        let from = self.audiences().position;
        *newest = self.store.last_judging().await?;
        let until = JudgingId(newest.0.min(from.0 + PAGE));
        if until <= from {
            return Ok(false);
        }
        let landed = self.store.landed(from, until, &Filter::default()).await?;
        let events: Vec<_> = landed.into_iter().map(event).collect();
        let mut audiences = self.audiences();
        if audiences.position == from {
            audiences.position = until;
            let mut shares: HashMap<_, Vec<_>> = HashMap::new();
            for event in &events {
                shares.entry(Some(event.user_id)).or_default().push(event.clone());
            }
            for (audience, share) in shares.into_iter().chain([(None, events)]) {
                audiences
                    .channels
                    .get(&audience)
                    .map(|channel| channel.send(Arc::new(share)));
            }
        }
        Ok(until < *newest)
    }
}
