//! The one door through which commands, pages and the API all submit.

use std::sync::Arc;

use super::intake::{Admission, Arrival};
use super::quota::OverQuota;
use super::repeats::{digest_of_files, key_of_files};
use super::reports::days_late;
use super::{Result, SubmissionError, Submissions};
use crate::api::SubmissionSummary;
use crate::app::catalog::InForce;
use crate::app::policy::Barred;
use crate::model::{ContentHash, Kind, Role, Round, RoundId, Serial, State, SubmissionId, Timestamp, User};
use crate::problem::Revision;
use crate::store::{EarlierRequest, NewSubmission, RequestKey, StoredFiles, nobody_can};
use crate::upload::{HandIn, HandInOptions, Intake, Refusal, Sorter};

/// How a request that is sent twice is recognised.
pub enum Repeat {
    /// It is not: each request is a new submission.
    Never,
    /// By an `Idempotency-Key`, which must come with the same files each time.
    ByKey(Vec<u8>),
    /// By its files, its round, and this word for whom they were handed in as.
    ByFiles(String),
}

pub struct SubmitRequest<'a> {
    pub user: &'a User,
    pub problem: &'a InForce,
    /// Without one, it goes to the round that is open.
    pub round: Option<&'a Arc<Round>>,
    pub hand_in: HandIn,
    /// When the request's last byte arrived. This is the time that counts, however busy the judge is.
    pub received_at: Timestamp,
    pub repeat: Repeat,
    /// It is a student's own request, so it needs an open round, and their quota and the limit on their backlog apply.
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

/// Without an entry or a round it is what format 1 stored for the same request.
fn digest_of_request(problem: &str, round: Option<RoundId>, hand_in: &HandIn) -> ContentHash {
    let contents = ContentHash::of(&hand_in.contents);
    let files = ContentHash::of_facts(&(problem, &hand_in.language, &hand_in.names, contents));
    match (&hand_in.entry, round) {
        (None, None) => files,
        (entry, round) => ContentHash::of_facts(&(files, entry, round)),
    }
}

/// Staff have no marks, and so no cap.
fn most_tries(user: &User, round: Option<&Arc<Round>>) -> Option<u64> {
    round?.rules.tries.filter(|_| user.role == Role::Student)
}

fn no_tries(user: &User, problem: &str, round: &Round) -> Barred {
    Barred::NoTries {
        user: user.name.to_string(),
        problem: problem.into(),
        round: round.name.clone(),
        most: round.rules.tries.unwrap_or_default(),
    }
}

impl SubmitRequest<'_> {
    /// The submission as it is when it has just been stored.
    fn summary(&self, id: SubmissionId, round: Option<&Arc<Round>>) -> SubmissionSummary {
        SubmissionSummary {
            id,
            problem: self.problem.revision.name.clone(),
            user: self.user.name.as_str().into(),
            round: round.map(|round| round.name.clone()),
            void: None,
            days_late: days_late(round, self.user.id, self.received_at),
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

    fn key(&self, placed: Option<RoundId>) -> Option<RequestKey> {
        let hand_in = &self.hand_in;
        let problem = &self.problem.revision.name;
        match &self.repeat {
            Repeat::Never => None,
            Repeat::ByKey(key) => Some(RequestKey {
                key: ContentHash::of(&[self.user.name.as_str().as_bytes(), b"\0", key].concat()),
                request: digest_of_request(problem, self.round.map(|round| round.id), hand_in),
            }),
            Repeat::ByFiles(sender) => {
                let key = key_of_files(digest_of_files(problem, hand_in), sender, placed);
                Some(RequestKey { key, request: key })
            }
        }
    }

    fn repeat_of(&self, earlier: EarlierRequest, sent: Option<RequestKey>) -> Result<Receipt> {
        let is_same = sent.is_some_and(|sent| sent.request == earlier.request);
        // A key is filed under a name, which may have passed to another user.
        let is_anothers = matches!(self.repeat, Repeat::ByKey(_)) && earlier.user_id != self.user.id;
        if is_same && !is_anothers {
            Ok(Receipt::Repeated(earlier.serial))
        } else {
            Err(SubmissionError::KeyReused)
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

    async fn place(&self, request: &SubmitRequest<'_>) -> Result<Option<Arc<Round>>> {
        let schedule = self.schedule.current().await?;
        let problem = &request.problem.revision.name;
        match schedule.place(request.user, problem, request.round, request.received_at)? {
            None if request.is_limited => Err(schedule.why_none(request.user, problem, request.received_at).into()),
            round => Ok(round),
        }
    }

    /// Refuses what a round would refuse after `ahead` more of the user's, and stores nothing.
    pub async fn rehearse(&self, request: &SubmitRequest<'_>, ahead: u64) -> Result<()> {
        let problem = &request.problem.revision.name;
        if let Some(round) = self.place(request).await?
            && let Some(most) = most_tries(request.user, Some(&round))
            && self.store.tries_used(round.id, problem, request.user.id).await? + ahead >= most
        {
            return Err(no_tries(request.user, problem, &round).into());
        }
        Ok(())
    }

    /// A request that came in time gets its first answer again, even if its round has closed by now.
    async fn repeat_or(&self, request: &SubmitRequest<'_>, refusal: SubmissionError) -> Result<Receipt> {
        let sent = request.key(None).filter(|_| matches!(request.repeat, Repeat::ByKey(_)));
        match self
            .store
            .earlier_requests(sent.iter().map(|sent| sent.key).collect())
            .await?
            .pop()
        {
            Some(earlier) => request.repeat_of(earlier, sent),
            None => Err(refusal),
        }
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
        let round = match self.place(&request).await {
            Err(refusal @ SubmissionError::Barred(_)) => return Box::pin(self.repeat_or(&request, refusal)).await,
            round => round?,
        };
        let round_id = round.as_ref().map(|round| round.id);
        let request_key = request.key(round_id);
        if let Some(preferred) = request.hand_in.preferred_language.take()
            && self.can_run(&preferred).await?
        {
            request.hand_in.language = Some(preferred);
        }
        let revision = &request.problem.revision;
        let summary = Box::new(request.summary(id, round.as_ref()));
        let needs_slot = self.needs_slot(&request).await?;
        let files = StoredFiles::of(std::mem::take(&mut request.hand_in.contents)).await;
        let submission = NewSubmission {
            id,
            problem: revision.name.clone(),
            revision: revision.id,
            history_until: request.problem.newest,
            user: request.user.id,
            round: round_id,
            most_tries: most_tries(request.user, round.as_ref()),
            submitted_at: request.received_at,
            needs_slot,
            hand_in: std::mem::take(&mut request.hand_in),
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
            Admission::NoTriesLeft => {
                let round = round.expect("only a round has a cap on tries");
                Err(no_tries(request.user, &revision.name, &round).into())
            }
            Admission::Repeated(earlier) => request.repeat_of(earlier, request_key),
        }
    }
}
