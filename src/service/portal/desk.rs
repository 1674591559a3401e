//! Takes submissions from many users at once. They share commits, each user's backlog is
//! limited, and a request that is repeated with its key makes no second submission.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::batch::Batcher;
use super::{Portal, Viewer};
use crate::model::{ContentHash, Serial, State, Submission, Timestamp, UserName};
use crate::problem::Revision;
use crate::service::{Error, Prepared, Result, Service};
use crate::store::{NewSubmission, RequestKey};

/// For the verdicts of other processes.
const POLL: Duration = Duration::from_millis(10);
/// Those who have waited long look less often, so that many waiting cost little.
const SLOWEST_LOOK: Duration = Duration::from_millis(250);

enum Admission {
    Stored(Serial, Timestamp),
    /// Its key was used while it waited.
    Repeated,
    TooMany,
}

/// What is known of a user's backlog. It is counted again only when it may have reached the limit.
struct Backlog {
    at_most: u64,
    /// No earlier submission of theirs is waiting.
    from: Serial,
    newest: Serial,
}

type Backlogs = HashMap<UserName, Backlog>;

/// Each submission comes with whether the limit applies to it.
pub struct Desk(Batcher<(NewSubmission, bool), Admission>);

async fn has_room(service: &Service, backlogs: &mut Backlogs, user: &UserName, in_batch: u64) -> Result<bool> {
    let limit = service.config.limits.waiting_per_user.get().into();
    let unknown = Backlog {
        at_most: limit,
        from: Serial(0),
        newest: Serial(0),
    };
    let backlog = backlogs.entry(user.clone()).or_insert(unknown);
    if backlog.at_most >= limit {
        let crate::store::Backlog { count, oldest } = service.store.backlog(user.as_str(), backlog.from).await?;
        (backlog.at_most, backlog.from) = (count + in_batch, oldest.unwrap_or(backlog.newest));
    }
    let has_room = backlog.at_most < limit;
    backlog.at_most += u64::from(has_room);
    Ok(has_room)
}

async fn admit(
    service: &Service,
    backlogs: &mut Backlogs,
    batch: Vec<(NewSubmission, bool)>,
) -> Result<Vec<Admission>> {
    let (mut admitted, mut users) = (Vec::new(), Vec::new());
    let mut counts: HashMap<UserName, u64> = HashMap::new();
    for (submission, is_limited) in batch {
        let count = counts.entry(submission.user.clone()).or_default();
        let is_admitted = !is_limited || has_room(service, backlogs, &submission.user, *count).await?;
        *count += u64::from(is_admitted);
        users.push(is_admitted.then(|| submission.user.clone()));
        admitted.extend(is_admitted.then_some(submission));
    }
    let now = Timestamp::now();
    let mut serials = service.store.enqueue_once(admitted, now).await?.into_iter();
    let admission = |user: Option<UserName>| match user.map(|user| (user, serials.next().flatten())) {
        None => Admission::TooMany,
        Some((_, None)) => Admission::Repeated,
        Some((user, Some(serial))) => {
            backlogs.entry(user).and_modify(|backlog| backlog.newest = serial);
            Admission::Stored(serial, now)
        }
    };
    Ok(users.into_iter().map(admission).collect())
}

impl Desk {
    pub fn new(service: &Arc<Service>) -> Self {
        let backlogs = Arc::new(Mutex::new(Backlogs::new()));
        Self(Batcher::new(service, move |service, batch| {
            let backlogs = backlogs.clone();
            async move { admit(&service, &mut *backlogs.lock().await, batch).await }
        }))
    }
}

fn request_key(key: &[u8], new: &NewSubmission) -> RequestKey {
    let facts = (&new.problem, &new.language, &new.names, ContentHash::of(&new.contents));
    RequestKey {
        key: ContentHash::of(&[new.user.as_str().as_bytes(), b"\0", key].concat()),
        request: ContentHash::of(&serde_json::to_vec(&facts).expect("facts are plain data")),
    }
}

impl Portal {
    /// Returns once the submission is stored durably.
    pub async fn submit(
        &self,
        viewer: &Viewer,
        revision: &Revision,
        Prepared {
            submission: mut new,
            warnings,
        }: Prepared,
        key: Option<&[u8]>,
    ) -> Result<(Serial, Submission)> {
        let key = key.map(|key| request_key(key, &new));
        new.request_key = key;
        if let Some(earlier) = self.earlier(viewer, key).await? {
            return Ok(earlier);
        }
        let (id, kind, language) = (new.id, new.kind, new.language.clone());
        let (serial, submitted_at) = match self.desk.0.ask((new, !viewer.admin)).await? {
            Admission::Stored(serial, at) => (serial, at),
            Admission::Repeated => return self.earlier(viewer, key).await?.ok_or(Error::KeyReused),
            Admission::TooMany => return Err(Error::Backlog(self.service.config.limits.waiting_per_user.get())),
        };
        let submission = Submission {
            id,
            problem: revision.name.clone(),
            user: viewer.user.to_string(),
            kind,
            language,
            state: State::Queued,
            waiting_for: None,
            verdict: None,
            score: None,
            outdated: false,
            revision: revision.hash,
            submitted_at,
            judged_at: None,
            timings: None,
            message: None,
            warnings,
            groups: Vec::new(),
            tests: Some(Vec::new()),
            history: None,
        };
        Ok((serial, submission))
    }

    async fn earlier(&self, viewer: &Viewer, sent: Option<RequestKey>) -> Result<Option<(Serial, Submission)>> {
        let Some(sent) = sent else { return Ok(None) };
        match self.service.store.request_with_key(sent.key).await? {
            None => Ok(None),
            Some(crate::store::EarlierRequest {
                request,
                submission: serial,
            }) if request == sent.request => Ok(Some((serial, self.submission(viewer, serial).await?))),
            Some(_) => Err(Error::KeyReused),
        }
    }

    /// Waits until no judging is owed to a submission.
    pub async fn until_judged(&self, serial: Serial) -> Result<()> {
        let (mut recorded, started) = (self.service.store.recorded(), Instant::now());
        while self.is_queued.ask(serial).await? {
            let rest = (started.elapsed() / 8).min(SLOWEST_LOOK);
            if rest > Duration::from_millis(1) {
                tokio::time::sleep(rest).await;
            }
            let _ = tokio::time::timeout(POLL, recorded.changed()).await;
        }
        Ok(())
    }
}
