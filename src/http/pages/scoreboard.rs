//! The scoreboard of a round, and for staff the one of everyone's best results.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query, Request};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;

use super::grid::page_length;
use super::{page, show};
use crate::api::ScoreboardRow;
use crate::app::policy::Viewer;
use crate::app::standings::{Board, BoardRow};
use crate::http::{Result, Site, State};
use crate::model::{Round, RoundId};

#[derive(Deserialize)]
pub struct PageNumber {
    page: Option<usize>,
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "ranking.html")]
struct BoardTable {
    round: String,
    problems: Vec<String>,
    rows: Vec<ScoreboardRow>,
    /// The viewer's name.
    own: Option<String>,
    /// From 1.
    number: usize,
    pages: usize,
}

impl BoardTable {
    async fn of(site: &Site, viewer: Option<&Viewer>, round: &Arc<Round>, wanted: &PageNumber) -> Result<Self> {
        let length = page_length(round.problems.len());
        let number = wanted.page.unwrap_or(1).max(1);
        let places = (number - 1).saturating_mul(length)..number.saturating_mul(length);
        let (rows, count) = site.app.standings.scoreboard_for(viewer, round, places).await?;
        // The rows have only the problems that the viewer may know of.
        let is_shown = |name: &&str| rows.first().is_some_and(|row| row.problems.contains_key(*name));
        Ok(Self {
            round: round.name.clone(),
            problems: round.problem_names().filter(is_shown).map(String::from).collect(),
            own: viewer.map(|viewer| viewer.user.name.to_string()),
            number,
            pages: count.div_ceil(length),
            rows,
        })
    }

    fn shows_ranks(&self) -> bool {
        self.rows.iter().any(|row| row.rank.is_some())
    }
}

/// The names of the rounds whose boards the viewer can go on to.
async fn other_boards(site: &Site, viewer: &Viewer) -> Result<Vec<String>> {
    let now = site.app.rounds.now();
    let schedule = site.app.rounds.schedule().await?;
    Ok(schedule
        .rounds_for(viewer)
        .filter(|round| round.has_opened(now))
        .map(|round| round.name.clone())
        .collect())
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "round_board.html")]
struct RoundPage<'a> {
    viewer: &'a Viewer,
    rounds: Vec<String>,
    ranking: Option<BoardTable>,
}

async fn round_page(
    site: &Site,
    viewer: &Viewer,
    round: Option<&Arc<Round>>,
    wanted: &PageNumber,
) -> Result<Html<String>> {
    let ranking = match round {
        Some(round) => Some(BoardTable::of(site, Some(viewer), round, wanted).await?),
        None => None,
    };
    Ok(page(&RoundPage {
        viewer,
        rounds: other_boards(site, viewer).await?,
        ranking,
    }))
}

pub async fn of_round(
    site: State,
    viewer: Viewer,
    Path(name): Path<String>,
    wanted: Query<PageNumber>,
) -> Result<Html<String>> {
    let round = site.app.standings.round_with_board(&viewer, &name).await??;
    round_page(&site, &viewer, Some(&round), &wanted).await
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "public_board.html")]
struct PublicPage {
    ranking: BoardTable,
}

/// Gives a stranger, who has been counted and sent to sign in, the board if it is public.
pub async fn or_public(
    site: State,
    Path(name): Path<String>,
    wanted: Query<PageNumber>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let response = next.run(request).await;
    if response.status() == StatusCode::SEE_OTHER
        && let Some(round) = site.app.standings.public_round(&name).await?
    {
        return Ok(page(&PublicPage {
            ranking: BoardTable::of(&site, None, &round, &wanted).await?,
        })
        .into_response());
    }
    Ok(response)
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "scoreboard.html")]
struct OverallPage<'a> {
    viewer: &'a Viewer,
    rounds: Vec<String>,
    board: &'a Board,
    rows: &'a [Arc<BoardRow>],
    /// From 1.
    number: usize,
    pages: usize,
}

/// The overall board spans rounds that a student may not see, so they get that of `practice`, or else of their newest round.
pub async fn overall(site: State, viewer: Viewer, wanted: Query<PageNumber>) -> Result<Html<String>> {
    if !viewer.sees_everything() {
        let schedule = site.app.rounds.schedule().await?;
        let opened = schedule.opened_for(&viewer.user, site.app.rounds.now());
        let round = opened.max_by_key(|round| (round.id == RoundId::PRACTICE, round.id));
        return round_page(&site, &viewer, round, &wanted).await;
    }
    let board = site.app.standings.board().await?;
    let mut pages = board.rows.chunks(page_length(board.problems.len()).min(100));
    let count = pages.len();
    let number = wanted.page.unwrap_or(1).clamp(1, count.max(1));
    Ok(page(&OverallPage {
        viewer: &viewer,
        rounds: other_boards(&site, &viewer).await?,
        board: &board,
        rows: pages.nth(number - 1).unwrap_or_default(),
        number,
        pages: count,
    }))
}
