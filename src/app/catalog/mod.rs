//! Finds problems, shows them, and takes each change of a folder from read to checked to in force.

mod check;
mod folder;
mod inputs;
mod offer;
mod samples;
mod show;
mod statements;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::epoch::EpochWatch;
use super::judging::{Judge, JudgingError};
use super::policy::Viewer;
use super::schedule::ScheduleCache;
use super::{CacheError, Classified, ErrorKind, Usage};
use crate::cache::{WeightedCache, weighted};
use crate::config::Config;
use crate::model::{ContentHash, PublishReason, RevisionId};
use crate::package::{Faults, FolderFault, problem_names};
use crate::problem::Revision;
use crate::statement::Rendering;
use crate::store::{ProblemRow, Store, StoreError};
use crate::text::{NameError, did_you_mean, listed};

pub use super::judging::Depth;
pub use folder::{Draft, FolderState, remark_on_hold};
pub use offer::{CheckedDraft, Offer};
pub use samples::{Sample, Samples, Start, TestFiles};
pub use show::{Overview, Shown};
pub use statements::PublicFile;

/// How long a request for a new problem waits for its first check.
const FIRST_CHECK: Duration = Duration::from_secs(10);
const KEPT_NAMES: usize = 1000;
const KEPT_STATEMENT_BYTES: u64 = 32 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CatalogError {
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error(transparent)]
    Unreadable(Faults),
    /// The folder could not be read for a shortage, which says nothing about it.
    #[error(transparent)]
    Shortage(Faults),
    /// The problem's folder cannot be used, for this reason.
    #[error("{0}")]
    Faulty(String),
    #[error("{0}")]
    OutOfDate(String),
    #[error("this machine has no folder for {problem}: do this at {place}, or copy the folder here")]
    Elsewhere { problem: String, place: String },
    #[error("{problem} is not in force yet, because {cause}")]
    Unchecked { problem: String, cause: String },
    #[error(transparent)]
    Cache(#[from] CacheError),
    #[error(transparent)]
    Judging(#[from] JudgingError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<FolderFault> for CatalogError {
    fn from(fault: FolderFault) -> Self {
        Faults::from(fault).into()
    }
}

impl From<Faults> for CatalogError {
    fn from(faults: Faults) -> Self {
        match faults.kind() {
            ErrorKind::Outage => Self::Shortage(faults),
            _ => Self::Unreadable(faults),
        }
    }
}

impl Classified for CatalogError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Name(error) => error.kind(),
            Self::Usage(_) | Self::Unreadable(_) | Self::Faulty(_) => ErrorKind::Invalid,
            Self::OutOfDate(_) | Self::Elsewhere { .. } | Self::Unchecked { .. } => ErrorKind::Conflict,
            Self::Shortage(_) => ErrorKind::Outage,
            Self::Cache(error) => error.kind(),
            Self::Judging(error) => error.kind(),
            Self::Store(error) => error.kind(),
        }
    }
}

type Result<T> = std::result::Result<T, CatalogError>;

/// The revision that submissions are judged against.
#[derive(Debug, Clone)]
pub struct InForce {
    pub revision: Arc<Revision>,
    /// The last revision to have come into force for the first time.
    pub(super) newest: RevisionId,
}

pub struct Catalog {
    config: Arc<Config>,
    store: Arc<Store>,
    judge: Arc<Judge>,
    epoch: Arc<EpochWatch>,
    schedule: Arc<ScheduleCache>,
    /// By epoch and name.
    rows: quick_cache::sync::Cache<(i64, String), Arc<ProblemRow>>,
    /// By its key, a lock that lets one request make an archive of inputs while the others wait for it.
    zipping: quick_cache::sync::Cache<ContentHash, Arc<tokio::sync::Mutex<()>>>,
    /// By a problem's name and revision.
    renderings: WeightedCache<(String, ContentHash), Arc<Rendering>>,
    redrawing: tokio::sync::Mutex<()>,
}

impl Catalog {
    pub(super) fn new(
        config: &Arc<Config>,
        store: &Arc<Store>,
        judge: &Arc<Judge>,
        epoch: &Arc<EpochWatch>,
        schedule: &Arc<ScheduleCache>,
    ) -> Self {
        Self {
            config: config.clone(),
            store: store.clone(),
            judge: judge.clone(),
            epoch: epoch.clone(),
            schedule: schedule.clone(),
            rows: quick_cache::sync::Cache::new(KEPT_NAMES),
            zipping: quick_cache::sync::Cache::new(KEPT_NAMES),
            renderings: weighted(KEPT_STATEMENT_BYTES, statements::weight),
            redrawing: Default::default(),
        }
    }

    /// Every problem that has a folder or has been published, but for those that are withdrawn.
    pub async fn names(&self) -> Result<BTreeSet<String>> {
        let mut names: BTreeSet<_> = problem_names(&self.config.problems)?.into_iter().collect();
        for row in self.store.problems().await? {
            if !row.withdrawn {
                names.insert(row.name);
            } else if !self.store.is_publisher_of(&row) {
                names.remove(&row.name);
            }
        }
        Ok(names)
    }

    /// The problem's name as it is really spelled.
    pub async fn name(&self, typed: &str) -> Result<String> {
        let names = self.names().await?;
        let alike = || names.iter().find(|name| name.to_lowercase() == typed.to_lowercase());
        if let Some(name) = names.get(typed).or_else(alike) {
            return Ok(name.clone());
        }
        let hint = match did_you_mean(typed, &names) {
            _ if names.is_empty() => format!(
                ": {}/ holds none; `judged init` sets up a judge here",
                self.config.problems.display()
            ),
            hint if hint.is_empty() => format!(": the problems are {}", listed(&names)),
            hint => hint,
        };
        Err(NameError::unknown("problem", typed, hint).into())
    }

    /// The same as [`Self::name`], but it also finds a problem that is withdrawn.
    pub async fn stored_name(&self, typed: &str) -> Result<String> {
        match self.store.problem(typed).await? {
            Some(row) => Ok(row.name),
            None => self.name(typed).await,
        }
    }

    async fn in_force_by(&self, row: &ProblemRow) -> Result<InForce> {
        Ok(InForce {
            revision: self.store.revision(row.revision).await?,
            newest: row.newest,
        })
    }

    pub(super) async fn in_force(&self, name: &str) -> Result<Option<InForce>> {
        match self.store.problem(name).await? {
            Some(row) if !row.withdrawn => self.in_force_by(&row).await.map(Some),
            _ => Ok(None),
        }
    }

    /// For staff, who may have changed it a moment ago.
    pub async fn newest_in_force(&self, typed: &str) -> Result<Arc<Revision>> {
        match self.in_force(typed).await? {
            Some(in_force) => Ok(in_force.revision),
            None => Ok(self.find_or_offer(typed).await?.revision),
        }
    }

    /// To a submitter, a problem that no round has offered them looks just like one that does not exist.
    pub async fn in_force_for(&self, viewer: &Viewer, typed: &str) -> Result<InForce> {
        if viewer.sees_everything() {
            return self.in_force_for_request(typed).await;
        }
        let unknown = || NameError::unknown("problem", typed, String::new()).into();
        let schedule = self.schedule.current().await?;
        let now = self.config.clock.now();
        let offered = || schedule.problems_for(&viewer.user, now);
        let alike = || offered().find(|name| name.to_lowercase() == typed.to_lowercase());
        let name = offered()
            .find(|&name| name == typed)
            .or_else(alike)
            .ok_or_else(unknown)?;
        match self.in_force_for_request(name).await {
            Err(error) if error.kind().is_the_requests() => Err(unknown()),
            // Another spelling may be another problem.
            Ok(in_force) if in_force.revision.name != name => Err(unknown()),
            outcome => outcome,
        }
    }

    /// Folders are left to the watcher, unless the problem is new.
    async fn in_force_for_request(&self, typed: &str) -> Result<InForce> {
        let key = (self.epoch.last(), typed.to_owned());
        if let Some(row) = self.rows.get(&key) {
            return self.in_force_by(&row).await;
        }
        if let Some(row) = self.store.problem(typed).await?.filter(|row| !row.withdrawn) {
            let in_force = self.in_force_by(&row).await;
            self.rows.insert(key, row.into());
            return in_force;
        }
        Box::pin(self.find_or_offer(typed)).await
    }

    async fn find_or_offer(&self, typed: &str) -> Result<InForce> {
        let name = self.name(typed).await?;
        if let Some(in_force) = self.in_force(&name).await? {
            return Ok(in_force);
        }
        let offer = self.offer(&name, PublishReason::Noticed).await?;
        self.await_check(offer, FIRST_CHECK).await?.usable()
    }

    /// Takes a problem whose folder is gone out of use, and returns its name. Its submissions stay.
    pub async fn withdraw(&self, typed: &str) -> Result<String> {
        let name = self.name(typed).await?;
        let folder = self.folder_path(&name);
        if folder.exists() {
            return Err(Usage(format!(
                "move or delete {} first: judged deletes no problem's files",
                folder.display()
            ))
            .into());
        }
        self.store.withdraw(&name).await?;
        Ok(name)
    }
}
