//! Tries a problem's own programs on its tests, so that a fault of the problem shows before a submitter meets it.

use std::sync::Arc;

use super::checker::Evidence;
use super::time_limit::UNTIMED_MS;
use super::tools::in_parallel;
use super::{GradeError, Grader, Result, fault};
use crate::language::Built;
use crate::model::{Kind, TestResult, Verdict};
use crate::package::Faults;
use crate::problem::{Program, Scoring, Test, TimeDerivation, TimeLimit};

/// What a check found. It has passed if there are no faults.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Findings {
    pub faults: Vec<String>,
    pub warnings: Vec<String>,
    pub time_ms: Option<u64>,
}

impl Findings {
    /// The first few, a line each.
    pub fn describe_faults(&self) -> String {
        self.faults[..self.faults.len().min(Faults::MOST)].join("\n")
    }

    /// Files a fault of the problem, and passes on any other failure.
    fn note<T>(&mut self, test: Option<&Test>, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(error @ GradeError::Problem { .. }) => {
                let mut fault = error.to_string();
                if let Some(test) = test.filter(|test| !fault.contains(&test.name)) {
                    fault = format!("{}: {fault}", test.name);
                }
                self.faults.push(fault);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

/// Work that does not depend on the time limit.
enum Early<'a> {
    Time(&'a TimeDerivation, &'a Program),
    Validate(&'a Test),
}

/// An accepted example that can be run here.
pub(super) struct Model<'a> {
    pub program: &'a Program,
    pub built: Arc<Built>,
}

fn reason_of(result: &TestResult) -> &str {
    result
        .judge_message
        .as_deref()
        .or(result.message.as_deref())
        .unwrap_or("the checker rejects its output")
}

impl<'a> Grader<'a> {
    /// Builds the problem's programs, and tries them on `tests`. A derived time limit is measured unless `time_ms` has it.
    pub fn verify(&self, tests: &[&Test], time_ms: Option<u64>, threads: usize) -> Result<Findings> {
        let problem = self.problem;
        let mut findings = Findings {
            time_ms,
            ..Findings::default()
        };
        self.lint_languages(&mut findings);
        self.lint_drivers(&mut findings);
        for tool in problem
            .task
            .checkers()
            .iter()
            .chain(problem.reference_program())
            .chain(&problem.grader)
        {
            findings.note(None, self.tool(tool))?;
        }
        if !findings.faults.is_empty() {
            return Ok(findings);
        }
        let (validators, warnings) = self.validators()?;
        findings.warnings.extend(warnings);

        let derivation = match &problem.time_limit {
            TimeLimit::Derived(derivation) if time_ms.is_none() => Some(derivation),
            _ => None,
        };
        // The examples that set the time limit go first, and the short jobs fill the gaps that they leave.
        let timed = derivation.iter().flat_map(|derivation| {
            derivation
                .programs
                .iter()
                .map(|program| Early::Time(derivation, program))
        });
        let work: Vec<_> = timed.chain(tests.iter().map(|test| Early::Validate(test))).collect();
        let outcomes = in_parallel(threads, &work, |work| match work {
            // What goes wrong here goes wrong again, and is reported, when the limit is derived.
            Early::Time(derivation, program) => self.slowest_us(derivation, program).map(drop).or(Ok(())),
            Early::Validate(test) => self.validate(&validators, test),
        });
        let mut valid = Vec::new();
        for (work, outcome) in work.iter().zip(outcomes) {
            if let Early::Validate(test) = work
                && findings.note(Some(test), outcome)?.is_some()
            {
                valid.push(*test);
            }
        }
        if let Some(derivation) = derivation {
            findings.time_ms = findings.note(None, self.derive_time_ms(derivation, threads))?;
        }

        let time_ms = findings.time_ms.unwrap_or(UNTIMED_MS);
        let first_model = if valid.is_empty() {
            None
        } else {
            self.models(&problem.model_solutions).next().transpose()?
        };
        let outcomes = in_parallel(threads, &valid, |test| {
            self.cross_check(test, first_model.as_ref(), time_ms)
        });
        let mut doubts = Vec::new();
        for (test, outcome) in valid.iter().zip(outcomes) {
            doubts.extend(findings.note(Some(test), outcome)?.flatten());
        }
        findings.warnings.extend(doubts.into_iter().next());
        if let Some(test) = valid.first().filter(|_| findings.faults.is_empty()) {
            findings.note(None, self.reference_must_print())?;
            let model = first_model.as_ref().map(|model| &*model.built);
            findings.warnings.extend(self.fragility(test, model)?);
        }
        findings.faults.dedup();
        Ok(findings)
    }

    /// The validators must pass the input, and the reference must solve it and agree with its answer.
    fn validate(&self, validators: &[&Program], test: &Test) -> Result<()> {
        if let Some(cause) = self.unseen_bytes(test)? {
            return Err(fault(&format!("{}:", test.name), cause));
        }
        if let Some(objection) = self.objection(validators, &test.setup, test.input, || {
            self.materials.content(test.input)
        })? {
            return Err(fault(&format!("{}:", test.name), objection));
        }
        if self.problem.reference.is_some() {
            self.materials.expected(test)?;
        }
        Ok(())
    }

    /// Those of the programs that can be built here. Each is built only when it is asked for.
    pub(super) fn models(&self, programs: &'a [Program]) -> impl Iterator<Item = Result<Model<'a>>> {
        let build = move |program: &'a Program| {
            let compiled = self.compile(&self.solution(program)?, true)?;
            Ok(compiled.ok().map(|built| Model { program, built }))
        };
        programs.iter().filter_map(move |program| match build(program) {
            Err(error) if GradeError::missing_language(&error).is_some() => None,
            outcome => outcome.transpose(),
        })
    }

    fn run_model(&self, model: &Model, test: &Test, time_ms: u64) -> Result<TestResult> {
        let fingerprint = self.problem.fingerprints(Kind::Program).of_test(test);
        let time_ms = self.time_ms_for(&model.built.toolchain.language, time_ms);
        self.result_of(&model.built, test, fingerprint, time_ms, true)
    }

    /// By the legacy rules, a submission can be accepted although it fails some tests.
    fn must_pass_every_test(&self) -> bool {
        self.problem.groups.is_empty() || self.problem.scoring == Scoring::Modern
    }

    /// The result of an accepted example on a test. An answer that all of them get wrong is the problem's fault.
    fn model_result(&self, test: &Test, first: &Model, time_ms: u64) -> Result<TestResult> {
        let result = self.run_model(first, test, time_ms)?;
        if result.verdict != Verdict::WrongAnswer || !self.must_pass_every_test() {
            return Ok(result);
        }
        for other in self.models(&self.problem.model_solutions).skip(1) {
            let result = self.run_model(&other?, test, time_ms)?;
            if result.verdict == Verdict::Accepted {
                return Ok(result);
            }
        }
        let cause = format!(
            "is wrong on {}, and no other accepted example passes it: {}",
            test.name,
            reason_of(&result)
        );
        Err(fault(&first.program.name, cause))
    }

    /// Gives the checker an output that should be right, which it must at least be able to judge.
    /// Returns a warning if the example does not end well, which may be no more than this machine's doing.
    fn cross_check(&self, test: &Test, model: Option<&Model>, time_ms: u64) -> Result<Option<String>> {
        let problem = self.problem;
        let mut result = model.map(|model| self.model_result(test, model, time_ms)).transpose()?;
        let mishap = result.take_if(|result| !matches!(result.verdict, Verdict::Accepted | Verdict::WrongAnswer));
        if result.is_none() && !problem.task.compares_tokens() && !problem.task.is_interactive() {
            result = self.try_checker(test)?;
        }
        if let Some(result) = result {
            problem.awarded_points(test, &result, problem.most_points(test))?;
        }
        let describe = |(model, mishap): (&Model, TestResult)| {
            format!("{} fails on {}: {}", model.program.name, test.name, reason_of(&mishap))
        };
        let mishap = model.zip(mishap).filter(|_| self.must_pass_every_test());
        Ok(self.cramped_output(test)?.or(mishap.map(describe)))
    }

    /// The reference's output must be accepted. With no reference the answer stands in, and since
    /// that may be in a format of the checker's own, only a failure of the checker counts.
    fn try_checker(&self, test: &Test) -> Result<Option<TestResult>> {
        let input = self.materials.content(test.input)?;
        let expected = self.materials.expected(test)?;
        let reference = self
            .problem
            .reference_program()
            .map(|program| self.tool(program))
            .transpose()?;
        let evidence = Evidence {
            input: &input,
            expected: &expected,
            program: reference.as_deref(),
        };
        let Some(solver) = &self.problem.reference else {
            return (!expected.is_empty())
                .then(|| self.check(test, evidence, &expected))
                .transpose();
        };
        let output = self.materials.expected(&Test {
            answer: None,
            ..test.clone()
        })?;
        let result = self.check(test, evidence, &output)?;
        if result.verdict != Verdict::Accepted {
            return Err(fault(
                solver.name(),
                format!("is wrong on {}: {}", test.name, reason_of(&result)),
            ));
        }
        Ok(Some(result))
    }
}
