//! Problems and their tests.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{ContentHash, Kind};

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct ProblemSummary {
    pub name: String,
    pub title: Option<String>,
    pub accepts: Vec<Kind>,
    pub tests: usize,
    #[schema(value_type = Option<String>)]
    pub revision: Option<ContentHash>,
    /// Why its folder cannot be put in force.
    pub fault: Option<String>,
    /// Its folder has a change that waits for its check.
    pub pending: bool,
    /// The contest during which its folder was changed. The change waits to be published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_for: Option<String>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct ProblemDetail {
    #[serde(flatten)]
    pub summary: ProblemSummary,
    pub source: Option<String>,
    pub samples: usize,
    pub comparison: String,
    pub reference: Option<String>,
    /// Absent until it has been derived.
    pub time_ms: Option<u64>,
    pub time_ms_for: BTreeMap<String, u64>,
    pub memory_mib: u64,
    pub languages: Option<Vec<String>>,
    pub interactive: bool,
    pub scored: bool,
    pub warnings: Vec<String>,
    /// Staff get its source. A submitter gets Markdown without its comments, or else the HTML that the page shows.
    pub statement: Option<String>,
    /// The addresses of its PDFs and attachments, which take a token too.
    pub downloads: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct TestSummary {
    pub name: String,
    pub sample: bool,
    pub input_bytes: u64,
    pub input_hash: ContentHash,
    /// Absent where the problem has no reference.
    pub reference_us: Option<u64>,
}
