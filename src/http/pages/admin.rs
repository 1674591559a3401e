//! An admin's pages: adding tests, rejudging, the queue, and exports.

use askama::Template;
use axum::Form;
use axum::body::Body;
use axum::extract::{Path, Query, Request};
use axum::http::header;
use axum::response::{Html, IntoResponse, Redirect};
use futures_util::stream;
use serde::Deserialize;

use super::{page, show};
use crate::http::api::submissions::Choice;
use crate::http::guard::{MayChangeTests, MaySeeEverything};
use crate::http::{App, Result, State};
use crate::problem::Solver;
use crate::reference::Picture;
use crate::service::export::{self, Csv};
use crate::service::portal::Viewer;
use crate::service::{AddOptions, Error, TestChange, TestSummary};
use crate::store::QueueFigures;

/// A preview looks at this many of the newest submissions, since someone is waiting for it.
const PREVIEWED: usize = 1000;
const PICTURES: usize = 6;
const EXPORT_PAGE: usize = 2000;

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "tests.html")]
struct TestsPage {
    viewer: Viewer,
    problem: String,
    groups: Vec<String>,
    tests: Vec<TestSummary>,
    outcome: Option<(TestChange, Vec<Picture>)>,
}

async fn tests_page(
    app: &App,
    viewer: Viewer,
    name: &str,
    outcome: Option<(TestChange, Vec<Picture>)>,
) -> Result<Html<String>> {
    let revision = app.portal.revision(&viewer, name).await?;
    let groups = revision.problem.secret_groups().map(String::from).collect();
    let tests = app.service.test_summaries(&revision).await?;
    Ok(page(&TestsPage {
        viewer,
        problem: revision.name.clone(),
        groups,
        tests,
        outcome,
    }))
}

pub async fn tests(
    app: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Path(name): Path<String>,
) -> Result<Html<String>> {
    tests_page(&app, viewer, &name, None).await
}

pub async fn add_tests(
    app: State,
    MayChangeTests(viewer): MayChangeTests,
    Path(name): Path<String>,
    request: Request,
) -> Result<Html<String>> {
    let new = app.take_tests(&viewer, request).await?;
    let solver = app
        .portal
        .revision(&viewer, &name)
        .await?
        .problem
        .reference
        .as_ref()
        .and_then(Solver::built_in);
    let drawn = new
        .pairs
        .iter()
        .filter_map(|pair| Some(solver?.pictures(&pair.input.bytes, 0..PICTURES)));
    let pictures = drawn.flatten().take(PICTURES).collect();
    let mut change = app
        .service
        .add_tests(
            &name,
            new.pairs,
            &AddOptions {
                preview_limit: Some(PREVIEWED),
                ..new.options
            },
        )
        .await?;
    change.warnings.extend(new.warning);
    tests_page(&app, viewer, &name, Some((change, pictures))).await
}

#[derive(Deserialize)]
pub struct Rejudge {
    id: Option<String>,
    #[serde(flatten)]
    choice: Choice,
    all_tests: Option<String>,
}

pub async fn rejudge(app: State, _: MaySeeEverything, form: Form<Rejudge>) -> Result<Redirect> {
    let count = app
        .service
        .rejudge(
            form.id.as_slice(),
            form.choice.filter(&app).await?,
            form.all_tests.is_some(),
        )
        .await?;
    Ok(Redirect::to(&match &form.id {
        Some(id) => format!("/submissions/{}", show::escaped(id)),
        None => format!("/queue?rejudged={count}"),
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "queue.html")]
struct QueuePage {
    viewer: Viewer,
    queue: QueueFigures,
    rejudged: Option<usize>,
}

#[derive(Deserialize)]
pub struct Notice {
    rejudged: Option<usize>,
}

pub async fn queue(
    app: State,
    MaySeeEverything(viewer): MaySeeEverything,
    notice: Query<Notice>,
) -> Result<Html<String>> {
    Ok(page(&QueuePage {
        viewer,
        queue: app.service.store.queue_figures().await?,
        rejudged: notice.rejudged,
    }))
}

fn download(body: Body) -> impl IntoResponse {
    (
        [
            (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
            (header::CONTENT_DISPOSITION, "attachment"),
        ],
        body,
    )
}

/// Sent a page at a time, so memory does not grow with the list.
pub async fn submissions_csv(
    app: State,
    MaySeeEverything(viewer): MaySeeEverything,
    choice: Query<Choice>,
) -> Result<impl IntoResponse> {
    let filter = choice.filter(&app).await?;
    let pages = stream::try_unfold(Some(None), move |before| {
        let (portal, viewer, filter) = (app.portal.clone(), viewer.clone(), filter.clone());
        async move {
            let Some(before) = before else {
                return Ok::<_, Error>(None);
            };
            let (submissions, next) = portal.submissions(&viewer, filter, before, EXPORT_PAGE).await?;
            let mut csv = Vec::new();
            let part = if before.is_none() { Csv::Start } else { Csv::More };
            export::submissions(&mut csv, part, &submissions).expect("a Vec takes every write");
            Ok(Some((csv, next.map(Some))))
        }
    });
    Ok(download(Body::from_stream(pages)))
}

pub async fn scores_csv(app: State, _: MaySeeEverything) -> Result<impl IntoResponse> {
    let mut csv = Vec::new();
    export::scores(&mut csv, &app.portal.exact_board().await?.standings()).expect("a Vec takes every write");
    Ok(download(csv.into()))
}
