//! Builds and runs a problem's own programs: validators, the generator and the reference.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::ending::ending;
use super::protocol::{VALID, ending_of_validator};
use super::solution::Solution;
use super::{GradeError, Grader, Result, fault};
use crate::content::{Content, LARGEST_FILE};
use crate::language::{Built, DiskCache, Invocation, LanguageError, NoLanguage, SourceFile, Sources};
use crate::model::ContentHash;
use crate::problem::{Files, Program, Protocol, Setup};
use crate::sandbox::{BOX, Bundle, End, Report, RunLimits};
use crate::text::{sentence, split_last};

/// A generated test or an expected output may be this large.
const TOOL_OUTPUT: u64 = LARGEST_FILE;
/// How much of what a validator prints is looked at.
const PRINTED_BYTES: usize = 4096;

/// A program whose output is taken for a test's answer.
pub struct AnswerMaker<'a> {
    pub name: &'a str,
    pub built: Arc<Built>,
}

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

fn must_succeed(name: &str, report: &Report) -> Result<()> {
    match report.end {
        End::Exited(0) => Ok(()),
        _ => Err(fault(name, format!("failed: {}", ending(report)))),
    }
}

fn does_not_compile(program: &Program) -> impl FnOnce(String) -> GradeError {
    |message| fault(&program.name, format!("does not compile:\n{message}"))
}

impl Grader<'_> {
    pub(super) fn load(&self, files: &Files) -> Result<Vec<SourceFile>> {
        files
            .iter()
            .map(|(path, &hash)| {
                Ok(SourceFile {
                    path: path.clone(),
                    bytes: self.materials.content(hash)?.to_vec()?,
                })
            })
            .collect()
    }

    /// The files that a test gives to the programs that read its input.
    pub(super) fn files_of(&self, setup: &Setup) -> Result<Option<Bundle>> {
        if setup.files.is_empty() {
            return Ok(None);
        }
        let mut files = Vec::new();
        for (path, &hash) in &setup.files {
            files.push((path.as_str(), self.materials.content(hash)?));
        }
        Ok(Some(Bundle::of(files)?))
    }

    pub(super) fn language_of(&self, program: &Program, files: &[SourceFile]) -> Result<String> {
        let languages = &self.toolbox.languages;
        if let Some(named) = &program.language {
            return Ok(languages.named(named).unwrap_or(named).into());
        }
        let unknown = |cause: NoLanguage| LanguageError::Unavailable {
            language: program.name.clone(),
            cause: cause.to_string(),
        };
        let language = languages.of_tool(files).map_err(unknown)?;
        let preferred = languages
            .in_packages(language)
            .filter(|_| self.problem.format.is_package());
        Ok(preferred
            .filter(|name| self.toolbox.is_installed(name))
            .unwrap_or(language)
            .into())
    }

    pub(super) fn sources(&self, Solution { language, files, entry }: Solution) -> Sources {
        let limits = &self.problem.limits;
        Sources {
            language,
            files,
            entry,
            included: None,
            submit_as: None,
            time: Duration::from_secs(limits.compile_s),
            memory: limits.compile_mib << 20,
        }
    }

    /// Builds one of the problem's programs, once.
    pub fn tool(&self, program: &Program) -> Result<Arc<Built>> {
        self.tools.get_or_insert_with(&program.name, || {
            let solution = self.solution(program)?;
            let compiled = match program.is_example() {
                true => self.compile(&solution, true)?,
                false => self.toolbox.compile(self.sources(solution), true, self.must_stop)?,
            };
            compiled.map_err(does_not_compile(program))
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

    /// What a program that must exit with 0 prints.
    pub fn output_of(&self, program: &Program, arguments: Vec<String>, input: &Content) -> Result<Content> {
        let (report, output) = self
            .toolbox
            .run_on(&*self.tool(program)?, input, &self.tool_invocation(arguments))?;
        must_succeed(&program.name, &report)?;
        Ok(output)
    }

    /// Runs a program on a test's input, with the test's files beside it.
    fn run_on_test(
        &self,
        built: &Built,
        arguments: Vec<String>,
        setup: &Setup,
        input: &Content,
    ) -> Result<(Report, Content)> {
        let files = self.files_of(setup)?;
        let mut invocation = self.tool_invocation(arguments);
        invocation.files.extend(files.iter().map(|files| (BOX, files)));
        Ok(self.toolbox.run_on(built, input, &invocation)?)
    }

    /// The answer to an input, and the CPU time that it took.
    pub fn answer(&self, maker: &AnswerMaker, setup: &Setup, input: &Content) -> Result<(Content, Duration)> {
        let (report, output) = self.run_on_test(&maker.built, setup.arguments.clone(), setup, input)?;
        must_succeed(maker.name, &report)?;
        Ok((output, report.cpu))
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
        input: impl Fn() -> Result<Content>,
    ) -> Result<Option<String>> {
        for validator in validators {
            let name = split_last(&validator.name).1;
            let mut by_name = setup.validator_arguments.iter();
            let own = by_name
                .find(|(name, _)| validator.is_called(name))
                .map(|(_, words)| words);
            let given = own.or(setup.validator_arguments.get(""));
            let arguments: Vec<_> = given.into_iter().flatten().chain(&setup.arguments).cloned().collect();
            let built = self.tool(validator)?;
            let protocol = self.problem.task.protocol();
            let key = DiskCache::key(&(built.identity, hash, &arguments, &setup.files, protocol));
            if self.toolbox.cache.value(key) == Some(VALID) {
                continue;
            }
            let (mut report, output) = self.run_on_test(&built, arguments, setup, &input()?)?;
            let is_valid =
                report.end == End::Exited(VALID) || protocol == Protocol::Testlib && report.end == End::Exited(0);
            if !is_valid {
                let printed = sentence(&output.start(PRINTED_BYTES)?);
                report.stderr.insert_str(0, &format!("{printed}\n"));
                return Ok(Some(format!("{name} rejects it ({})", ending_of_validator(&report))));
            }
            self.toolbox.cache.put_value(key, &VALID);
        }
        Ok(None)
    }

    /// The program that makes the answers of new tests: the reference, or else the first model
    /// solution that can be run here.
    pub fn answer_maker(&self) -> Result<Option<AnswerMaker<'_>>> {
        if let Some(program) = self.problem.reference_program() {
            return Ok(Some(AnswerMaker {
                name: &program.name,
                built: self.tool(program)?,
            }));
        }
        let model = self.models(&self.problem.model_solutions).next().transpose()?;
        Ok(model.map(|model| AnswerMaker {
            name: &model.program.name,
            built: model.built,
        }))
    }
}
