//! Finds problems, and describes them and their tests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

use super::{Blame, Error, GradingContext, Result, Service};
use crate::model::{ContentHash, Kind};
use crate::package::problem_names;
use crate::problem::{Revision, Scoring, Test};
use crate::text::{did_you_mean, listed};
use crate::upload::matching::find_test;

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

impl ProblemSummary {
    pub(super) fn unusable(name: String, fault: String) -> Self {
        Self {
            name,
            title: None,
            accepts: Vec::new(),
            tests: 0,
            revision: None,
            fault: Some(fault),
        }
    }
}

impl From<&Published> for ProblemSummary {
    fn from(Published { revision, fault, .. }: &Published) -> Self {
        Self {
            name: revision.name.clone(),
            title: Some(revision.problem.title.clone()),
            accepts: revision.problem.task.accepts().to_vec(),
            tests: revision.problem.tests.len(),
            revision: Some(revision.hash),
            fault: fault.clone(),
        }
    }
}

impl Service {
    /// Every problem that has a folder or has been published, but for those that are withdrawn.
    pub(super) async fn problem_names(&self) -> Result<BTreeSet<String>> {
        let mut names: BTreeSet<_> = problem_names(&self.config.problems)?.into_iter().collect();
        for row in self.store.problems().await? {
            if !row.is_withdrawn {
                names.insert(row.name);
            } else if !self.store.is_publisher_of(&row) {
                names.remove(&row.name);
            }
        }
        Ok(names)
    }

    /// The problem's name as it is really spelled.
    pub async fn problem_name(&self, typed: &str) -> Result<String> {
        let names = self.problem_names().await?;
        let alike = || names.iter().find(|name| name.to_lowercase() == typed.to_lowercase());
        names.get(typed).or_else(alike).cloned().ok_or_else(|| {
            let hint = match did_you_mean(typed, &names) {
                _ if names.is_empty() => {
                    format!(
                        ": {}/ holds none; `judged init` sets up a judge here",
                        self.config.problems.display()
                    )
                }
                hint if hint.is_empty() => format!(": the problems are {}", listed(&names)),
                hint => hint,
            };
            Error::Unknown {
                what: "problem",
                name: typed.into(),
                hint,
            }
        })
    }

    /// The problem as its folder has it now, or else its last good revision.
    pub async fn problem(&self, typed: &str) -> Result<Published> {
        self.refresh(&self.problem_name(typed).await?).await
    }

    /// The same as [`Self::problem_name`], but it also finds a problem that is withdrawn.
    pub(super) async fn stored_problem_name(&self, typed: &str) -> Result<String> {
        match self.store.problem(typed).await? {
            Some(row) => Ok(row.name),
            None => self.problem_name(typed).await,
        }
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

    pub async fn describe(&self, published: &Published) -> Result<ProblemDetail> {
        let problem = &published.revision.problem;
        let statement = match problem.statement.text {
            Some(hash) => Some(String::from_utf8_lossy(&self.content(hash).await?).into()),
            None => None,
        };
        Ok(ProblemDetail {
            summary: published.into(),
            source: problem.source.clone(),
            samples: problem.tests.iter().filter(|test| test.is_sample()).count(),
            comparison: match problem.task.checkers() {
                [] => format!("tokens {}", problem.compare).trim_end().into(),
                checkers => listed(checkers.iter().map(|checker| &checker.name)),
            },
            reference: problem.reference.as_ref().map(|solver| solver.name().into()),
            time_ms: match problem.time_limit {
                crate::problem::TimeLimit::StatedMs(ms) => Some(ms),
                _ => self.store.derived_time_ms(published.revision.id).await?,
            },
            time_ms_for: problem.limits.time_ms_for.clone(),
            memory_mib: problem.limits.memory_mib,
            languages: problem.languages.clone(),
            interactive: problem.task.is_interactive(),
            scored: problem.scoring != Scoring::PassFail,
            warnings: problem.warnings.clone(),
            statement,
        })
    }

    pub async fn test_summaries(&self, revision: &Revision) -> Result<Vec<TestSummary>> {
        let tests = &revision.problem.tests;
        let sizes = self
            .store
            .content_sizes(tests.iter().map(|test| test.input).collect())
            .await?;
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
            TestData {
                input,
                expected: self
                    .expected(&GradingContext::new(revision.problem.clone()), test)
                    .await?
                    .to_vec(),
            },
        ))
    }
}
