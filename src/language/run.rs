//! Runs a built program in the sandbox, by its language's recipe.

use std::os::fd::OwnedFd;
use std::time::Duration;

use super::role::stem_of;
use super::{Built, MustStop, Result, SCRIPTS, Toolbox, Toolchain};
use crate::content::Content;
use crate::sandbox::{BOX, Bundle, Command, End, Report, Run, RunLimits, Step, TMP, memory_file, undisturbed};
use crate::text::split_last;

/// For a toolchain's own work, which no problem sets limits for.
pub(super) const GENEROUS: RunLimits = RunLimits {
    cpu: Duration::from_secs(120),
    wall: Duration::from_secs(600),
    memory: 2 << 30,
    output: 512 << 20,
    processes: true,
};

/// One run of a built program.
#[derive(Clone)]
pub struct Invocation<'a> {
    pub arguments: Vec<String>,
    /// Its runtime's allowance is added to the memory.
    pub limits: RunLimits,
    /// More files, each with the folder that they go into.
    pub files: Vec<(&'a str, &'a Bundle)>,
    /// It is passed over for a language whose programs can be started only from their own folder.
    pub working_folder: &'a str,
    pub collect: Option<&'a str>,
    pub must_stop: MustStop<'a>,
}

impl<'a> Invocation<'a> {
    pub fn new(limits: RunLimits, must_stop: MustStop<'a>) -> Self {
        Self {
            arguments: Vec::new(),
            limits,
            files: Vec::new(),
            working_folder: BOX,
            collect: None,
            must_stop,
        }
    }
}

/// No name may look like an option or a file of options to a compiler.
fn as_argument(path: &str) -> String {
    if path.starts_with(char::is_alphanumeric) {
        path.into()
    } else {
        format!("./{path}")
    }
}

impl Toolchain {
    /// Fills in a recipe's words.
    pub(super) fn command(&self, words: &[String], main: &str, sources: &[String], limits: RunLimits) -> Command {
        let bin = self.bin.to_string_lossy();
        let memory_mib = limits.memory >> 20;
        let heap_extra_mib = self.recipe.extra_memory_mib / 2;
        // Java takes no stack above 1 GiB.
        let stack_mib = (limits.stack() >> 20).min(1024);
        // A submitter names `{main}`, so it is filled in last.
        let values = [
            ("{memory_mib}", memory_mib.to_string()),
            ("{heap_mib}", (memory_mib + heap_extra_mib).to_string()),
            ("{stack_mib}", stack_mib.to_string()),
            ("{stack_kib}", (stack_mib << 10).to_string()),
            ("{standard}", self.standard.clone()),
            ("{box}", BOX.into()),
            ("{tool}", self.tool.to_string_lossy().into()),
            ("{bin}", bin.clone().into()),
            (
                "{main}",
                if self.recipe.java_classes {
                    main.into()
                } else {
                    as_argument(main)
                },
            ),
        ];
        let fill = |word: &str| {
            let placeholders = values.iter();
            placeholders.fold(word.to_owned(), |word, (name, value)| word.replace(name, value))
        };
        let paths = sources.iter().map(String::as_str);
        let is_beside_main = |path: &&str| split_last(path).0 == split_last(main).0;
        let arguments = words.iter().flat_map(|word| match word.as_str() {
            "{sources}" => paths.clone().map(as_argument).collect(),
            "{siblings}" => paths.clone().filter(is_beside_main).map(as_argument).collect(),
            word => vec![fill(word)],
        });

        let path = format!("{bin}:/usr/local/bin:/usr/bin:/bin");
        let common = [
            ("PATH", &*path),
            ("HOME", TMP),
            ("TMPDIR", TMP),
            ("USER", "nobody"),
            ("LC_ALL", "C.UTF-8"),
            ("ONLINE_JUDGE", "true"),
        ];
        let mut environment: std::collections::BTreeMap<_, _> =
            common.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        environment.extend(
            self.recipe
                .environment
                .iter()
                .map(|(name, value)| (name.clone(), fill(value))),
        );
        Command {
            arguments: arguments.collect(),
            environment: environment.into_iter().collect(),
            limits,
            working_folder: BOX.into(),
            collect: None,
            merge_output: false,
        }
    }
}

impl Toolbox {
    pub fn run(&self, built: &Built, [stdin, stdout]: [OwnedFd; 2], invocation: &Invocation) -> Result<Report> {
        let toolchain = &built.toolchain;
        let recipe = &toolchain.recipe;
        let is_package = stem_of(&built.main) == "__main__" && !recipe.run_package.is_empty();
        let words = if is_package { &recipe.run_package } else { &recipe.run };
        let mut command = toolchain.command(words, &built.main, &[], invocation.limits);
        command.arguments.extend_from_slice(&invocation.arguments);
        command.limits.memory += recipe.extra_memory_mib << 20;
        command.limits.processes |= toolchain.language == SCRIPTS;
        command.collect = invocation.collect.map(String::from);
        if words.iter().any(|word| word.contains("{box}")) {
            command.working_folder = invocation.working_folder.into();
        }
        let mut report = self.sandbox.run(Run {
            view: &toolchain.view,
            command,
            bundles: [&[(BOX, &built.files)], &invocation.files[..]].concat(),
            stdin,
            stdout,
            must_stop: invocation.must_stop,
        })?;
        let has_failed = matches!(report.end, End::Exited(1..) | End::Signalled(_));
        if has_failed && recipe.out_of_memory.iter().any(|words| report.stderr.contains(words)) {
            report.end = End::MemoryLimit;
        }
        Ok(report)
    }

    /// Runs with `input` as standard input, and also returns standard output.
    pub fn run_on(&self, built: &Built, input: &Content, invocation: &Invocation) -> Result<(Report, Content)> {
        let run = || {
            let output = memory_file(None)?;
            let streams = [
                memory_file(Some(std::slice::from_ref(input)))?.into(),
                output.try_clone().step("copy a descriptor")?.into(),
            ];
            let report = self.run(built, streams, invocation)?;
            Ok((report, Content::of_own_file(output).step("read output")?))
        };
        undisturbed(run, |(report, _)| report.was_disturbed)
    }
}
