//! The home page and a round's page: a student's own deadlines and marks, or for staff everyone's.

use std::cmp::Reverse;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query};
use axum::response::Html;

use super::grid::{Excerpt, Grid};
use super::{once, page, show};
use crate::api::{ClarificationView, ProblemSummary, RoundView};
use crate::app::policy::{Permission, Viewer};
use crate::app::standings::OwnRound;
use crate::http::{Result, Site, State};
use crate::model::{Audience, ClarificationKind, Phase, Ranking, Round, RoundId, Timestamp};

const ANNOUNCEMENTS: usize = 3;

struct Card {
    view: RoundView,
    own: OwnRound,
    is_extended: bool,
    has_board: bool,
    /// The last few of what the staff have written, newest first.
    announcements: Vec<ClarificationView>,
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "home.html")]
struct StudentPage<'a> {
    viewer: &'a Viewer,
    title: &'a str,
    cards: Vec<Card>,
    now: Timestamp,
}

/// What is due soonest comes first, then what is to come, what is always open, and what has closed.
fn urgency(view: &RoundView) -> impl Ord + use<> {
    match (view.phase, view.due) {
        (Phase::Open | Phase::Late, Some(due)) => (0, Some(due), Reverse(None)),
        (Phase::Upcoming, _) => (1, view.opens, Reverse(None)),
        (Phase::Open | Phase::Late, None) => (2, None, Reverse(view.opens)),
        (Phase::Closed, _) => (3, None, Reverse(view.closes)),
    }
}

async fn student_page(site: &Site, viewer: &Viewer, title: &str, rounds: &[Arc<Round>]) -> Result<Html<String>> {
    let now = site.app.rounds.now();
    let standings = &site.app.standings;
    let current = rounds.iter().filter(|round| !round.is_over(now));
    let mut written = site
        .app
        .clarifications
        .list_for(viewer, &Vec::from_iter(current.cloned()))
        .await?;
    written.retain(|one| one.kind != ClarificationKind::Question);
    let announcements = |round: &Round| {
        let newest = written.iter().rev().filter(|one| one.round == round.name);
        newest.take(ANNOUNCEMENTS).cloned().collect()
    };
    let card = |own: OwnRound| Card {
        announcements: announcements(&own.round),
        view: viewer.view_of_round(&own.round, now),
        is_extended: own.round.extensions.contains_key(&viewer.user.id),
        has_board: standings.audience(&own.round) != Audience::Own,
        own,
    };
    let mut cards: Vec<_> = standings
        .own_rounds(viewer, viewer.user.id, rounds)
        .await?
        .into_iter()
        .map(card)
        .collect();
    cards.retain(|card| card.own.round.rules.is_timed() || !card.own.problems.is_empty());
    cards.sort_by_key(|card| urgency(&card.view));
    Ok(page(&StudentPage {
        viewer,
        title,
        cards,
        now,
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "problems.html")]
struct StaffPage {
    viewer: Viewer,
    /// The round that opened last.
    current: Option<(RoundView, Grid)>,
    rounds: Vec<RoundView>,
    problems: Vec<ProblemSummary>,
    now: Timestamp,
}

impl StaffPage {
    fn rounds_with<'a>(&'a self, problem: &'a String) -> impl Iterator<Item = &'a RoundView> {
        self.rounds.iter().filter(|round| round.problems.contains(problem))
    }
}

pub async fn home(site: State, viewer: Viewer) -> Result<Html<String>> {
    let schedule = site.app.rounds.schedule().await?;
    if !viewer.sees_everything() {
        return student_page(
            &site,
            &viewer,
            "Problems",
            &Vec::from_iter(schedule.rounds_for(&viewer).cloned()),
        )
        .await;
    }
    let now = site.app.rounds.now();
    let opened = schedule
        .rounds()
        .filter(|round| round.id != RoundId::PRACTICE && round.has_opened(now));
    let current = match opened.max_by_key(|round| (!round.is_over(now), round.rules.opens, round.id)) {
        Some(round) => Some((
            viewer.view_of_round(round, now),
            Grid::of(&site, round, Excerpt::default()).await?,
        )),
        None => None,
    };
    Ok(page(&StaffPage {
        current,
        rounds: site.app.rounds.list_for(&viewer).await?,
        problems: site.app.catalog.summaries_for(&viewer).await?,
        viewer,
        now,
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "round.html")]
struct RoundPage {
    viewer: Viewer,
    round: RoundView,
    grid: Grid,
    unanswered: u64,
    now: Timestamp,
}

pub async fn round(
    site: State,
    viewer: Viewer,
    Path(name): Path<String>,
    Query(wanted): Query<Excerpt>,
) -> Result<Html<String>> {
    let round = site.app.rounds.find_for(&viewer, &name).await?;
    if !viewer.sees_everything() {
        return student_page(&site, &viewer, &round.name, std::slice::from_ref(&round)).await;
    }
    Ok(page(&RoundPage {
        unanswered: site.app.clarifications.count_unanswered(&round).await?,
        viewer,
        round: site.app.rounds.describe(&round).await?,
        grid: Grid::of(&site, &round, wanted).await?,
        now: site.app.rounds.now(),
    }))
}
