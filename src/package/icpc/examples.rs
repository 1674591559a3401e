//! The example submissions, and what each is expected to get.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Settings;
use super::yaml::{self, Node};
use crate::model::{Kind, Verdict};
use crate::package::error::FolderFault;
use crate::package::reader::Reader;
use crate::problem::{PackageFormat, Problem, Program, Scoring, TimeDerivation, TimeLimit, covers};
use crate::text::printable;

const RULES: &str = "submissions/submissions.yaml";
#[rustfmt::skip]
const KEYS: [&str; 9] = [
    "permitted", "required", "score", "message", "use_for_time_limit", "language", "entrypoint", "authors",
    "model_solution",
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Example {
    /// Its path under `submissions/`.
    pub name: String,
    /// The files, which for an output-only problem are answers.
    pub program: Program,
    pub expectation: Expectation,
    pub margins: Margins,
}

/// How far from the time limit an example must stay, each as a factor.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Margins {
    /// Where it must be in time, it must also be with its time multiplied by this.
    pub below: f64,
    /// Where it must be too slow, it must also be with the limit multiplied by this.
    pub above: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Expectation {
    /// One of these for the submission as a whole. With none, the folder's name is not known.
    Verdict(Vec<Verdict>),
    /// Accepted, with less than the best score.
    Partial,
    /// Demands on the verdicts of the tests, which are run even after a failure.
    Tests(Vec<Demand>),
}

impl Expectation {
    /// Whether a rule has replaced the demand of `accepted/` that every test is passed.
    fn permits_failure(&self) -> bool {
        let allows_only_success =
            |demand: &Demand| demand.scope.is_empty() && demand.permitted.as_deref() == Some(&[Verdict::Accepted]);
        matches!(self, Self::Tests(demands) if !demands.iter().any(allows_only_success))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Demand {
    /// A glob for the tests or groups that it is about. Empty for all.
    pub scope: String,
    pub permitted: Option<Vec<Verdict>>,
    pub required: Option<Vec<Verdict>>,
    pub score: Option<(f64, f64)>,
    pub message: Option<String>,
    /// Its rule says `use_for_time_limit: false`.
    is_untimed: bool,
}

impl Demand {
    pub fn covers(&self, test: &str) -> bool {
        self.scope.is_empty() || covers(&self.scope, test)
    }

    /// Whether the time limit must leave room for the example on these tests.
    pub fn must_be_in_time(&self) -> bool {
        let forbids_time_out = |permitted: &Vec<_>| !permitted.contains(&Verdict::TimeLimitExceeded);
        !self.is_untimed && self.permitted.as_ref().is_some_and(forbids_time_out)
    }

    /// Whether the time limit must be well below what the example takes on these tests.
    pub fn must_time_out(&self) -> bool {
        !self.is_untimed && self.required.as_deref() == Some(&[Verdict::TimeLimitExceeded])
    }

    /// Whether it asks for nothing that only a test after a time-out could give.
    pub fn is_settled_by_time_out(&self) -> bool {
        let is_enough = |required: &Vec<_>| required.contains(&Verdict::TimeLimitExceeded);
        self.scope.is_empty() && self.message.is_none() && self.required.as_ref().is_none_or(is_enough)
    }

    fn change(&mut self, reader: &Reader, keys: &Node) -> Result<(), FolderFault> {
        let listed = |key| {
            let Some(codes) = keys.get(key) else { return Ok(None) };
            match codes.words().iter().find(|code| verdicts(code).is_empty()) {
                Some(code) => Err(codes.invalid(reader, format!("`{}` is not AC, WA, TLE or RTE", printable(code)))),
                None => Ok(Some(verdicts(&codes.words().join(" ")))),
            }
        };
        self.permitted = listed("permitted")?.or(self.permitted.take());
        self.required = listed("required")?.or(self.required.take());
        self.message = keys.text_of("message").map(String::from);
        let bounds: Vec<f64> = keys
            .words_of("score")
            .iter()
            .filter_map(|bound| bound.parse().ok())
            .collect();
        self.score = bounds.first().copied().zip(bounds.last().copied());
        match keys.text_of("use_for_time_limit") {
            Some("lower") => _ = self.permitted.get_or_insert_with(|| verdicts("AC WA RTE")),
            Some("upper") => _ = self.required.get_or_insert_with(|| verdicts("TLE")),
            _ => self.is_untimed = is_untimed(keys),
        }
        Ok(())
    }
}

fn is_untimed(keys: &Node) -> bool {
    keys.get("use_for_time_limit").and_then(Node::flag) == Some(false)
}

/// The format knows four verdicts, and counts the other limits as run-time errors.
fn verdicts(codes: &str) -> Vec<Verdict> {
    let meaning = |code| match code {
        "AC" => &[Verdict::Accepted][..],
        "WA" => &[
            Verdict::WrongAnswer,
            Verdict::OutputLimitExceeded,
            Verdict::Missing,
            Verdict::Incomplete,
        ],
        "TLE" => &[Verdict::TimeLimitExceeded],
        "RTE" => &[
            Verdict::RunTimeError,
            Verdict::MemoryLimitExceeded,
            Verdict::OutputLimitExceeded,
        ],
        _ => &[],
    };
    codes.split(' ').flat_map(meaning).copied().collect()
}

/// For the folders that the format defines: the verdicts permitted, and those of which one is required.
fn folder_codes(folder: &str) -> Option<(&'static str, &'static str)> {
    Some(match folder {
        "accepted" => ("AC", "AC"),
        "wrong_answer" => ("AC WA", "WA"),
        "time_limit_exceeded" => ("AC TLE", "TLE"),
        "run_time_error" => ("AC RTE", "RTE"),
        "rejected" => ("AC WA TLE RTE", "WA TLE RTE"),
        "brute_force" => ("AC TLE RTE", "TLE RTE"),
        _ => return None,
    })
}

/// A glob for examples, and its keys.
type Rule<'a> = (&'a str, &'a Node);

/// The parts of a rule that are about some tests only, each under its glob.
fn scoped(keys: &Node) -> impl Iterator<Item = Rule<'_>> {
    keys.entries()
        .filter(|(key, keys)| keys.is_map() && !KEYS.contains(key))
}

fn check_rule(reader: &Reader, keys: &Node) -> Result<(), FolderFault> {
    for (key, value) in keys.entries() {
        if value.is_map() && !KEYS.contains(&key) {
            value.check_keys(reader, &KEYS, &[])?;
        } else {
            yaml::check_key(reader, &value.place(), key, &KEYS)?;
        }
    }
    Ok(())
}

fn demands(reader: &Reader, folder: &str, rules: &[Rule]) -> Result<Vec<Demand>, FolderFault> {
    let codes = folder_codes(folder);
    let mut demands = vec![Demand {
        permitted: codes.map(|codes| verdicts(codes.0)),
        required: codes.map(|codes| verdicts(codes.1)),
        ..Demand::default()
    }];
    for &(glob, keys) in rules {
        // A folder's bare name replaces its defaults, and any other pattern adds to them.
        if glob == folder {
            demands[0].change(reader, keys)?;
        } else {
            demands.push_mut(Demand::default()).change(reader, keys)?;
        }
        for (scope, scoped_keys) in scoped(keys) {
            let demand = demands.push_mut(Demand::default());
            demand.scope = scope.into();
            demand.change(reader, scoped_keys)?;
            demand.is_untimed |= is_untimed(keys);
        }
    }
    demands[0].is_untimed = rules.iter().any(|(_, keys)| is_untimed(keys));
    Ok(demands)
}

fn expectation(reader: &Reader, problem: &Problem, folder: &str, rules: &[Rule]) -> Result<Expectation, FolderFault> {
    let by_tests =
        problem.format == PackageFormat::Modern && matches!(problem.scoring, Scoring::PassFail | Scoring::Modern);
    let codes = folder_codes(folder);
    Ok(match folder.parse() {
        _ if by_tests => Expectation::Tests(demands(reader, folder, rules)?),
        _ if folder == "partially_accepted" => Expectation::Partial,
        Ok(verdict) if problem.format == PackageFormat::Plain || codes.is_none() => Expectation::Verdict(vec![verdict]),
        _ => Expectation::Verdict(codes.map(|codes| verdicts(codes.1)).unwrap_or_default()),
    })
}

impl Example {
    fn folder(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    /// Globs for the tests that it must finish in time.
    fn timed_scopes(&self) -> Vec<String> {
        match &self.expectation {
            Expectation::Tests(demands) => {
                let timed = demands.iter().filter(|demand| demand.must_be_in_time());
                timed.map(|demand| demand.scope.clone()).collect()
            }
            _ => Vec::from_iter((self.folder() == "accepted").then(String::new)),
        }
    }
}

impl Settings {
    fn margins(&self, problem: &Problem, folder: &str, expectation: &Expectation) -> Margins {
        let timing = &self.timing;
        let must_time_out = match expectation {
            Expectation::Tests(demands) => demands.iter().any(Demand::must_time_out),
            _ => folder == "time_limit_exceeded",
        };
        // A derived limit has the lower margin by its making, and no other is promised to have it.
        let is_stated = timing.stated_ms.map(TimeLimit::StatedMs).as_ref() == Some(&problem.time_limit);
        Margins {
            below: if is_stated { timing.multiplier } else { 1.0 },
            above: if must_time_out { timing.margin } else { 1.0 },
        }
    }

    fn derivation(&self, examples: &[Example]) -> TimeDerivation {
        let mut derivation = TimeDerivation {
            multiplier: self.timing.multiplier,
            resolution_ms: self.timing.resolution_ms,
            programs: Vec::new(),
            scopes: BTreeMap::new(),
        };
        for example in examples {
            let scopes = example.timed_scopes();
            if scopes.is_empty() {
                continue;
            }
            derivation.programs.push(example.program.clone());
            if example.folder() != "accepted" || !scopes.contains(&String::new()) {
                derivation.scopes.insert(example.program.name.clone(), scopes);
            }
        }
        derivation
    }

    /// Also settles what the time limit is derived from, and what makes the answers of new tests.
    pub fn read_examples(&self, reader: &mut Reader, problem: &mut Problem) -> Result<Vec<Example>, FolderFault> {
        let all_rules = yaml::read(reader, RULES)?;
        let folders = reader.children("submissions");
        let paths: Vec<_> = folders.iter().flat_map(|folder| reader.children(folder)).collect();
        let name_of = |path: &str| path["submissions/".len()..].to_owned();
        for (glob, keys) in all_rules.entries() {
            check_rule(reader, keys)?;
            if !paths.iter().any(|path| covers(glob, &name_of(path))) {
                reader.warn(format!("{RULES}: `{}` matches no example", printable(glob)));
            }
        }

        let mut examples = Vec::new();
        for path in paths {
            let name = name_of(&path);
            let folder = name.split('/').next().unwrap_or_default();
            let rules: Vec<_> = all_rules.entries().filter(|(glob, _)| covers(glob, &name)).collect();
            let setting = |key| rules.iter().rev().find_map(|(_, keys)| keys.get(key));
            let program = Program {
                language: setting("language").and_then(Node::text).map(String::from),
                entry: setting("entrypoint").and_then(Node::text).map(String::from),
                ..reader.program(&path, false)?
            };
            let expectation = expectation(reader, problem, folder, &rules)?;
            if setting("model_solution").and_then(Node::flag) == Some(true) {
                problem.model_solutions.insert(0, program.clone());
            } else if folder == "accepted" && !expectation.permits_failure() {
                problem.model_solutions.push(program.clone());
            }
            examples.push(Example {
                margins: self.margins(problem, folder, &expectation),
                name,
                program,
                expectation,
            });
        }
        if problem.built_in_solver().is_some() || !problem.takes(Kind::Program) {
            problem.model_solutions.clear();
        }
        // The reference is no witness for itself.
        let reference = problem.reference_program().map(|program| program.name.clone());
        problem
            .model_solutions
            .retain(|model| Some(&model.name) != reference.as_ref());
        if problem.time_limit == TimeLimit::Unstated && problem.takes(Kind::Program) {
            let derivation = self.derivation(&examples);
            if derivation.programs.is_empty() {
                let cause = "it states no time limit, and there is no accepted submission to derive one from: add a .timelimit file";
                return Err(reader.invalid(super::FILE_NAME, cause));
            }
            problem.time_limit = TimeLimit::Derived(derivation);
        }
        Ok(examples)
    }
}
