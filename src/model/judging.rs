//! The outcome of grading one submission once.

use serde::{Deserialize, Serialize};

use super::Verdict;

#[derive(Debug, Clone, PartialEq)]
pub struct Judging {
    pub verdict: Verdict,
    pub score: Option<f64>,
    /// For a scored problem, the most that it could have scored, where that is known.
    pub max_score: Option<f64>,
    /// What concerns the submission as a whole, such as the compiler's output.
    pub message: Option<String>,
    /// One for each test of the revision, in its order. Empty if no test was tried.
    pub tests: Vec<TestResult>,
    /// For a scored problem, what the score is made of.
    pub parts: Vec<Part>,
    /// The time limit that a program was held to.
    pub time_ms: Option<u64>,
}

impl Judging {
    pub fn without_tests(verdict: Verdict, message: String) -> Self {
        Self {
            verdict,
            score: None,
            max_score: None,
            message: Some(message),
            tests: Vec::new(),
            parts: Vec::new(),
            time_ms: None,
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize, utoipa::ToSchema)]
pub struct Timings {
    pub queued_us: u64,
    pub judging_us: u64,
}

/// The result of a group, or of a test that is in none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Part {
    pub name: String,
    pub verdict: Verdict,
    pub score: f64,
    pub max_score: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub cpu_us: u64,
    pub wall_us: u64,
    pub memory_bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub verdict: Verdict,
    /// Zero if nothing was compared.
    pub compare_us: u64,
    pub message: Option<String>,
    /// What a checker had to say to the judges alone.
    pub judge_message: Option<String>,
    /// For a run that failed, the end of its standard error.
    pub stderr: Option<String>,
    pub award: Option<Award>,
    /// The points that the award came to in this judging.
    pub score: Option<f64>,
    pub usage: Option<Usage>,
    pub difference: Option<Box<Difference>>,
}

/// The score that a checker gave, as it gave it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Award {
    Points(f64),
    /// Of whatever the test is worth.
    Share(f64),
}

/// Where an output first departs from the expected one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// How many words agree before it.
    pub word: usize,
    pub expected: Excerpt,
    pub found: Excerpt,
}

impl Difference {
    /// A judging keeps those of its first wrong tests only, and as many ends of standard error.
    pub const KEPT: usize = 8;
}

/// A word, which is empty at the end of the text, and a few lines around it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: String,
    pub word: String,
    pub after: String,
}

impl TestResult {
    pub fn bare(verdict: Verdict) -> Self {
        Self {
            verdict,
            compare_us: 0,
            message: None,
            judge_message: None,
            stderr: None,
            award: None,
            score: None,
            usage: None,
            difference: None,
        }
    }
}
