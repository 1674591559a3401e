//! The example submissions, and what each is expected to get.

use std::collections::BTreeMap;

use globset::GlobBuilder;
use serde_json::Value;

use super::{Format, Version, text_of, words_of, yaml};
use crate::model::{Kind, Verdict};
use crate::package::error::FolderFault;
use crate::package::read::Reader;
use crate::problem::{Problem, Program, Scoring, TimeDerivation, TimeLimit};

const RULES: &str = "submissions/submissions.yaml";

#[derive(Debug, Clone)]
pub struct Example {
    /// Its path under `submissions/`.
    pub name: String,
    /// The files, which for an output-only problem are answers.
    pub program: Program,
    pub expectation: Expectation,
    /// How many times the time limit it is given, to show by how much it is too slow.
    pub overrun: f64,
}

#[derive(Debug, Clone)]
pub enum Expectation {
    /// One of these for the submission as a whole. With none, the folder's name is not known.
    Verdict(Vec<Verdict>),
    /// Accepted, with less than the best score.
    Partial,
    /// Demands on the verdicts of the tests, which are run even after a failure.
    Tests(Vec<Demand>),
}

#[derive(Debug, Clone, Default)]
pub struct Demand {
    /// A glob for the tests or groups that it is about. Empty for all.
    pub scope: String,
    pub permitted: Option<Vec<Verdict>>,
    pub required: Option<Vec<Verdict>>,
    pub score: Option<(f64, f64)>,
    pub message: Option<String>,
}

/// Whether a glob matches a path or a folder above it.
fn covers(glob: &str, path: &str) -> bool {
    let Ok(glob) = GlobBuilder::new(glob).literal_separator(true).build() else {
        return false;
    };
    let matcher = glob.compile_matcher();
    std::path::Path::new(path)
        .ancestors()
        .any(|path| matcher.is_match(path))
}

impl Demand {
    pub fn covers(&self, test: &str) -> bool {
        self.scope.is_empty() || covers(&self.scope, test)
    }

    /// Whether it asks for nothing that only a test after a time-out could give.
    pub fn is_settled_by_time_out(&self) -> bool {
        let is_enough = |required: &Vec<_>| required.contains(&Verdict::TimeLimitExceeded);
        self.scope.is_empty() && self.message.is_none() && self.required.as_ref().is_none_or(is_enough)
    }

    fn change(&mut self, keys: &Value) {
        let verdicts = |key| keys.get(key).map(|codes| verdicts(&words_of(codes).join(" ")));
        self.permitted = verdicts("permitted").or(self.permitted.take());
        self.required = verdicts("required").or(self.required.take());
        self.message = keys.get("message").and_then(text_of);
        let bounds: Vec<f64> = words_of(&keys["score"])
            .iter()
            .filter_map(|bound| bound.parse().ok())
            .collect();
        self.score = bounds.first().copied().zip(bounds.last().copied());
    }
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

fn demands(folder: &str, rules: &[(&String, &Value)]) -> Vec<Demand> {
    let codes = folder_codes(folder);
    let mut demands = vec![Demand {
        permitted: codes.map(|codes| verdicts(codes.0)),
        required: codes.map(|codes| verdicts(codes.1)),
        ..Demand::default()
    }];
    for &(glob, keys) in rules {
        // A folder's bare name replaces its defaults, and any other pattern adds to them.
        let index = if glob == folder { 0 } else { demands.len() };
        demands.resize(demands.len().max(index + 1), Demand::default());
        demands[index].change(keys);
        for (scope, keys) in keys
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, keys)| keys.is_object() && *key != "authors")
        {
            demands
                .push_mut(Demand {
                    scope: scope.clone(),
                    ..Demand::default()
                })
                .change(keys);
        }
    }
    demands
}

impl Format {
    /// Also settles what the time limit is derived from, and what makes the answers of new tests.
    pub fn read_examples(&self, reader: &mut Reader, problem: &mut Problem) -> Result<Vec<Example>, FolderFault> {
        let rules: BTreeMap<String, Value> = yaml(reader, RULES)?;
        let by_tests =
            self.version == Version::Modern && matches!(problem.scoring, Scoring::PassFail | Scoring::Modern);
        let mut examples = Vec::new();
        let mut timed = Vec::new();
        let paths: Vec<_> = reader
            .children("submissions")
            .iter()
            .flat_map(|folder| reader.children(folder))
            .collect();
        for path in paths {
            let name = &path["submissions/".len()..];
            let folder = name.split('/').next().unwrap_or_default();
            let rules: Vec<_> = rules.iter().filter(|(glob, _)| covers(glob, name)).collect();
            let setting = |key| rules.iter().rev().find_map(|(_, keys)| text_of(keys.get(key)?));
            let program = Program {
                language: setting("language"),
                entry: setting("entrypoint"),
                ..reader.program(&path, false)?
            };
            let expectation = match (folder, folder.parse()) {
                _ if by_tests => Expectation::Tests(demands(folder, &rules)),
                ("partially_accepted", _) => Expectation::Partial,
                (_, Ok(verdict)) if self.is_plain() || folder_codes(folder).is_none() => {
                    Expectation::Verdict(vec![verdict])
                }
                _ => Expectation::Verdict(folder_codes(folder).map(|codes| verdicts(codes.1)).unwrap_or_default()),
            };
            let must_be_in_time = match &expectation {
                Expectation::Tests(demands) => demands.iter().any(|demand| {
                    demand.scope.is_empty()
                        && demand
                            .permitted
                            .as_ref()
                            .is_some_and(|permitted| !permitted.contains(&Verdict::TimeLimitExceeded))
                }),
                _ => folder == "accepted",
            };
            if setting("use_for_time_limit").map_or(must_be_in_time, |usage| usage == "lower") {
                timed.push(program.clone());
            }
            if setting("model_solution").is_some_and(|flag| flag == "true") {
                problem.model_solutions.insert(0, program.clone());
            } else if folder == "accepted" {
                problem.model_solutions.push(program.clone());
            }
            let overrun = if folder == "time_limit_exceeded" {
                self.margin
            } else {
                1.0
            };
            examples.push(Example {
                name: name.into(),
                program,
                expectation,
                overrun,
            });
        }
        if problem.reference.is_some() || !problem.takes(Kind::Program) {
            problem.model_solutions.clear();
        }
        if problem.time_limit == TimeLimit::Unstated && problem.takes(Kind::Program) {
            if timed.is_empty() {
                return Err(reader.invalid(super::FILE_NAME, "it states no time limit, and there is no accepted submission to derive one from: add a .timelimit file"));
            }
            problem.time_limit = TimeLimit::Derived(TimeDerivation {
                multiplier: self.multiplier,
                resolution_ms: self.resolution_ms,
                programs: timed,
            });
        }
        Ok(examples)
    }
}
