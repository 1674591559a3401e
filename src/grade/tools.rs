//! Builds and runs a problem's own programs: validators, the generator and the reference.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::{GradeError, Grader, Result, fault};
use crate::language::{Built, DiskCache, Invocation, LanguageError, NoLanguage, SourceFile, Sources};
use crate::model::ContentHash;
use crate::problem::{Files, Program, Setup};
use crate::sandbox::{End, Report, RunLimits, signal_name};
use crate::text::sentence;
use crate::text::split_last;

/// A generated test or an expected output may be this large.
const TOOL_OUTPUT: u64 = 512 << 20;
pub(super) const VALID: i32 = 42;

/// Applies `work` to every item on so many threads, and keeps the order.
pub fn in_parallel<T: Sync, R: Send>(threads: usize, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_items = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices
            .map_while(|index| Some((index, work(items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads.min(items.len())).map(|_| scope.spawn(take_items)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// How a run ended, and the last thing that it said.
pub(super) fn ending(report: &Report) -> String {
    let end = match report.end {
        End::Exited(code) => format!("exit code {code}"),
        End::Signalled(signal) => signal_name(signal),
        End::CpuLimit => "it ran out of time".into(),
        End::WallLimit => "it slept or waited for too long".into(),
        End::MemoryLimit => "it ran out of memory".into(),
        End::OutputLimit => "it wrote too much".into(),
    };
    // Python names the exception last, and the others name it first.
    let mut lines = report.stderr.lines().filter(|line| !line.trim().is_empty());
    let telling = lines.clone().find(|line| {
        ["Exception in thread", "panic:", "Error:"]
            .iter()
            .any(|start| line.starts_with(start))
    });
    match telling.or_else(|| lines.rfind(|line| !line.starts_with("note:") && !line.starts_with("Node.js"))) {
        Some(line) => format!("{end}: {}", sentence(line.as_bytes())),
        None => end,
    }
}

impl Grader<'_> {
    pub(super) fn load(&self, files: &Files) -> Result<Vec<SourceFile>> {
        files
            .iter()
            .map(|(path, &hash)| {
                Ok(SourceFile {
                    path: path.clone(),
                    bytes: self.materials.content(hash)?.to_vec(),
                })
            })
            .collect()
    }

    pub(super) fn language_of(&self, program: &Program, files: &[SourceFile]) -> Result<String> {
        if let Some(language) = &program.language {
            return Ok(language.clone());
        }
        let unknown = |cause: NoLanguage| LanguageError::Unavailable {
            language: program.name.clone(),
            cause: cause.to_string(),
        };
        Ok(self.toolbox.languages.of_tool(files).map_err(unknown)?.into())
    }

    pub(super) fn sources(&self, language: String, files: Vec<SourceFile>, entry: Option<String>) -> Sources {
        let limits = &self.problem.limits;
        Sources {
            language,
            files,
            entry,
            time: Duration::from_secs(limits.compile_s),
            memory: limits.compile_mib << 20,
        }
    }

    /// Builds one of the problem's programs, once.
    pub fn tool(&self, program: &Program) -> Result<Arc<Built>> {
        self.tools.get_or_insert_with(&program.name, || {
            let files = self.load(&program.files)?;
            let sources = self.sources(self.language_of(program, &files)?, files, program.entry.clone());
            self.toolbox
                .compile(sources, true, self.must_stop)?
                .map_err(|message| fault(&program.name, format!("does not compile:\n{message}")))
        })
    }

    pub(super) fn tool_invocation(&self, arguments: Vec<String>) -> Invocation<'_> {
        let time = Duration::from_secs(self.problem.limits.tool_s);
        let limits = RunLimits {
            cpu: time,
            wall: 2 * time,
            memory: self.problem.limits.tool_mib << 20,
            output: TOOL_OUTPUT,
            processes: true,
        };
        Invocation {
            arguments,
            ..Invocation::new(limits, self.must_stop)
        }
    }

    /// What a program that must exit with 0 prints, and its CPU time.
    pub fn output_of(&self, program: &Program, arguments: Vec<String>, input: &[u8]) -> Result<(Vec<u8>, Duration)> {
        let (report, output) = self
            .toolbox
            .run_on(&*self.tool(program)?, input, self.tool_invocation(arguments))?;
        match report.end {
            End::Exited(0) => Ok((output, report.cpu)),
            _ => Err(fault(&program.name, format!("failed: {}", ending(&report)))),
        }
    }

    /// The input validators that can be run here, and a sentence for each that cannot.
    pub fn validators(&self) -> Result<(Vec<&Program>, Vec<String>)> {
        let mut usable = Vec::new();
        let mut unusable = Vec::new();
        for validator in &self.problem.validators {
            match self.tool(validator) {
                Ok(_) => usable.push(validator),
                Err(GradeError::Language(LanguageError::Unavailable { cause, .. })) => {
                    unusable.push(format!("{} was not run: {cause}", validator.name))
                }
                Err(error @ GradeError::Problem { .. }) => {
                    unusable.push(format!("an input validator was not run: {error}"))
                }
                Err(error) => return Err(error),
            }
        }
        Ok((usable, unusable))
    }

    /// The first validator's objection to an input, if any has one. `input` is called only for a
    /// validator that has not passed it before.
    pub fn objection(
        &self,
        validators: &[&Program],
        setup: &Setup,
        hash: ContentHash,
        input: impl Fn() -> Result<Arc<Vec<u8>>>,
    ) -> Result<Option<String>> {
        for validator in validators {
            let name = split_last(&validator.name).1;
            let given = [name, name.split('.').next().unwrap_or(name), ""]
                .into_iter()
                .find_map(|name| setup.validator_arguments.get(name));
            let arguments: Vec<_> = given.into_iter().flatten().chain(&setup.arguments).cloned().collect();
            let built = self.tool(validator)?;
            let key = DiskCache::key(&(built.identity, hash, &arguments));
            if self.toolbox.cache.value(key) == Some(VALID) {
                continue;
            }
            let (mut report, output) = self
                .toolbox
                .run_on(&built, &input()?, self.tool_invocation(arguments))?;
            if report.end != End::Exited(VALID) {
                report.stderr.insert_str(0, &format!("{}\n", sentence(&output)));
                return Ok(Some(format!("{name} rejects it ({})", ending(&report))));
            }
            self.toolbox.cache.put_value(key, &VALID);
        }
        Ok(None)
    }

    /// The program that makes the answers of new tests: the reference, or else the first model
    /// solution that can be run here.
    pub fn answer_maker(&self) -> Result<Option<&Program>> {
        if let Some(program) = self.problem.reference_program() {
            return Ok(Some(program));
        }
        for program in &self.problem.model_solutions {
            match self.tool(program) {
                Ok(_) => return Ok(Some(program)),
                Err(GradeError::Language(LanguageError::Unavailable { .. }) | GradeError::Problem { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }
}
