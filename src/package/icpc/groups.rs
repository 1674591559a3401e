//! `testdata.yaml` and `test_group.yaml`: each test's arguments, and how results add up.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Format, text_of, unsupported, words_of, yaml};
use crate::package::error::FolderFault;
use crate::package::read::Reader;
use crate::problem::{Group, Problem, ScoreRule, Scoring, Setup, VerdictRule};
use crate::text::split_last;

type Keys = BTreeMap<String, Value>;

const LEGACY_KEYS: [&str; 6] = [
    "on_reject",
    "grading",
    "grader_flags",
    "accept_score",
    "reject_score",
    "range",
];
const OTHER_KEYS: [&str; 15] = [
    "max_score",
    "score_aggregation",
    "require_pass",
    "scoring",
    "args",
    "full_feedback",
    "hint",
    "description",
    "input_validator_flags",
    "input_validator_args",
    "output_validator_flags",
    "output_validator_args",
    "input_visualizer_args",
    "output_visualizer_args",
    "static_validator_args",
];

/// The settings of each folder and test that has any, and the file that they came from.
struct Tree(BTreeMap<String, (String, Keys)>);

/// A name, then each folder above it up to the root's empty one.
fn upwards(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| (!name.is_empty()).then(|| split_last(name).0))
}

impl Tree {
    fn own(&self, name: &str, key: &str) -> Option<&Value> {
        self.0.get(name)?.1.get(key).filter(|value| !value.is_null())
    }

    fn inherited(&self, name: &str, keys: &[&str]) -> &Value {
        upwards(name)
            .find_map(|name| keys.iter().find_map(|key| self.own(name, key)))
            .unwrap_or(&Value::Null)
    }

    fn invalid(&self, reader: &Reader, name: &str, cause: impl ToString) -> FolderFault {
        let file = upwards(name)
            .find_map(|name| self.0.get(name))
            .map_or(super::FILE_NAME, |(file, _)| file);
        reader.invalid(file, cause)
    }
}

fn number(value: &Value) -> Option<f64> {
    text_of(value)?.parse().ok().filter(|number: &f64| number.is_finite())
}

fn legacy_group(reader: &Reader, tree: &Tree, name: &str, has_grader: bool) -> Result<Group, FolderFault> {
    let setting = |key| tree.inherited(name, &[key]);
    let score = |key, default| match setting(key) {
        Value::Null => Ok(default),
        value => number(value).ok_or_else(|| tree.invalid(reader, name, format!("`{key}` must be a number"))),
    };
    let mut group = Group {
        name: name.into(),
        stops_at_failure: setting("on_reject") != "continue",
        accept_score: Some(score("accept_score", 1.0)?),
        reject_score: score("reject_score", 0.0)?,
        max_score: words_of(setting("range")).pop().and_then(|top| number(&top.into())),
        ..Group::default()
    };
    let flags = words_of(setting("grader_flags"));
    if setting("grading") == "custom" {
        if !has_grader {
            return Err(tree.invalid(reader, name, "it calls for a custom grader, and graders/ has none"));
        }
        return Ok(Group {
            grader_arguments: Some(flags),
            ..group
        });
    }
    for flag in flags {
        match flag.as_str() {
            "worst_error" | "no_errors" => group.verdict = VerdictRule::WorstError,
            "first_error" => group.verdict = VerdictRule::FirstError,
            "always_accept" => group.verdict = VerdictRule::AlwaysAccept,
            "sum" => group.score = ScoreRule::Sum,
            "avg" => group.score = ScoreRule::Avg,
            "min" => group.score = ScoreRule::Min,
            "max" => group.score = ScoreRule::Max,
            "ignore_sample" => group.ignores_sample = name.is_empty(),
            "accept_if_any_accepted" => group.accepts_if_any = true,
            _ => return Err(tree.invalid(reader, name, format!("`{flag}` is not a flag of the default grader"))),
        }
    }
    Ok(group)
}

fn modern_group(reader: &Reader, tree: &Tree, name: &str) -> Result<Group, FolderFault> {
    let invalid = |cause: &str| tree.invalid(reader, name, cause);
    let mut group = Group {
        name: name.into(),
        verdict: VerdictRule::FirstError,
        ..Group::default()
    };
    if !name.starts_with("secret") {
        return Ok(Group {
            ignores_sample: name.is_empty(),
            ..group
        });
    }
    // A draft of the format kept these keys in a map, under other names.
    let setting = |key, draft_key| {
        tree.own(name, key)
            .or_else(|| tree.own(name, "scoring")?.get(draft_key))
    };
    let is_secret = name == "secret";
    group.max_score = match setting("max_score", "score") {
        None => is_secret.then_some(100.0),
        Some(value) if value == "unbounded" => None,
        Some(value) => Some(
            number(value)
                .filter(|&max| max >= 0.0)
                .ok_or_else(|| invalid("`max_score` must be a number or `unbounded`"))?,
        ),
    };
    group.score = match setting("score_aggregation", "aggregation").and_then(text_of).as_deref() {
        None if is_secret => ScoreRule::Sum,
        None | Some("pass-fail") => ScoreRule::PassFail,
        Some("sum") => ScoreRule::Sum,
        Some("min") => ScoreRule::Min,
        Some(_) => return Err(invalid("`score_aggregation` must be pass-fail, sum or min")),
    };
    if group.score == ScoreRule::PassFail && group.max_score.is_none() {
        return Err(invalid("a pass-fail group needs a `max_score`"));
    }
    group.requires = setting("require_pass", "require_pass")
        .map(words_of)
        .unwrap_or_default();
    group.stops_at_failure = group.score != ScoreRule::Sum;
    Ok(group)
}

impl Format {
    fn setup(&self, reader: &mut Reader, tree: &Tree, name: &str, problem: &Problem) -> Result<Setup, FolderFault> {
        let mut setup = Setup {
            arguments: words_of(tree.inherited(name, &["args"])),
            files: reader.files(&format!("data/{name}.files"))?,
            full_feedback: tree.inherited(name, &["full_feedback"]).as_bool(),
            ..Setup::default()
        };
        setup.validator_arguments = match tree.inherited(name, &["input_validator_args", "input_validator_flags"]) {
            Value::Null => BTreeMap::new(),
            Value::Object(by_name) => by_name
                .iter()
                .map(|(name, words)| (name.clone(), words_of(words)))
                .collect(),
            for_all => [(String::new(), words_of(for_all))].into(),
        };
        let flags = [
            self.flags.clone(),
            words_of(tree.inherited(name, &["output_validator_args", "output_validator_flags"])),
        ]
        .concat();
        if !problem.task.compares_tokens() {
            setup.checker_arguments = flags;
        } else if !flags.is_empty() {
            let compare = flags
                .join(" ")
                .parse()
                .map_err(|error| tree.invalid(reader, name, error))?;
            setup.compare = Some(compare).filter(|compare| *compare != problem.compare);
        }
        Ok(setup)
    }

    pub fn read_groups(&self, reader: &mut Reader, problem: &mut Problem) -> Result<(), FolderFault> {
        let names: Vec<_> = problem.tests.iter().map(|test| test.name.clone()).collect();
        let folders: BTreeSet<_> = names
            .iter()
            .flat_map(|name| upwards(name).skip(1))
            .chain(["", "sample", "secret"])
            .collect();
        let of_folders = folders.iter().flat_map(|&folder| {
            ["testdata", "test_group"].map(|file| (folder, format!("data/{folder}/{file}.yaml").replace("//", "/")))
        });
        let mut tree = Tree(BTreeMap::new());
        for (name, file) in of_folders.chain(names.iter().map(|name| (&**name, format!("data/{name}.yaml")))) {
            if reader.has(&file) {
                let keys: Keys = yaml(reader, &file)?;
                if keys.contains_key("static_validation_score") {
                    return Err(unsupported(reader, &file, "static validation"));
                }
                let unknown = keys
                    .keys()
                    .filter(|key| !LEGACY_KEYS.contains(&key.as_str()) && !OTHER_KEYS.contains(&key.as_str()));
                reader
                    .warnings
                    .extend(unknown.map(|key| format!("{file}: `{key}` is not a key of the format, and is ignored")));
                tree.0.insert(name.into(), (file, keys));
            }
        }
        if problem.task.compares_tokens() && !self.flags.is_empty() {
            problem.compare = self
                .flags
                .join(" ")
                .parse()
                .map_err(|error| reader.invalid(super::FILE_NAME, error))?;
        }
        for (index, name) in names.iter().enumerate() {
            problem.tests[index].setup = self.setup(reader, &tree, name, problem)?;
        }
        for &folder in folders.iter().skip(1) {
            let setup = self.setup(reader, &tree, folder, problem)?;
            reader.folder_setups.insert(folder.into(), setup);
        }

        // A package that calls itself 2023-07-draft may still score by the legacy rules.
        let has_legacy_keys = tree
            .0
            .values()
            .any(|(_, keys)| LEGACY_KEYS.iter().any(|&key| keys.contains_key(key)));
        if problem.scoring == Scoring::Modern && has_legacy_keys {
            problem.scoring = Scoring::LegacyChecker;
        }
        let filled = folders
            .into_iter()
            .filter(|&folder| names.iter().any(|name| upwards(name).any(|above| above == folder)));
        if problem.scoring == Scoring::Modern {
            let is_group = |&folder: &&str| {
                !folder.contains('/') || split_last(folder).0 == "secret" && tree.0.contains_key(folder)
            };
            problem.groups = filled
                .filter(is_group)
                .map(|name| modern_group(reader, &tree, name))
                .collect::<Result<_, _>>()?;
            for group in &problem.groups {
                if let Some(needed) = group.requires.iter().find(|&needed| {
                    needed != "sample"
                        && !problem
                            .groups
                            .iter()
                            .any(|other| other.name == *needed && other.name < group.name && !other.holds(&group.name))
                }) {
                    return Err(tree.invalid(
                        reader,
                        &group.name,
                        format!("`require_pass` names `{needed}`, which is not an earlier group"),
                    ));
                }
            }
        } else if problem.scoring != Scoring::PassFail || has_legacy_keys {
            problem.groups = filled
                .map(|name| legacy_group(reader, &tree, name, problem.grader.is_some()))
                .collect::<Result<_, _>>()?;
        }
        Ok(())
    }
}
