//! `submit --each`: a whole class's hand-ins at once. Running it again adds only what is new or changed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;

use super::output::{self, Output};
use super::{Exit, Failure, Outcome, reports, status, usage};
use crate::app::App;
use crate::app::catalog::InForce;
use crate::app::submissions::{Detail, Receipt, Repeat, SubmitRequest};
use crate::model::{Serial, Timestamp, UserName};
use crate::text::counted;
use crate::upload::{ClassEntry, HandIn, HandInOptions, class_entries};

/// Hand-ins are held back, to share a commit, until they add up to this many bytes.
const COMMIT_BYTES: usize = 8 << 20;

struct Class<'a> {
    app: &'a App,
    problem: &'a InForce,
    options: HandInOptions,
    received_at: Timestamp,
    /// The first entry of each user, by their folded name.
    entries_by_user: HashMap<String, &'a str>,
    pending: Vec<(UserName, HandIn)>,
    pending_bytes: usize,
    enqueued: Vec<Serial>,
    unchanged: usize,
    refused: usize,
}

impl<'a> Class<'a> {
    fn read(&mut self, entry: &'a ClassEntry) -> Result<(), Failure> {
        let name: UserName = entry.user(&self.app.config.languages).parse()?;
        let mut intake = self.app.submissions.intake(&self.problem.revision);
        entry.read_into(&mut intake)?;
        self.options.own_name = entry.name.clone();
        let hand_in = self
            .app
            .submissions
            .hand_in(intake, &self.problem.revision, &self.options)?;
        for warning in &hand_in.warnings {
            output::warning(format_args!("{}: {warning}", entry.name));
        }
        let first = *self.entries_by_user.entry(name.folded()).or_insert(&entry.name);
        if first != entry.name {
            output::warning(format_args!(
                "{first} and {} both count for the user `{name}`: if they are two people's, rename one",
                entry.name
            ));
        }
        self.pending_bytes += hand_in.contents.len();
        self.pending.push((name, hand_in));
        Ok(())
    }

    async fn submit_pending(&mut self) -> Result<(), Failure> {
        let pending = std::mem::take(&mut self.pending);
        self.pending_bytes = 0;
        let total = pending.len();
        // Those that went in before are sifted out first, so that a name which has since been changed stays unused.
        let pending = self
            .app
            .submissions
            .not_yet_submitted(&self.problem.revision, pending)
            .await?;
        self.unchanged += total - pending.len();
        let names: Vec<_> = pending.iter().map(|(name, _)| name.clone()).collect();
        let users = self.app.accounts.find_or_add(&names).await?;
        let requests = pending
            .into_iter()
            .zip(&users)
            .map(|((name, hand_in), user)| SubmitRequest {
                user,
                problem: self.problem,
                hand_in,
                received_at: self.received_at,
                repeat: Repeat::ByFiles(name),
                is_limited: false,
            });
        for receipt in join_all(requests.map(|request| self.app.submissions.submit(request))).await {
            match receipt? {
                Receipt::New { serial, .. } => self.enqueued.push(serial),
                Receipt::Repeated(_) => self.unchanged += 1,
            }
        }
        Ok(())
    }

    async fn submit_all(&mut self, entries: &'a [ClassEntry]) -> Result<(), Failure> {
        let bar = output::progress("reading", entries.len());
        for entry in entries {
            if let Err(refusal) = bar.suspend(|| self.read(entry)) {
                bar.suspend(|| output::error(format_args!("{}: {refusal}", entry.name)));
                self.refused += 1;
            }
            if self.pending_bytes >= COMMIT_BYTES {
                self.submit_pending().await?;
            }
            bar.inc(1);
        }
        self.submit_pending().await
    }

    /// The code for bad input promises that nothing was changed.
    fn exit(&self) -> Exit {
        match self.refused {
            0 => Exit::Done,
            _ if self.enqueued.is_empty() => Exit::BadInput,
            _ => Exit::NotAccepted,
        }
    }
}

pub async fn submit_each(
    app: &Arc<App>,
    problem: &InForce,
    folder: &Path,
    options: HandInOptions,
    wait: bool,
    out: &mut Output,
) -> Outcome {
    let entries = class_entries(folder)?;
    if entries.is_empty() {
        return Err(usage(format!("{} holds no hand-ins", folder.display())));
    }
    let mut class = Class {
        app,
        problem,
        options,
        received_at: Timestamp::now(),
        entries_by_user: HashMap::new(),
        pending: Vec::new(),
        pending_bytes: 0,
        enqueued: Vec::new(),
        unchanged: 0,
        refused: 0,
    };
    let submitted = class.submit_all(&entries).await;
    let unchanged = match class.unchanged {
        0 => String::new(),
        count => format!(", passed over {count} that went in before"),
    };
    output::note(format_args!(
        "enqueued {}, refused {}{unchanged}",
        counted(class.enqueued.len(), "hand-in"),
        class.refused
    ));
    match submitted {
        Err(failure) if !class.enqueued.is_empty() => {
            output::error(format_args!("{failure}\nrunning this again adds the rest"));
            return Ok(if failure.exit() == Exit::BadInput {
                Exit::NotAccepted
            } else {
                failure.exit()
            });
        }
        submitted => submitted?,
    }

    let mut exit = class.exit();
    if !wait {
        status::note_if_no_worker(app).await?;
    } else if let Some(cut_short) = status::wait(app, class.enqueued.clone()).await? {
        exit = cut_short;
    }
    let submissions = app.submissions.summaries(class.enqueued.clone()).await?;
    if wait {
        exit = submissions.iter().map(status::exit_for).fold(exit, Exit::max);
    }
    if !out.json {
        reports::submission_table(out, &submissions)?;
        return Ok(exit);
    }
    let mut details = Vec::new();
    for serial in class.enqueued {
        details.push(app.submissions.report(serial, Detail::Tests).await?);
    }
    out.report(&details, |_, _| Ok(()))?;
    Ok(exit)
}
