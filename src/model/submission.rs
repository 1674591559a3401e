//! A submission as users see it. The field names are the documented JSON.

use serde::Serialize;

use super::{ContentHash, Difference, Kind, Part, Reason, State, SubmissionId, Timestamp, UserId, Verdict};

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Submission {
    #[schema(value_type = String, format = "uuid")]
    pub id: SubmissionId,
    pub problem: String,
    pub user: String,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    pub state: State,
    /// Why it is still queued, if that is not just its turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<String>,
    pub verdict: Option<Verdict>,
    pub score: Option<f64>,
    /// The problem has tests that this submission was not held to.
    pub outdated: bool,
    /// The revision of the newest judging, or else the one that was submitted to.
    #[schema(value_type = String)]
    pub revision: ContentHash,
    #[schema(value_type = String, format = DateTime)]
    pub submitted_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub judged_at: Option<Timestamp>,
    pub timings: Option<Timings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// What was odd about the files. Only in the answer to the upload itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// For a scored problem. Left out of lists.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Part>,
    /// Left out of lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<Vec<TestReport>>,
    /// Every judging, oldest first, when that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<PastJudging>>,
}

#[derive(Debug, Clone, Copy, Serialize, utoipa::ToSchema)]
pub struct Timings {
    pub queued_us: u64,
    pub judging_us: u64,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct TestReport {
    pub name: String,
    pub verdict: Verdict,
    pub reference_us: Option<u64>,
    pub compare_us: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_us: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall_us: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge_message: Option<String>,
    #[serde(skip)]
    pub difference: Option<Box<Difference>>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct PastJudging {
    pub number: u64,
    pub reason: Reason,
    /// How the problem differs from that of the judging before.
    pub changes: Option<String>,
    #[schema(value_type = String)]
    pub revision: ContentHash,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub message: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub judged_at: Timestamp,
    pub timings: Timings,
    pub worker: String,
}

/// Which submissions are meant. Whatever is `None` does not narrow the choice.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub problem: Option<String>,
    pub user: Option<UserId>,
    pub verdict: Option<Verdict>,
}

/// How a submission's contents divide into files: for each, the test that it answers and its
/// length. A test is an index into the revision submitted to, and `None` is every test, or a source file.
pub type Layout = Vec<(Option<usize>, usize)>;
