//! Choosing submissions, and how their files are stored.

use serde::Serialize;

use super::{RoundId, Timestamp, UserId, Verdict};

/// Which submissions are meant. Whatever is `None` does not narrow the choice.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub problem: Option<String>,
    pub user: Option<UserId>,
    pub verdict: Option<Verdict>,
    pub round: Option<RoundId>,
    pub scope: Option<Scope>,
}

/// Which of their own submissions a submitter may know of.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// Those in these rounds, which have opened.
    pub rounds: Vec<RoundId>,
    /// And those in no round that are to these problems.
    pub problems: Vec<String>,
}

impl Scope {
    pub fn covers(&self, round: Option<RoundId>, problem: &str) -> bool {
        match round {
            Some(round) => self.rounds.contains(&round),
            None => self.problems.iter().any(|name| name == problem),
        }
    }
}

/// Who overrode a mark or voided a submission, and why.
#[derive(Debug, Clone, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Decision {
    pub why: String,
    pub author: String,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
}

/// How a submission's contents divide into files: for each, the test that it answers and its
/// length. A test is an index into the revision submitted to. `None` is a source file, a spare
/// file, or a lone file for all tests.
pub type Layout = Vec<(Option<usize>, usize)>;
