//! One submission, the list of them, and the scoreboard.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query};
use axum::response::Html;
use serde::Deserialize;

use super::{page, show};
use crate::http::api::submissions::{self as api, Choice, Page, Paging};
use crate::http::{Result, State};
use crate::model::{Kind, Submission, TestReport, Verdict};
use crate::reference::Picture;
use crate::service::Detail;
use crate::service::portal::{Board, BoardRow, Viewer};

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
}

#[derive(Deserialize)]
pub struct Chosen {
    test: Option<usize>,
}

pub async fn submission(
    app: State,
    viewer: Viewer,
    Path(id): Path<String>,
    chosen: Query<Chosen>,
) -> Result<Html<String>> {
    let serial = app.portal.find(&viewer, &id).await?;
    let (submission, revision) = app
        .portal
        .submission_with_revision(&viewer, serial, Detail::History)
        .await?;
    let tests = submission.tests.as_deref().unwrap_or_default();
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
        Some((_, test)) => app.portal.picture(&viewer, &revision.problem, test).await?,
        None => None,
    };
    let sources = if submission.kind == Kind::Program {
        app.portal.sources(serial).await?
    } else {
        Vec::new()
    };
    let has_no_worker =
        submission.state != crate::model::State::Done && app.service.store.live_workers().await?.is_empty();
    Ok(page(&SubmissionPage {
        viewer: &viewer,
        submission: &submission,
        tests,
        chosen,
        picture,
        sources,
        has_no_worker,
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
    app: State,
    viewer: Viewer,
    Query(choice): Query<Choice>,
    paging: Query<Paging>,
) -> Result<Html<String>> {
    let problems = app
        .portal
        .problems(&viewer)
        .await?
        .into_iter()
        .map(|problem| problem.name)
        .collect();
    Ok(page(&ListPage {
        page: api::page(&app, &viewer, &choice, &paging).await?,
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
    /// From 1.
    number: usize,
    pages: usize,
}

#[derive(Deserialize)]
pub struct PageNumber {
    page: Option<usize>,
}

pub async fn scoreboard(app: State, viewer: Viewer, wanted: Query<PageNumber>) -> Result<Html<String>> {
    let board = app.portal.board().await?;
    let length = (CELLS / (board.problems.len() + 4)).clamp(10, 100);
    let mut pages = app.portal.rows_for(&viewer, &board).chunks(length);
    let (count, number) = (pages.len(), wanted.page.unwrap_or(1).clamp(1, pages.len().max(1)));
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
        number,
        pages: count,
    }))
}
