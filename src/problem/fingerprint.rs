//! The one answer to "what does this result depend on?".
//!
//! Whatever has an unchanged fingerprint is not done again: a rejudge, a run of the reference, or a
//! step of a check. Each fingerprint here is built from the ones before it, and none covers the statement.

use serde::Serialize;

use super::{Problem, Test, TimeLimit};
use crate::model::{ContentHash, Kind};

pub type Fingerprint = ContentHash;

/// Where a test's expected output comes from.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Expected {
    Answer(ContentHash),
    /// The output that the reference gives for the test's input, which is filed under this key.
    Reference(String),
    /// The interactor needs none.
    Nothing,
}

impl Problem {
    /// All that the reference's output on a test depends on besides its input. The view `tests` spells it too.
    pub fn reference_key(&self, test: &Test) -> Option<String> {
        let mut key = self.reference.as_ref()?.key();
        if !test.setup.arguments.is_empty() {
            key += &serde_json::to_string(&test.setup.arguments).expect("words are plain data");
        }
        if !test.setup.files.is_empty() {
            key += &serde_json::to_string(&test.setup.files).expect("hashes are plain data");
        }
        Some(key)
    }

    pub fn expected(&self, test: &Test) -> Expected {
        match (test.answer, self.reference_key(test)) {
            // A checker's answer file is in its own format, which need not be the reference's output.
            (Some(answer), Some(_)) if !self.task.compares_tokens() => Expected::Answer(answer),
            (_, Some(key)) => Expected::Reference(key),
            (Some(answer), None) => Expected::Answer(answer),
            (None, None) => Expected::Nothing,
        }
    }

    pub fn fingerprints(&self, kind: Kind) -> Fingerprints<'_> {
        let task = &self.task;
        let checking = (task.checkers(), task.protocol(), task.is_interactive());
        let running = (
            &self.includes,
            &self.submit_as,
            self.limits.memory_mib,
            self.limits.output_mib,
        );
        let rules = ContentHash::of_facts(&(checking, (kind == Kind::Program).then_some(running)));
        Fingerprints { problem: self, rules }
    }
}

/// The fingerprints of one problem, for one kind of submission.
pub struct Fingerprints<'a> {
    problem: &'a Problem,
    /// Of what all tests have in common.
    rules: Fingerprint,
}

impl Fingerprints<'_> {
    /// Of one test's result. The time limit is left out, since a result may hold under another.
    pub fn of_test(&self, test: &Test) -> Fingerprint {
        let problem = self.problem;
        let setup = &test.setup;
        let checking = (
            problem.comparison(test),
            &setup.checker,
            &setup.checker_arguments,
            problem.scoring_of_checker(test),
        );
        ContentHash::of_facts(&(
            self.rules,
            test.input,
            problem.expected(test),
            checking,
            &setup.arguments,
            &setup.files,
        ))
    }

    /// Of a verdict and a score, given those of the tests that count, in order, with their names.
    pub fn of_judging(&self, tests: &impl Serialize) -> Fingerprint {
        let problem = self.problem;
        ContentHash::of_facts(&(tests, problem.scoring, &problem.groups, &problem.grader))
    }

    /// Of a program's judging on all tests.
    pub fn of_program(&self, time_ms: Option<u64>) -> Fingerprint {
        let problem = self.problem;
        let tests: Vec<_> = problem
            .tests
            .iter()
            .map(|test| (&test.name, self.of_test(test)))
            .collect();
        ContentHash::of_facts(&(self.of_judging(&tests), time_ms, &problem.limits))
    }

    /// Of the time limit that is derived from the examples.
    pub fn of_time_limit(&self) -> Option<Fingerprint> {
        let TimeLimit::Derived(derivation) = &self.problem.time_limit else {
            return None;
        };
        Some(ContentHash::of_facts(&(self.of_program(None), derivation)))
    }

    /// Of what a check finds on one test.
    pub fn of_check(&self, test: &Test) -> Fingerprint {
        let problem = self.problem;
        let limits = &problem.limits;
        let tools = (&problem.validators, &problem.reference, limits.tool_s, limits.tool_mib);
        // A checker's points must fit the test's share, which moves when tests are added.
        let most_points = problem.scoring_of_checker(test).map(|_| problem.most_points(test));
        ContentHash::of_facts(&(
            self.of_test(test),
            test.answer,
            &test.setup.validator_arguments,
            tools,
            most_points,
        ))
    }
}
