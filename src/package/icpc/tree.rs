//! The settings under `data/`: `testdata.yaml`, `test_group.yaml` and each test's own.

use std::collections::{BTreeMap, BTreeSet};

use super::unsupported;
use super::yaml::{self, Node};
use crate::package::error::FolderFault;
use crate::package::reader::Reader;
use crate::text::split_last;

/// The first [`LEGACY_SCORING`] are those by which the legacy format adds results up.
#[rustfmt::skip]
pub const KEYS: [&str; 22] = [
    "on_reject", "grading", "grader_flags", "accept_score", "reject_score", "range",
    "max_score", "score_aggregation", "require_pass", "scoring", "args", "full_feedback", "hint", "description",
    "input_validator_flags", "input_validator_args", "output_validator_flags", "output_validator_args",
    "input_visualizer_args", "output_visualizer_args", "static_validator_args", "static_validation_score",
];
const LEGACY_SCORING: usize = 6;

/// By the name of each folder and test that has any settings.
pub struct Tree(BTreeMap<String, Node>);

/// A name, then each folder above it up to the root's empty one.
pub fn upwards(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| (!name.is_empty()).then(|| split_last(name).0))
}

impl Tree {
    pub fn read(reader: &Reader, folders: &BTreeSet<&str>, tests: &[String]) -> Result<Self, FolderFault> {
        let files_of = |folder| {
            ["test_group", "testdata"].map(|file| (folder, format!("data/{folder}/{file}.yaml").replace("//", "/")))
        };
        let of_folders = folders.iter().copied().flat_map(files_of);
        let of_tests = tests.iter().map(|name| (&**name, format!("data/{name}.yaml")));
        let mut tree = BTreeMap::new();
        for (name, file) in of_folders.chain(of_tests) {
            if !reader.has(&file) || tree.contains_key(name) {
                continue;
            }
            let keys = yaml::read(reader, &file)?;
            let elsewhere = [
                (
                    &["validator_flags", "validation", "limits", "type"][..],
                    "in problem.yaml",
                ),
                (
                    &["score"],
                    "in submissions.yaml, and a group's points are its `max_score`",
                ),
            ];
            keys.check_keys(reader, &KEYS, &elsewhere)?;
            if keys.get("static_validation_score").is_some() {
                return Err(unsupported(reader, &file, "static validation"));
            }
            tree.insert(name.into(), keys);
        }
        Ok(Self(tree))
    }

    pub fn has_settings(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn has_legacy_scoring(&self) -> bool {
        let has_any = |keys: &Node| KEYS[..LEGACY_SCORING].iter().any(|key| keys.get(key).is_some());
        self.0.values().any(has_any)
    }

    pub fn own(&self, name: &str, key: &str) -> Option<&Node> {
        self.0.get(name)?.get(key)
    }

    /// The nearest value under any of these keys.
    pub fn inherited(&self, name: &str, keys: &[&str]) -> Option<&Node> {
        upwards(name).find_map(|name| keys.iter().find_map(|key| self.own(name, key)))
    }

    /// A fault in the nearest file of settings.
    pub fn invalid(&self, reader: &Reader, name: &str, cause: impl ToString) -> FolderFault {
        match upwards(name).find_map(|name| self.0.get(name)) {
            Some(keys) => keys.invalid(reader, cause),
            None => reader.invalid(super::FILE_NAME, cause),
        }
    }
}
