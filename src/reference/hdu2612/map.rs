//! A map as one flat array with a wall all around, so that no step needs a bounds test.

use std::ops::RangeInclusive;

pub const ROAD: u8 = b'.';
pub const WALL: u8 = b'#';
pub const KFC: u8 = b'@';
/// The two people, in the order of [`Map::starts`].
pub const PEOPLE: [u8; 2] = *b"YM";

/// How many rows or columns a map may have.
pub const SIDES: RangeInclusive<usize> = 2..=200;

#[derive(Debug, Default)]
pub struct Map {
    pub rows: usize,
    pub columns: usize,
    /// A row of walls, each row followed by one wall, and another row of walls.
    pub cells: Vec<u8>,
    pub starts: [usize; 2],
}

impl Map {
    /// Makes this a map of nothing but walls.
    pub fn reset(&mut self, rows: usize, columns: usize) {
        (self.rows, self.columns) = (rows, columns);
        self.cells.clear();
        self.cells.resize((rows + 2) * self.stride(), WALL);
    }

    /// The distance between a cell and the one below it.
    pub fn stride(&self) -> usize {
        self.columns + 1
    }

    pub fn cell(&self, row: usize, column: usize) -> usize {
        (row + 1) * self.stride() + column
    }

    /// The row and column of a cell, from 0.
    pub fn place(&self, cell: usize) -> (usize, usize) {
        (cell / self.stride() - 1, cell % self.stride())
    }

    pub fn neighbours(&self, cell: usize) -> [usize; 4] {
        [cell - self.stride(), cell - 1, cell + 1, cell + self.stride()]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [u8] {
        let first = self.cell(row, 0);
        &mut self.cells[first..first + self.columns]
    }

    /// The steps from `start` to every cell, by a plain search. For drawing and generating.
    pub fn distances(&self, start: usize) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.cells.len()];
        distances[start] = Some(0);
        let mut queue = std::collections::VecDeque::from([(start, 0)]);
        while let Some((cell, steps)) = queue.pop_front() {
            for next in self.neighbours(cell) {
                if self.cells[next] != WALL && distances[next].is_none() {
                    distances[next] = Some(steps + 1);
                    queue.push_back((next, steps + 1));
                }
            }
        }
        distances
    }

    /// Appends the map in the problem's input format.
    pub fn write(&self, text: &mut Vec<u8>) {
        text.extend_from_slice(format!("{} {}\n", self.rows, self.columns).as_bytes());
        for row in 0..self.rows {
            text.extend_from_slice(&self.cells[self.cell(row, 0)..][..self.columns]);
            text.push(b'\n');
        }
    }
}
