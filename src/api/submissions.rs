//! A submission and its judgings.

use std::ops::Deref;

use serde::Serialize;

use crate::model::{
    ContentHash, Decision, Difference, JudgingId, Kind, Part, Reason, RoundId, State, SubmissionId, Timestamp, Timings,
    UserId, Verdict,
};

/// What a list tells of a submission.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct SubmissionSummary {
    #[schema(value_type = String, format = "uuid")]
    pub id: SubmissionId,
    pub problem: String,
    pub user: String,
    pub round: Option<String>,
    /// Present if it counts for nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub void: Option<Decision>,
    /// Present if it came after it was due: how many periods of 24 hours had begun.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days_late: Option<u64>,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    pub state: State,
    pub verdict: Option<Verdict>,
    pub score: Option<f64>,
    /// For a scored problem, the most that it could have scored, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_score: Option<f64>,
    /// It is accepted, with less than the full score.
    pub partial: bool,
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
}

/// A submission as staff see it.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Submission {
    #[serde(flatten)]
    pub summary: SubmissionSummary,
    /// Why it is still queued, if that is not just its turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<String>,
    /// What was odd about the files. Only in the answer to the upload itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// For a scored problem.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Part>,
    pub tests: Vec<TestReport>,
    /// Every judging, oldest first, when that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<PastJudging>>,
}

impl From<SubmissionSummary> for Submission {
    fn from(summary: SubmissionSummary) -> Self {
        Self {
            summary,
            waiting_for: None,
            warnings: Vec::new(),
            groups: Vec::new(),
            tests: Vec::new(),
            history: None,
        }
    }
}

impl Deref for Submission {
    type Target = SubmissionSummary;

    fn deref(&self) -> &SubmissionSummary {
        &self.summary
    }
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
    /// For the first runs that failed, the end of standard error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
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
    pub partial: bool,
    pub message: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub judged_at: Timestamp,
    pub timings: Timings,
    pub worker: String,
}

/// A verdict that has just been recorded.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Event {
    #[serde(skip)]
    pub position: JudgingId,
    #[serde(skip)]
    pub user_id: UserId,
    #[serde(skip)]
    pub round_id: Option<RoundId>,
    #[schema(value_type = String, format = "uuid")]
    pub id: SubmissionId,
    pub problem: String,
    pub user: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
    #[schema(value_type = String, format = DateTime)]
    pub judged_at: Timestamp,
}
