//! A submission as its author sees it. What has no field here cannot reach them.

use serde::Serialize;
use utoipa::openapi::schema::AnyOfBuilder;
use utoipa::openapi::{Ref, RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::{Submission, SubmissionSummary, TestReport};
use crate::model::{Difference, Part, Verdict};

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct SubmitterView {
    #[serde(flatten)]
    pub summary: SubmissionSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Part>,
    pub tests: Vec<SubmitterTest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_usage: Option<SecretUsage>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct SubmitterTest {
    /// Where the input is secret, it is `test` and a number.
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
    /// Only where the whole test is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    #[serde(skip)]
    pub difference: Option<Box<Difference>>,
}

/// The most that a program used on any secret input, rounded up to a coarse step.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct SecretUsage {
    pub cpu_us: u64,
    pub memory_bytes: u64,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum SubmissionView {
    Staff(Submission),
    Submitter(SubmitterView),
}

/// A value often fits both views, which the derived `oneOf` would forbid.
impl PartialSchema for SubmissionView {
    fn schema() -> RefOr<Schema> {
        let views = AnyOfBuilder::new()
            .item(Ref::from_schema_name(Submission::name()))
            .item(Ref::from_schema_name(SubmitterView::name()));
        Schema::AnyOf(
            views
                .description(Some("Staff get the first, and submitters the second."))
                .build(),
        )
        .into()
    }
}

impl ToSchema for SubmissionView {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push((Submission::name().into(), Submission::schema()));
        schemas.push((SubmitterView::name().into(), SubmitterView::schema()));
        Submission::schemas(schemas);
        SubmitterView::schemas(schemas);
    }
}

impl SubmissionView {
    pub fn summary(&self) -> &SubmissionSummary {
        let (Self::Staff(Submission { summary, .. }) | Self::Submitter(SubmitterView { summary, .. })) = self;
        summary
    }

    pub fn warnings(&mut self) -> &mut Vec<String> {
        let (Self::Staff(Submission { warnings, .. }) | Self::Submitter(SubmitterView { warnings, .. })) = self;
        warnings
    }

    /// Both views in one shape, in which what is withheld is empty.
    pub fn into_submission(self) -> (Submission, Option<SecretUsage>) {
        match self {
            Self::Staff(submission) => (submission, None),
            Self::Submitter(SubmitterView {
                summary,
                waiting_for,
                warnings,
                groups,
                tests,
                secret_usage,
            }) => {
                let tests = tests.into_iter().map(TestReport::from).collect();
                (
                    Submission {
                        summary,
                        waiting_for,
                        warnings,
                        groups,
                        tests,
                        history: None,
                    },
                    secret_usage,
                )
            }
        }
    }
}

impl From<SubmitterTest> for TestReport {
    fn from(test: SubmitterTest) -> Self {
        Self {
            name: test.name,
            verdict: test.verdict,
            reference_us: test.reference_us,
            compare_us: test.compare_us,
            cpu_us: test.cpu_us,
            wall_us: test.wall_us,
            memory_bytes: test.memory_bytes,
            score: test.score,
            message: test.message,
            judge_message: None,
            stderr: test.stderr,
            difference: test.difference,
        }
    }
}
