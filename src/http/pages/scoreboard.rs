//! The scoreboard of a round, and for staff the one of everyone's best results.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query};
use axum::response::Html;

use super::board_table::{BoardTable, Wanted};
use super::grid::page_length;
use super::{once, page, show};
use crate::app::policy::Viewer;
use crate::app::standings::{Board, BoardRow};
use crate::http::{Result, Site, State};
use crate::model::{Round, RoundId};

async fn table_of(site: &Site, viewer: Option<&Viewer>, round: &Arc<Round>, wanted: Wanted) -> Result<BoardTable> {
    let shown = site
        .app
        .standings
        .board_for(wanted.looker(site, viewer, round), round)
        .await?;
    Ok(BoardTable::new(shown, wanted, site.app.rounds.now()))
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

async fn round_page(site: &Site, viewer: &Viewer, round: Option<&Arc<Round>>, wanted: Wanted) -> Result<Html<String>> {
    let ranking = match round {
        Some(round) => Some(table_of(site, Some(viewer), round, wanted).await?),
        None => None,
    };
    Ok(page(&RoundPage {
        viewer,
        rounds: other_boards(site, viewer).await?,
        ranking,
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "public_board.html")]
struct PublicPage {
    ranking: BoardTable,
    is_projector: bool,
}

/// Without a viewer, the board is public.
pub async fn of_round(
    site: State,
    viewer: Option<Extension<Viewer>>,
    Path(name): Path<String>,
    Query(wanted): Query<Wanted>,
) -> Result<Html<String>> {
    let viewer = viewer.as_deref();
    let round = site.round_with_board(viewer, &name).await?;
    match viewer.filter(|_| !wanted.projector) {
        Some(viewer) => round_page(&site, viewer, Some(&round), wanted).await,
        None => Ok(page(&PublicPage {
            ranking: table_of(&site, viewer, &round, wanted).await?,
            is_projector: wanted.projector,
        })),
    }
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

/// The overall board spans rounds that a student may not see, so they get that of their newest contest, or else of
/// `practice`, or else of their newest round.
pub async fn overall(site: State, viewer: Viewer, Query(wanted): Query<Wanted>) -> Result<Html<String>> {
    if !viewer.sees_everything() {
        let schedule = site.app.rounds.schedule().await?;
        let opened = schedule.opened_for(&viewer.user, site.app.rounds.now());
        let round = opened.max_by_key(|round| (round.is_contest(), round.id == RoundId::PRACTICE, round.id));
        return round_page(&site, &viewer, round, wanted).await;
    }
    let board = site.app.standings.board().await?;
    let mut pages = board.rows.chunks(page_length(board.problems.len()).min(100));
    let count = pages.len();
    let number = wanted.number().min(count.max(1));
    Ok(page(&OverallPage {
        viewer: &viewer,
        rounds: other_boards(&site, &viewer).await?,
        board: &board,
        rows: pages.nth(number - 1).unwrap_or_default(),
        number,
        pages: count,
    }))
}
