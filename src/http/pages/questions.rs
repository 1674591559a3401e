//! A round's questions, answers and announcements, with the forms to send them.

use askama::Template;
use axum::Form;
use axum::extract::{Path, Query};
use axum::response::{Html, Redirect};
use serde::Deserialize;

use super::{once, page, show};
use crate::api::{ClarificationView, NewClarification, RoundView};
use crate::app::policy::{Permission, Viewer};
use crate::http::{Result, State};

const PAGE: usize = 100;

#[derive(Deserialize)]
pub struct Wanted {
    /// The one that the form starts with.
    problem: Option<String>,
    page: Option<usize>,
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "questions.html")]
struct QuestionsPage<'a> {
    viewer: &'a Viewer,
    round: RoundView,
    problem: &'a str,
    clarifications: &'a [ClarificationView],
    /// From 1.
    number: usize,
    pages: usize,
}

/// Staff get the questions that wait first, oldest first. All else is newest first.
pub async fn list(
    site: State,
    viewer: Viewer,
    Path(name): Path<String>,
    wanted: Query<Wanted>,
) -> Result<Html<String>> {
    let round = site.app.rounds.find_for(&viewer, &name).await?;
    let all = site
        .app
        .clarifications
        .list_for(&viewer, std::slice::from_ref(&round))
        .await?;
    let is_to_do = |one: &ClarificationView| one.awaits_answer && viewer.may(Permission::Answer);
    let (mut in_order, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_to_do);
    in_order.extend(others.into_iter().rev());
    let mut pages = in_order.chunks(PAGE);
    let count = pages.len();
    let number = wanted.page.unwrap_or(1).clamp(1, count.max(1));
    Ok(page(&QuestionsPage {
        viewer: &viewer,
        round: viewer.view_of_round(&round, site.app.rounds.now()),
        problem: wanted.problem.as_deref().unwrap_or_default(),
        clarifications: pages.nth(number - 1).unwrap_or_default(),
        number,
        pages: count,
    }))
}

pub async fn send(
    site: State,
    viewer: Viewer,
    Path(name): Path<String>,
    form: Form<NewClarification>,
) -> Result<Redirect> {
    let round = site.app.rounds.find_for(&viewer, &name).await?;
    site.app.clarifications.send_as(&viewer, &round, &form).await?;
    Ok(Redirect::to(&format!(
        "/rounds/{}/questions",
        show::escaped(&round.name)
    )))
}
