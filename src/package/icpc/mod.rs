//! The ICPC problem package format, legacy and 2025-09, and DOMjudge's additions to it.
//!
//! It takes the liberties of real packages in stride. What it does not implement, and could change
//! a verdict, it refuses by name.

mod examples;
mod groups;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::error::FolderFault;
use super::read::Reader;
use crate::model::Kind;
use crate::problem::{Limits, Problem, Scoring, TimeLimit};
use crate::text::split_last;

pub use examples::{Demand, Example, Expectation};

pub const FILE_NAME: &str = "problem.yaml";
pub const DOMJUDGE: &str = "domjudge-problem.ini";
const TIME_LIMIT: &str = ".timelimit";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Version {
    /// There is no `problem.yaml`.
    Plain,
    Legacy,
    Modern,
}

/// What `problem.yaml` says that bears on reading the rest.
pub struct Format {
    version: Version,
    /// For the output validator, before any group's own.
    flags: Vec<String>,
    multiplier: f64,
    margin: f64,
    resolution_ms: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    problem_format_version: Value,
    #[serde(rename = "type")]
    kind: Value,
    name: Value,
    source: Value,
    validation: Value,
    validator_flags: Value,
    languages: Value,
    constants: Option<BTreeMap<String, Value>>,
    #[serde(alias = "scoring")]
    grading: Value,
    limits: Option<YamlLimits>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct YamlLimits {
    time_limit: Option<f64>,
    time_multiplier: Option<f64>,
    time_safety_margin: Option<f64>,
    time_resolution: Option<f64>,
    time_multipliers: Option<BTreeMap<String, f64>>,
    memory: Option<f64>,
    output: Option<f64>,
    code: Option<f64>,
    compilation_time: Option<f64>,
    compilation_memory: Option<f64>,
    validation_time: Option<f64>,
    validation_memory: Option<f64>,
    #[serde(flatten)]
    other: BTreeMap<String, IgnoredAny>,
}

fn yaml<T: DeserializeOwned + Default>(reader: &Reader, path: &str) -> Result<T, FolderFault> {
    let Some(text) = reader.text(path)? else {
        return Ok(T::default());
    };
    let parsed: Result<Option<T>, _> = serde_saphyr::from_str(&text);
    // The first line names the cause and the place, and the rest quotes the file.
    parsed.map(Option::unwrap_or_default).map_err(|error| {
        reader.invalid(
            path,
            error
                .to_string()
                .lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: "),
        )
    })
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => text_of(items.first()?),
        Value::Object(map) => ["name", "en", "value"]
            .iter()
            .find_map(|key| map.get(*key))
            .or(map.values().next())
            .and_then(text_of),
        other => Some(other.to_string()),
    }
}

/// A list, or one string of words.
fn words_of(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().filter_map(text_of).collect(),
        other => text_of(other)
            .unwrap_or_default()
            .split_whitespace()
            .map(String::from)
            .collect(),
    }
}

fn unsupported(reader: &Reader, path: &str, feature: &str) -> FolderFault {
    reader.invalid(path, format!("judged does not support {feature}"))
}

fn positive(reader: &Reader, path: &str, what: &str, value: Option<f64>) -> Result<Option<f64>, FolderFault> {
    match value {
        Some(number) if !(number > 0.0 && number < 1e7) => {
            Err(reader.invalid(path, format!("{what} must be a positive number, not {number}")))
        }
        value => Ok(value),
    }
}

fn milliseconds(seconds: f64) -> u64 {
    (seconds * 1000.0).round().max(1.0) as u64
}

fn read_domjudge(reader: &Reader, problem: &mut Problem, stated: Option<f64>) -> Result<(), FolderFault> {
    let ini = reader.text(DOMJUDGE)?.unwrap_or_default();
    let pairs = ini.lines().filter_map(|line| line.split_once('='));
    let ini: BTreeMap<_, _> = pairs
        .map(|(key, value)| (key.trim(), value.trim().trim_matches(['"', '\''])))
        .filter(|(_, value)| !value.is_empty())
        .collect();
    if let Some(key) = ["special_run", "special_compare"]
        .into_iter()
        .find(|key| ini.contains_key(key) && reader.task.checker.programs.is_empty())
    {
        return Err(unsupported(
            reader,
            DOMJUDGE,
            &format!("`{key}`, which names a program that is not in the package"),
        ));
    }
    problem.title = ini.get("name").map_or(problem.title.clone(), |&name| name.into());
    let mut time = stated.map(milliseconds);
    for (path, text) in [
        (DOMJUDGE, ini.get("timelimit").map(|&text| text.to_owned())),
        (TIME_LIMIT, reader.text(TIME_LIMIT)?),
    ] {
        let seconds = text
            .map(|text| {
                text.trim()
                    .parse()
                    .map_err(|_| reader.invalid(path, "the time limit must be a number of seconds"))
            })
            .transpose()?;
        if let Some(limit) = positive(reader, path, "the time limit", seconds)?.map(milliseconds)
            && let Some(other) = time.replace(limit).filter(|&other| other != limit)
        {
            return Err(reader.invalid(
                path,
                format!("its time limit is {limit} ms, but elsewhere the package says {other} ms"),
            ));
        }
    }
    if let Some(ms) = time {
        problem.time_limit = TimeLimit::StatedMs(ms);
    }
    Ok(())
}

fn read_checkers(reader: &mut Reader, is_custom: bool) -> Result<(), FolderFault> {
    let mut folder = "output_validator";
    // Some packages keep the one program in a folder of its own inside.
    let children = reader.children(folder);
    if let [only] = &children[..] {
        folder = only;
    }
    if !children.is_empty() {
        reader.task.checker.programs = vec![reader.program(folder, false)?];
    } else if is_custom {
        reader.task.checker.programs = reader.programs("output_validators")?;
    }
    Ok(())
}

/// Reads all that is not a test or an example. Validators and `include/` serve a plain problem too.
pub fn read_settings(reader: &mut Reader, problem: &mut Problem) -> Result<Format, FolderFault> {
    let settings: Settings = yaml(reader, FILE_NAME)?;
    let version = match text_of(&settings.problem_format_version).as_deref() {
        _ if !reader.has(FILE_NAME) => Version::Plain,
        None | Some("legacy" | "legacy-icpc") => Version::Legacy,
        Some("2025-09" | "2023-07-draft" | "2023-07") => Version::Modern,
        Some(other) => return Err(unsupported(reader, FILE_NAME, &format!("the format version `{other}`"))),
    };
    for (name, value) in settings.constants.into_iter().flatten() {
        let variants = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(variant, value)| (format!("{name}.{variant}"), value));
        let all = variants.chain([(format!("{name}.value"), &value), (name.clone(), &value)]);
        reader
            .constants
            .extend(all.filter_map(|(name, value)| Some((format!("{{{{{name}}}}}"), text_of(value)?))));
    }

    let words = [words_of(&settings.kind), words_of(&settings.validation)].concat();
    let is = |word: &str| words.iter().any(|given| given == word);
    const KNOWN: [&str; 7] = [
        "pass-fail",
        "scoring",
        "interactive",
        "submit-answer",
        "default",
        "custom",
        "score",
    ];
    if let Some(word) = words.iter().find(|word| !KNOWN.contains(&word.as_str())) {
        return Err(unsupported(reader, FILE_NAME, &format!("`{word}` problems")));
    } else if settings.grading["objective"] == "min" {
        return Err(unsupported(reader, FILE_NAME, "`objective: min`"));
    } else if !reader.under("static_validator").is_empty() {
        return Err(unsupported(reader, "static_validator", "static validators"));
    } else if is("interactive") && is("submit-answer") {
        return Err(reader.invalid(FILE_NAME, "an interactive problem cannot take answer files"));
    }
    read_checkers(reader, is("custom") || version != Version::Legacy)?;
    reader.task.is_interactive = is("interactive");
    match reader.task.checker.programs.len() {
        0 if is("custom") || is("interactive") => {
            return Err(reader.invalid(FILE_NAME, "it calls for an output validator, and the package has none"));
        }
        2.. if is("interactive") => {
            return Err(unsupported(
                reader,
                "output_validators",
                "several validators in an interactive problem",
            ));
        }
        _ => {}
    }
    problem.validators = [
        reader.programs("input_validators")?,
        reader.programs("input_format_validators")?,
    ]
    .concat();
    problem.grader = reader.programs("graders")?.pop();
    for folder in reader.children("include") {
        problem
            .includes
            .insert(split_last(&folder).1.into(), reader.files(&folder)?);
    }
    problem.title = text_of(&settings.name).unwrap_or(problem.title.clone());
    problem.source = text_of(&settings.source);
    reader.task.accepts = vec![if is("submit-answer") {
        Kind::Answers
    } else {
        Kind::Program
    }];
    problem.languages = Some(words_of(&settings.languages)).filter(|names| !names.is_empty() && names != &["all"]);
    problem.scoring = match version {
        _ if !is("scoring") => Scoring::PassFail,
        Version::Legacy if is("score") => Scoring::LegacyChecker,
        Version::Legacy => Scoring::Legacy,
        _ => Scoring::Modern,
    };

    let limits = settings.limits.unwrap_or_default();
    let unknown = limits
        .other
        .keys()
        .filter(|key| !matches!(key.as_str(), "validation_output" | "validation_passes"));
    reader
        .warnings
        .extend(unknown.map(|key| format!("{FILE_NAME}: `limits.{key}` is not a limit of the format, and is ignored")));
    let number = |name: &str, value, default: f64| {
        Ok::<_, FolderFault>(positive(reader, FILE_NAME, &format!("`{name}`"), value)?.unwrap_or(default))
    };
    if version != Version::Plain {
        let whole = |name, value, default| number(name, value, default).map(|number: f64| number.ceil() as u64);
        problem.time_limit = TimeLimit::Unstated;
        problem.limits = Limits {
            time_ms_for: BTreeMap::new(),
            memory_mib: whole("memory", limits.memory, 2048.0)?,
            output_mib: whole("output", limits.output, 8.0)?,
            code_kib: whole("code", limits.code, 128.0)?,
            compile_s: whole("compilation_time", limits.compilation_time, 60.0)?,
            compile_mib: whole("compilation_memory", limits.compilation_memory, 2048.0)?,
            tool_s: whole("validation_time", limits.validation_time, 60.0)?,
            tool_mib: whole("validation_memory", limits.validation_memory, 2048.0)?,
        };
    }
    read_domjudge(
        reader,
        problem,
        positive(reader, FILE_NAME, "`time_limit`", limits.time_limit)?,
    )?;
    let multipliers = limits.time_multipliers.unwrap_or_default();
    let (multiplier, margin) = if version == Version::Modern {
        (2.0, 1.5)
    } else {
        (5.0, 2.0)
    };
    Ok(Format {
        version,
        flags: words_of(&settings.validator_flags),
        multiplier: number(
            "time_multiplier",
            limits.time_multiplier.or(multipliers.get("ac_to_time_limit").copied()),
            multiplier,
        )?,
        margin: number(
            "time_safety_margin",
            limits
                .time_safety_margin
                .or(multipliers.get("time_limit_to_tle").copied()),
            margin,
        )?,
        resolution_ms: milliseconds(number("time_resolution", limits.time_resolution, 1.0)?),
    })
}

impl Format {
    pub fn is_plain(&self) -> bool {
        self.version == Version::Plain
    }
}
