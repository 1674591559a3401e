//! Builds a program that is meant to solve the problem, and runs it on one test.

use std::time::Duration;

use super::checker::Evidence;
use super::{Grader, Result, Step};
use crate::content::Content;
use crate::language::{Built, Compiled, Invocation, MustStop, SourceFile, Sources};
use crate::model::TestResult;
use crate::problem::{Program, Task, Test};
use crate::sandbox::{BOX, RunLimits};

/// A submitted program, or one of a problem's examples.
#[derive(Debug, Clone)]
pub struct Solution {
    pub language: String,
    pub files: Vec<SourceFile>,
    pub entry: Option<String>,
}

/// A program may wait for twice its time limit, and a second more.
pub(super) fn wall_limit(time_ms: u64) -> Duration {
    Duration::from_millis(2 * time_ms + 1000)
}

impl Grader<'_> {
    pub fn solution(&self, program: &Program) -> Result<Solution> {
        let files = self.load(&program.files)?;
        Ok(Solution {
            language: self.language_of(program, &files)?,
            files,
            entry: program.entry.clone(),
        })
    }

    /// The time limit for a language, given the problem's own.
    pub fn time_ms_for(&self, language: &str, time_ms: u64) -> u64 {
        let by_language = &self.problem.limits.time_ms_for;
        *self
            .toolbox
            .languages
            .setting_for(language, by_language)
            .unwrap_or(&time_ms)
    }

    fn sources_with_includes(&self, solution: &Solution) -> Result<Sources> {
        let included = self
            .toolbox
            .languages
            .included(&solution.language, &self.problem.includes);
        Ok(Sources {
            included: Some(included.map(|files| self.load(files)).transpose()?.unwrap_or_default()),
            submit_as: self
                .toolbox
                .languages
                .setting_for(&solution.language, &self.problem.submit_as)
                .cloned(),
            ..self.sources(solution.clone())
        })
    }

    pub fn compile(&self, solution: &Solution, cached: bool) -> Result<Compiled> {
        let sources = self.sources_with_includes(solution)?;
        Ok(self.toolbox.compile(sources, cached, self.must_stop)?)
    }

    pub(super) fn compile_in_slot(&self, solution: &Solution, cached: bool) -> Result<Compiled> {
        let sources = self.sources_with_includes(solution)?;
        // What every submission in the language needs must not be cut short with this one.
        self.toolbox.prepare_for(&sources, self.must_stop)?;
        self.in_slot(Step::Compile, |must_stop| {
            Ok(self.toolbox.compile(sources.clone(), cached, must_stop)?)
        })
    }

    /// Runs a program on one test. `expected` is called only if the run ends well.
    pub fn run(
        &self,
        built: &Built,
        test: &Test,
        input: &Content,
        expected: impl FnOnce() -> Result<Content>,
        time_ms: u64,
        must_stop: MustStop,
    ) -> Result<TestResult> {
        let limits = RunLimits {
            cpu: Duration::from_millis(time_ms),
            wall: wall_limit(time_ms),
            memory: self.problem.limits.memory_mib << 20,
            output: self.problem.limits.output_mib << 20,
            processes: false,
        };
        let files = self.files_of(&test.setup)?;
        let invocation = Invocation {
            arguments: test.setup.arguments.clone(),
            files: files.iter().map(|files| (BOX, files)).collect(),
            ..Invocation::new(limits, must_stop)
        };
        match &self.problem.task {
            Task::Interactive { interactor } => {
                let evidence = Evidence {
                    input,
                    expected: &expected()?,
                    program: Some(built),
                };
                self.interact(interactor, built, invocation, test, evidence)
            }
            // An output-only problem may have taken programs before.
            Task::Batch { .. } | Task::OutputOnly { .. } => self.run_batch(built, invocation, test, input, expected),
        }
    }
}
