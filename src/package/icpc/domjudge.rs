//! What DOMjudge adds to a package: `domjudge-problem.ini` and `.timelimit`.

use std::collections::BTreeMap;

use super::limits::{is_positive, milliseconds};
use super::{unsupported, yaml};
use crate::package::error::FolderFault;
use crate::package::reader::Reader;
use crate::problem::{Problem, TimeLimit};

pub const FILE_NAME: &str = "domjudge-problem.ini";
const TIME_LIMIT: &str = ".timelimit";

#[rustfmt::skip]
const KEYS: [&str; 12] = [
    "name", "timelimit", "special_run", "special_compare", "allow_submit", "allow_judge", "points", "color",
    "externalid", "short-name", "shortname", "probid",
];

/// As PHP reads it: within quotes, or else up to a comment.
fn value_in(rest: &str) -> &str {
    let rest = rest.trim();
    let quoted = ['"', '\'']
        .into_iter()
        .find_map(|quote| rest.strip_prefix(quote)?.split_once(quote));
    quoted.map_or_else(|| rest.split(';').next().unwrap_or_default().trim(), |(value, _)| value)
}

fn read_ini(reader: &Reader) -> Result<BTreeMap<String, String>, FolderFault> {
    let mut settings = BTreeMap::new();
    for (line, number) in reader.text(FILE_NAME)?.unwrap_or_default().lines().zip(1..) {
        let line = line.trim();
        if line.is_empty() || line.starts_with([';', '#', '[']) {
            continue;
        }
        let place = format!("{FILE_NAME}, line {number}");
        let (key, rest) = line
            .split_once('=')
            .ok_or_else(|| reader.invalid(&place, "it must read `key = value`"))?;
        yaml::check_key(reader, &place, key.trim(), &KEYS)?;
        settings.insert(key.trim().into(), value_in(rest).to_owned());
    }
    settings.retain(|_, value| !value.is_empty());
    Ok(settings)
}

pub fn read(reader: &Reader, problem: &mut Problem) -> Result<(), FolderFault> {
    let mut ini = read_ini(reader)?;
    for key in ["special_run", "special_compare"] {
        if ini.contains_key(key) && reader.task.checker.programs.is_empty() {
            let feature = format!("`{key}`, which names a program that is not in the package");
            return Err(unsupported(reader, FILE_NAME, &feature));
        }
    }
    if let Some(name) = ini.remove("name") {
        problem.title = name;
    }
    let mut stated = match problem.time_limit {
        TimeLimit::StatedMs(ms) if reader.has(super::FILE_NAME) => Some(ms),
        _ => None,
    };
    for (path, text) in [
        (FILE_NAME, ini.remove("timelimit")),
        (TIME_LIMIT, reader.text(TIME_LIMIT)?),
    ] {
        let Some(text) = text else { continue };
        let seconds = text.trim().parse().ok().filter(|&seconds| is_positive(seconds));
        let seconds =
            seconds.ok_or_else(|| reader.invalid(path, "the time limit must be a positive number of seconds"))?;
        let limit = milliseconds(seconds);
        if let Some(other) = stated.replace(limit).filter(|&other| other != limit) {
            let cause = format!("its time limit is {limit} ms, but elsewhere the package says {other} ms");
            return Err(reader.invalid(path, cause));
        }
        problem.time_limit = TimeLimit::StatedMs(limit);
    }
    Ok(())
}
