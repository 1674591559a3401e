//! What `problem check`, `counterexample` and `doctor` find.

use serde::{Deserialize, Serialize};

use crate::model::Verdict;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Check {
    pub problem: String,
    pub tests: Vec<String>,
    pub time_ms: Option<u64>,
    pub submissions: Vec<Checked>,
    pub not_run: Vec<NotRun>,
    pub warnings: Vec<String>,
    pub faults: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Checked {
    pub name: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub partial: bool,
    pub as_expected: bool,
    /// The slowest test's CPU time, and its share of the time limit.
    pub slowest_us: Option<u64>,
    pub share_of_limit: Option<f64>,
    /// In the order of the problem's tests.
    pub tests: Vec<CheckedTest>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CheckedTest {
    pub verdict: Verdict,
    pub cpu_us: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NotRun {
    pub name: String,
    pub cause: String,
}

#[derive(Debug, Serialize)]
pub struct Counterexample {
    pub input: String,
    pub expected: String,
    pub verdict: Verdict,
    pub message: Option<String>,
    /// The right solution drawn, with ANSI colours.
    #[serde(skip)]
    pub picture: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Search {
    pub problem: String,
    /// How many inputs the program was run on.
    pub tried: usize,
    pub found: Option<Counterexample>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// Not installed, which is no fault.
    Absent,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub subject: String,
    pub health: Health,
    pub detail: String,
    pub cure: Option<String>,
}
