//! Builds a program that is meant to solve the problem, and runs it on one test.

use std::sync::Arc;
use std::time::Duration;

use super::checker::Texts;
use super::tools::ending;
use super::{Grader, Result};
use crate::language::{Built, Compiled, Invocation, SourceFile};
use crate::model::{TestResult, Usage, Verdict, micros};
use crate::problem::{Program, Task, Test};
use crate::sandbox::{Bundle, End, Report, RunLimits};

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

impl From<&Report> for Usage {
    fn from(report: &Report) -> Self {
        Self {
            cpu_us: micros(report.cpu),
            wall_us: micros(report.wall),
            memory_bytes: report.memory,
        }
    }
}

/// The result of a run that did not end well.
pub(super) fn failure(report: &Report) -> Option<TestResult> {
    let verdict = match report.end {
        End::Exited(0) => return None,
        End::Exited(_) | End::Signalled(_) => Verdict::RunTimeError,
        End::CpuLimit | End::WallLimit => Verdict::TimeLimitExceeded,
        End::MemoryLimit => Verdict::MemoryLimitExceeded,
        End::OutputLimit => Verdict::OutputLimitExceeded,
    };
    Some(TestResult {
        message: Some(ending(report)),
        usage: Some(report.into()),
        ..TestResult::bare(verdict)
    })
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

    /// A lone file gets a plain name, since `random.py` or `a_test.go` would mean something to its toolchain.
    fn plain_name(&self, path: &str, language: &str) -> Option<String> {
        let languages = &self.toolbox.languages;
        let recipe = languages.all().get(language).filter(|recipe| !recipe.java_classes)?;
        let own = path.rsplit_once('.').map(|(_, extension)| extension);
        let extension = own
            .filter(|own| recipe.extensions.iter().any(|known| known == own))
            .or(recipe.extensions.first().map(String::as_str))
            .or(languages.of_file(path).and(own));
        Some(format!("main.{}", extension.unwrap_or("txt")))
    }

    pub fn compile(&self, solution: &Solution, cached: bool) -> Result<Compiled> {
        let Solution {
            language,
            mut files,
            entry,
        } = solution.clone();
        let includes = &self.problem.includes;
        let included = match includes.get(&language).or(includes.get("default")) {
            Some(files) => self.load(files)?,
            None => Vec::new(),
        };
        if let [file] = &mut files[..]
            && included.is_empty()
            && let Some(name) = self.plain_name(&file.path, &language)
        {
            file.path = name;
        }
        let own_file = files.first().map(|file| file.path.clone()).filter(|_| files.len() == 1);
        let is_driver = |file: &SourceFile| {
            ["main.", "__main__."]
                .iter()
                .any(|name| file.path.to_lowercase().starts_with(name))
        };
        let has_driver = included.iter().any(is_driver);
        files.retain(|file| included.iter().all(|other| other.path != file.path));
        files.extend(included);
        let entry = entry.or(own_file).filter(|_| !has_driver);
        Ok(self
            .toolbox
            .compile(self.sources(language, files, entry), cached, self.must_stop)?)
    }

    /// Runs a program on one test. `expected` is called only if the run ends well.
    pub fn run(
        &self,
        built: &Built,
        test: &Test,
        input: &[u8],
        expected: impl FnOnce() -> Result<Arc<Vec<u8>>>,
        time_ms: u64,
    ) -> Result<TestResult> {
        let limits = RunLimits {
            cpu: Duration::from_millis(time_ms),
            wall: wall_limit(time_ms),
            memory: self.problem.limits.memory_mib << 20,
            output: self.problem.limits.output_mib << 20,
            processes: false,
        };
        let files = self.load(&test.setup.files)?;
        let files = (!files.is_empty())
            .then(|| Bundle::of(files.iter().map(|file| (&*file.path, &*file.bytes))))
            .transpose()?;
        let invocation = Invocation {
            arguments: test.setup.arguments.clone(),
            files: files.as_ref(),
            ..Invocation::new(limits, self.must_stop)
        };
        match &self.problem.task {
            Task::Interactive { interactor } => self.interact(
                interactor,
                built,
                invocation,
                test,
                Texts {
                    input,
                    expected: &expected()?,
                },
            ),
            // An output-only problem may have taken programs before.
            Task::Batch { .. } | Task::OutputOnly { .. } => self.run_batch(built, invocation, test, input, expected),
        }
    }
}
