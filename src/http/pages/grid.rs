//! The grid of students against problems, which staff get on their home page and on a round's.

use std::collections::BTreeSet;
use std::sync::Arc;

use askama::Template;
use serde::Deserialize;

use super::show;
use crate::app::standings::{FailingTest, RoundBoard, RoundRow};
use crate::http::{Result, Site};
use crate::model::{Round, groups_in};
use crate::text::{counted, folded, unaccented};

/// A page of a grid has about this many cells.
const CELLS: usize = 3000;
const FAILING_TESTS: usize = 5;

/// Which rows are wanted.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Excerpt {
    find: String,
    group: String,
    pub page: Option<usize>,
}

/// How many rows a page has.
pub fn page_length(problems: usize) -> usize {
    (CELLS / (problems + 4)).clamp(10, 250)
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "grid.html")]
pub struct Grid {
    board: Arc<RoundBoard>,
    rows: Vec<RoundRow>,
    groups: BTreeSet<String>,
    /// For each problem.
    failing: Vec<Vec<FailingTest>>,
    wanted: Excerpt,
    matching: usize,
    /// From 1.
    number: usize,
    pages: usize,
}

impl Excerpt {
    fn filter(&self) -> impl Fn(&&RoundRow) -> bool {
        let find = unaccented(&folded(&self.find));
        move |row| {
            let profile = &row.person.profile;
            let mut names = profile
                .ids()
                .chain(profile.full_name.as_deref())
                .chain([row.person.user.name.as_str()]);
            let is_in_group = self.group.is_empty()
                || profile
                    .group
                    .iter()
                    .flat_map(|group| groups_in(group))
                    .any(|group| group == self.group);
            is_in_group && (find.is_empty() || names.any(|name| unaccented(&folded(name)).contains(&find)))
        }
    }
}

impl Grid {
    pub async fn of(site: &Site, round: &Round, wanted: Excerpt) -> Result<Self> {
        let boards = site.app.standings.round_boards(round.id).await?;
        let board = boards.whole.clone();
        let matching: Vec<_> = board.rows.iter().filter(wanted.filter()).collect();
        let mut pages = matching.chunks(page_length(board.problems.len()));
        let count = pages.len();
        let number = wanted.page.unwrap_or(1).clamp(1, count.max(1));
        let groups: BTreeSet<_> = board
            .rows
            .iter()
            .filter_map(|row| row.person.profile.group.as_deref())
            .flat_map(groups_in)
            .collect();
        let mut failing = site.app.standings.failing_tests(&boards).await?;
        failing.iter_mut().for_each(|tests| tests.truncate(FAILING_TESTS));
        Ok(Self {
            rows: pages
                .nth(number - 1)
                .unwrap_or_default()
                .iter()
                .copied()
                .cloned()
                .collect(),
            groups: groups.into_iter().map(String::from).collect(),
            failing,
            wanted,
            matching: matching.len(),
            number,
            pages: count,
            board,
        })
    }

    fn query(&self) -> String {
        format!(
            "find={}&group={}",
            show::escaped(&self.wanted.find),
            show::escaped(&self.wanted.group)
        )
    }

    /// How many students have submitted to the problem in this place, and how many have solved it.
    fn progress(&self, place: usize) -> String {
        let marks = self.board.rows.iter().map(|row| &row.marks.problems[place].shown);
        let tried = marks.clone().filter(|mark| show::is_marked(mark)).count();
        format!(
            "{} of {} tried, {} solved",
            tried,
            counted(self.board.rows.len(), "student"),
            marks.filter(|mark| mark.solved).count()
        )
    }
}
