//! Writes a round's marks into an LMS's own file. A mark that is in doubt is left out, and named.

use std::collections::{HashMap, HashSet};

use super::{BoardProblem, Mark, RoundBoard, RoundRow};
use crate::api::FilledGradebook;
use crate::app::accounts::{Directory, Identity, doubt_rivals};
use crate::text::{counted, listed, printable, rounded};
use crate::upload::sheet::{Gradebook, GradebookRow, MarkColumn, SheetError};

/// The column for the round's total or, where the file has one for each problem instead, those with their problems.
fn columns<'a>(
    book: &Gradebook,
    board: &'a RoundBoard,
    named: Option<&str>,
) -> Result<Vec<(MarkColumn, Option<&'a str>)>, SheetError> {
    if let Some(title) = named {
        return Ok(vec![(book.named_column(title)?, None)]);
    }
    let of_problem = |problem: &'a BoardProblem| {
        let column = book
            .column_called(&problem.name)
            .or_else(|| book.column_called(&problem.title))?;
        Some((column, Some(problem.name.as_str())))
    };
    let of_problems: Option<Vec<_>> = board.problems.iter().map(of_problem).collect();
    let of_round = book.column_called(&board.round.name).filter(|_| !board.is_narrowed);
    Ok(match (of_round, of_problems) {
        (Some(column), _) => vec![(column, None)],
        (None, Some(columns)) => columns,
        (None, None) => vec![(book.only_column()?, None)],
    })
}

fn label(row: &GradebookRow) -> String {
    let name = row.profile.full_name.as_deref().or(row.profile.ids().next());
    format!("row {} ({})", row.number, name.unwrap_or_default())
}

/// For each row of the file that is about a student of the round, that student's place on the board.
fn places<'a>(
    rows: &'a [GradebookRow],
    board: &RoundBoard,
    directory: &Directory,
    warnings: &mut Vec<String>,
) -> Vec<(&'a GradebookRow, usize)> {
    let identify = |row: &GradebookRow| directory.identify(row.profile.ids(), row.profile.full_name.as_deref());
    let mut identities: Vec<_> = rows.iter().map(identify).collect();
    doubt_rivals(&mut identities);
    let on_board: HashMap<_, _> = board.rows.iter().map(|row| row.person.user.id).zip(0..).collect();
    let mut places = Vec::new();
    let mut unmatched = Vec::new();
    let mut ambiguous = Vec::new();
    let mut outside = Vec::new();
    let mut renamed = Vec::new();
    for (row, identity) in rows.iter().zip(identities) {
        match identity.person().map(|person| on_board.get(&person.user.id)) {
            Some(Some(&place)) => places.push((row, place)),
            Some(None) => outside.push(label(row)),
            None if matches!(identity, Identity::Nobody) => unmatched.push(label(row)),
            None => ambiguous.push(label(row)),
        }
        if let Identity::ById(person) = identity {
            renamed.push(format!("{} for {person}", label(row)));
        }
    }
    let found: HashSet<_> = places.iter().map(|&(_, place)| place).collect();
    let absent = board
        .rows
        .iter()
        .enumerate()
        .filter(|(place, _)| !found.contains(place));
    for (what, names) in [
        ("these are taken by their ids, although the names differ", renamed),
        ("these match nobody, and are left as they were", unmatched),
        ("these are ambiguous, and are left as they were", ambiguous),
        ("these are no students of the round, and are left as they were", outside),
        (
            "these students have no row of their own in the file",
            absent.map(|(_, row)| row.person.to_string()).collect(),
        ),
    ] {
        warnings.extend(warning_about(what, &names));
    }
    places
}

/// It names them all, since each needs a look.
fn warning_about(what: &str, names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("{what}: {}", names.join(", ")))
}

fn fill_column(
    book: &mut Gradebook,
    column: MarkColumn,
    board: &RoundBoard,
    places: &[(&GradebookRow, usize)],
    filled: &mut FilledGradebook,
) {
    let heading = listed([book.heading(column)]);
    let scale = board
        .max_total()
        .zip(book.most_points(column))
        .filter(|&(ours, theirs)| ours > 0.0 && ours != theirs);
    let factor = scale.map_or(1.0, |(ours, theirs)| theirs / ours);
    let mut marks = Vec::new();
    let mut unsettled = Vec::new();
    let mut replaced = Vec::new();
    let mut idle = Vec::new();
    for &(row, place) in places {
        let RoundRow { marks: own, person, .. } = &board.rows[place];
        let is_open = |mark: &Mark| {
            let may_be_too_low = mark.detail().judge_errors > 0 && !mark.shown.solved;
            mark.detail().overridden.is_none() && (mark.shown.pending > 0 || may_be_too_low)
        };
        if own.problems.iter().any(is_open) {
            unsettled.push(person.to_string());
        } else if book.cell(row, column).eq_ignore_ascii_case("EX") {
            filled
                .notes
                .push(format!("{} is excused in `{heading}`, and stays so", label(row)));
        } else {
            let points = own.total * factor;
            if book.would_change(row, column, points) {
                replaced.push(format!("{person} had {}", printable(book.cell(row, column))));
            }
            let is_blank = |mark: &Mark| mark.counted.is_empty() && mark.detail().overridden.is_none();
            if own.problems.iter().all(is_blank) {
                idle.push(person.to_string());
            }
            marks.push((row, points));
        }
    }
    let scaled =
        scale.map(|(ours, theirs)| format!(", scaled from {} points to its {}", rounded(ours), rounded(theirs)));
    let count = counted(marks.len(), "mark");
    filled
        .notes
        .push(format!("wrote {count} into `{heading}`{}", scaled.unwrap_or_default()));
    for (what, names) in [
        (
            "verdicts are still owed to these, or the judge has failed on their work, so their cells are left as they were",
            unsettled,
        ),
        ("these have no submission that counts, and get 0", idle),
        ("these marks were there before, and are replaced", replaced),
    ] {
        filled
            .warnings
            .extend(warning_about(&format!("in `{heading}`, {what}"), &names));
    }
    book.fill(column, marks);
}

impl RoundBoard {
    /// `column` names the one that takes the marks, where the file leaves a doubt.
    pub fn fill(
        &self,
        file: &[u8],
        column: Option<&str>,
        directory: &Directory,
    ) -> Result<FilledGradebook, SheetError> {
        if self.problems.is_empty() {
            return Err(SheetError(format!(
                "no problem of {} is in force, so there are no marks",
                self.round.name
            )));
        }
        let mut book = Gradebook::parse(file)?;
        let rows = book.rows()?;
        let mut filled = FilledGradebook {
            bytes: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
        };
        let places = places(&rows, self, directory, &mut filled.warnings);
        for (column, problem) in columns(&book, self, column)? {
            let narrowed = problem.map(|problem| self.narrowed(problem));
            fill_column(
                &mut book,
                column,
                narrowed.as_ref().unwrap_or(self),
                &places,
                &mut filled,
            );
        }
        filled.bytes = book.to_bytes();
        Ok(filled)
    }
}
