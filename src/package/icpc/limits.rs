//! The `limits` of `problem.yaml`.

use std::collections::BTreeMap;

use super::yaml::Node;
use crate::package::error::FolderFault;
use crate::package::reader::Reader;
use crate::problem::{Limits, PackageFormat, Problem, TimeLimit};

#[rustfmt::skip]
pub const KEYS: [&str; 14] = [
    "memory", "output", "code", "compilation_time", "compilation_memory", "validation_time", "validation_memory",
    "validation_output", "validation_passes", "time_limit", "time_resolution", "time_multipliers", "time_multiplier",
    "time_safety_margin",
];
const MULTIPLIER_KEYS: [&str; 2] = ["ac_to_time_limit", "time_limit_to_tle"];

/// How the time limit stands to the times of the examples.
pub struct Timing {
    /// What `problem.yaml` itself states.
    pub stated_ms: Option<u64>,
    /// The limit is at least this many times what the examples take that must be in time.
    pub multiplier: f64,
    /// Those that must be too slow take at least this many times the limit.
    pub margin: f64,
    pub resolution_ms: u64,
}

pub fn is_positive(number: f64) -> bool {
    number > 0.0 && number < 1e7
}

pub fn milliseconds(seconds: f64) -> u64 {
    (seconds * 1000.0).round().max(1.0) as u64
}

fn positive(reader: &Reader, map: Option<&Node>, key: &str) -> Result<Option<f64>, FolderFault> {
    let Some(value) = map.and_then(|map| map.get(key)) else {
        return Ok(None);
    };
    match value.number().filter(|&number| is_positive(number)) {
        None => Err(value.invalid(reader, format!("`{key}` must be a positive number"))),
        number => Ok(number),
    }
}

pub fn read(reader: &Reader, limits: Option<&Node>, problem: &mut Problem) -> Result<Timing, FolderFault> {
    let multipliers = limits.and_then(|limits| limits.get("time_multipliers"));
    if let Some(limits) = limits {
        limits.check_keys(reader, &KEYS, &[(&MULTIPLIER_KEYS, "under `time_multipliers`")])?;
    }
    if let Some(multipliers) = multipliers {
        multipliers.check_keys(reader, &MULTIPLIER_KEYS, &[(&KEYS, "directly under `limits`")])?;
    }
    let number = |key| positive(reader, limits, key);
    let whole = |key, default| Ok::<_, FolderFault>(number(key)?.map_or(default, |number| number.ceil() as u64));
    let stated_s = number("time_limit")?;
    let stated_ms = stated_s.map(milliseconds);
    if let Some(seconds) = stated_s.filter(|&seconds| seconds >= 250.0) {
        reader.warn(format!("`time_limit` is in seconds, and {seconds} is a very long time"));
    }
    if problem.format.is_package() {
        problem.time_limit = stated_ms.map_or(TimeLimit::Unstated, TimeLimit::StatedMs);
        problem.limits = Limits {
            time_ms_for: BTreeMap::new(),
            memory_mib: whole("memory", 2048)?,
            output_mib: whole("output", 8)?,
            code_kib: whole("code", 128)?,
            compile_s: whole("compilation_time", 60)?,
            compile_mib: whole("compilation_memory", 2048)?,
            tool_s: whole("validation_time", 60)?,
            tool_mib: whole("validation_memory", 2048)?,
        };
    }
    let is_modern = problem.format == PackageFormat::Modern;
    let multiplier = number("time_multiplier")?.or(positive(reader, multipliers, "ac_to_time_limit")?);
    let margin = number("time_safety_margin")?.or(positive(reader, multipliers, "time_limit_to_tle")?);
    Ok(Timing {
        stated_ms,
        multiplier: multiplier.unwrap_or(if is_modern { 2.0 } else { 5.0 }),
        margin: margin.unwrap_or(if is_modern { 1.5 } else { 2.0 }).max(1.0),
        resolution_ms: milliseconds(number("time_resolution")?.unwrap_or(1.0)),
    })
}
