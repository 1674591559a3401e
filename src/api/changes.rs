//! A change to a problem's tests.

use serde::{Deserialize, Serialize};

use super::ProblemSummary;
use crate::model::{ContentHash, SubmissionId, Verdict};

/// What was done to a problem's tests, or what would be.
#[derive(Debug, Default, Serialize, utoipa::ToSchema)]
pub struct TestChange {
    pub problem: String,
    pub dry_run: bool,
    pub added: Vec<Origin>,
    /// Inputs that were left out, each with the test that already has it.
    pub duplicates: Vec<Origin>,
    pub removed: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replaced: Vec<String>,
    /// The revision in force afterwards.
    #[schema(value_type = Option<String>)]
    pub revision: Option<ContentHash>,
    pub fault: Option<String>,
    pub warnings: Vec<String>,
    /// How many submissions are judged again, or would be.
    pub rejudged: u64,
    /// The running contest for whose sake the change waits to be published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_for: Option<String>,
    /// In a dry run, or if the change waits, the submissions that would not stay as they are.
    pub effects: Vec<Effect>,
    /// How many submissions those leave out, since they have no verdict yet.
    pub unjudged: u64,
}

/// What putting a problem's folder in force has done, or would do.
#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Publication {
    #[serde(flatten)]
    pub problem: ProblemSummary,
    pub dry_run: bool,
    /// How the folder differs from the revision that was in force.
    pub changes: Option<String>,
    /// How many submissions are judged again, or would be.
    pub rejudged: u64,
    /// In a dry run, or if a contest has the problem, the submissions that do not stay as they are.
    pub effects: Option<Vec<Effect>>,
    /// In a dry run, how many submissions those leave out, since they have no verdict yet.
    pub unjudged: u64,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Origin {
    pub name: String,
    pub file: String,
}

#[derive(Debug, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Effect {
    #[schema(value_type = String, format = "uuid")]
    pub id: SubmissionId,
    pub user: String,
    pub verdict_before: Verdict,
    pub verdict_after: Verdict,
    pub score_before: Option<f64>,
    pub score_after: Option<f64>,
    pub partial_before: bool,
    pub partial_after: bool,
    pub outdated_before: bool,
    pub outdated_after: bool,
}

impl Effect {
    /// Otherwise it only becomes outdated, or stops being so.
    pub fn moves_mark(&self) -> bool {
        let before = (self.verdict_before, self.score_before, self.partial_before);
        before != (self.verdict_after, self.score_after, self.partial_after)
    }
}
