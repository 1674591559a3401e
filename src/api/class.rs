//! What came of a whole class's hand-ins.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{Serial, SubmissionId};
use crate::text::counted;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct ClassReport {
    pub dry_run: bool,
    /// The learning management system whose download it is.
    pub lms: Option<String>,
    pub entries: Vec<EntryReport>,
    /// The students who handed in nothing.
    pub missing: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct EntryReport {
    pub entry: String,
    pub user: Option<String>,
    pub outcome: EntryOutcome,
    /// Why it did not go in.
    pub cause: Option<String>,
    pub files: Vec<String>,
    /// The LMS calls it late.
    pub late: bool,
    #[schema(value_type = Option<String>, format = "uuid")]
    pub id: Option<SubmissionId>,
    /// The round that it has gone into.
    pub round: Option<String>,
    #[serde(skip)]
    pub serial: Option<Serial>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryOutcome {
    /// It went in, or in a dry run it would.
    Enqueued,
    /// It went in before.
    Unchanged,
    Refused,
    Unmatched,
    Ambiguous,
}

impl ClassReport {
    pub fn count(&self, outcome: EntryOutcome) -> usize {
        self.entries.iter().filter(|entry| entry.outcome == outcome).count()
    }

    pub fn left_out(&self) -> impl Iterator<Item = &EntryReport> {
        self.entries.iter().filter(|entry| entry.cause.is_some())
    }

    pub fn summary(&self) -> String {
        let hand_ins = counted(self.count(EntryOutcome::Enqueued), "hand-in");
        let refused = self.left_out().count();
        let unchanged = self.count(EntryOutcome::Unchanged);
        let (enqueued, refuse, passed) = match self.dry_run {
            true => ("would enqueue", "refuse", "pass"),
            false => ("enqueued", "refused", "passed"),
        };
        let rest = (unchanged > 0).then(|| format!(", {passed} over {unchanged} that went in before"));
        format!("{enqueued} {hand_ins}, {refuse} {refused}{}", rest.unwrap_or_default())
    }
}
