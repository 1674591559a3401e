//! Runs a built program in the sandbox, by its language's recipe.

use std::os::fd::OwnedFd;

use super::{Built, MustStop, Result, SCRIPTS, Toolbox, Toolchain};
use crate::sandbox::{BOX, Bundle, Command, End, Report, Run, RunLimits, Step, contents_of, memory_file};

/// One run of a built program.
#[derive(Clone)]
pub struct Invocation<'a> {
    pub arguments: Vec<String>,
    /// Its runtime's allowance is added to the memory.
    pub limits: RunLimits,
    pub files: Option<&'a Bundle>,
    pub collect: Option<&'a str>,
    pub survive_closed_pipe: bool,
    pub must_stop: MustStop<'a>,
}

impl<'a> Invocation<'a> {
    pub fn new(limits: RunLimits, must_stop: MustStop<'a>) -> Self {
        Self {
            arguments: Vec::new(),
            limits,
            files: None,
            collect: None,
            survive_closed_pipe: false,
            must_stop,
        }
    }
}

impl Toolchain {
    /// Fills in a recipe's words.
    pub(super) fn command(&self, words: &[String], main: &str, sources: &[String], limits: RunLimits) -> Command {
        let tool = self.tool.to_string_lossy();
        let bin = self.bin.to_string_lossy();
        let mib = limits.memory >> 20;
        // Java takes no stack above 1 GiB.
        let numbers = [
            ("{memory_mib}", mib),
            ("{stack_mib}", mib.min(1024)),
            ("{stack_kib}", mib.min(1024) << 10),
        ];
        let fill = |word: &String| {
            let word = numbers.iter().fold(word.clone(), |word, (name, number)| {
                word.replace(name, &number.to_string())
            });
            word.replace("{tool}", &tool)
                .replace("{bin}", &bin)
                .replace("{main}", main)
        };
        let path = format!("{bin}:/usr/local/bin:/usr/bin:/bin");
        let common = [("PATH", &*path), ("HOME", BOX), ("TMPDIR", BOX), ("LC_ALL", "C.UTF-8")]
            .map(|(name, value)| (name.into(), value.into()));
        Command {
            arguments: words
                .iter()
                .flat_map(|word| {
                    if word == "{sources}" {
                        sources.to_vec()
                    } else {
                        vec![fill(word)]
                    }
                })
                .collect(),
            environment: common
                .into_iter()
                .chain(
                    self.recipe
                        .environment
                        .iter()
                        .map(|(name, value)| (name.clone(), fill(value))),
                )
                .collect(),
            limits,
            collect: None,
            merge_output: false,
            survive_closed_pipe: false,
        }
    }
}

impl Toolbox {
    pub fn run(&self, built: &Built, [stdin, stdout]: [OwnedFd; 2], invocation: Invocation) -> Result<Report> {
        let toolchain = &built.toolchain;
        let mut command = toolchain.command(&toolchain.recipe.run, &built.main, &[], invocation.limits);
        command.arguments.extend(invocation.arguments);
        command.limits.memory += toolchain.recipe.extra_memory_mib << 20;
        command.limits.processes |= toolchain.language == SCRIPTS;
        command.collect = invocation.collect.map(String::from);
        command.survive_closed_pipe = invocation.survive_closed_pipe;
        let bundles = [&built.files].into_iter().chain(invocation.files).collect();
        let mut report = self.sandbox.run(Run {
            view: &toolchain.view,
            command,
            bundles,
            stdin,
            stdout,
            must_stop: invocation.must_stop,
        })?;
        let has_failed = matches!(report.end, End::Exited(1..) | End::Signalled(_));
        if has_failed
            && toolchain
                .recipe
                .out_of_memory
                .iter()
                .any(|words| report.stderr.contains(words))
        {
            report.end = End::MemoryLimit;
        }
        Ok(report)
    }

    /// Runs with `input` as standard input, and also returns standard output.
    pub fn run_on(&self, built: &Built, input: &[u8], invocation: Invocation) -> Result<(Report, Vec<u8>)> {
        let output = memory_file(None)?;
        let streams = [
            memory_file(Some(&[input]))?.into(),
            output.try_clone().step("copy a descriptor")?.into(),
        ];
        Ok((self.run(built, streams, invocation)?, contents_of(&output)?))
    }
}
