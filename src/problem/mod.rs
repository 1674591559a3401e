//! A problem: what it is made of, how its folder is read and edited, and what its tests are called.

pub mod bundled;
mod edit;
mod error;
mod listing;
mod manifest;
pub mod matching;
pub mod pairing;
mod read;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::compare::Comparison;
use crate::model::{ContentHash, Kind, RevisionId};
use crate::reference::{self, Reference};
use crate::text::listed;

pub use edit::LockedFolder;
pub use error::{Faults, FolderFault, io_fault};
pub use listing::{Listing, Stamp, problem_names};
pub use manifest::Manifest;
pub use read::{Known, Reading, Validator};

/// Everything that judging and showing a problem depend on. Contents are named by their hashes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub title: String,
    pub source: Option<String>,
    pub statement: Option<ContentHash>,
    pub accepts: Vec<Kind>,
    pub compare: Comparison,
    pub reference: Option<Solver>,
    /// In judging order.
    pub tests: Vec<Test>,
}

/// What makes the expected outputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    BuiltIn { name: String, version: u32 },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// The path under `data/`, without the extension.
    pub name: String,
    pub input: ContentHash,
    /// The `.ans` file. Where there is a reference, it is only a cross-check.
    pub answer: Option<ContentHash>,
}

/// A problem as it was at one time. It never changes.
#[derive(Debug)]
pub struct Revision {
    pub id: RevisionId,
    pub hash: ContentHash,
    /// The problem's name.
    pub name: String,
    pub problem: Problem,
}

impl Solver {
    /// The name under which its outputs are stored.
    pub fn key(&self) -> String {
        let Self::BuiltIn { name, version } = self;
        format!("{name}@{version}")
    }

    /// The code, if this release has it.
    pub fn built_in(&self) -> Option<&'static dyn Reference> {
        let Self::BuiltIn { name, version } = self;
        reference::built_in(name).filter(|solver| solver.version() == *version)
    }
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

impl Problem {
    /// For each test, the index of the test of `earlier` that has the same input. An answer to
    /// that one answers this one, whatever the test is called now.
    pub fn counterparts(&self, earlier: &Self) -> Vec<Option<usize>> {
        let mut by_name = HashMap::new();
        let mut by_input = HashMap::new();
        for (index, test) in earlier.tests.iter().enumerate() {
            by_name.insert((&test.name, &test.input), index);
            by_input.entry(&test.input).or_insert(index);
        }
        let counterpart = |test: &Test| by_name.get(&(&test.name, &test.input)).or(by_input.get(&test.input)).copied();
        self.tests.iter().map(counterpart).collect()
    }

    /// Whether some input here is not among those of `earlier`.
    pub fn has_tests_beyond(&self, earlier: &Self) -> bool {
        let inputs: HashSet<_> = earlier.tests.iter().map(|test| &test.input).collect();
        self.tests.iter().any(|test| !inputs.contains(&test.input))
    }

    /// What decides the expected output of `test`, apart from its input.
    pub fn expectation(&self, test: &Test) -> (Option<&Solver>, Option<ContentHash>) {
        (self.reference.as_ref(), test.answer.filter(|_| self.reference.is_none()))
    }

    /// How this differs from `earlier`, for a person. `None` if judging is the same.
    pub fn changes_since(&self, earlier: &Self) -> Option<String> {
        let [now, before] = [self, earlier]
            .map(|problem| (problem.tests.iter()).map(|test| (test.name.as_str(), test)).collect::<HashMap<_, _>>());
        let differs =
            |test: &Test, old: &Test| test.input != old.input || self.expectation(test).1 != earlier.expectation(old).1;
        let names = |problem: &Self, chosen: &dyn Fn(&Test) -> bool| {
            listed(problem.tests.iter().filter(|test| chosen(test)).map(|test| &test.name))
        };
        let parts = [
            ("added", names(self, &|test| !before.contains_key(&*test.name))),
            ("removed", names(earlier, &|test| !now.contains_key(&*test.name))),
            ("changed", names(self, &|test| before.get(&*test.name).is_some_and(|old| differs(test, old)))),
        ];
        let mut changes: Vec<_> = (parts.iter().filter(|(_, names)| !names.is_empty()))
            .map(|(verb, names)| format!("{verb} {names}"))
            .collect();
        changes.extend((self.compare != earlier.compare).then(|| "changed the comparison".into()));
        changes.extend((self.reference != earlier.reference).then(|| "changed the reference".into()));
        (!changes.is_empty()).then(|| changes.join("; "))
    }
}
