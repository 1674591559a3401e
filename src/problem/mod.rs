//! A problem as pure data. Nothing here reads a file or runs a program.

mod changes;
mod fingerprint;
mod limits;
mod program;
pub mod scoring;
pub mod spec;
mod statement;
mod task;
mod test;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::compare::Comparison;
use crate::model::{ContentHash, Kind, RevisionId};
use crate::reference::Reference;

pub use fingerprint::{Expected, Fingerprint, Fingerprints};
pub use limits::{Limits, TimeDerivation, TimeLimit};
pub use program::{Files, Program, Solver};
pub use scoring::{Group, ScoreRule, Scoring, VerdictRule};
pub use statement::{StandIns, Statement, StatementText, TextFormat};
pub use task::{Checker, Protocol, Task, TaskSettings};
pub use test::{Setup, Test, covers};

/// Which version of the ICPC package format a problem is written in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PackageFormat {
    /// It is no package.
    #[default]
    Plain,
    Legacy,
    /// 2025-09, or one of its drafts.
    Modern,
    /// Version 1 of the spec did not say, and ran a package's programs as it did any other's.
    Unrecorded,
}

impl PackageFormat {
    pub fn is_package(self) -> bool {
        matches!(self, Self::Legacy | Self::Modern)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What a problem's folder states, and nothing that follows from it. Contents are named by their hashes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Problem {
    pub title: String,
    pub source: Option<String>,
    pub statement: Statement,
    #[serde(skip_serializing_if = "is_default")]
    pub format: PackageFormat,
    pub task: Task,
    /// Absent if any will do.
    pub languages: Option<Vec<String>>,
    pub time_limit: TimeLimit,
    pub limits: Limits,
    pub compare: Comparison,
    pub reference: Option<Solver>,
    /// The accepted examples that confirm the answers, which a built-in solver does not need. Where there is
    /// no reference, one of these makes the answers of new tests.
    pub model_solutions: Vec<Program>,
    pub validators: Vec<Program>,
    pub generator: Option<Program>,
    /// By language, the files that are added to a submission.
    pub includes: BTreeMap<String, Files>,
    /// By language, the name that a submitted file is given for its driver. With any, only languages that have a driver are taken.
    #[serde(skip_serializing_if = "is_default")]
    pub submit_as: BTreeMap<String, String>,
    pub scoring: Scoring,
    /// Each comes after the one that holds it. With none, the tests are one flat list.
    pub groups: Vec<Group>,
    pub grader: Option<Program>,
    /// Submitters may see for every test what they otherwise see for samples.
    pub full_feedback: bool,
    /// What was odd about the folder, short of a fault.
    pub warnings: Vec<String>,
    /// In judging order.
    pub tests: Vec<Test>,
}

/// A problem as it was at one time. It never changes.
#[derive(Debug)]
pub struct Revision {
    pub id: RevisionId,
    pub hash: ContentHash,
    /// The problem's name.
    pub name: String,
    pub problem: Arc<Problem>,
    /// The most that a submission which is held to all tests can score, where that is known.
    pub max_score: Option<f64>,
}

impl Problem {
    pub fn named(name: &str) -> Self {
        Self {
            title: name.into(),
            ..Self::default()
        }
    }

    pub fn takes(&self, kind: Kind) -> bool {
        self.task.accepts().contains(&kind)
    }

    /// Whether the tokens of one file can be dealt out to all the tests.
    pub fn takes_one_file_for_all(&self) -> bool {
        self.task.compares_tokens()
            && self
                .tests
                .iter()
                .all(|test| !self.comparison(test).space_change_sensitive)
    }

    pub fn built_in_solver(&self) -> Option<&'static dyn Reference> {
        self.reference.as_ref()?.built_in()
    }

    pub fn reference_program(&self) -> Option<&Program> {
        match &self.reference {
            Some(Solver::Program { program, .. }) => Some(program),
            _ => None,
        }
    }

    /// Whether a new test can do without an answer.
    pub fn makes_answers(&self) -> bool {
        self.reference.is_some() || !self.model_solutions.is_empty()
    }

    /// Whether checking a revision of it runs any program.
    pub fn has_programs(&self) -> bool {
        let has_tools = !self.task.compares_tokens() || self.reference_program().is_some() || self.grader.is_some();
        has_tools
            || !self.validators.is_empty()
            || !self.model_solutions.is_empty()
            || matches!(self.time_limit, TimeLimit::Derived(_))
    }

    /// The time limit, given the one that is stored beside the revision.
    pub fn time_ms(&self, derived_ms: Option<u64>) -> Option<u64> {
        match self.time_limit {
            TimeLimit::StatedMs(ms) => Some(ms),
            TimeLimit::Derived(_) | TimeLimit::Unstated => derived_ms,
        }
    }

    /// What an input that is no test is run with: the setup of the last test, without its own files.
    pub fn usual_setup(&self) -> Setup {
        let setup = self.tests.last().map(|test| test.setup.clone()).unwrap_or_default();
        Setup {
            files: Files::new(),
            ..setup
        }
    }

    pub fn comparison(&self, test: &Test) -> Comparison {
        test.setup.compare.unwrap_or(self.compare)
    }

    /// The innermost group that holds a test.
    pub fn group_of(&self, test: &str) -> Option<&Group> {
        self.groups.iter().rfind(|group| group.holds(test))
    }

    /// The names of the groups within `secret`, from there.
    pub fn secret_groups(&self) -> impl Iterator<Item = &str> {
        self.groups
            .iter()
            .filter_map(|group| group.name.strip_prefix("secret/"))
    }

    pub fn gives_full_feedback(&self, test: &Test) -> bool {
        test.setup
            .full_feedback
            .unwrap_or(self.full_feedback || test.is_sample())
    }

    /// Whether answer files are graded by comparing tokens and counting tests, and nothing more.
    pub fn is_plainly_compared(&self) -> bool {
        self.task.compares_tokens() && self.groups.is_empty()
    }

    /// Whether grading answer files may run a program.
    pub fn answers_need_programs(&self) -> bool {
        !self.is_plainly_compared() || self.reference_program().is_some()
    }
}
