//! What a problem's programs and submissions may use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Program;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// By language, in place of the problem's [`TimeLimit`].
    pub time_ms_for: BTreeMap<String, u64>,
    pub memory_mib: u64,
    pub output_mib: u64,
    pub code_kib: u64,
    pub compile_s: u64,
    pub compile_mib: u64,
    /// For checkers, validators, generators and the reference.
    pub tool_s: u64,
    pub tool_mib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time_ms_for: BTreeMap::new(),
            memory_mib: 256,
            output_mib: 64,
            code_kib: 256,
            compile_s: 30,
            compile_mib: 2048,
            tool_s: 60,
            tool_mib: 2048,
        }
    }
}

/// How the time limit follows from the example submissions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TimeDerivation {
    /// Times the slowest run of any of `programs`, rounded up to a multiple of the resolution.
    pub multiplier: f64,
    pub resolution_ms: u64,
    pub programs: Vec<Program>,
    /// By the name of a program that need not be accepted, globs for the tests that it must finish in time.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scopes: BTreeMap<String, Vec<String>>,
}

/// The CPU time that a program has for each test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeLimit {
    StatedMs(u64),
    /// It is measured when a revision is checked, and stored beside the revision.
    Derived(TimeDerivation),
    /// The problem takes no programs and states no limit. Those that it took before keep the limit that it had.
    Unstated,
}

impl Default for TimeLimit {
    fn default() -> Self {
        Self::StatedMs(2000)
    }
}
