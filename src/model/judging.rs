//! The outcome of grading one submission once.

use super::Verdict;

#[derive(Debug, Clone, PartialEq)]
pub struct Judging {
    pub verdict: Verdict,
    pub score: Option<f64>,
    /// What concerns the submission as a whole.
    pub message: Option<String>,
    /// One for each test of the revision, in its order. Empty if no test was tried.
    pub tests: Vec<TestResult>,
}

impl Judging {
    pub fn judge_error(message: String) -> Self {
        Self { verdict: Verdict::JudgeError, score: None, message: Some(message), tests: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct TestResult {
    pub verdict: Verdict,
    /// Zero if nothing was compared.
    pub compare_us: u64,
    pub message: Option<String>,
}

impl TestResult {
    pub fn bare(verdict: Verdict) -> Self {
        Self { verdict, compare_us: 0, message: None }
    }
}
