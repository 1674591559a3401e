//! Finds problems, and publishes a problem's folder whenever it has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::{Bench, Blame, Error, Result, Service, off_thread};
use crate::files::names::{split_last, strip_suffix};
use crate::grade::answers::Versions;
use crate::model::{ContentHash, Kind};
use crate::problem::matching::TestIndex;
use crate::problem::{Listing, LockedFolder, Revision, Scoring, Stamp, Test, problem_names};
use crate::store::{Change, Occasion};
use crate::text::{did_you_mean, listed};

/// The revision in force.
#[derive(Debug, Clone)]
pub struct Published {
    pub revision: Arc<Revision>,
    /// Why the folder, as it is now, is not what is in force.
    pub fault: Option<String>,
    /// How many submissions this look at the folder sent to be judged again.
    pub requeued: u64,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct ProblemSummary {
    pub name: String,
    pub title: Option<String>,
    pub accepts: Vec<Kind>,
    pub tests: usize,
    #[schema(value_type = Option<String>)]
    pub revision: Option<ContentHash>,
    pub fault: Option<String>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct ProblemDetail {
    #[serde(flatten)]
    pub summary: ProblemSummary,
    pub source: Option<String>,
    pub samples: usize,
    pub comparison: String,
    pub reference: Option<String>,
    /// Absent until it has been derived.
    pub time_ms: Option<u64>,
    pub time_ms_for: BTreeMap<String, u64>,
    pub memory_mib: u64,
    pub languages: Option<Vec<String>>,
    pub interactive: bool,
    pub scored: bool,
    pub warnings: Vec<String>,
    /// In Markdown, or for some packages in LaTeX.
    pub statement: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct TestSummary {
    pub name: String,
    pub sample: bool,
    pub input_bytes: u64,
    pub input_hash: ContentHash,
    /// Absent until a worker has needed the test.
    pub reference_us: Option<u64>,
}

pub struct TestData {
    pub input: Vec<u8>,
    pub expected: Vec<u8>,
}

/// What a daemon remembers between looks at the problems folder.
#[derive(Default)]
pub struct Watch {
    /// Each folder's stamp at the last look, and whether it has been acted on.
    folders: HashMap<String, (Option<Stamp>, bool)>,
    looked_before: bool,
}

impl ProblemSummary {
    pub(super) fn unusable(name: String, fault: String) -> Self {
        Self { name, title: None, accepts: Vec::new(), tests: 0, revision: None, fault: Some(fault) }
    }
}

impl From<&Published> for ProblemSummary {
    fn from(Published { revision, fault, .. }: &Published) -> Self {
        Self {
            name: revision.name.clone(),
            title: Some(revision.problem.title.clone()),
            accepts: revision.problem.accepts.clone(),
            tests: revision.problem.tests.len(),
            revision: Some(revision.hash),
            fault: fault.clone(),
        }
    }
}

pub(super) fn affects(change: &Change) -> bool {
    match change.kind {
        Kind::Answers => {
            Versions { seen: change.seen, held_to: change.held_to, current: change.after }.differ_from(change.before)
        }
        Kind::Program => change.after.differs_for_programs(change.before),
    }
}

/// The test that a person means by its name, its last part or its number.
pub(super) fn find_test(tests: &[impl AsRef<str>], typed: &str) -> Result<usize> {
    let path = strip_suffix(typed, &[".in"]).unwrap_or(typed);
    match TestIndex::new(tests).find(path)[..] {
        [index] => Ok(index),
        [] => {
            let names = tests.iter().flat_map(|test| [test.as_ref(), split_last(test.as_ref()).1]);
            Err(Error::Unknown { what: "test", name: typed.into(), hint: did_you_mean(typed, names) })
        }
        ref several => {
            let fits = listed(several.iter().map(|&index| tests[index].as_ref()));
            Err(Error::Ambiguous { what: "test", name: typed.into(), fits })
        }
    }
}

impl Service {
    /// Every problem that has a folder or has ever been published.
    async fn problem_names(&self) -> Result<BTreeSet<String>> {
        let stored = self.store.problems().await?.into_iter().map(|row| row.name);
        Ok(stored.chain(problem_names(&self.config.problems)?).collect())
    }

    /// The problem's name as it is really spelled.
    pub async fn problem_name(&self, typed: &str) -> Result<String> {
        let names = self.problem_names().await?;
        let alike = || names.iter().find(|name| name.to_lowercase() == typed.to_lowercase());
        names.get(typed).or_else(alike).cloned().ok_or_else(|| {
            let hint = match did_you_mean(typed, &names) {
                _ if names.is_empty() => {
                    format!(": {}/ holds none; `judged init` sets up a judge here", self.config.problems.display())
                }
                hint if hint.is_empty() => format!(": the problems are {}", listed(&names)),
                hint => hint,
            };
            Error::Unknown { what: "problem", name: typed.into(), hint }
        })
    }

    /// The problem as its folder has it now, or else its last good revision.
    pub async fn problem(&self, typed: &str) -> Result<Published> {
        self.refresh(&self.problem_name(typed).await?).await
    }

    pub(super) async fn lock_folder(&self, name: &str) -> Result<LockedFolder> {
        let folder = self.config.problems.join(name);
        if !folder.exists()
            && let Some(row) = self.store.problem(name).await?.filter(|row| !self.store.is_publisher_of(row))
        {
            return Err(Error::Elsewhere { problem: name.into(), place: row.published_from });
        }
        Ok(off_thread(move || LockedFolder::acquire(&folder)).await?)
    }

    pub(super) async fn refresh(&self, name: &str) -> Result<Published> {
        let folder = self.config.problems.join(name);
        let stored = async {
            let Some(row) = self.store.problem(name).await? else { return Ok(None) };
            Ok::<_, Error>(Some((self.store.revision(row.revision).await?, row)))
        };
        let (listing, stored) = tokio::join!(off_thread(move || Listing::scan(&folder)), stored);
        match (listing, stored?) {
            (Ok(listing), Some((revision, row))) if row.is_in_step && row.was_read_at(listing.stamp) => {
                Ok(Published { revision, fault: None, requeued: 0 })
            }
            _ => {
                let published = async { self.publish(name, &self.lock_folder(name).await?, Occasion::Noticed).await };
                self.or_last_good(name, published.await).await
            }
        }
    }

    pub(super) async fn or_last_good(&self, name: &str, published: Result<Published>) -> Result<Published> {
        match published {
            Err(fault) if fault.blame() == Blame::Input => match self.store.problem(name).await? {
                Some(row) => Ok(Published {
                    revision: self.store.revision(row.revision).await?,
                    // A machine needs no folder of its own.
                    fault: (!matches!(fault, Error::Elsewhere { .. })).then(|| fault.to_string()),
                    requeued: 0,
                }),
                None => Err(fault),
            },
            published => published,
        }
    }

    /// Reads the folder and puts it in force. Holding the lock keeps an older reading from
    /// being published after a newer one.
    pub(super) async fn publish(&self, name: &str, folder: &LockedFolder, occasion: Occasion) -> Result<Published> {
        let path = folder.path().to_owned();
        let listing = off_thread(move || Listing::settled(&path)).await?;
        let published = match self.store.problem(name).await? {
            Some(row) if row.was_read_at(listing.stamp) && occasion != Occasion::Ordered => {
                row.is_in_step.then_some((row.revision, 0))
            }
            _ => {
                let known = self.store.known_files(name).await?;
                let reading = off_thread(move || listing.read(&known)).await?;
                self.store.publish(name, reading, occasion, affects).await?
            }
        };
        let Some((id, requeued)) = published else {
            let place = self.store.problem(name).await?.map(|row| row.published_from).unwrap_or_default();
            return Err(Error::OutOfDate { folder: folder.path().display().to_string(), place });
        };
        Ok(Published { revision: self.store.revision(id).await?, fault: None, requeued })
    }

    /// Puts this machine's folder in force, even if another machine has published since it was read.
    pub async fn publish_anyway(&self, typed: &str) -> Result<Published> {
        let name = self.problem_name(typed).await?;
        self.publish(&name, &self.lock_folder(&name).await?, Occasion::Ordered).await
    }

    /// Every problem, those that have never been valid included.
    pub async fn problems(&self) -> Result<Vec<ProblemSummary>> {
        let mut summaries = Vec::new();
        for name in self.problem_names().await? {
            summaries.push(match self.refresh(&name).await {
                Ok(published) => ProblemSummary::from(&published),
                Err(fault) if fault.blame() == Blame::Input => ProblemSummary::unusable(name, fault.to_string()),
                Err(error) => return Err(error),
            });
        }
        Ok(summaries)
    }

    /// Publishes the folders that have changed and then stayed the same for two looks, which lets
    /// a slow copy finish. Returns what came of each, once.
    pub async fn look_for_changes(&self, watch: &mut Watch) -> Result<Vec<(String, Result<Published>)>> {
        let mut outcomes = Vec::new();
        let names = self.problem_names().await?;
        self.folder_faults().retain(|name, _| names.contains(name));
        for name in names {
            let folder = self.config.problems.join(&name);
            let stamp = off_thread(move || Listing::scan(&folder)).await.ok().map(|listing| listing.stamp);
            let before = watch.folders.get(&name).filter(|(before, _)| *before == stamp);
            let mut acted = before.is_some_and(|(_, acted)| *acted);
            if !acted && (before.is_some() || !watch.looked_before) {
                let outcome = self.refresh(&name).await;
                acted = !outcome.as_ref().is_err_and(|error| error.blame() == Blame::Judge);
                match outcome.as_ref().map_or_else(|error| Some(error.to_string()), |published| published.fault.clone())
                {
                    Some(fault) => self.folder_faults().insert(name.clone(), fault),
                    None => self.folder_faults().remove(&name),
                };
                outcomes.push((name.clone(), outcome));
            }
            watch.folders.insert(name, (stamp, acted));
        }
        watch.looked_before = true;
        Ok(outcomes)
    }

    pub(super) fn folder_faults(&self) -> std::sync::MutexGuard<'_, BTreeMap<String, String>> {
        self.folder_faults.lock().expect("nothing panics while holding the faults")
    }

    pub async fn describe(&self, published: &Published) -> Result<ProblemDetail> {
        let problem = &published.revision.problem;
        let statement = match problem.statement {
            Some(hash) => Some(String::from_utf8_lossy(&self.content(hash).await?).into()),
            None => None,
        };
        Ok(ProblemDetail {
            summary: published.into(),
            source: problem.source.clone(),
            samples: problem.tests.iter().filter(|test| test.is_sample()).count(),
            comparison: match &problem.checking.programs[..] {
                [] => format!("tokens {}", problem.compare).trim_end().into(),
                checkers => listed(checkers.iter().map(|checker| &checker.name)),
            },
            reference: problem.reference.as_ref().map(|solver| solver.name().into()),
            time_ms: problem.limits.time_ms.or(self.store.derived_time_ms(published.revision.id).await?),
            time_ms_for: problem.limits.time_ms_for.clone(),
            memory_mib: problem.limits.memory_mib,
            languages: problem.languages.clone(),
            interactive: problem.checking.interactive,
            scored: problem.scoring != Scoring::PassFail,
            warnings: problem.warnings.clone(),
            statement,
        })
    }

    pub async fn test_summaries(&self, revision: &Revision) -> Result<Vec<TestSummary>> {
        let tests = &revision.problem.tests;
        let sizes = self.store.content_sizes(tests.iter().map(|test| test.input).collect()).await?;
        let runs = self.reference_runs(&revision.problem, tests.iter().collect()).await?;
        let summary = |test: &Test| TestSummary {
            name: test.name.clone(),
            sample: test.is_sample(),
            input_bytes: sizes.get(&test.input).copied().unwrap_or_default(),
            input_hash: test.input,
            reference_us: runs.get(&test.input).map(|run| run.run_us),
        };
        Ok(tests.iter().map(summary).collect())
    }

    pub async fn test_data<'a>(&self, revision: &'a Revision, typed: &str) -> Result<(&'a Test, TestData)> {
        let test = &revision.problem.tests[find_test(&revision.problem.tests, typed)?];
        let input = self.store.content(test.input).await?;
        Ok((
            test,
            TestData { input, expected: self.expected(&Bench::new(revision.problem.clone()), test).await?.to_vec() },
        ))
    }
}
