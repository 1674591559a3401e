//! The bundled tests of hdu2612 catch the mistakes that students make.

use std::collections::VecDeque;
use std::fs;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mistake {
    None,
    /// This person treats the other's start as a wall.
    StartIsAWall(u8),
    KfcIsADeadEnd,
    SealedKfcIsFree,
    StaleDistances,
    StaleBest,
    /// Steps are checked against the array's size, so an earlier, larger map shows through.
    StaleCells,
    /// "Infinity" is this many minutes.
    Infinity(i64),
    SixteenBitMinutes,
    ByteDistances,
    NearestTo(usize),
    LongerWalkOnly,
    FirstKfc,
    LastKfc,
    OneWalkFromYToM,
    Diagonals,
    WrapsAround,
    IgnoresWalls,
    DepthFirst,
    NeverSteps(usize),
    ArrayOf(usize),
    SkipsLastRow,
    SkipsLastColumn,
    SquareMaps,
}

use Mistake as M;

const FAR: i64 = 1 << 40;
const SIDE: usize = 200;
const STEPS: [(i64, i64); 8] = [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];

/// A student's program, with its global arrays.
struct Program {
    mistake: Mistake,
    cells: Vec<[u8; SIDE]>,
    distances: [Vec<[i64; SIDE]>; 2],
    best: i64,
}

impl Program {
    fn search(&mut self, person: usize, start: (usize, usize), (rows, columns): (usize, usize)) {
        let mistake = self.mistake;
        let (rows, columns) = match mistake {
            M::StaleCells => (SIDE, SIDE),
            M::ArrayOf(side) => (rows.min(side), columns.min(side)),
            M::SkipsLastRow => (rows - 1, columns),
            M::SkipsLastColumn => (rows, columns - 1),
            M::SquareMaps => (rows, rows),
            _ => (rows, columns),
        };
        if mistake != M::StaleDistances {
            self.distances[person].fill([if mistake == M::SealedKfcIsFree { 0 } else { FAR }; SIDE]);
        }
        let mut seen = vec![[false; SIDE]; SIDE];
        seen[start.0][start.1] = true;
        let mut queue = VecDeque::from([(start, 0)]);
        while let Some(((row, column), steps)) = if mistake == M::DepthFirst {
            queue.pop_back()
        } else {
            queue.pop_front()
        } {
            self.distances[person][row][column] = if mistake == M::ByteDistances {
                steps % 256
            } else {
                steps
            };
            if mistake == M::KfcIsADeadEnd && self.cells[row][column] == b'@' {
                continue;
            }
            for (direction, (down, right)) in
                STEPS
                    .into_iter()
                    .enumerate()
                    .take(if mistake == M::Diagonals { 8 } else { 4 })
            {
                let (mut r, mut c) = ((row as i64 + down) as usize, (column as i64 + right) as usize);
                if mistake == M::WrapsAround {
                    let flat = (row as i64 + down) * columns as i64 + column as i64 + right;
                    (r, c) = (flat as usize / columns, flat as usize % columns);
                }
                if r >= rows || c >= columns || seen[r][c] || mistake == M::NeverSteps(direction) {
                    continue;
                }
                let cell = self.cells[r][c];
                if (cell != b'#' || mistake == M::IgnoresWalls)
                    && !(mistake == M::StartIsAWall(b"YM"[person]) && cell == b"MY"[person])
                {
                    seen[r][c] = true;
                    queue.push_back(((r, c), steps + 1));
                }
            }
        }
    }

    fn answer(&mut self, rows: &[&str]) -> i64 {
        for (cells, row) in self.cells.iter_mut().zip(rows) {
            cells[..row.len()].copy_from_slice(row.as_bytes());
        }
        let places = |wanted: char| {
            rows.iter()
                .enumerate()
                .flat_map(move |(r, row)| row.match_indices(wanted).map(move |(c, _)| (r, c)))
        };
        let starts = ['Y', 'M'].map(|person| places(person).next().unwrap());
        for (person, start) in starts.into_iter().enumerate() {
            self.search(person, start, (rows.len(), rows[0].len()));
        }
        let walks = places('@').map(|(r, c)| [self.distances[0][r][c], self.distances[1][r][c]]);
        let mut walks = walks.filter(|[y, m]| y + m < FAR);
        let chosen = match self.mistake {
            M::NearestTo(person) => walks.min_by_key(|walk| (walk[person], walk[1 - person])),
            M::LongerWalkOnly => walks.min_by_key(|&[y, m]| (y.max(m), y + m)),
            M::FirstKfc => walks.next(),
            M::LastKfc => walks.next_back(),
            M::OneWalkFromYToM => Some([self.distances[0][starts[1].0][starts[1].1], 0]),
            _ => walks.min_by_key(|[y, m]| y + m),
        };
        let minutes = chosen.map_or(FAR, |[y, m]| 11 * (y + m));
        self.best = self.best.min(minutes);
        match self.mistake {
            M::StaleBest => self.best,
            M::Infinity(infinity) => minutes.min(infinity),
            M::SixteenBitMinutes => minutes % (1 << 16),
            _ => minutes,
        }
    }
}

fn passes(mistake: Mistake, test: &str) -> bool {
    let read = |extension| {
        fs::read_to_string(format!(
            "{}/problems/hdu2612/data/{test}.{extension}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    };
    let mut program = Program {
        mistake,
        cells: vec![[b'#'; SIDE]; SIDE],
        distances: [(); 2].map(|()| vec![[FAR; SIDE]; SIDE]),
        best: FAR,
    };
    let (input, mut output) = (read("in"), String::new());
    let mut lines = input.lines();
    while let Some(size) = lines.next() {
        let rows: Vec<_> = lines
            .by_ref()
            .take(size.split(' ').next().unwrap().parse().unwrap())
            .collect();
        output += &format!("{}\n", program.answer(&rows));
    }
    output == read("ans")
}

#[test]
fn each_mistake_fails_the_test_that_is_named_for_it() {
    for (test, mistakes) in [
        ("03-through-m", &[M::StartIsAWall(b'Y')][..]),
        ("04-through-y", &[M::StartIsAWall(b'M')]),
        ("05-through-kfc", &[M::KfcIsADeadEnd]),
        ("06-sealed-kfc", &[M::SealedKfcIsFree]),
        ("07-maze", &[M::IgnoresWalls]),
        ("08-stale-distances", &[M::StaleDistances]),
        ("09-stale-best", &[M::StaleBest]),
        ("10-shrinking-maps", &[M::StaleCells]),
        (
            "11-nearest-is-not-best",
            &[M::NearestTo(0), M::NearestTo(1), M::FirstKfc, M::LastKfc],
        ),
        ("12-sum-not-longer-walk", &[M::LongerWalkOnly]),
        ("13-no-diagonal-steps", &[M::Diagonals]),
        ("14-no-wrapping", &[M::WrapsAround]),
        (
            "15-every-direction",
            &[M::NeverSteps(0), M::NeverSteps(1), M::NeverSteps(2), M::NeverSteps(3)],
        ),
        ("16-last-row-and-column", &[M::SkipsLastRow, M::SkipsLastColumn]),
        ("17-kfc-off-the-way", &[M::OneWalkFromYToM]),
        ("18-two-rows", &[M::SquareMaps, M::ByteDistances]),
        ("20-open-corners", &[M::ArrayOf(100), M::ArrayOf(199)]),
        ("24-snake", &[M::SixteenBitMinutes, M::Infinity(99_999)]),
        ("25-longest-walk", &[M::Infinity(440_000), M::Infinity(500_000)]),
        ("28-large-random", &[M::DepthFirst]),
    ] {
        let test = format!("secret/{test}");
        assert!(passes(M::None, &test), "{test}");
        for &mistake in mistakes {
            assert!(!passes(mistake, &test), "{mistake:?} passes {test}");
        }
    }
}
