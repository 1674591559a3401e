//! Submits the entries of a download, a batch at a time. A bad entry is reported, and the rest go in.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;

use super::senders::Owner;
use super::{ClassOptions, Classes, Result};
use crate::api::{ClassReport, EntryOutcome, EntryReport};
use crate::app::off_thread;
use crate::app::submissions::{EarlierRequest, Receipt, Repeat, SubmissionError, SubmitRequest};
use crate::model::{Counts, Filter, Timestamp, User, UserId};
use crate::text::folded;
use crate::upload::{ClassEntry, HandIn, HandInOptions};

/// Hand-ins are held back, to share a commit, until they add up to this many bytes.
const COMMIT_BYTES: usize = 8 << 20;

struct Pending {
    /// Its place in the report.
    line: usize,
    /// There is none if the entry fits nobody or several. A newcomer has no id yet.
    user: Option<User>,
    /// Everyone whom the entry is for.
    partners: Vec<UserId>,
    /// What a second run knows it by: the entry itself, and then the entry as this user's.
    senders: [String; 2],
    has_version: bool,
    hand_in: HandIn,
}

/// A hand-in that is to go in.
struct Fresh {
    line: usize,
    user: User,
    sender: String,
    hand_in: HandIn,
}

pub struct Import<'a> {
    classes: &'a Classes,
    options: &'a ClassOptions<'a>,
    report: &'a mut ClassReport,
    received_at: Timestamp,
    /// The first entry of each user, by their folded name.
    first_entries: HashMap<String, String>,
    /// How many of each user's hand-ins are to go in, and have not been stored.
    ahead: HashMap<String, u64>,
    pending: Vec<Pending>,
    pending_bytes: usize,
}

impl<'a> Import<'a> {
    pub fn new(
        classes: &'a Classes,
        options: &'a ClassOptions,
        received_at: Timestamp,
        report: &'a mut ClassReport,
    ) -> Self {
        Self {
            classes,
            options,
            report,
            received_at,
            first_entries: HashMap::new(),
            ahead: HashMap::new(),
            pending: Vec::new(),
            pending_bytes: 0,
        }
    }

    fn note(&mut self, entry: &ClassEntry, user: Option<&User>, outcome: EntryOutcome, cause: Option<String>) -> usize {
        let round = self.options.round.as_ref();
        let window = round.zip(user).map(|(round, user)| round.window_for(user.id));
        let is_dated_late = window
            .zip(entry.time)
            .is_some_and(|(window, time)| window.days_late(time) > 0);
        self.report.entries.push(EntryReport {
            entry: entry.name.clone(),
            user: user.map(|user| user.name.to_string()),
            outcome,
            cause,
            files: Vec::new(),
            late: entry.is_late || is_dated_late,
            id: None,
            round: None,
            serial: None,
        });
        self.report.entries.len() - 1
    }

    async fn read(&self, entry: &Arc<ClassEntry>) -> std::result::Result<HandIn, String> {
        if !entry.has_files() {
            return Err("it holds no file, only text or a link that was typed into the LMS".into());
        }
        let submissions = self.classes.submissions.clone();
        let revision = self.options.problem.revision.clone();
        let options = HandInOptions {
            own_name: entry.name.clone(),
            ..self.options.hand_in.clone()
        };
        let entry = entry.clone();
        off_thread(move || {
            let mut intake = submissions.intake(&revision);
            entry
                .read_into(&mut intake, &revision.problem)
                .map_err(|error| error.to_string())?;
            submissions
                .hand_in(intake, &revision, &options)
                .map_err(|refusal| refusal.to_string())
        })
        .await
    }

    fn warn_of_second_entry(&mut self, entry: &ClassEntry, user: &User) {
        let first = self
            .first_entries
            .entry(user.name.folded())
            .or_insert_with(|| entry.name.clone());
        if *first != entry.name {
            let warning = format!(
                "{first} and {} both count for the user `{}`: if they are two people's, rename one",
                entry.name, user.name
            );
            self.report.warnings.push(warning);
        }
    }

    fn hold(&mut self, line: usize, entry: &ClassEntry, user: Option<User>, partners: &[UserId], hand_in: HandIn) {
        let own_path = |name: &String| {
            name.strip_prefix(&format!("{}/", entry.name))
                .unwrap_or(name)
                .to_owned()
        };
        self.report.entries[line].files = hand_in.names.iter().map(own_path).collect();
        let id = entry.sender.ids.first().unwrap_or(&entry.sender.label);
        let sender = format!("{}\0{}", folded(id), entry.version);
        let as_users = format!("{sender}\0{}", user.as_ref().map_or(UserId::NOBODY, |user| user.id).0);
        self.pending_bytes += hand_in.contents.len();
        self.pending.push(Pending {
            line,
            user,
            partners: partners.into(),
            senders: [sender, as_users],
            has_version: !entry.version.is_empty(),
            hand_in,
        });
    }

    async fn add_for(&mut self, entry: &Arc<ClassEntry>, users: Vec<User>) {
        let hand_in = match self.read(entry).await {
            Ok(hand_in) => hand_in,
            Err(cause) => {
                self.note(entry, users.first(), EntryOutcome::Refused, Some(cause));
                return;
            }
        };
        self.report.warnings.extend(
            hand_in
                .warnings
                .iter()
                .map(|warning| format!("{}: {warning}", entry.name)),
        );
        let partners: Vec<_> = users.iter().map(|user| user.id).collect();
        for (user, hand_in) in users.into_iter().zip(std::iter::repeat_n(hand_in, partners.len())) {
            self.warn_of_second_entry(entry, &user);
            let line = self.note(
                entry,
                Some(&user),
                EntryOutcome::Refused,
                Some("it was not reached".into()),
            );
            self.hold(line, entry, Some(user), &partners, hand_in);
        }
    }

    pub async fn add(&mut self, entry: ClassEntry, owner: Owner) -> Result<()> {
        let entry = Arc::new(entry);
        match owner {
            Owner::Users(users) => self.add_for(&entry, users).await,
            Owner::Newcomer(name) => self.add_for(&entry, vec![User::newcomer(name)]).await,
            Owner::Unknown(outcome, cause) => {
                let line = self.note(&entry, None, outcome, Some(cause));
                // An earlier run may have been told whose it is.
                if let Ok(hand_in) = self.read(&entry).await {
                    self.hold(line, &entry, None, &[], hand_in);
                }
            }
        }
        if self.pending_bytes >= COMMIT_BYTES {
            self.submit_pending().await?;
        }
        Ok(())
    }

    fn request<'r>(&self, user: &'r User, sender: &str, hand_in: HandIn) -> SubmitRequest<'r>
    where
        'a: 'r,
    {
        SubmitRequest {
            user,
            problem: self.options.problem,
            round: self.options.round.as_ref(),
            hand_in,
            received_at: self.received_at,
            repeat: Repeat::ByFiles(sender.into()),
            is_limited: false,
        }
    }

    fn settle(&mut self, line: usize, outcome: std::result::Result<EntryOutcome, SubmissionError>) -> Result<()> {
        let entry = &mut self.report.entries[line];
        match outcome {
            Ok(outcome) => (entry.outcome, entry.cause) = (outcome, None),
            Err(SubmissionError::Barred(refusal)) => entry.cause = Some(refusal.to_string()),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// Whether it is what the user has submitted last, by whatever way.
    async fn is_newest(&self, user: &User, hand_in: &HandIn) -> Result<bool> {
        let filter = Filter {
            problem: Some(self.options.problem.revision.name.clone()),
            user: Some(user.id),
            round: self.options.round.as_ref().map(|round| round.id),
            ..Filter::default()
        };
        Ok(self
            .classes
            .submissions
            .is_newest(&filter, hand_in, self.received_at)
            .await?)
    }

    /// A corrected match leaves the earlier submission with the wrong student.
    async fn warn_of_other_owners(&mut self, one: &Pending, earlier: &[EarlierRequest]) -> Result<()> {
        let of_others = earlier
            .iter()
            .filter(|request| !one.partners.contains(&request.user_id));
        let serials = of_others.map(|request| request.serial).collect();
        let submissions = self.classes.submissions.summaries(serials).await?;
        let entry = &self.report.entries[one.line].entry;
        for other in submissions.iter().filter(|other| other.void.is_none()) {
            let id = other.id.short();
            self.report.warnings.push(format!(
                "{entry}: it went in for {} before, and still counts for them: void {id} if that was a slip",
                other.user
            ));
        }
        Ok(())
    }

    /// Whether it has gone in before, with a warning where that may not be what was meant.
    async fn is_unchanged(&mut self, one: &Pending, earlier: &[EarlierRequest]) -> Result<bool> {
        let Some(user) = one.user.as_ref().filter(|user| user.id != UserId::NOBODY) else {
            return Ok(!earlier.is_empty());
        };
        if earlier.iter().any(|request| request.user_id == user.id) {
            let counts_last = self
                .options
                .round
                .as_ref()
                .is_some_and(|round| round.rules.counts == Counts::Last);
            if counts_last && !one.has_version && !self.is_newest(user, &one.hand_in).await? {
                let entry = &self.report.entries[one.line].entry;
                self.report.warnings.push(format!(
                    "{entry}: it went in before, and {} has submitted something else since, which counts; if they have gone back to this, submit it by itself",
                    user.name
                ));
            }
            return Ok(true);
        }
        self.warn_of_other_owners(one, earlier).await?;
        let follows_another = self.ahead.contains_key(&user.name.folded());
        Ok(!follows_another && self.is_newest(user, &one.hand_in).await?)
    }

    /// Leaves out what went in before and what a round would refuse, so that neither makes a user.
    async fn sift(&mut self, pending: Vec<Pending>) -> Result<Vec<Fresh>> {
        let submissions = &self.classes.submissions;
        let hand_ins: Vec<_> = pending.iter().map(|one| (&one.senders[..], &one.hand_in)).collect();
        let round = self.options.round.as_ref().map(|round| round.id);
        let earlier = submissions
            .earlier_hand_ins(&self.options.problem.revision.name, round, &hand_ins)
            .await?;
        let mut fresh = Vec::new();
        for (one, earlier) in pending.into_iter().zip(earlier) {
            if self.is_unchanged(&one, &earlier).await? {
                self.settle(one.line, Ok(EntryOutcome::Unchanged))?;
                continue;
            }
            let Some(user) = one.user else { continue };
            let [sender, as_users] = one.senders;
            let is_first = earlier.is_empty() && one.partners.first() == Some(&user.id);
            let sender = if is_first { sender } else { as_users };
            let ahead = self.ahead.get(&user.name.folded()).copied().unwrap_or(0);
            let rehearsal = submissions
                .rehearse(&self.request(&user, &sender, HandIn::default()), ahead)
                .await;
            if rehearsal.is_ok() {
                self.ahead.insert(user.name.folded(), ahead + 1);
            }
            match rehearsal {
                Ok(()) if !self.report.dry_run => fresh.push(Fresh {
                    line: one.line,
                    user,
                    sender,
                    hand_in: one.hand_in,
                }),
                outcome => self.settle(one.line, outcome.map(|()| EntryOutcome::Enqueued))?,
            }
        }
        Ok(fresh)
    }

    pub async fn submit_pending(&mut self) -> Result<()> {
        self.pending_bytes = 0;
        let pending = std::mem::take(&mut self.pending);
        let fresh = self.sift(pending).await?;
        if !self.report.dry_run {
            self.ahead.clear();
        }
        let names: Vec<_> = fresh.iter().map(|one| one.user.name.clone()).collect();
        let users = self.classes.accounts.find_or_add(&names).await?;
        let lines: Vec<_> = fresh.iter().map(|one| one.line).collect();
        let mut submitting = Vec::new();
        for (one, user) in fresh.into_iter().zip(&users) {
            submitting.push(
                self.classes
                    .submissions
                    .submit(self.request(user, &one.sender, one.hand_in)),
            );
        }
        let mut first_failure = Ok(());
        for (line, receipt) in lines.into_iter().zip(join_all(submitting).await) {
            let outcome = receipt.map(|receipt| match receipt {
                Receipt::New { serial, summary } => {
                    self.report.entries[line].serial = Some(serial);
                    self.report.entries[line].id = Some(summary.id);
                    self.report.entries[line].round = summary.round;
                    EntryOutcome::Enqueued
                }
                Receipt::Repeated(_) => EntryOutcome::Unchanged,
            });
            first_failure = first_failure.and(self.settle(line, outcome));
        }
        first_failure
    }
}
