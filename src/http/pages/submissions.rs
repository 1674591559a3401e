//! One submission, and the list of them.

use askama::Template;
use axum::extract::{Path, Query};
use axum::response::Html;
use serde::Deserialize;

use super::{page, show};
use crate::api::{RoundView, SecretUsage, Submission, TestReport};
use crate::app::policy::{Permission, Viewer};
use crate::app::submissions::Detail;
use crate::http::api::submissions::{self as api, Choice, Page, Paging};
use crate::http::{Result, State};
use crate::model::{self, Kind, Verdict};
use crate::reference::Picture;

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "submission.html")]
struct SubmissionPage<'a> {
    viewer: &'a Viewer,
    submission: &'a Submission,
    tests: &'a [TestReport],
    /// The test whose details are shown.
    chosen: Option<(usize, &'a TestReport)>,
    picture: Option<Picture>,
    sources: Vec<(String, String)>,
    has_no_worker: bool,
    secret_usage: Option<SecretUsage>,
    output_mib: u64,
}

#[derive(Deserialize)]
pub struct Chosen {
    test: Option<usize>,
}

pub async fn submission(
    site: State,
    viewer: Viewer,
    Path(id): Path<String>,
    chosen: Query<Chosen>,
) -> Result<Html<String>> {
    let serial = site.app.submissions.find_for(&viewer, &id).await?;
    let (view, revision) = site.app.submissions.view(&viewer, serial, Detail::History).await?;
    let (submission, secret_usage) = view.into_submission();
    let tests = &submission.tests;
    let first_failure = || {
        tests
            .iter()
            .position(|test| !matches!(test.verdict, Verdict::Accepted | Verdict::Skipped | Verdict::Missing))
    };
    let chosen = chosen
        .test
        .or_else(first_failure)
        .and_then(|index| Some((index, tests.get(index)?)));
    let picture = match chosen {
        Some((_, test)) => site.app.submissions.picture(&viewer, &revision, test).await?,
        None => None,
    };
    let sources = if submission.kind == Kind::Program {
        site.app.submissions.sources(serial).await?
    } else {
        Vec::new()
    };
    let has_no_worker = submission.state != model::State::Done && !site.app.operations.has_live_worker().await?;
    Ok(page(&SubmissionPage {
        viewer: &viewer,
        submission: &submission,
        tests,
        chosen,
        picture,
        sources,
        has_no_worker,
        secret_usage,
        output_mib: revision.problem.limits.output_mib,
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "submissions.html")]
struct ListPage {
    viewer: Viewer,
    choice: Choice,
    problems: Vec<String>,
    rounds: Vec<RoundView>,
    page: Page,
}

impl ListPage {
    fn query(&self) -> String {
        let choice = &self.choice;
        let [problem, user, verdict, round] =
            [&choice.problem, &choice.user, &choice.verdict, &choice.round].map(show::escaped);
        format!("problem={problem}&user={user}&verdict={verdict}&round={round}")
    }
}

/// Those that a whole submission can have.
fn verdicts() -> impl Iterator<Item = &'static str> {
    Verdict::ALL
        .iter()
        .filter(|verdict| !matches!(verdict, Verdict::Missing | Verdict::Skipped))
        .map(|verdict| verdict.as_str())
}

pub async fn list(
    site: State,
    viewer: Viewer,
    Query(choice): Query<Choice>,
    paging: Query<Paging>,
) -> Result<Html<String>> {
    let problems = site
        .app
        .catalog
        .summaries_for(&viewer)
        .await?
        .into_iter()
        .map(|problem| problem.name)
        .collect();
    Ok(page(&ListPage {
        page: api::page(&site, &viewer, &choice, &paging).await?,
        rounds: site.app.rounds.list_for(&viewer).await?,
        viewer,
        choice,
        problems,
    }))
}
