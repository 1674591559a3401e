//! `problem.toml`.

use std::path::Path;

use serde::Deserialize;

use super::{Problem, Solver};
use crate::compare::Comparison;
use crate::model::Kind;
use crate::reference::{self, BUILT_IN};
use crate::text::{TomlError, read_toml};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub title: Option<String>,
    pub source: Option<String>,
    #[serde(default = "answers_only")]
    pub accepts: Vec<Kind>,
    #[serde(default)]
    pub compare: Comparison,
    pub reference: Option<BuiltIn>,
}

fn answers_only() -> Vec<Kind> {
    vec![Kind::Answers]
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct BuiltIn(pub Solver);

impl TryFrom<String> for BuiltIn {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let Some(solver) = reference::built_in(&name) else {
            let known: Vec<_> = BUILT_IN.iter().map(|solver| format!("`{}`", solver.name())).collect();
            return Err(format!("unknown reference `{name}`, expected {}", known.join(" or ")));
        };
        Ok(Self(Solver::BuiltIn { name, version: solver.version() }))
    }
}

impl Manifest {
    pub const FILE_NAME: &str = "problem.toml";

    pub fn read(folder: &Path) -> Result<Self, TomlError> {
        read_toml(&folder.join(Self::FILE_NAME))
    }

    /// The problem of that name, as yet without a statement or tests.
    pub fn into_problem(self, name: &str) -> Problem {
        Problem {
            title: self.title.unwrap_or_else(|| name.into()),
            source: self.source,
            statement: None,
            accepts: self.accepts,
            compare: self.compare,
            reference: self.reference.map(|reference| reference.0),
            tests: Vec::new(),
        }
    }
}
