//! One submission, the list of them, and the scoreboard.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query};
use axum::response::Html;
use serde::Deserialize;

use super::{page, show};
use crate::api::{SecretUsage, Submission, TestReport};
use crate::app::policy::Viewer;
use crate::app::standings::{Board, BoardRow};
use crate::app::submissions::Detail;
use crate::http::api::submissions::{self as api, Choice, Page, Paging};
use crate::http::{Result, State};
use crate::model::{self, Kind, Verdict};
use crate::reference::Picture;

/// A page of the scoreboard has about this many cells.
const CELLS: usize = 3000;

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
    page: Page,
}

impl ListPage {
    fn query(&self) -> String {
        let [problem, user, verdict] =
            [&self.choice.problem, &self.choice.user, &self.choice.verdict].map(|text| show::escaped(text));
        format!("problem={problem}&user={user}&verdict={verdict}")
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
        viewer,
        choice,
        problems,
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "scoreboard.html")]
struct BoardPage<'a> {
    viewer: &'a Viewer,
    board: &'a Board,
    rows: Vec<&'a Arc<BoardRow>>,
    shows_ranks: bool,
    /// From 1.
    number: usize,
    pages: usize,
}

#[derive(Deserialize)]
pub struct PageNumber {
    page: Option<usize>,
}

pub async fn scoreboard(site: State, viewer: Viewer, wanted: Query<PageNumber>) -> Result<Html<String>> {
    let board = site.app.standings.board().await?;
    let length = (CELLS / (board.problems.len() + 4)).clamp(10, 100);
    let mut pages = site.app.standings.rows_for(&viewer, &board).chunks(length);
    let count = pages.len();
    let number = wanted.page.unwrap_or(1).clamp(1, pages.len().max(1));
    let mut rows: Vec<_> = pages.nth(number - 1).unwrap_or_default().iter().collect();
    let own = board
        .row_of(&viewer)
        .filter(|own| !rows.iter().any(|row| row.user == own.user));
    rows.extend(own);
    rows.sort_by_key(|row| board.rank(row));
    Ok(page(&BoardPage {
        viewer: &viewer,
        board: &board,
        rows,
        shows_ranks: site.app.standings.is_open_to(&viewer),
        number,
        pages: count,
    }))
}
