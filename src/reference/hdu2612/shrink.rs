//! Small inputs to try a program on, and ways to make a failing input smaller.

use std::ops::Range;

use fastrand::Rng;

use super::map::{KFC, PEOPLE, ROAD, WALL};

type Rows = Vec<Vec<u8>>;

fn text(maps: &[Rows]) -> Vec<u8> {
    let one = |rows: &Rows| {
        [
            format!("{} {}\n", rows.len(), rows.first().map_or(0, Vec::len)).into_bytes(),
            rows.join(&b'\n'),
            b"\n".into(),
        ]
        .concat()
    };
    maps.iter().flat_map(one).collect()
}

/// Grows with `attempt`. Every other input has several maps, which shows what is not reset between them.
pub fn trial_input(attempt: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(attempt);
    let longest = 3 + (attempt as usize / 150).pow(2).min(197);
    let mut map = || {
        let (rows, columns) = (rng.usize(2..=longest), rng.usize(2..=longest));
        let (walls, kfcs) = (rng.u8(..45), rng.u8(..30));
        let mut cells: Vec<_> = (0..rows * columns)
            .map(|_| rng.u8(..100))
            .map(|roll| {
                if roll < walls {
                    WALL
                } else if roll < walls + kfcs {
                    KFC
                } else {
                    ROAD
                }
            })
            .collect();
        cells[..3].copy_from_slice(&[PEOPLE[0], PEOPLE[1], KFC]);
        rng.shuffle(&mut cells);
        cells.chunks(columns).map(<[u8]>::to_vec).collect()
    };
    text(&(0..=attempt % 2).map(|_| map()).collect::<Vec<_>>())
}

/// Halves, then quarters and so on, down to single items.
fn spans(length: usize) -> impl Iterator<Item = Range<usize>> {
    let sizes = std::iter::successors(Some(length.div_ceil(2)), |&size| (size > 1).then(|| size.div_ceil(2)));
    sizes.flat_map(move |size| {
        (0..length)
            .step_by(size.max(1))
            .map(move |start| start..length.min(start + size))
    })
}

#[derive(Clone)]
enum Cut {
    Maps(Range<usize>),
    Rows(usize, Range<usize>),
    Columns(usize, Range<usize>),
    Cell(usize, usize, usize),
}

/// Variants of a valid input, the boldest first. Many will not be valid.
pub fn smaller_inputs(input: Vec<u8>) -> impl Iterator<Item = Vec<u8>> {
    let mut maps: Vec<Rows> = Vec::new();
    for line in input.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
        match maps.last_mut() {
            Some(rows) if !line[0].is_ascii_digit() => rows.push(line.into()),
            _ => maps.push(Rows::new()),
        }
    }
    let mut cuts: Vec<_> = spans(maps.len()).map(Cut::Maps).collect();
    for (map, rows) in maps.iter().enumerate() {
        cuts.extend(
            spans(rows.len())
                .map(|span| Cut::Rows(map, span))
                .chain(spans(rows[0].len()).map(|span| Cut::Columns(map, span))),
        );
    }
    for (map, rows) in maps.iter().enumerate() {
        let cells = (0..rows.len()).flat_map(|row| (0..rows[0].len()).map(move |column| (row, column)));
        cuts.extend(
            cells
                .filter(|&(row, column)| matches!(rows[row][column], WALL | KFC))
                .map(|(row, column)| Cut::Cell(map, row, column)),
        );
    }
    cuts.into_iter().map(move |cut| {
        let mut maps = maps.clone();
        match cut {
            Cut::Maps(span) => drop(maps.drain(span)),
            Cut::Rows(map, span) => drop(maps[map].drain(span)),
            Cut::Columns(map, span) => maps[map].iter_mut().for_each(|row| drop(row.drain(span.clone()))),
            Cut::Cell(map, row, column) => maps[map][row][column] = ROAD,
        }
        text(&maps)
    })
}
