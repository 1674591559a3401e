//! A map drawn for a web page, with both routes to the chosen KFC. A cell is one unit wide.

use std::fmt::Write;

use super::draw::{caption, routes};
use super::map::{KFC, Map, PEOPLE, WALL};
use super::solve::Meeting;
use crate::reference::Picture;

const PEOPLE_COLOURS: [&str; 2] = ["#0969da", "#bf3989"];

/// A path that covers every cell of one kind.
fn cover(map: &Map, kind: u8) -> String {
    let mut path = String::new();
    for row in 0..map.rows {
        let mut column = 0;
        for run in map.cells[map.cell(row, 0)..][..map.columns].chunk_by(|a, b| a == b) {
            if run[0] == kind {
                let _ = write!(path, "M{column} {row}h{0}v1h-{0}z", run.len());
            }
            column += run.len();
        }
    }
    path
}

pub fn picture(number: usize, map: &Map, meeting: Meeting) -> Picture {
    let (rows, columns, routes) = (map.rows, map.columns, routes(map, meeting));
    // Marks grow on a large map, so that they can still be found.
    let scale = (rows.max(columns) as f64 / 30.0).max(1.0);
    let (pixels, margin) = ((560 / rows.max(columns)).clamp(3, 56), (scale - 1.0) / 2.0);
    let mut svg = format!(
        r##"<svg role="img" aria-label="Map {number}" width="{}" viewBox="{} {} {} {}" fill="none" text-anchor="middle">
<path fill="#f1f3f6" d="M0 0h{columns}v{rows}H0z"/>
<path fill="#59636e" shape-rendering="crispEdges" d="{}"/><path fill="#f5b97a" shape-rendering="crispEdges" d="{}"/>"##,
        columns * pixels,
        -margin,
        -margin,
        columns as f64 + 2.0 * margin,
        rows as f64 + 2.0 * margin,
        cover(map, WALL),
        cover(map, KFC),
    );
    for ((route, colour), shift) in routes.iter().zip(PEOPLE_COLOURS).zip([0.4, 0.6]) {
        let point = |&cell: &usize| format!("{1},{0} ", map.place(cell).0, map.place(cell).1);
        let _ = write!(
            svg,
            r#"<polyline transform="translate({shift} {shift})" stroke="{colour}" stroke-width="{:.2}" stroke-linejoin="round" points="{}"/>"#,
            0.14 * scale,
            route.iter().map(point).collect::<String>()
        );
    }
    let people = map.starts.into_iter().zip(PEOPLE).zip(PEOPLE_COLOURS);
    for ((cell, letter), colour) in people.chain([((meeting.kfc, b'K'), "#1a7f37")]) {
        let (row, column) = map.place(cell);
        let _ = write!(
            svg,
            r##"<g transform="translate({column}.5 {row}.5) scale({:.4})"><circle r="8" fill="{colour}"/><text y="3.6" font-size="10" font-weight="bold" fill="#fff">{}</text></g>"##,
            scale / 20.0,
            char::from(letter)
        );
    }
    let caption =
        caption(number, map, meeting, &routes).replacen('\n', ". ", 1) + "It is marked K, and other KFCs are orange.";
    Picture {
        svg: svg + "</svg>",
        caption,
    }
}
