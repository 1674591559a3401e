//! The words that every other module shares: ids, verdicts, judgings and submissions.

mod hash;
mod id;
mod judging;
mod submission;
mod time;
mod user;
mod words;

pub use hash::ContentHash;
pub use id::{CandidateId, ErrandId, JudgingId, RevisionId, Serial, SubmissionId};
pub use judging::{Award, Difference, Excerpt, Judging, Part, TestResult, Timings, Usage};
pub use submission::{Filter, Layout};
pub use time::{Timestamp, micros};
pub use user::{BadUserName, User, UserId, UserName};
pub use words::{CredentialKind, Kind, PublishReason, Reason, Role, State, UnknownWord, Verdict};
