//! Staff's pages for a round: one student's marks, a download from the LMS, and the exports.

use askama::Template;
use axum::extract::{Path, Query, Request};
use axum::http::header;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;

use super::{once, page, show};
use crate::api::{ClassReport, EntryOutcome, FilledGradebook, SubmissionSummary};
use crate::app::export;
use crate::app::policy::Viewer;
use crate::app::standings::OwnRound;
use crate::http::connections::Connection;
use crate::http::course::{ExtendRequest, OverrideRequest, VoidRequest};
use crate::http::download::attachment;
use crate::http::guard::{MayMark, MaySeeEverything};
use crate::http::{Result, Site, State};
use crate::model::{Filter, Person, Round, UserName, Window, spell_duration};

const LISTED_SUBMISSIONS: usize = 300;

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "student.html")]
struct StudentPage {
    viewer: Viewer,
    person: Person,
    own: OwnRound,
    window: Window,
    extension: Option<String>,
    /// Newest first.
    submissions: Vec<SubmissionSummary>,
    has_older: bool,
}

#[derive(Deserialize)]
pub struct Student {
    user: String,
}

pub async fn student(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Path(name): Path<String>,
    student: Query<Student>,
) -> Result<Html<String>> {
    let round = site.app.rounds.find_for(&viewer, &name).await?;
    let user = site.user_called(&student.user).await?;
    let filter = Filter {
        user: Some(user.id),
        round: Some(round.id),
        ..Filter::default()
    };
    let (submissions, next) = site.app.submissions.list(&filter, None, LISTED_SUBMISSIONS).await?;
    Ok(page(&StudentPage {
        person: site.app.accounts.person(user.id).await?,
        window: round.window_for(user.id),
        extension: round.extensions.get(&user.id).copied().map(spell_duration),
        own: site
            .app
            .standings
            .own_rounds(&viewer, user.id, &[round])
            .await?
            .remove(0),
        submissions,
        has_older: next.is_some(),
        viewer,
    }))
}

fn to_student(round: &Round, user: &UserName) -> Redirect {
    Redirect::to(&format!(
        "/rounds/{}/student?user={}",
        show::escaped(&round.name),
        show::escaped(user.as_str())
    ))
}

pub async fn extend(site: State, _: MayMark, Path(name): Path<String>, form: Form<ExtendRequest>) -> Result<Redirect> {
    let round = site.app.rounds.find(&name).await?;
    Ok(to_student(&round, &site.extend(&round, &form).await?.user))
}

pub async fn mark(
    site: State,
    MayMark(viewer): MayMark,
    Path(name): Path<String>,
    form: Form<OverrideRequest>,
) -> Result<Redirect> {
    let round = site.app.rounds.find(&name).await?;
    Ok(to_student(
        &round,
        &site.override_mark(&viewer, &round, &form).await?.name,
    ))
}

pub async fn void(
    site: State,
    MayMark(viewer): MayMark,
    Path(id): Path<String>,
    form: Form<VoidRequest>,
) -> Result<Redirect> {
    site.void(&viewer, &id, &form).await?;
    Ok(Redirect::to(&format!("/submissions/{}", show::escaped(&id))))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "hand_ins.html")]
struct HandInsPage<'a> {
    viewer: Viewer,
    round: &'a Round,
    report: Option<ClassReport>,
}

pub async fn hand_ins(site: State, MayMark(viewer): MayMark, Path(name): Path<String>) -> Result<Html<String>> {
    let round = site.app.rounds.find(&name).await?;
    Ok(page(&HandInsPage {
        viewer,
        round: &round,
        report: None,
    }))
}

pub async fn take_hand_ins(
    site: State,
    MayMark(viewer): MayMark,
    Path(name): Path<String>,
    request: Request,
) -> Result<Html<String>> {
    let report = site.take_download(&viewer, &name, request).await?;
    let round = site.app.rounds.find(&name).await?;
    Ok(page(&HandInsPage {
        viewer,
        round: &round,
        report: Some(report),
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "export.html")]
struct ExportPage<'a> {
    viewer: Viewer,
    round: &'a Round,
    doubts: Vec<String>,
    /// Why a contest's package would not be finalized.
    obstacles: Vec<String>,
    filled: Option<FilledGradebook>,
}

async fn export_page(
    site: &Site,
    viewer: Viewer,
    round: &Round,
    filled: Option<FilledGradebook>,
) -> Result<Html<String>> {
    let mut doubts = site.app.standings.round_board(round.id).await?.doubts();
    doubts.extend(round.remark_on_changes());
    Ok(page(&ExportPage {
        obstacles: match round.is_contest() {
            true => site.app.ccs.obstacles(round).await?,
            false => Vec::new(),
        },
        viewer,
        round,
        doubts,
        filled,
    }))
}

pub async fn export(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Path(name): Path<String>,
) -> Result<Html<String>> {
    export_page(&site, viewer, &*site.app.rounds.find(&name).await?, None).await
}

pub async fn fill(
    site: State,
    MayMark(viewer): MayMark,
    Path(name): Path<String>,
    request: Request,
) -> Result<Html<String>> {
    let round = site.app.rounds.find(&name).await?;
    let filled = site.fill_gradebook(&viewer, &round, request).await?;
    export_page(&site, viewer, &round, Some(filled)).await
}

#[derive(Deserialize)]
pub struct Layout {
    #[serde(default)]
    wide: bool,
}

pub async fn csv(
    site: State,
    _: MaySeeEverything,
    Path(name): Path<String>,
    layout: Query<Layout>,
) -> Result<impl IntoResponse> {
    let board = site
        .app
        .standings
        .round_board(site.app.rounds.find(&name).await?.id)
        .await?;
    let write = if layout.wide { export::wide_marks } else { export::marks };
    let mut csv = Vec::new();
    write(&mut csv, &board).expect("a Vec takes every write");
    Ok((
        [
            (header::CONTENT_TYPE, "text/csv; charset=utf-8".into()),
            attachment(&board.round.name, "marks.csv"),
        ],
        csv,
    ))
}

pub async fn sources(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Extension(connection): Extension<Connection>,
    Path(name): Path<String>,
) -> Result<Response> {
    let board = site
        .app
        .standings
        .round_board(site.app.rounds.find(&name).await?.id)
        .await?;
    let file = site.app.submissions.archive(&board.source_folders()).await??;
    site.download_zip(viewer, connection, file, attachment(&board.round.name, "sources.zip"))
}
