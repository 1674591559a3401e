//! Submits the entries of a download, a batch at a time. A bad entry is reported, and the rest go in.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;

use super::senders::Owner;
use super::{ClassOptions, Classes, Result};
use crate::api::{ClassReport, EntryOutcome, EntryReport};
use crate::app::off_thread;
use crate::app::submissions::{Receipt, Repeat, SubmissionError, SubmitRequest};
use crate::model::{Timestamp, User};
use crate::text::folded;
use crate::upload::{ClassEntry, HandIn, HandInOptions};

/// Hand-ins are held back, to share a commit, until they add up to this many bytes.
const COMMIT_BYTES: usize = 8 << 20;

struct Pending {
    /// Its place in the report.
    line: usize,
    /// A newcomer has no id yet.
    user: User,
    /// What a second run knows the sender by.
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
    /// In a dry run, how many of each user's hand-ins would have gone in so far.
    rehearsed: HashMap<String, u64>,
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
            rehearsed: HashMap::new(),
            pending: Vec::new(),
            pending_bytes: 0,
        }
    }

    fn note(&mut self, entry: &ClassEntry, user: Option<&User>, outcome: EntryOutcome, cause: Option<String>) -> usize {
        self.report.entries.push(EntryReport {
            entry: entry.name.clone(),
            user: user.map(|user| user.name.to_string()),
            outcome,
            cause,
            files: Vec::new(),
            late: entry.is_late,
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

    fn hold(&mut self, entry: &ClassEntry, user: User, is_stated: bool, hand_in: HandIn) {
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
        // An entry that is named by hand stays the same when its user is renamed. Any other may be given to another user.
        let sender = match is_stated || self.report.lms.is_some() {
            true => format!("\0{}", user.id.0),
            false => folded(&entry.sender.label),
        };
        let line = self.note(
            entry,
            Some(&user),
            EntryOutcome::Refused,
            Some("it was not reached".into()),
        );
        let own_path = |name: &String| {
            name.strip_prefix(&format!("{}/", entry.name))
                .unwrap_or(name)
                .to_owned()
        };
        self.report.entries[line].files = hand_in.names.iter().map(own_path).collect();
        self.pending_bytes += hand_in.contents.len();
        self.pending.push(Pending {
            line,
            user,
            sender,
            hand_in,
        });
    }

    pub async fn add(&mut self, entry: ClassEntry, owner: Owner) -> Result<()> {
        let is_stated = matches!(owner, Owner::Stated(_));
        let users = match owner {
            Owner::Found(user) => vec![user],
            Owner::Stated(users) => users,
            Owner::Newcomer(name) => vec![User::newcomer(name)],
            Owner::Unknown(outcome, cause) => {
                self.note(&entry, None, outcome, Some(cause));
                return Ok(());
            }
        };
        let entry = Arc::new(entry);
        match self.read(&entry).await {
            Ok(hand_in) => {
                self.report.warnings.extend(
                    hand_in
                        .warnings
                        .iter()
                        .map(|warning| format!("{}: {warning}", entry.name)),
                );
                let copies = std::iter::repeat_n(hand_in, users.len());
                users
                    .into_iter()
                    .zip(copies)
                    .for_each(|(user, hand_in)| self.hold(&entry, user, is_stated, hand_in));
            }
            Err(cause) => drop(self.note(&entry, users.first(), EntryOutcome::Refused, Some(cause))),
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

    /// Leaves out what went in before and what a round would refuse, so that neither makes a user.
    async fn sift(&mut self, pending: Vec<Pending>) -> Result<Vec<Pending>> {
        let submissions = &self.classes.submissions;
        let hand_ins: Vec<_> = pending.iter().map(|one| (one.sender.as_str(), &one.hand_in)).collect();
        let round = self.options.round.as_ref().map(|round| round.id);
        let went_in = submissions
            .went_in_before(&self.options.problem.revision.name, round, &hand_ins)
            .await?;
        let mut fresh = Vec::new();
        for (one, went_in) in pending.into_iter().zip(went_in) {
            if went_in {
                self.settle(one.line, Ok(EntryOutcome::Unchanged))?;
                continue;
            }
            let request = self.request(&one.user, &one.sender, HandIn::default());
            let ahead = self.rehearsed.entry(one.user.name.folded()).or_default();
            match submissions.rehearse(&request, *ahead).await {
                Ok(()) if self.report.dry_run => {
                    *ahead += 1;
                    self.settle(one.line, Ok(EntryOutcome::Enqueued))?;
                }
                Ok(()) => fresh.push(one),
                Err(refusal) => self.settle(one.line, Err(refusal))?,
            }
        }
        Ok(fresh)
    }

    pub async fn submit_pending(&mut self) -> Result<()> {
        self.pending_bytes = 0;
        let pending = std::mem::take(&mut self.pending);
        let fresh = self.sift(pending).await?;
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
