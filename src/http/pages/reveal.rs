//! The page on which staff reveal a contest's frozen results. Each step has its own address.

use askama::Template;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::Html;
use serde::Deserialize;

use super::board_table::RowCells;
use super::{once, page, show};
use crate::app::off_thread;
use crate::app::policy::Permission;
use crate::app::standings::{Reveal, RoundRow};
use crate::http::failure::Failure;
use crate::http::guard::MaySeeEverything;
use crate::http::{Result, State};

/// How many rows fit on a projector, and how many of them lie below the team whose turn it is.
const ROWS: usize = 12;
const BELOW: usize = 2;

#[derive(Deserialize)]
pub struct Step {
    #[serde(default)]
    step: usize,
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "reveal.html")]
struct RevealPage {
    reveal: Reveal,
    doubts: Vec<String>,
    may_thaw: bool,
}

impl RevealPage {
    /// Each with whether it is its turn.
    fn rows(&self) -> impl Iterator<Item = (RowCells<'_>, bool)> {
        let Reveal { board, turn, next, .. } = &self.reveal;
        let end = (turn.unwrap_or(0) + BELOW + 1).min(board.rows.len());
        let cells = move |(place, row): (usize, _)| {
            let row: &RoundRow = row;
            let has_turn = Some(place) == *turn;
            let cells = RowCells {
                board,
                row,
                is_whole: false,
                next: next.filter(|_| has_turn),
            };
            (cells, has_turn)
        };
        board
            .ranked()
            .enumerate()
            .skip(end.saturating_sub(ROWS))
            .take(ROWS)
            .map(cells)
    }
}

pub async fn reveal(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Path(name): Path<String>,
    Query(Step { step }): Query<Step>,
) -> Result<Html<String>> {
    let round = site.app.rounds.find(&name).await?;
    let now = site.app.rounds.now();
    if !round.is_contest() || !round.is_over(now) {
        let cause = round
            .remark_on_overtime(now)
            .filter(|_| round.is_contest())
            .unwrap_or_else(|| {
                format!(
                    "the results of {} are revealed only if it is a contest that has ended",
                    round.name
                )
            });
        return Err(Failure::new(StatusCode::CONFLICT, cause));
    }
    let boards = site.app.standings.round_boards(round.id).await?;
    Ok(page(&RevealPage {
        doubts: boards.whole.doubts(),
        reveal: off_thread(move || boards.reveal(step)).await,
        may_thaw: viewer.may(Permission::ChangeRounds) && round.rules.withheld_from().is_some(),
    }))
}
