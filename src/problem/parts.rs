//! The parts of a [`Problem`](super::Problem). Their JSON is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::compare::Comparison;
use crate::model::ContentHash;
use crate::reference::{self, Reference};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Files by their paths.
pub type Files = BTreeMap<String, ContentHash>;

/// A program that belongs to the problem.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// Its path in the problem's folder.
    pub name: String,
    pub files: Files,
    /// Where the extensions are not to decide.
    pub language: Option<String>,
    pub entry: Option<String>,
}

/// What makes the expected outputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    BuiltIn { name: String, version: u32 },
    Program { digest: ContentHash, program: Program },
}

impl Solver {
    pub fn of_program(program: Program) -> Self {
        let digest = ContentHash::of(&serde_json::to_vec(&program.files).expect("names and hashes are JSON"));
        Self::Program { digest, program }
    }

    /// The name under which its outputs are stored.
    pub fn key(&self) -> String {
        match self {
            Self::BuiltIn { name, version } => format!("{name}@{version}"),
            Self::Program { digest, .. } => digest.to_string(),
        }
    }

    pub fn name(&self) -> &str {
        let (Self::BuiltIn { name, .. }
        | Self::Program {
            program: Program { name, .. },
            ..
        }) = self;
        name
    }

    /// The code, if it is built in and this release has it.
    pub fn built_in(&self) -> Option<&'static dyn Reference> {
        let Self::BuiltIn { name, version } = self else {
            return None;
        };
        reference::built_in(name).filter(|solver| solver.version() == *version)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Icpc,
    Testlib,
}

/// How outputs are judged where the token comparison does not do it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checking {
    /// All must accept.
    pub programs: Vec<Program>,
    pub protocol: Protocol,
    /// The one checker talks to the submission while it runs.
    pub interactive: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// CPU time for each test. Absent if it is derived.
    pub time_ms: Option<u64>,
    /// By language, in place of `time_ms`.
    pub time_ms_for: BTreeMap<String, u64>,
    pub memory_mib: u64,
    pub output_mib: u64,
    pub code_kib: u64,
    pub compile_s: u64,
    pub compile_mib: u64,
    /// For checkers, validators, generators and the reference.
    pub tool_s: u64,
    pub tool_mib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time_ms: Some(2000),
            time_ms_for: BTreeMap::new(),
            memory_mib: 256,
            output_mib: 64,
            code_kib: 256,
            compile_s: 30,
            compile_mib: 2048,
            tool_s: 60,
            tool_mib: 2048,
        }
    }
}

/// How the time limit follows from the example submissions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TimeDerivation {
    /// Times the slowest run of any of `programs`, rounded up to a multiple of the resolution.
    pub multiplier: f64,
    pub resolution_ms: u64,
    pub programs: Vec<Program>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// The path under `data/`, without the extension.
    pub name: String,
    pub input: ContentHash,
    /// The `.ans` file. Where there is a reference, it is only a cross-check.
    pub answer: Option<ContentHash>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub setup: Setup,
}

/// What a package can set for one test or its group.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// In place of the problem's.
    #[serde(skip_serializing_if = "is_default")]
    pub compare: Option<Comparison>,
    #[serde(skip_serializing_if = "is_default")]
    pub checker_arguments: Vec<String>,
    /// By the validator's name, or under the empty name for all.
    #[serde(skip_serializing_if = "is_default")]
    pub validator_arguments: BTreeMap<String, Vec<String>>,
    /// For the submission, as are the files.
    #[serde(skip_serializing_if = "is_default")]
    pub arguments: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub files: Files,
    #[serde(skip_serializing_if = "is_default")]
    pub full_feedback: Option<bool>,
}

impl AsRef<str> for Test {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl Test {
    pub fn is_sample(&self) -> bool {
        self.name.starts_with("sample/")
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scoring {
    #[default]
    PassFail,
    /// By the legacy rules, with the groups' fixed scores.
    Legacy,
    /// By the legacy rules, where the checker may give the score.
    LegacyChecker,
    /// By the rules of 2025-09.
    Modern,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictRule {
    #[default]
    WorstError,
    FirstError,
    AlwaysAccept,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScoreRule {
    #[default]
    Sum,
    Avg,
    Min,
    Max,
    /// The group's maximum, or nothing.
    PassFail,
}

/// How the results of the tests and groups in one folder add up.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// The path under `data/`, which is empty for the root.
    pub name: String,
    pub stops_at_failure: bool,
    pub verdict: VerdictRule,
    pub accepts_if_any: bool,
    pub ignores_sample: bool,
    pub score: ScoreRule,
    /// What an accepted test scores unless its checker says. Absent if the checker must say.
    pub accept_score: Option<f64>,
    pub reject_score: f64,
    pub max_score: Option<f64>,
    /// Groups that must be accepted for this one to be run.
    pub requires: Vec<String>,
    /// Present if the problem's own grader adds this group up.
    pub grader_arguments: Option<Vec<String>>,
}

impl Group {
    /// Whether the test or group of this name lies somewhere within.
    pub fn holds(&self, name: &str) -> bool {
        self.name.is_empty() && !name.is_empty()
            || name.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with('/'))
    }
}
