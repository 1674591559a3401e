//! Rejudging, the queue, and the exports of everything.

use askama::Template;
use axum::Extension;
use axum::body::Body;
use axum::extract::Query;
use axum::http::header;
use axum::response::{Html, IntoResponse, Redirect, Response};
use futures_util::stream;
use serde::Deserialize;

use super::confirm::{Confirmable, Question};
use super::{once, page, show};
use crate::app::export::{self, Csv};
use crate::app::operations::QueueFigures;
use crate::app::policy::{Permission, Viewer};
use crate::app::submissions::{HeldTo, SubmissionError};
use crate::http::api::submissions::Choice;
use crate::http::connections::Connection;
use crate::http::guard::MaySeeEverything;
use crate::http::throttle::Holding;
use crate::http::{Result, State};
use crate::text::counted;

const EXPORT_PAGE: usize = 2000;

#[derive(Deserialize)]
pub struct Rejudge {
    id: Option<String>,
    #[serde(flatten)]
    choice: Choice,
    all_tests: Option<String>,
    original_tests: Option<String>,
}

fn question_on_rejudge(count: u64, held_to: HeldTo) -> Question<'static> {
    let tests = match held_to {
        HeldTo::Unchanged => "",
        HeldTo::AllTests => " Answer files are held to the tests that were added after them, and may lose points.",
        HeldTo::OriginalTests => " Answer files are held only to the tests that they were made for.",
    };
    let consequences = format!(
        "They are judged on the problems as they are now, so marks may move. Overrides and voids stay, and a closed round is left out unless you chose it.{tests}"
    );
    Question::new(
        format!("Judge {} again?", counted(count as usize, "submission")),
        consequences,
        "Rejudge them",
    )
}

pub async fn rejudge(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    sent: Confirmable<Rejudge>,
) -> Result<Response> {
    viewer.must_have(Permission::Rejudge)?;
    let form = &sent.form;
    let filter = form.choice.filter(&site, &viewer).await?;
    let held_to = HeldTo::from_options(form.all_tests.is_some(), form.original_tests.is_some());
    if form.id.is_none() && !sent.is_confirmed {
        let count = site.app.submissions.count_for_rejudge(filter).await?;
        return Ok(sent.ask(&viewer, question_on_rejudge(count, held_to)));
    }
    let rejudged = site
        .app
        .submissions
        .rejudge(form.id.as_slice(), filter, held_to)
        .await?;
    Ok(Redirect::to(&match &form.id {
        Some(id) => format!("/submissions/{}", show::escaped(id)),
        None => format!(
            "/queue?rejudged={}&closed={}",
            rejudged.queued,
            rejudged.closed_rounds.len()
        ),
    })
    .into_response())
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "queue.html")]
struct QueuePage {
    viewer: Viewer,
    queue: QueueFigures,
    notice: Notice,
}

#[derive(Deserialize)]
pub struct Notice {
    rejudged: Option<usize>,
    /// How many closed rounds the rejudge left out.
    #[serde(default)]
    closed: usize,
}

pub async fn queue(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Query(notice): Query<Notice>,
) -> Result<Html<String>> {
    Ok(page(&QueuePage {
        viewer,
        queue: site.app.operations.queue().await?,
        notice,
    }))
}

fn as_csv(body: Body) -> impl IntoResponse {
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
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Extension(connection): Extension<Connection>,
    choice: Query<Choice>,
) -> Result<impl IntoResponse> {
    let filter = choice.filter(&site, &viewer).await?;
    let app = site.app.clone();
    let reader = viewer.clone();
    let pages = stream::try_unfold(Some(None), move |before| {
        let app = app.clone();
        let viewer = viewer.clone();
        let filter = filter.clone();
        async move {
            let Some(before) = before else {
                return Ok::<_, SubmissionError>(None);
            };
            let (submissions, next) = app.submissions.list_for(&viewer, filter, before, EXPORT_PAGE).await?;
            let mut csv = Vec::new();
            let part = if before.is_none() { Csv::Start } else { Csv::More };
            export::submissions(&mut csv, part, &submissions).expect("a Vec takes every write");
            Ok(Some((csv, next.map(Some))))
        }
    });
    Ok(as_csv(site.download(Holding::Download, reader, connection, pages)?))
}

pub async fn scores_csv(site: State, _: MaySeeEverything) -> Result<impl IntoResponse> {
    let mut csv = Vec::new();
    export::scores(&mut csv, &site.app.standings.exact_board().await?.standings()).expect("a Vec takes every write");
    Ok(as_csv(csv.into()))
}
