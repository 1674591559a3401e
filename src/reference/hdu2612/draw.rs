//! A map drawn with both routes to the chosen KFC.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::MINUTES_PER_STEP;
use super::map::{KFC, Map, PEOPLE, WALL};
use super::solve::Meeting;
use crate::text::counted;

const ROUTES: [u8; 2] = *b"ym";
const SHARED: u8 = b'*';
const CHOSEN: u8 = b'K';

/// The cells from `start` to the KFC along one shortest route, both ends included.
fn route(map: &Map, from_kfc: &[Option<u32>], start: usize) -> Vec<usize> {
    std::iter::successors(Some(start), |&cell| {
        let closer = from_kfc[cell]?.checked_sub(1)?;
        map.neighbours(cell)
            .into_iter()
            .find(|&next| from_kfc[next] == Some(closer))
    })
    .collect()
}

fn style(cell: u8) -> Style {
    match cell {
        b'Y' => AnsiColor::Cyan.on_default().bold().invert(),
        b'y' => AnsiColor::Cyan.on_default(),
        b'M' => AnsiColor::Magenta.on_default().bold().invert(),
        b'm' => AnsiColor::Magenta.on_default(),
        SHARED => AnsiColor::Yellow.on_default(),
        CHOSEN => AnsiColor::Green.on_default().bold().invert(),
        KFC => AnsiColor::Red.on_default(),
        WALL => Style::new().dimmed(),
        _ => Style::new(),
    }
}

fn paint(cells: &[u8]) -> String {
    let mut text = String::new();
    for run in cells.chunk_by(|a, b| a == b) {
        let style = style(run[0]);
        let _ = write!(text, "{style}{}{style:#}", String::from_utf8_lossy(run));
    }
    text
}

pub fn routes(map: &Map, meeting: Meeting) -> [Vec<usize>; 2] {
    let from_kfc = map.distances(meeting.kfc);
    map.starts.map(|start| route(map, &from_kfc, start))
}

/// The answer, and on a second line how it comes about.
pub fn caption(number: usize, map: &Map, meeting: Meeting, routes: &[Vec<usize>; 2]) -> String {
    let (row, column) = map.place(meeting.kfc);
    let [y_steps, m_steps] = routes.each_ref().map(|route| counted(route.len() - 1, "step"));
    format!(
        "Map {number} ({}×{}): {} minutes\nY walks {y_steps} and M walks {m_steps} to the KFC at row {}, column {}.\n",
        map.rows,
        map.columns,
        meeting.steps * MINUTES_PER_STEP,
        row + 1,
        column + 1,
    )
}

pub fn picture(number: usize, map: &Map, meeting: Meeting) -> String {
    let routes = routes(map, meeting);
    let mut cells = map.cells.clone();
    for (route, mark) in routes.iter().zip(ROUTES) {
        for &cell in route {
            cells[cell] = if ROUTES.contains(&cells[cell]) { SHARED } else { mark };
        }
    }
    for (start, person) in map.starts.into_iter().zip(PEOPLE) {
        cells[start] = person;
    }
    cells[meeting.kfc] = CHOSEN;

    let mut text = caption(number, map, meeting, &routes);
    for row in 0..map.rows {
        let _ = writeln!(text, "  {}", paint(&cells[map.cell(row, 0)..][..map.columns]));
    }
    text
}

pub fn legend() -> String {
    let [y, m, shared, chosen, other] = [ROUTES[0], ROUTES[1], SHARED, CHOSEN, KFC].map(|cell| paint(&[cell]));
    format!("{y} Y's route   {m} M's route   {shared} both   {chosen} the chosen KFC   {other} another KFC\n")
}
