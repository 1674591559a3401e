//! Which of today's tests a hand-in of answers is held to, and which of its files answers each.
//!
//! A hand-in is held to every test that was in force at any time before it, so that one which was
//! away for a moment still counts. It is also held to a later test if it has a spare file of exactly
//! that name, so that answers which arrive while tests are being copied are graded in full.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::matching::TestIndex;
use crate::model::{ContentHash, Kind};
use crate::problem::{Fingerprint, Problem};

/// A file that was named for no test when it was handed in: its index among the files, and its path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpareFile(pub usize, pub String);

/// The tests that had been in force by some time.
#[derive(Debug, Default)]
pub struct EarlierTests {
    pub inputs: HashSet<ContentHash>,
    pub names: HashSet<String>,
}

/// What a problem had been when a hand-in came.
#[derive(Debug, Clone)]
pub struct Timeline {
    /// The revision that its files were matched against.
    pub seen: Arc<Problem>,
    /// The same, unless `rejudge --all-tests` has held it to a later one.
    pub held_to: Arc<Problem>,
    pub earlier: Arc<EarlierTests>,
    pub spares: Vec<SpareFile>,
}

/// How one test bears on a hand-in.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Bearing {
    /// Its author saw the input, as the test of this index.
    Seen(usize),
    /// The spare file of this index answers it.
    Spare(usize),
    /// It counts, and no file answers it.
    Unanswered,
    NotHeld,
}

impl Timeline {
    /// For a hand-in that comes now.
    pub fn of_present(problem: &Arc<Problem>) -> Self {
        Self {
            seen: problem.clone(),
            held_to: problem.clone(),
            earlier: Arc::default(),
            spares: Vec::new(),
        }
    }

    /// For each test of `current`, the first spare file that `find` gives it alone.
    fn spares_by_test(&self, find: impl Fn(&str) -> Vec<usize>) -> HashMap<usize, usize> {
        let mut files = HashMap::new();
        for SpareFile(file, path) in &self.spares {
            if let [test] = find(path)[..] {
                files.entry(test).or_insert(*file);
            }
        }
        files
    }

    /// One for each test of `current`.
    pub fn bearings(&self, current: &Problem) -> Vec<Bearing> {
        let seen = current.counterparts(&self.seen);
        let demanded = current.counterparts(&self.held_to);
        let index = TestIndex::new(if self.spares.is_empty() {
            &[][..]
        } else {
            &current.tests
        });
        let by_name = self.spares_by_test(|path| index.find_by_name(path));
        let by_name_or_number = self.spares_by_test(|path| index.find(path));
        let bearing = |position: usize| {
            let test = &current.tests[position];
            if let Some(seen) = seen[position] {
                return Bearing::Seen(seen);
            }
            let was_in_force = self.earlier.inputs.contains(&test.input);
            // A file that has the name of an earlier test was made for that one's input.
            let spare = match by_name.get(&position) {
                _ if !was_in_force && self.earlier.names.contains(&test.name) => None,
                None if was_in_force || demanded[position].is_some() => by_name_or_number.get(&position),
                named => named,
            };
            match spare {
                Some(&file) => Bearing::Spare(file),
                None if was_in_force || demanded[position].is_some() => Bearing::Unanswered,
                None => Bearing::NotHeld,
            }
        };
        (0..current.tests.len()).map(bearing).collect()
    }
}

/// One side of a [`Change`].
struct Side<'a> {
    problem: &'a Problem,
    of_answers: Vec<Fingerprint>,
}

impl<'a> Side<'a> {
    fn new(problem: &'a Problem) -> Self {
        let fingerprints = problem.fingerprints(Kind::Answers);
        Self {
            problem,
            of_answers: problem.tests.iter().map(|test| fingerprints.of_test(test)).collect(),
        }
    }

    fn fingerprint(&self, timeline: &Timeline) -> Fingerprint {
        let names = self.problem.tests.iter().map(|test| &test.name);
        let tests = names.zip(&self.of_answers).zip(timeline.bearings(self.problem));
        let held: Vec<_> = tests.filter(|(_, bearing)| *bearing != Bearing::NotHeld).collect();
        self.problem.fingerprints(Kind::Answers).of_judging(&held)
    }
}

/// Tells which submissions must be judged again when one revision follows another.
pub struct Change<'a> {
    before: Side<'a>,
    after: Side<'a>,
    affects_programs: bool,
    /// A submission that ended in a judge error is tried again, whatever else the change does.
    pub may_cure_errors: bool,
}

impl<'a> Change<'a> {
    /// Each problem comes with its time limit.
    pub fn new(before: (&'a Problem, Option<u64>), after: (&'a Problem, Option<u64>)) -> Self {
        let of_program = |(problem, time_ms): (&Problem, _)| problem.fingerprints(Kind::Program).of_program(time_ms);
        Self {
            before: Side::new(before.0),
            after: Side::new(after.0),
            affects_programs: of_program(before) != of_program(after),
            may_cure_errors: after.0.judges_unlike(before.0),
        }
    }

    pub fn affects(&self, kind: Kind, timeline: &Timeline) -> bool {
        match kind {
            Kind::Program => self.affects_programs,
            Kind::Answers => self.before.fingerprint(timeline) != self.after.fingerprint(timeline),
        }
    }
}
