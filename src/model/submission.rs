//! Choosing submissions, and how their files are stored.

use super::{UserId, Verdict};

/// Which submissions are meant. Whatever is `None` does not narrow the choice.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub problem: Option<String>,
    pub user: Option<UserId>,
    pub verdict: Option<Verdict>,
}

/// How a submission's contents divide into files: for each, the test that it answers and its
/// length. A test is an index into the revision submitted to. `None` is a source file, a spare
/// file, or a lone file for all tests.
pub type Layout = Vec<(Option<usize>, usize)>;
