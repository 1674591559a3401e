//! `problem.toml`: a whole problem's settings, or additions to a package's.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

use serde::Deserialize;

use super::error::FolderFault;
use super::reader::Reader;
use crate::compare::Comparison;
use crate::model::Kind;
use crate::problem::{Problem, Protocol, Scoring, Solver, TimeLimit};
use crate::reference::{self, BUILT_IN, Reference};
use crate::text::{TomlError, did_you_mean, is_invisible, printable, read_toml};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    title: Option<String>,
    source: Option<String>,
    accepts: Option<Vec<Kind>>,
    languages: Option<Vec<String>>,
    compare: Option<Comparison>,
    /// A built-in solver's name, or a program's path.
    reference: Option<String>,
    generator: Option<String>,
    checker: Option<String>,
    checker_protocol: Option<Protocol>,
    interactive: Option<bool>,
    scoring: Option<bool>,
    full_feedback: Option<bool>,
    #[serde(default)]
    submit_as: BTreeMap<String, String>,
    #[serde(default)]
    limits: ManifestLimits,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ManifestLimits {
    time_ms: Option<NonZeroU32>,
    #[serde(default)]
    time_ms_for: BTreeMap<String, NonZeroU32>,
    memory_mib: Option<NonZeroU32>,
    output_mib: Option<NonZeroU32>,
    code_kib: Option<NonZeroU32>,
    compile_s: Option<NonZeroU32>,
    compile_mib: Option<NonZeroU32>,
    tool_s: Option<NonZeroU32>,
    tool_mib: Option<NonZeroU32>,
}

fn set<T>(setting: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *setting = value;
    }
}

impl Manifest {
    pub const FILE_NAME: &str = "problem.toml";

    pub fn read(folder: &Path) -> Result<Self, TomlError> {
        read_toml(&folder.join(Self::FILE_NAME))
    }

    pub fn built_in(&self) -> Option<&'static dyn Reference> {
        reference::built_in(self.reference.as_ref()?)
    }

    pub(super) fn apply(self, reader: &mut Reader, problem: &mut Problem) -> Result<(), FolderFault> {
        let is_plain = |name: &str| {
            !name.is_empty()
                && !name.starts_with(['.', '-'])
                && !name.contains(['/', '\\'])
                && !name.contains(is_invisible)
        };
        if let Some(name) = self.submit_as.values().find(|name| !is_plain(name)) {
            let cause = format!(
                "`submit_as` takes the name of a file, such as solution.py, and not `{}`",
                printable(name)
            );
            return Err(reader.invalid(Self::FILE_NAME, cause));
        }
        problem.submit_as.clone_from(&self.submit_as);
        if let Some(solver) = self.built_in() {
            problem.reference = Some(Solver::BuiltIn {
                name: solver.name().into(),
                version: solver.version(),
            });
        } else if let Some(path) = &self.reference {
            let hint = did_you_mean(path, BUILT_IN.iter().map(|solver| solver.name()));
            let unknown =
                format!("the reference `{path}` is neither a built-in solver nor a program in the folder{hint}");
            let program = reader
                .program(path, false)
                .map_err(|_| reader.invalid(Self::FILE_NAME, unknown))?;
            problem.reference = Some(Solver::of_program(program, problem));
        }
        problem.generator = self.generator.map(|path| reader.program(&path, true)).transpose()?;
        if let Some(path) = self.checker {
            reader.task.checker.programs = vec![reader.program(&path, true)?];
        }
        if self.accepts.as_ref().is_some_and(Vec::is_empty) {
            return Err(reader.invalid(Self::FILE_NAME, "`accepts` needs \"programs\", \"answers\" or both"));
        }
        set(&mut reader.task.checker.protocol, self.checker_protocol);
        set(&mut reader.task.is_interactive, self.interactive);
        set(&mut problem.title, self.title);
        set(&mut problem.source, self.source.map(Some));
        set(&mut reader.task.accepts, self.accepts);
        set(&mut problem.languages, self.languages.map(Some));
        set(&mut problem.compare, self.compare);
        set(&mut problem.full_feedback, self.full_feedback);
        set(
            &mut problem.scoring,
            self.scoring
                .map(|scored| if scored { Scoring::Modern } else { Scoring::PassFail }),
        );

        let given = self.limits;
        let limits = &mut problem.limits;
        let number = |value: NonZeroU32| u64::from(value.get());
        set(
            &mut problem.time_limit,
            given.time_ms.map(number).map(TimeLimit::StatedMs),
        );
        limits.time_ms_for.extend(
            given
                .time_ms_for
                .into_iter()
                .map(|(language, time)| (language, number(time))),
        );
        for (limit, value) in [
            (&mut limits.memory_mib, given.memory_mib),
            (&mut limits.output_mib, given.output_mib),
            (&mut limits.code_kib, given.code_kib),
            (&mut limits.compile_s, given.compile_s),
            (&mut limits.compile_mib, given.compile_mib),
            (&mut limits.tool_s, given.tool_s),
            (&mut limits.tool_mib, given.tool_mib),
        ] {
            set(limit, value.map(number));
        }

        Ok(())
    }
}
