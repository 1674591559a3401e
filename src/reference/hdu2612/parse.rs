//! Reads maps and refuses the first fault by line and column.
//!
//! Strict about what a map is, and indifferent to line ends, blank lines, spaces around a line
//! and the case of `Y` and `M`.

use std::io::BufRead;

use super::lines::Lines;
use super::map::{KFC, Map, PEOPLE, ROAD, SIDES, WALL};
use crate::reference::InputError;
use crate::text::excerpt;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the input holds no map")]
    Empty,
    #[error("expected a map's size as two numbers, `rows columns`, but found `{0}`")]
    NotASize(String),
    #[error("wrong size: a map has 2 to 200 {0}, not {1}")]
    Side(&'static str, String),
    #[error("wrong size: the map above has more than its {0} rows")]
    ExtraRow(usize),
    #[error("wrong size: the map ends after {found} of its {expected} rows")]
    MissingRow { found: usize, expected: usize },
    #[error("this row has {found} cells, but the map's size says {expected} columns")]
    Ragged { found: usize, expected: usize },
    #[error("unknown character `{0}`: a cell is one of . # @ Y M")]
    Character(String),
    #[error("a second `{0}`: a map has exactly one")]
    Second(char),
    #[error("this map has no `{0}`")]
    Missing(char),
    #[error("this map has no KFC (`@`) that both Y and M can reach, so it has no answer")]
    NoSharedKfc,
}

pub struct Parser<'a> {
    lines: Lines<'a>,
    /// The line of the latest map's size, or 0 before the first.
    map_line: usize,
}

fn is_scenery(cell: u8) -> bool {
    (cell == ROAD) | (cell == WALL) | (cell == KFC)
}

fn invalid(line: usize, column: usize, fault: Fault) -> InputError {
    let cause = Box::new(fault);
    InputError::Invalid { line, column, cause }
}

impl<'a> Parser<'a> {
    pub fn new(input: &'a mut dyn BufRead) -> Self {
        Self {
            lines: Lines::new(input),
            map_line: 0,
        }
    }

    /// A fault of the latest map as a whole.
    pub fn at_map(&self, fault: Fault) -> InputError {
        invalid(self.map_line.max(1), 1, fault)
    }

    fn at(&self, offset: usize, fault: Fault) -> InputError {
        invalid(self.lines.number, self.lines.column(offset), fault)
    }

    /// Replaces the previous map with the next, or returns `false` at the end.
    pub fn read(&mut self, map: &mut Map) -> Result<bool, InputError> {
        if !self.lines.advance()? {
            return match self.map_line {
                0 => Err(self.at_map(Fault::Empty)),
                _ => Ok(false),
            };
        }
        let (rows, columns) = self.size(map)?;
        self.map_line = self.lines.number;
        map.reset(rows, columns);
        let mut starts = [None; 2];
        for row in 0..rows {
            let missing = || Fault::MissingRow {
                found: row,
                expected: rows,
            };
            if !self.lines.advance()? {
                return Err(invalid(self.lines.number + 1, 1, missing()));
            }
            let text = self.lines.text();
            if text[0].is_ascii_digit() && text.contains(&b' ') {
                return Err(self.at(0, missing()));
            }
            self.row(map, row, &mut starts)?;
        }
        for (person, start) in starts.into_iter().enumerate() {
            let missing = || self.at_map(Fault::Missing(PEOPLE[person].into()));
            map.starts[person] = start.ok_or_else(missing)?;
        }
        Ok(true)
    }

    fn size(&self, previous: &Map) -> Result<(usize, usize), InputError> {
        let text = self.lines.text();
        let gap = text.iter().position(u8::is_ascii_whitespace);
        let (rows, columns) = text.split_at(gap.unwrap_or(text.len()));
        let columns = columns.trim_ascii_start();
        let side = |digits: &[u8], offset, name| {
            if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
                let is_row = |&cell: &u8| is_scenery(cell) || PEOPLE.contains(&cell.to_ascii_uppercase());
                return Err(if self.map_line > 0 && text.iter().all(is_row) {
                    self.at(0, Fault::ExtraRow(previous.rows))
                } else {
                    self.at(offset, Fault::NotASize(excerpt(text)))
                });
            }
            let value = digits.iter().fold(0, |value: usize, digit| {
                (value * 10 + usize::from(digit - b'0')).min(SIDES.end() + 1)
            });
            if SIDES.contains(&value) {
                Ok(value)
            } else {
                Err(self.at(offset, Fault::Side(name, excerpt(digits))))
            }
        };
        Ok((
            side(rows, 0, "rows")?,
            side(columns, text.len() - columns.len(), "columns")?,
        ))
    }

    fn row(&self, map: &mut Map, row: usize, starts: &mut [Option<usize>; 2]) -> Result<(), InputError> {
        let text = self.lines.text();
        if text.len() != map.columns {
            return Err(self.misfit(map.columns));
        }
        map.row_mut(row).copy_from_slice(text);
        // Most rows hold nobody, and a test with no early exit compiles to vector instructions.
        if text.iter().fold(true, |plain, &cell| plain & is_scenery(cell)) {
            return Ok(());
        }
        for (column, &letter) in text.iter().enumerate().filter(|(_, cell)| !is_scenery(**cell)) {
            let letter = letter.to_ascii_uppercase();
            let Some(person) = PEOPLE.iter().position(|&person| person == letter) else {
                return Err(self.unknown_character(column));
            };
            let cell = map.cell(row, column);
            if starts[person].replace(cell).is_some() {
                return Err(self.at(column, Fault::Second(letter.into())));
            }
            map.cells[cell] = letter;
        }
        Ok(())
    }

    /// Why a row has the wrong number of bytes. A wide character is likelier than a miscount.
    fn misfit(&self, expected: usize) -> InputError {
        let text = self.lines.text();
        let is_unknown = |&cell: &u8| !is_scenery(cell) && !PEOPLE.contains(&cell.to_ascii_uppercase());
        match text.iter().position(is_unknown) {
            Some(column) => self.unknown_character(column),
            None => self.at(
                text.len().min(expected),
                Fault::Ragged {
                    found: text.len(),
                    expected,
                },
            ),
        }
    }

    fn unknown_character(&self, column: usize) -> InputError {
        let rest = &self.lines.text()[column..];
        let character = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let length = character.map_or(1, char::len_utf8);
        self.at(column, Fault::Character(excerpt(&rest[..length])))
    }
}
