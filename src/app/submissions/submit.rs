//! The one door through which commands, pages and the API all submit.

use std::collections::HashSet;

use super::intake::{Admission, Arrival};
use super::quota::OverQuota;
use super::{Result, SubmissionError, Submissions};
use crate::api::SubmissionSummary;
use crate::app::catalog::InForce;
use crate::model::{ContentHash, Kind, Serial, State, SubmissionId, Timestamp, User, UserName};
use crate::problem::Revision;
use crate::store::{NewSubmission, RequestKey, StoredFiles, nobody_can};
use crate::upload::{HandIn, HandInOptions, Intake, Refusal, Sorter};

/// How a request that is sent twice is recognised.
pub enum Repeat {
    /// It is not: each request is a new submission.
    Never,
    /// By an `Idempotency-Key`, which must come with the same files each time.
    ByKey(Vec<u8>),
    /// By its files, and the name under which they were handed in.
    ByFiles(UserName),
}

pub struct SubmitRequest<'a> {
    pub user: &'a User,
    pub problem: &'a InForce,
    pub hand_in: HandIn,
    /// When the request's last byte arrived. This is the time that counts, however busy the judge is.
    pub received_at: Timestamp,
    pub repeat: Repeat,
    /// Whether the user's quota and the limit on their backlog apply.
    pub is_limited: bool,
}

#[derive(Debug, Clone)]
pub enum Receipt {
    New {
        serial: Serial,
        summary: Box<SubmissionSummary>,
    },
    /// The same request made this submission before.
    Repeated(Serial),
}

impl Receipt {
    pub fn serial(&self) -> Serial {
        let (Self::New { serial, .. } | Self::Repeated(serial)) = self;
        *serial
    }
}

fn key_of_files(name: &UserName, problem: &str, hand_in: &HandIn) -> ContentHash {
    // The stored order of the files follows the tests, which may have changed meanwhile.
    let mut files: Vec<_> = hand_in
        .files()
        .map(|(name, bytes)| (name, ContentHash::of(bytes)))
        .collect();
    files.sort();
    ContentHash::of_facts(&(name.folded(), problem, &hand_in.language, &hand_in.entry, files))
}

/// Without an entry it is what format 1 stored for the same request.
fn digest_of_request(problem: &str, hand_in: &HandIn) -> ContentHash {
    let contents = ContentHash::of(&hand_in.contents);
    let files = ContentHash::of_facts(&(problem, &hand_in.language, &hand_in.names, contents));
    hand_in
        .entry
        .as_ref()
        .map_or(files, |entry| ContentHash::of_facts(&(files, entry)))
}

impl SubmitRequest<'_> {
    /// The submission as it is when it has just been stored.
    fn summary(&self, id: SubmissionId) -> SubmissionSummary {
        SubmissionSummary {
            id,
            problem: self.problem.revision.name.clone(),
            user: self.user.name.as_str().into(),
            kind: self.hand_in.kind(),
            language: self.hand_in.language.clone(),
            state: State::Queued,
            verdict: None,
            score: None,
            max_score: None,
            partial: false,
            outdated: false,
            revision: self.problem.revision.hash,
            submitted_at: self.received_at,
            judged_at: None,
            timings: None,
            message: None,
        }
    }

    fn key(&self) -> Option<RequestKey> {
        let hand_in = &self.hand_in;
        let problem = &self.problem.revision.name;
        match &self.repeat {
            Repeat::Never => None,
            Repeat::ByKey(key) => Some(RequestKey {
                key: ContentHash::of(&[self.user.name.as_str().as_bytes(), b"\0", key].concat()),
                request: digest_of_request(problem, hand_in),
            }),
            Repeat::ByFiles(name) => {
                let key = key_of_files(name, problem, hand_in);
                Some(RequestKey { key, request: key })
            }
        }
    }
}

impl Submissions {
    /// Where to collect the files of one submission.
    pub fn intake(&self, revision: &Revision) -> Intake {
        let problem = &revision.problem;
        let output_limit = problem.takes(Kind::Answers).then_some(problem.limits.output_mib << 20);
        Intake::for_hand_in(self.config.limits.of_submission(), output_limit)
    }

    /// Decides what the files are. For large ones this takes a while, and it stores nothing.
    pub fn hand_in(
        &self,
        intake: Intake,
        revision: &Revision,
        options: &HandInOptions,
    ) -> std::result::Result<HandIn, Refusal> {
        let sorter = Sorter {
            languages: &self.config.languages,
            problem_name: &revision.name,
            problem: &revision.problem,
            options,
        };
        sorter.hand_in(intake)
    }

    /// Leaves out the hand-ins that [`Repeat::ByFiles`] would recognise.
    pub async fn not_yet_submitted(
        &self,
        revision: &Revision,
        hand_ins: Vec<(UserName, HandIn)>,
    ) -> Result<Vec<(UserName, HandIn)>> {
        let keys: Vec<_> = hand_ins
            .iter()
            .map(|(name, hand_in)| key_of_files(name, &revision.name, hand_in))
            .collect();
        let earlier = self.store.earlier_requests(keys.clone()).await?;
        let used: HashSet<_> = earlier.into_iter().map(|request| request.key).collect();
        let fresh = hand_ins.into_iter().zip(keys).filter(|(_, key)| !used.contains(key));
        Ok(fresh.map(|(hand_in, _)| hand_in).collect())
    }

    /// Whether any worker has a language. While none is alive, this machine stands for them.
    async fn can_run(&self, language: &str) -> Result<bool> {
        let workers = self.store.live_workers().await?;
        Ok(match workers[..] {
            [] => self.judge.toolbox.is_installed(language),
            _ => nobody_can(&workers, language).is_none(),
        })
    }

    async fn needs_slot(&self, request: &SubmitRequest<'_>) -> Result<bool> {
        let revision = &request.problem.revision;
        if request.hand_in.kind() == Kind::Program || revision.problem.answers_need_programs() {
            return Ok(true);
        }
        // A worker would find this out too, but would then move the job ahead of all who wait for a slot.
        Ok(request.is_limited && Box::pin(self.judge.has_large_answers(revision)).await?)
    }

    /// Returns once the submission is on disk. Calls that are made together share a commit, and keep their order.
    pub async fn submit(&self, mut request: SubmitRequest<'_>) -> Result<Receipt> {
        let id = SubmissionId::fresh();
        let request_key = request.key();
        if let Some(preferred) = request.hand_in.preferred_language.take()
            && self.can_run(&preferred).await?
        {
            request.hand_in.language = Some(preferred);
        }
        let revision = &request.problem.revision;
        let summary = Box::new(request.summary(id));
        let needs_slot = self.needs_slot(&request).await?;
        let files = StoredFiles::of(std::mem::take(&mut request.hand_in.contents)).await;
        let submission = NewSubmission {
            id,
            problem: revision.name.clone(),
            revision: revision.id,
            history_until: request.problem.newest,
            user: request.user.id,
            submitted_at: request.received_at,
            needs_slot,
            hand_in: request.hand_in,
            files,
            request_key,
        };
        match self
            .intake
            .admit(Arrival {
                submission,
                is_limited: request.is_limited,
            })
            .await?
        {
            Admission::Stored(serial) => Ok(Receipt::New { serial, summary }),
            Admission::TooMany => Err(SubmissionError::Backlog(self.config.limits.waiting_per_user.get())),
            Admission::OverQuota(OverQuota { used, needed }) => Err(SubmissionError::Quota {
                used,
                needed,
                limit_mib: self.config.limits.quota_mib.get(),
            }),
            Admission::Repeated(earlier) => {
                let is_same = request_key.is_some_and(|sent| sent.request == earlier.request);
                // A key is filed under a name, which may have passed to another user.
                let is_anothers = matches!(request.repeat, Repeat::ByKey(_)) && earlier.user_id != request.user.id;
                if is_same && !is_anothers {
                    Ok(Receipt::Repeated(earlier.serial))
                } else {
                    Err(SubmissionError::KeyReused)
                }
            }
        }
    }
}
