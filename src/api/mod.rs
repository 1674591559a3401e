//! What commands print as JSON and routes answer with. The field names are documented, and stay.

mod changes;
mod checks;
mod problems;
mod standings;
mod submissions;
mod submitter;
mod users;

pub use changes::{Effect, Origin, TestChange};
pub use checks::{Check, Checked, CheckedTest, Counterexample, Finding, Health, NotRun, Search};
pub use problems::{ProblemDetail, ProblemSummary, TestSummary};
pub use standings::{BestPart, Standing};
pub use submissions::{Event, PastJudging, Submission, SubmissionSummary, TestReport};
pub use submitter::{SecretUsage, SubmissionView, SubmitterTest, SubmitterView};
pub use users::{Issued, Merge, Secret, UserSummary, UserWithRoom};
