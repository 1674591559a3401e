//! Tables for a terminal, in which a user's text stays text.

use std::io;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::output::Output;
use crate::text::printable;

#[derive(Default)]
pub struct Cell {
    text: String,
    style: Style,
    is_number: bool,
}

impl Cell {
    pub fn styled(text: impl Into<Self>, style: Style) -> Self {
        Self { style, ..text.into() }
    }

    /// Aligned to the right, along with its column's heading.
    pub fn number(text: impl ToString) -> Self {
        Self {
            is_number: true,
            ..text.to_string().into()
        }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            text: printable(text.as_ref()).into(),
            ..Self::default()
        }
    }
}

/// Prints the rows under their headings, leaving out columns that are empty throughout.
pub fn table<const N: usize>(
    out: &mut Output,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [Cell; N]>,
) -> io::Result<()> {
    wide_table(out, &headings, rows.into_iter().map(Vec::from).collect())
}

/// The same, where the number of columns is not known beforehand.
pub fn wide_table(out: &mut Output, headings: &[&str], mut rows: Vec<Vec<Cell>>) -> io::Result<()> {
    let columns: Vec<_> = (0..headings.len())
        .filter(|&column| rows.iter().any(|row| !row[column].text.is_empty()))
        .collect();
    if rows.is_empty() {
        return Ok(());
    }
    let heading = |column: usize| Cell {
        is_number: rows[0][column].is_number,
        ..Cell::styled(headings[column], Style::new().bold())
    };
    rows.insert(0, (0..headings.len()).map(heading).collect());
    let width = |column: usize| rows.iter().map(|row| row[column].text.width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..headings.len()).map(width).collect();
    for row in rows {
        let mut line = String::new();
        for &column in &columns {
            let Cell { text, style, is_number } = &row[column];
            let padding = " ".repeat(widths[column] - text.width());
            let (before, after) = if *is_number {
                (&padding[..], "")
            } else {
                ("", &padding[..])
            };
            line += &format!("{before}{style}{text}{style:#}{after}  ");
        }
        out.line(line.trim_end())?;
    }
    Ok(())
}

/// Prints labelled values, leaving out the empty ones.
pub fn facts<'a>(out: &mut Output, facts: impl IntoIterator<Item = (&'a str, Cell)>) -> io::Result<()> {
    let bold = Style::new().bold();
    let mut facts = facts.into_iter().filter(|(_, cell)| !cell.text.is_empty());
    facts.try_for_each(|(label, Cell { text, style, .. })| {
        out.line(format_args!("{bold}{label:<11}{bold:#} {style}{text}{style:#}"))
    })
}
