//! Runs a submission on one input, and then judges what it printed.

use super::checker::Evidence;
use super::ending::failure;
use super::{Grader, Result};
use crate::content::Content;
use crate::language::{Built, Invocation};
use crate::model::TestResult;
use crate::problem::Test;

impl Grader<'_> {
    /// `expected` is called only if the run ends well.
    pub(super) fn run_batch(
        &self,
        built: &Built,
        invocation: Invocation,
        test: &Test,
        input: &Content,
        expected: impl FnOnce() -> Result<Content>,
    ) -> Result<TestResult> {
        let (report, output) = self.toolbox.run_on(built, input, &invocation)?;
        if let Some(failure) = failure(&report) {
            return Ok(failure);
        }
        let evidence = Evidence {
            input,
            expected: &expected()?,
            program: Some(built),
        };
        let result = self.check(test, evidence, &output)?;
        Ok(TestResult {
            usage: Some((&report).into()),
            ..result
        })
    }
}
