//! Takes a whole class's hand-ins at once. Running it again adds only what is new or changed.

mod import;
mod senders;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::accounts::{AccountError, Accounts};
use super::catalog::InForce;
use super::judging::Judge;
use super::policy::Barred;
use super::submissions::{SubmissionError, Submissions};
use super::{Classified, ErrorKind, Usage};
use crate::api::{ClassReport, EntryOutcome};
use crate::config::Config;
use crate::model::{Role, Round, Timestamp, UserId};
use crate::store::{Account, Store, StoreError};
use crate::text::{by_name, listed, printable};
use crate::upload::names::archive_stem;
use crate::upload::{Download, FilesError, HandInOptions, Intake};
use import::Import;

#[derive(Debug, thiserror::Error)]
pub enum ClassError {
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error(transparent)]
    Files(#[from] FilesError),
    #[error(transparent)]
    Barred(#[from] Barred),
    #[error(transparent)]
    Account(#[from] AccountError),
    #[error(transparent)]
    Submission(#[from] SubmissionError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Classified for ClassError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Usage(_) => ErrorKind::Invalid,
            Self::Files(error) => error.kind(),
            Self::Barred(error) => error.kind(),
            Self::Account(error) => error.kind(),
            Self::Submission(error) => error.kind(),
            Self::Store(error) => error.kind(),
        }
    }
}

type Result<T> = std::result::Result<T, ClassError>;

pub struct ClassOptions<'a> {
    pub problem: &'a InForce,
    pub round: Option<Arc<Round>>,
    /// When they count as handed in. Without it, those for a named round are on time.
    pub at: Option<Timestamp>,
    pub hand_in: HandInOptions,
    /// Each is `ENTRY=USER`.
    pub matches: Vec<String>,
}

pub struct Classes {
    config: Arc<Config>,
    store: Arc<Store>,
    judge: Arc<Judge>,
    accounts: Arc<Accounts>,
    submissions: Arc<Submissions>,
}

impl Classes {
    pub(super) fn new(
        config: &Arc<Config>,
        store: &Arc<Store>,
        judge: &Arc<Judge>,
        accounts: &Arc<Accounts>,
        submissions: &Arc<Submissions>,
    ) -> Self {
        Self {
            config: config.clone(),
            store: store.clone(),
            judge: judge.clone(),
            accounts: accounts.clone(),
            submissions: submissions.clone(),
        }
    }

    /// Where to read the archive of a whole class. Each hand-in within is then held to the limits of a submission.
    pub fn intake(&self) -> Intake {
        let mut intake = Intake::for_problem(self.config.limits.of_tests(), self.judge.spool());
        intake.verbatim = true;
        intake
    }

    /// `intake` has read the file called `name`.
    pub fn unpack(&self, intake: Intake, name: &str) -> Result<Download> {
        if archive_stem(name).is_none() {
            return Err(Usage(format!(
                "{} is no folder, .zip or .tar.gz of a class's hand-ins",
                printable(name)
            ))
            .into());
        }
        Ok(Download::of_archive(intake, name, &self.config.languages)?)
    }

    pub fn open(&self, path: &Path) -> Result<Download> {
        if !path.is_file() {
            return Ok(Download::of_folder(path, &self.config.languages)?);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut intake = self.intake();
        intake.add_path(path, &name)?;
        self.unpack(intake, &name)
    }

    /// What is the same for every entry is refused once.
    fn time_of(&self, options: &ClassOptions) -> Result<Timestamp> {
        let now = self.config.clock.now();
        let Some(round) = &options.round else {
            return Ok(options.at.unwrap_or(now));
        };
        let problem = &options.problem.revision.name;
        let window = round.window();
        let at = options.at.unwrap_or(window.due.map_or(now, |due| due.min(now)));
        let name = round.name.clone();
        match (window.opens, window.closes) {
            _ if !round.has(problem) => Err(Barred::OtherProblem {
                problem: problem.clone(),
                round: name,
            }
            .into()),
            (Some(opens), _) if at < opens => Err(Barred::Early { round: name, opens, at }.into()),
            (_, Some(closes)) if round.is_over(at) => Err(Barred::Closed {
                round: name,
                closes,
                at,
            }
            .into()),
            _ => Ok(at),
        }
    }

    /// The students who take part, are not among `accounted_for`, and have not submitted to the round otherwise.
    async fn missing(&self, options: &ClassOptions<'_>, mut accounted_for: HashSet<UserId>) -> Result<Vec<String>> {
        if let Some(round) = &options.round {
            accounted_for.extend(self.store.submitters(round.id, &options.problem.revision.name).await?);
        }
        let is_missing = |account: &&Account| {
            let user = &account.person.user;
            let takes_part = options
                .round
                .as_ref()
                .is_none_or(|round| round.rules.admits(user.group.as_deref()));
            user.role == Role::Student && takes_part && !account.revoked && !accounted_for.contains(&user.id)
        };
        let accounts = self.store.accounts().await?;
        let mut missing: Vec<_> = accounts
            .iter()
            .filter(is_missing)
            .map(|account| account.person.to_string())
            .collect();
        missing.sort_by(|a, b| by_name(a, b));
        Ok(missing)
    }

    /// `report` says whether it is a dry run, and holds what has gone in even if this fails half-way.
    pub async fn import(
        &self,
        download: Download,
        options: &ClassOptions<'_>,
        report: &mut ClassReport,
        on_entry: impl Fn(),
    ) -> Result<()> {
        if download.entries.is_empty() {
            return Err(Usage("it holds no hand-ins".into()).into());
        }
        let received_at = self.time_of(options)?;
        let directory = self.accounts.directory().await?;
        let owners = self.owners(&download, &directory, &options.matches).await?;
        report.lms = download.lms.map(|lms| format!("{lms:?}"));
        report.warnings = owners.warnings;
        if !download.strays.is_empty() {
            report.warnings.push(format!(
                "these are not named as the download's files are, and were passed over: {}",
                listed(&download.strays)
            ));
        }
        if directory.has_roster() || download.lms.is_some() || options.round.is_some() {
            report.missing = self.missing(options, owners.accounted_for).await?;
        }
        let mut import = Import::new(self, options, received_at, report);
        for entry in download.entries {
            let owner = owners.by_label[&entry.sender.label].clone();
            import.add(entry, owner).await?;
            on_entry();
        }
        import.submit_pending().await?;
        let late = report
            .entries
            .iter()
            .filter(|entry| entry.late && entry.outcome != EntryOutcome::Unchanged);
        let late: Vec<_> = late
            .map(|entry| format!("{} ({})", entry.user.as_deref().unwrap_or("nobody"), entry.entry))
            .collect();
        if !late.is_empty() {
            let effect = if options.at.is_none() && options.round.is_some() {
                ", and here they count as on time"
            } else {
                ""
            };
            report
                .warnings
                .push(format!("the LMS calls these late{effect}: {}", late.join(", ")));
        }
        Ok(())
    }
}
