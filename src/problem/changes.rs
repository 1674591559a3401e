//! How a problem differs from an earlier revision of itself.

use std::collections::HashMap;

use super::{Expected, PackageFormat, Problem, Statement, Test};
use crate::text::listed;

impl Problem {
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

    /// Whether the two differ in more than what is shown to people.
    pub fn judges_unlike(&self, other: &Self) -> bool {
        let bare = |problem: &Self| Self {
            title: String::new(),
            source: None,
            statement: Statement::default(),
            warnings: Vec::new(),
            ..problem.clone()
        };
        bare(self) != bare(other)
    }

    /// Whether this is what the folder of `stored` reads as. An upgrade alone changes no problem, so what
    /// an earlier release did not note is no difference.
    pub fn is_reading_of(&self, stored: &Self) -> bool {
        if stored.format != PackageFormat::Unrecorded {
            return self == stored;
        }
        let as_noted_then = Self {
            format: stored.format,
            warnings: stored.warnings.clone(),
            model_solutions: match self.reference {
                Some(_) => Vec::new(),
                None => self.model_solutions.clone(),
            },
            ..self.clone()
        };
        as_noted_then == *stored
    }

    fn tests_by_name(&self) -> HashMap<&str, &Test> {
        self.tests.iter().map(|test| (test.name.as_str(), test)).collect()
    }

    fn names_of(&self, is_chosen: impl Fn(&Test) -> bool) -> String {
        listed(self.tests.iter().filter(|test| is_chosen(test)).map(|test| &test.name))
    }

    /// How this differs from `earlier`, for a person. `None` if judging is the same.
    pub fn changes_since(&self, earlier: &Self) -> Option<String> {
        let now = self.tests_by_name();
        let before = earlier.tests_by_name();
        let differs = |test: &Test, old: &Test| match (self.expected(test), earlier.expected(old)) {
            _ if test.input != old.input => true,
            // A changed reference is named once, among the settings.
            (Expected::Reference(_), Expected::Reference(_)) => false,
            (new, old) => new != old,
        };
        let tests = [
            ("added", self.names_of(|test| !before.contains_key(&*test.name))),
            ("removed", earlier.names_of(|test| !now.contains_key(&*test.name))),
            (
                "changed",
                self.names_of(|test| before.get(&*test.name).is_some_and(|old| differs(test, old))),
            ),
        ];
        let settings = [
            ("the comparison", self.compare != earlier.compare),
            ("the checker", self.task.checkers() != earlier.task.checkers()),
            ("the reference", self.reference != earlier.reference),
            (
                "the limits",
                self.limits != earlier.limits || self.time_limit != earlier.time_limit,
            ),
            (
                "the scoring",
                self.groups != earlier.groups || self.grader != earlier.grader,
            ),
            ("the included files", self.includes != earlier.includes),
            ("`submit_as`", self.submit_as != earlier.submit_as),
        ];
        let tests = tests
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(verb, names)| format!("{verb} {names}"));
        let settings = settings
            .iter()
            .filter(|(_, has_changed)| *has_changed)
            .map(|(what, _)| format!("changed {what}"));
        let changes: Vec<_> = tests.chain(settings).collect();
        (!changes.is_empty()).then(|| changes.join("; "))
    }
}
