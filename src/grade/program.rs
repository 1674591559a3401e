//! Grades a program: compiles it once, and runs it on each test that has no result yet.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub use super::checker::Texts;
use super::tools::{ending, in_parallel};
use super::{GradeError, Grader, Result, fault};
use crate::language::{Built, Compiled, DiskCache, Invocation, LanguageError, SourceFile};
use crate::model::{ContentHash, Judging, TestResult, Usage, Verdict, micros};
use crate::problem::{Problem, Program, Test, TimeDerivation};
use crate::sandbox::{Bundle, End, Report, RunLimits};

/// What the examples are given while the time limit is being derived from them.
const UNTIMED_MS: u64 = 60_000;

#[derive(Debug, Clone)]
pub struct Solution {
    pub language: String,
    pub files: Vec<SourceFile>,
    pub entry: Option<String>,
}

/// Results by all that they depend on but the time limit, each with the limit that it was run under.
#[derive(Default)]
pub struct EarlierResults(HashMap<ContentHash, (TestResult, u64)>);

#[derive(Default)]
pub struct Plan {
    /// The problem's time limit.
    pub time_ms: u64,
    /// How long a test may go on past it, for the sake of measuring.
    pub extra_ms: u64,
    pub every_test: bool,
    /// But for those after a time-out, which would each take the whole limit again.
    pub until_time_out: bool,
    /// Keep the build and the results on disk, and use those that are there.
    pub cached: bool,
    pub earlier: EarlierResults,
}

/// The key of a test's result, given that of the problem's rules.
fn key_of(problem: &Problem, rules: ContentHash, test: &Test) -> ContentHash {
    DiskCache::key(&(rules, problem.test_facts(test)))
}

impl EarlierResults {
    pub fn of(problem: &Problem, results: Vec<TestResult>, time_ms: u64) -> Self {
        let rules = DiskCache::key(&problem.rule_facts());
        let run = problem
            .tests
            .iter()
            .zip(results)
            .filter(|(_, result)| result.verdict != Verdict::Skipped);
        Self(
            run.map(|(test, result)| (key_of(problem, rules, test), (result, time_ms)))
                .collect(),
        )
    }
}

/// Whether a result would be the same under another time limit.
fn holds_under(time_ms: u64, (result, was_ms): &(TestResult, u64)) -> bool {
    let fits = result
        .usage
        .is_some_and(|usage| usage.cpu_us <= time_ms * 1000 && usage.wall_us <= 2000 * time_ms + 1_000_000);
    *was_ms == time_ms || fits && result.verdict != Verdict::TimeLimitExceeded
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

    pub fn compile(&self, solution: &Solution, cached: bool) -> Result<Compiled> {
        let Solution {
            language,
            mut files,
            entry,
        } = solution.clone();
        let includes = &self.problem.includes;
        let included = includes
            .get(&language)
            .or(includes.get("default"))
            .map(|files| self.load(files))
            .transpose()?
            .unwrap_or_default();
        let recipe = self
            .toolbox
            .languages
            .all()
            .get(&language)
            .filter(|recipe| !recipe.java_classes && included.is_empty());
        // A file called `random.py` or `a_test.go` would mean something to its toolchain.
        if let ([file], Some(recipe)) = (&mut files[..], recipe) {
            let own = file
                .path
                .rsplit_once('.')
                .map(|(_, extension)| extension)
                .filter(|own| recipe.extensions.iter().any(|known| known == own));
            let like = || {
                self.toolbox
                    .languages
                    .of_file(&file.path)
                    .and(file.path.rsplit('.').next())
            };
            file.path = format!(
                "main.{}",
                own.or(recipe.extensions.first().map(String::as_str))
                    .or_else(like)
                    .unwrap_or("txt")
            );
        }
        let own_file = files.first().map(|file| file.path.clone()).filter(|_| files.len() == 1);
        let has_driver = included.iter().any(|file| {
            ["main.", "__main__."]
                .iter()
                .any(|name| file.path.to_lowercase().starts_with(name))
        });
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
        let (cpu, limits) = (Duration::from_millis(time_ms), &self.problem.limits);
        let wall = 2 * cpu + Duration::from_secs(1);
        let limits = RunLimits {
            cpu,
            wall,
            memory: limits.memory_mib << 20,
            output: limits.output_mib << 20,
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
        if self.problem.checking.interactive {
            return self.interact(
                built,
                invocation,
                test,
                Texts {
                    input,
                    expected: &expected()?,
                },
            );
        }
        let (report, output) = self.toolbox.run_on(built, input, invocation)?;
        match failure(&report) {
            Some(failure) => Ok(failure),
            None => Ok(TestResult {
                usage: Some((&report).into()),
                ..self.check(
                    test,
                    Texts {
                        input,
                        expected: &expected()?,
                    },
                    &output,
                )?
            }),
        }
    }

    pub fn judge_program(&self, solution: &Solution, mut plan: Plan) -> Result<Judging> {
        let problem = self.problem;
        let time_ms = problem.time_ms_for(&solution.language, plan.time_ms);
        let allowed_ms = time_ms + plan.extra_ms;
        let built = match self.compile(solution, plan.cached)? {
            Ok(built) => built,
            Err(message) => {
                return Ok(Judging {
                    score: Some(0.0),
                    ..Judging::without_tests(Verdict::CompileError, message)
                });
            }
        };
        let rules = DiskCache::key(&problem.rule_facts());
        let mut has_timed_out = false;
        let judging = self.walk(plan.every_test, &mut |index| {
            if has_timed_out && plan.until_time_out {
                return Ok(TestResult::bare(Verdict::Skipped));
            }
            let test = &problem.tests[index];
            let key = key_of(problem, rules, test);
            let on_disk = plan.cached.then(|| DiskCache::key(&(built.identity, key)));
            let known = plan
                .earlier
                .0
                .get(&key)
                .cloned()
                .or_else(|| self.toolbox.cache.value(on_disk?));
            let mut result = match known.filter(|known| holds_under(allowed_ms, known)) {
                Some((result, _)) => result,
                None => {
                    let run = (
                        self.run(
                            &built,
                            test,
                            &self.materials.content(test.input)?,
                            || self.materials.expected(test),
                            allowed_ms,
                        )?,
                        allowed_ms,
                    );
                    on_disk.inspect(|&key| self.toolbox.cache.put_value(key, &run));
                    // Groups often share tests.
                    plan.earlier.0.entry(key).insert_entry(run).get().0.clone()
                }
            };
            has_timed_out = result.verdict == Verdict::TimeLimitExceeded;
            if result.usage.is_some_and(|usage| usage.cpu_us > time_ms * 1000) {
                result = TestResult {
                    usage: result.usage,
                    message: Some("it ran out of time".into()),
                    ..TestResult::bare(Verdict::TimeLimitExceeded)
                };
            }
            Ok(result)
        })?;
        Ok(Judging {
            time_ms: Some(time_ms),
            ..judging
        })
    }

    /// The CPU time of an example's slowest test, with no time limit to speak of.
    pub fn slowest_us(&self, program: &Program) -> Result<Option<u64>> {
        let plan = Plan {
            time_ms: UNTIMED_MS,
            cached: true,
            ..Plan::default()
        };
        let tests = self.judge_program(&self.solution(program)?, plan)?.tests;
        if tests.iter().any(|test| test.verdict == Verdict::TimeLimitExceeded) {
            return Err(fault(
                &program.name,
                format!(
                    "takes more than {} s, so no time limit can be derived from it",
                    UNTIMED_MS / 1000
                ),
            ));
        }
        Ok(tests.iter().filter_map(|test| Some(test.usage?.cpu_us)).max())
    }

    /// From those of the examples that can be run here.
    pub fn derive_time_ms(&self, derivation: &TimeDerivation, threads: usize) -> Result<u64> {
        let (mut slowest, mut unavailable) = (None, None);
        for outcome in in_parallel(threads, &derivation.programs, |program| self.slowest_us(program)) {
            match outcome {
                Ok(time) => slowest = slowest.max(time),
                Err(error @ GradeError::Language(LanguageError::Unavailable { .. })) => unavailable = Some(error),
                Err(error) => return Err(error),
            }
        }
        let none_ran = || {
            unavailable.unwrap_or_else(|| {
                fault(
                    "submissions/accepted",
                    "has no program that compiles, to derive the time limit from",
                )
            })
        };
        let steps =
            slowest.ok_or_else(none_ran)? as f64 / 1000.0 * derivation.multiplier / derivation.resolution_ms as f64;
        Ok(steps.ceil().max(1.0) as u64 * derivation.resolution_ms)
    }
}
