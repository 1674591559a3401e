//! A problem as it is stored: JSON, beside the number of its version.
//!
//! Every version that has been released stays readable. A change to what the JSON means needs a new
//! number, so that a worker of an earlier release leaves such a problem alone.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    Checker, Files, Group, Limits, PackageFormat, Problem, Program, Protocol, Scoring, Solver, Statement,
    StatementText, TaskSettings, Test, TextFormat, TimeDerivation, TimeLimit,
};
use crate::compare::Comparison;
use crate::model::{ContentHash, Kind};

/// The version that this release writes.
pub const VERSION: u64 = 2;

#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    #[error(
        "the problem is stored as version {0}, by a newer release of judged; this one reads up to version {VERSION}"
    )]
    Newer(u64),
    #[error("a stored problem is damaged: {0}")]
    Damaged(String),
}

impl From<serde_json::Error> for SpecError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl Problem {
    pub fn to_spec(&self) -> String {
        serde_json::to_string(self).expect("a problem is plain data")
    }

    /// The hash that names it as a revision.
    pub fn hash(&self) -> ContentHash {
        ContentHash::of(self.to_spec().as_bytes())
    }

    pub fn from_spec(version: u64, json: &str) -> Result<Self, SpecError> {
        match version {
            1 => serde_json::from_str::<Version1>(json)?.upgraded(),
            VERSION => Ok(serde_json::from_str(json)?),
            newer => Err(SpecError::Newer(newer)),
        }
    }
}

#[derive(Deserialize)]
struct Version1 {
    title: String,
    source: Option<String>,
    statement: Option<ContentHash>,
    statement_is_tex: bool,
    dialogues: Vec<ContentHash>,
    accepts: Vec<Kind>,
    languages: Option<Vec<String>>,
    limits: Version1Limits,
    derivation: Option<TimeDerivation>,
    compare: Comparison,
    checking: Version1Checking,
    reference: Option<Solver>,
    model_solutions: Vec<Program>,
    validators: Vec<Program>,
    generator: Option<Program>,
    includes: BTreeMap<String, Files>,
    scoring: Scoring,
    groups: Vec<Group>,
    grader: Option<Program>,
    full_feedback: bool,
    warnings: Vec<String>,
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Version1Limits {
    time_ms: Option<u64>,
    #[serde(flatten)]
    others: Limits,
}

#[derive(Deserialize)]
struct Version1Checking {
    programs: Vec<Program>,
    protocol: Protocol,
    interactive: bool,
}

impl Version1 {
    fn upgraded(mut self) -> Result<Problem, SpecError> {
        let checker = Checker {
            programs: self.checking.programs,
            protocol: self.checking.protocol,
        };
        let task = TaskSettings {
            checker,
            is_interactive: self.checking.interactive,
            accepts: self.accepts,
        };
        let time_limit = match (self.derivation, self.limits.time_ms) {
            (Some(derivation), _) => TimeLimit::Derived(derivation),
            (None, Some(ms)) => TimeLimit::StatedMs(ms),
            (None, None) => TimeLimit::Unstated,
        };
        // Version 1 stored each test's share of its group, which now follows from the tests that count.
        if self.scoring == Scoring::Modern {
            self.groups.iter_mut().for_each(|group| group.accept_score = None);
        }
        // Version 1 kept one text, and not what it was called.
        let (path, format) = match self.statement_is_tex {
            true => ("statement/problem.en.tex", TextFormat::Tex),
            false => ("statement/problem.en.md", TextFormat::Markdown),
        };
        let text = |content| StatementText {
            path: path.into(),
            language: "en".into(),
            format,
            content,
        };
        Ok(Problem {
            title: self.title,
            source: self.source,
            statement: Statement {
                texts: self.statement.map(text).into_iter().collect(),
                interactions: (1..)
                    .map(|number| format!("sample/{number}"))
                    .zip(self.dialogues)
                    .collect(),
                ..Statement::default()
            },
            format: PackageFormat::Unrecorded,
            task: task
                .try_into()
                .map_err(|cause: &str| SpecError::Damaged(cause.into()))?,
            languages: self.languages,
            time_limit,
            limits: self.limits.others,
            compare: self.compare,
            reference: self.reference,
            model_solutions: self.model_solutions,
            validators: self.validators,
            generator: self.generator,
            includes: self.includes,
            submit_as: BTreeMap::new(),
            scoring: self.scoring,
            groups: self.groups,
            grader: self.grader,
            full_feedback: self.full_feedback,
            warnings: self.warnings,
            tests: self.tests,
        })
    }
}
