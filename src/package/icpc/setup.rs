//! What each test is run with: its arguments, its files, and the flags of the validators.

use std::collections::BTreeMap;

use super::Settings;
use super::tree::Tree;
use super::yaml::Node;
use crate::compare::{Comparison, FlagError};
use crate::package::error::FolderFault;
use crate::package::reader::Reader;
use crate::problem::{PackageFormat, Problem, Program, Setup};
use crate::text::{did_you_mean, printable, split_last};

/// Flags that are words for every validator, or a map from names to words. The legacy format writes a
/// map of one as `name` and `flags`. Words for all are under the empty name.
fn by_validator(flags: &Node) -> BTreeMap<String, Vec<String>> {
    match flags.text_of("name") {
        Some(name) => [(name.into(), flags.words_of("flags"))].into(),
        None if flags.get("flags").is_some() => [(String::new(), flags.words_of("flags"))].into(),
        None if flags.is_map() => flags
            .entries()
            .map(|(name, words)| (name.into(), words.words()))
            .collect(),
        None => [(String::new(), flags.words())].into(),
    }
}

fn named<'a>(reader: &Reader, programs: &'a [Program], name: &str, flags: &Node) -> Result<&'a Program, FolderFault> {
    programs.iter().find(|program| program.is_called(name)).ok_or_else(|| {
        let hint = did_you_mean(name, programs.iter().map(|program| split_last(&program.name).1));
        flags.invalid(reader, format!("there is no validator `{}`{hint}", printable(name)))
    })
}

impl Settings {
    /// The problem's comparison, changed by a group's flags.
    pub(super) fn comparison(&self, own: &[String], format: PackageFormat) -> Result<Comparison, FlagError> {
        let flags = self.flags.iter().chain(own).map(String::as_str);
        // The legacy validator lets a later tolerance replace an earlier one.
        Comparison::from_flags(flags, format == PackageFormat::Legacy)
    }

    pub(super) fn setup(
        &self,
        reader: &mut Reader,
        tree: &Tree,
        name: &str,
        problem: &Problem,
    ) -> Result<Setup, FolderFault> {
        let mut setup = Setup {
            arguments: tree.inherited(name, &["args"]).map(Node::words).unwrap_or_default(),
            files: reader.data_files(&format!("data/{name}.files"))?,
            full_feedback: tree.inherited(name, &["full_feedback"]).and_then(Node::flag),
            ..Setup::default()
        };
        if let Some(flags) = tree.inherited(name, &["input_validator_args", "input_validator_flags"]) {
            setup.validator_arguments = by_validator(flags);
            for name in setup.validator_arguments.keys().filter(|name| !name.is_empty()) {
                named(reader, &problem.validators, name, flags)?;
            }
        }

        let checkers = problem.task.checkers();
        let mut own_flags = Vec::new();
        if let Some(flags) = tree.inherited(name, &["output_validator_args", "output_validator_flags"]) {
            let mut by_checker = by_validator(flags);
            let checker;
            (checker, own_flags) = by_checker.pop_first().unwrap_or_default();
            if !by_checker.is_empty() {
                return Err(flags.invalid(reader, "it must be a list of flags, or a map of `name` and `flags`"));
            }
            if !checker.is_empty() && checkers.len() > 1 {
                setup.checker = Some(named(reader, checkers, &checker, flags)?.name.clone());
            }
        }
        if !checkers.is_empty() {
            setup.checker_arguments = [self.flags.clone(), own_flags].concat();
        } else if !own_flags.is_empty() {
            let compare = self.comparison(&own_flags, problem.format);
            let compare = compare.map_err(|error| tree.invalid(reader, name, error))?;
            setup.compare = Some(compare).filter(|compare| *compare != problem.compare);
        }
        Ok(setup)
    }
}
