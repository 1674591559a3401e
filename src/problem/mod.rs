//! A problem as pure data. Nothing here reads a file or runs a program.

mod parts;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::compare::Comparison;
use crate::model::{ContentHash, Kind, RevisionId};
use crate::text::listed;

pub use parts::{
    Checking, Files, Group, Limits, Program, Protocol, ScoreRule, Scoring, Setup, Solver, Test, TimeDerivation,
    VerdictRule,
};

/// Everything that judging and showing a problem depend on. Contents are named by their hashes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Problem {
    pub title: String,
    pub source: Option<String>,
    pub statement: Option<ContentHash>,
    /// Otherwise it is Markdown.
    pub statement_is_tex: bool,
    /// An interactive problem's samples, as they are shown.
    pub dialogues: Vec<ContentHash>,
    pub accepts: Vec<Kind>,
    /// Absent if any will do.
    pub languages: Option<Vec<String>>,
    pub limits: Limits,
    pub derivation: Option<TimeDerivation>,
    pub compare: Comparison,
    pub checking: Checking,
    pub reference: Option<Solver>,
    /// Where there is no reference, one of these makes the answers of new tests.
    pub model_solutions: Vec<Program>,
    pub validators: Vec<Program>,
    pub generator: Option<Program>,
    /// By language, the files that are added to a submission.
    pub includes: BTreeMap<String, Files>,
    pub scoring: Scoring,
    /// Each comes after the one that holds it. With none, the tests are one flat list.
    pub groups: Vec<Group>,
    pub grader: Option<Program>,
    /// Submitters may see for every test what they otherwise see for samples.
    pub full_feedback: bool,
    /// What a test added to each folder would inherit.
    pub new_test_setups: BTreeMap<String, Setup>,
    /// What was odd about the folder, short of a fault.
    pub warnings: Vec<String>,
    /// In judging order.
    pub tests: Vec<Test>,
}

/// A problem as it was at one time. It never changes.
#[derive(Debug)]
pub struct Revision {
    pub id: RevisionId,
    pub hash: ContentHash,
    /// The problem's name.
    pub name: String,
    pub problem: Arc<Problem>,
}

impl Problem {
    pub fn named(name: &str) -> Self {
        Self {
            title: name.into(),
            accepts: vec![Kind::Program],
            ..Self::default()
        }
    }

    pub fn takes(&self, kind: Kind) -> bool {
        self.accepts.contains(&kind)
    }

    /// Whether the tokens of one file can be dealt out to all the tests.
    pub fn takes_one_file_for_all(&self) -> bool {
        self.checking.programs.is_empty()
            && self
                .tests
                .iter()
                .all(|test| !self.comparison(test).space_change_sensitive)
    }

    pub fn comparison(&self, test: &Test) -> Comparison {
        test.setup.compare.unwrap_or(self.compare)
    }

    /// The innermost group that holds a test.
    pub fn group_of(&self, test: &str) -> Option<&Group> {
        self.groups.iter().rfind(|group| group.holds(test))
    }

    /// The names of the groups within `secret`, from there.
    pub fn secret_groups(&self) -> impl Iterator<Item = &str> {
        self.groups
            .iter()
            .filter_map(|group| group.name.strip_prefix("secret/"))
    }

    pub fn time_ms_for(&self, language: &str, time_ms: u64) -> u64 {
        self.limits.time_ms_for.get(language).copied().unwrap_or(time_ms)
    }

    pub fn gives_full_feedback(&self, test: &Test) -> bool {
        test.setup
            .full_feedback
            .unwrap_or(self.full_feedback || test.is_sample())
    }

    /// Whether answer files are graded by comparing tokens and counting tests, and nothing more.
    pub fn is_plainly_compared(&self) -> bool {
        self.checking.programs.is_empty() && self.groups.is_empty()
    }

    /// Whether grading answer files may run a program.
    pub fn answers_need_programs(&self) -> bool {
        !self.is_plainly_compared() || matches!(self.reference, Some(Solver::Program { .. }))
    }

    /// The most that can be scored, where a scored problem says.
    pub fn best_score(&self) -> Option<f64> {
        let outer = self
            .groups
            .iter()
            .take_while(|group| !group.name.starts_with("secret/"));
        outer
            .filter(|group| group.name != "sample")
            .find_map(|group| group.max_score)
            .filter(|_| self.scoring != Scoring::PassFail)
    }

    /// Whether the score is the sum of the parts of `secret`, so that the best of each can be combined.
    pub fn sums_parts(&self) -> bool {
        let sums = |group: &Group| group.score == ScoreRule::Sum && group.grader_arguments.is_none();
        self.scoring != Scoring::PassFail
            && self
                .groups
                .iter()
                .filter(|group| matches!(&*group.name, "" | "secret"))
                .all(sums)
    }

    /// All that any test's result depends on, apart from the test and the time limit.
    pub fn rule_facts(&self) -> impl Serialize + PartialEq + '_ {
        let limits = &self.limits;
        (
            &self.checking,
            self.scoring,
            &self.includes,
            limits.memory_mib,
            limits.output_mib,
        )
    }

    /// All that one test's result depends on besides.
    pub fn test_facts<'a>(&'a self, test: &'a Test) -> impl Serialize + PartialEq + 'a {
        let scores = self
            .group_of(&test.name)
            .filter(|_| self.scoring == Scoring::Modern && !self.checking.programs.is_empty());
        let Setup {
            checker_arguments,
            arguments,
            files,
            ..
        } = &test.setup;
        let scores = scores.map(|group| (group.accept_score, group.score));
        (
            test.input,
            self.expectation(test),
            self.comparison(test),
            checker_arguments,
            arguments,
            files,
            scores,
        )
    }

    /// Whether a program's judging against `earlier` could differ from one against this.
    pub fn differs_for_programs(&self, earlier: &Self) -> bool {
        let same_test =
            |(test, old): (&Test, &Test)| test.name == old.name && self.test_facts(test) == earlier.test_facts(old);
        self.rule_facts() != earlier.rule_facts()
            || (&self.limits, &self.derivation, &self.groups, &self.grader)
                != (&earlier.limits, &earlier.derivation, &earlier.groups, &earlier.grader)
            || self.tests.len() != earlier.tests.len()
            || !self.tests.iter().zip(&earlier.tests).all(same_test)
    }

    /// For each test, the index of the test of `earlier` that has the same input. An answer to
    /// that one answers this one, whatever the test is called now.
    pub fn counterparts(&self, earlier: &Self) -> Vec<Option<usize>> {
        let mut by_name = HashMap::new();
        let mut by_input = HashMap::new();
        for (index, test) in earlier.tests.iter().enumerate() {
            by_name.insert((&test.name, &test.input), index);
            by_input.entry(&test.input).or_insert(index);
        }
        let counterpart = |test: &Test| {
            by_name
                .get(&(&test.name, &test.input))
                .or(by_input.get(&test.input))
                .copied()
        };
        self.tests.iter().map(counterpart).collect()
    }

    /// Whether some input here is not among those of `earlier`.
    pub fn has_tests_beyond(&self, earlier: &Self) -> bool {
        let inputs: HashSet<_> = earlier.tests.iter().map(|test| &test.input).collect();
        self.tests.iter().any(|test| !inputs.contains(&test.input))
    }

    /// What decides the expected output of `test`, apart from its input.
    pub fn expectation(&self, test: &Test) -> (Option<String>, Option<ContentHash>) {
        // A checker's answer file is in its own format, which need not be the reference's output.
        match self
            .reference
            .as_ref()
            .filter(|_| test.answer.is_none() || self.checking.programs.is_empty())
        {
            Some(solver) => (Some(solver.key()), None),
            None => (None, test.answer),
        }
    }

    /// How this differs from `earlier`, for a person. `None` if judging is the same.
    pub fn changes_since(&self, earlier: &Self) -> Option<String> {
        let [now, before] = [self, earlier].map(|problem| {
            (problem.tests.iter())
                .map(|test| (test.name.as_str(), test))
                .collect::<HashMap<_, _>>()
        });
        let differs =
            |test: &Test, old: &Test| test.input != old.input || self.expectation(test).1 != earlier.expectation(old).1;
        let names = |problem: &Self, chosen: &dyn Fn(&Test) -> bool| {
            listed(problem.tests.iter().filter(|test| chosen(test)).map(|test| &test.name))
        };
        let parts = [
            ("added", names(self, &|test| !before.contains_key(&*test.name))),
            ("removed", names(earlier, &|test| !now.contains_key(&*test.name))),
            (
                "changed",
                names(self, &|test| {
                    before.get(&*test.name).is_some_and(|old| differs(test, old))
                }),
            ),
        ];
        let mut changes: Vec<_> = (parts.iter().filter(|(_, names)| !names.is_empty()))
            .map(|(verb, names)| format!("{verb} {names}"))
            .collect();
        let settings = [
            (self.compare != earlier.compare, "the comparison"),
            (self.checking != earlier.checking, "the checker"),
            (self.reference != earlier.reference, "the reference"),
            (
                self.limits != earlier.limits || self.derivation != earlier.derivation,
                "the limits",
            ),
            (
                self.groups != earlier.groups || self.grader != earlier.grader,
                "the scoring",
            ),
            (self.includes != earlier.includes, "the included files"),
        ];
        changes.extend(
            settings
                .into_iter()
                .filter(|(changed, _)| *changed)
                .map(|(_, what)| format!("changed {what}")),
        );
        (!changes.is_empty()).then(|| changes.join("; "))
    }
}
