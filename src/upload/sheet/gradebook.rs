//! Canvas's gradebook or Moodle's grading worksheet, into which marks are written and nothing else.

use std::collections::BTreeMap;

use super::columns::{Columns, gives_most_points};
use super::{Result, Sheet, SheetError};
use crate::model::Profile;
use crate::text::{BYTE_ORDER_MARKS, did_you_mean, letters, listed, printable};

/// Moodle's headings, as their letters.
const GRADE: [&str; 2] = ["grade", "bewertung"];
const MAXIMUM_GRADE: [&str; 2] = ["maximumgrade", "bestwertung"];

pub struct GradebookRow {
    pub number: usize,
    pub profile: Profile,
    index: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MarkColumn(usize);

pub struct Gradebook {
    sheet: Sheet,
    header: usize,
    columns: Columns,
    byte_order_mark: &'static [u8],
    /// By the row's index and the column.
    marks: BTreeMap<(usize, MarkColumn), String>,
}

/// Canvas ends an assignment's heading with its id in brackets.
fn title_before_id(heading: &str) -> Option<&str> {
    let (title, id) = heading.strip_suffix(')')?.rsplit_once('(')?;
    id.parse::<u64>().is_ok().then_some(title)
}

/// Canvas works these out, and reads nothing from them.
fn is_total(heading: &str) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| heading.contains(word));
    title_before_id(heading).is_none() && has_any(&["Current", "Final"]) && has_any(&["Score", "Points", "Grade"])
}

/// Of a decimal point and a decimal comma, the last is the one, and the other groups thousands.
fn number_in(cell: &str) -> Option<f64> {
    let (whole, fraction) = cell.rsplit_once(['.', ',']).unwrap_or((cell, "0"));
    let number = format!("{}.{fraction}", whole.replace(['.', ','], "")).parse().ok();
    number.filter(|number: &f64| number.is_finite())
}

impl Gradebook {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let sheet = Sheet::parse(bytes)?;
        let Some(header) = sheet.header.filter(|&header| sheet.rows[header].width() > 1) else {
            return Err(SheetError(
                "no row has headings such as Student, ID, Full name or Email address: take Canvas's gradebook or Moodle's grading worksheet as it was exported".into(),
            ));
        };
        Ok(Self {
            columns: Columns::of(&sheet.rows[header])?,
            byte_order_mark: BYTE_ORDER_MARKS
                .into_iter()
                .find(|mark| bytes.starts_with(mark))
                .unwrap_or_default(),
            sheet,
            header,
            marks: BTreeMap::new(),
        })
    }

    fn headings(&self) -> impl Iterator<Item = (MarkColumn, &str)> {
        let headings = self.sheet.rows[self.header].cells.iter().enumerate();
        let others = headings
            .filter(|&(column, heading)| !self.columns.has(column) && !heading.is_empty() && !is_total(heading));
        others.map(|(column, heading)| (MarkColumn(column), heading.as_str()))
    }

    pub fn heading(&self, column: MarkColumn) -> &str {
        self.sheet.rows[self.header].cell(column.0)
    }

    /// The one column with this title, whatever its letter case, blanks and punctuation.
    pub fn column_called(&self, title: &str) -> Option<MarkColumn> {
        let title = letters(title);
        let fits = |heading: &str| {
            letters(heading) == title || title_before_id(heading).is_some_and(|own| letters(own) == title)
        };
        let mut fitting = self.headings().filter(|(_, heading)| fits(heading));
        fitting
            .next()
            .filter(|_| fitting.next().is_none())
            .map(|(column, _)| column)
    }

    /// Those of Canvas's assignments, or else all that may take a mark.
    fn choices(&self) -> Vec<(MarkColumn, &str)> {
        let assignments: Vec<_> = self
            .headings()
            .filter(|(_, heading)| title_before_id(heading).is_some())
            .collect();
        if assignments.is_empty() {
            self.headings().collect()
        } else {
            assignments
        }
    }

    /// The column that someone has named.
    pub fn named_column(&self, title: &str) -> Result<MarkColumn> {
        let headings = || self.choices().into_iter().map(|(_, heading)| heading);
        let unknown = || {
            let hint = did_you_mean(title, headings());
            SheetError(format!(
                "`{}` is not the heading of exactly one of the columns {}{hint}",
                printable(title),
                listed(headings())
            ))
        };
        self.column_called(title).ok_or_else(unknown)
    }

    /// Moodle's column for the grade, or the only one of a file that has just one assignment.
    pub fn only_column(&self) -> Result<MarkColumn> {
        let choices = self.choices();
        match (
            GRADE.into_iter().find_map(|title| self.column_called(title)),
            &choices[..],
        ) {
            (Some(column), _) | (None, &[(column, _)]) => Ok(column),
            (None, []) => Err(SheetError(
                "it has no column for marks: make the assignment in the LMS, and export again".into(),
            )),
            (None, _) => Err(SheetError(format!(
                "it is unclear which column takes the marks: name one with --column, which is `column` on the page and in the API. There are {}",
                listed(choices.iter().map(|(_, heading)| heading))
            ))),
        }
    }

    pub fn rows(&self) -> Result<Vec<GradebookRow>> {
        let mut people = Vec::new();
        for (index, row) in self.sheet.rows.iter().enumerate().skip(self.header + 1) {
            let profile = self.columns.profile(row)?;
            people.extend(profile.map(|profile| GradebookRow {
                number: row.number,
                profile,
                index,
            }));
        }
        Ok(people)
    }

    pub fn cell(&self, row: &GradebookRow, column: MarkColumn) -> &str {
        self.sheet.rows[row.index].cell(column.0)
    }

    /// The cell that gives the most points of a column. Canvas has a row for that, and Moodle a column.
    fn cell_of_most(&self, column: MarkColumn) -> Option<&str> {
        let body = self.sheet.body();
        let in_row = body
            .iter()
            .find(|row| gives_most_points(row))
            .map(|row| row.cell(column.0));
        let in_column = || {
            let most = MAXIMUM_GRADE.into_iter().find_map(|title| self.column_called(title))?;
            Some(body.first()?.cell(most.0))
        };
        in_row.or_else(in_column)
    }

    /// What the LMS takes as full marks in a column, if the file says.
    pub fn most_points(&self, column: MarkColumn) -> Option<f64> {
        self.cell_of_most(column).and_then(number_in).filter(|&most| most > 0.0)
    }

    /// Whether the cell holds some other mark now.
    pub fn would_change(&self, row: &GradebookRow, column: MarkColumn, points: f64) -> bool {
        let cell = self.cell(row, column);
        !matches!(cell, "" | "-") && number_in(cell).is_none_or(|before| (before - points).abs() > 0.006)
    }

    /// Writes each mark to two decimals, with the decimal sign that the file has.
    pub fn fill<'a>(&mut self, column: MarkColumn, marks: impl IntoIterator<Item = (&'a GradebookRow, f64)>) {
        let last_sign = |cell: &str| cell.chars().rfind(|c| matches!(c, '.' | ','));
        let has_comma = self.cell_of_most(column).and_then(last_sign) == Some(',');
        for (row, points) in marks {
            let mut text = ((points * 100.0).round() / 100.0).to_string();
            if has_comma {
                text = text.replace('.', ",");
            }
            if text.contains(char::from(self.sheet.delimiter)) {
                text = format!("\"{text}\"");
            }
            self.marks.insert((row.index, column), text);
        }
    }

    /// The file as it came, in its own encoding, but for the marks.
    pub fn to_bytes(&self) -> Vec<u8> {
        let original = &self.sheet.text;
        let mut text = String::new();
        let mut copied = 0;
        let marks: Vec<_> = self.marks.iter().collect();
        for of_row in marks.chunk_by(|(one, _), (other, _)| one.0 == other.0) {
            let row = &self.sheet.rows[of_row[0].0.0];
            let spans = self.sheet.spans(row);
            let mut last_column = spans.len() - 1;
            for &(&(_, MarkColumn(column)), mark) in of_row {
                let span = spans.get(column).cloned().unwrap_or(row.span.end..row.span.end);
                text += &original[copied..span.start];
                // A row may leave out its empty cells at the end.
                text.extend((last_column..column).map(|_| char::from(self.sheet.delimiter)));
                last_column = last_column.max(column);
                text += mark;
                copied = span.end;
            }
        }
        text += &original[copied..];
        let body: Vec<u8> = match self.byte_order_mark {
            b"\xFF\xFE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            b"\xFE\xFF" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into(),
        };
        [self.byte_order_mark, &body].concat()
    }
}
