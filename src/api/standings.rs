//! A user's mark for a problem.

use serde::Serialize;

use crate::model::{Part, SubmissionId, Timestamp, Verdict};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Standing {
    pub user: String,
    pub problem: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_score: Option<f64>,
    /// It is accepted, with less than the full score.
    pub partial: bool,
    /// It is accepted, with the full score.
    pub solved: bool,
    pub outdated: bool,
    /// How many of the user's submissions to the problem have been judged.
    pub submissions: u64,
    /// The best one.
    pub id: SubmissionId,
    pub submitted_at: Timestamp,
    /// Present where several submissions together score more than any one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<BestPart>,
}

/// A user's best result on a group or a test, and the submission that has it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BestPart {
    #[serde(flatten)]
    pub part: Part,
    pub id: SubmissionId,
}
