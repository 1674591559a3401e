//! The programs that belong to a problem.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Problem;
use crate::model::ContentHash;
use crate::reference::{self, Reference};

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

impl Program {
    /// Whether it is written as a submission is, and so needs the files that the problem adds to those.
    pub fn is_example(&self) -> bool {
        self.name.starts_with("submissions/")
    }

    /// Whether this is the name of its file or folder, with or without the extension.
    pub fn is_called(&self, name: &str) -> bool {
        let own = crate::text::split_last(&self.name).1;
        own == name || own.split('.').next() == Some(name)
    }
}

/// What makes the expected outputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    BuiltIn { name: String, version: u32 },
    Program { digest: ContentHash, program: Program },
}

impl Solver {
    pub fn of_program(program: Program, problem: &Problem) -> Self {
        let digest = match program.is_example() && !problem.includes.is_empty() {
            true => ContentHash::of_facts(&(&program.files, &problem.includes, &problem.submit_as)),
            false => ContentHash::of_facts(&program.files),
        };
        Self::Program { digest, program }
    }

    /// It differs between any two solvers that may give different outputs.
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
