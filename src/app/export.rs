//! CSV that opens correctly in a spreadsheet, and in which a user's text stays text.

use std::io::{self, Write};

use crate::api::{Issued, Standing, SubmissionSummary};
use crate::text::printable;

/// Whether rows begin a file or continue one.
#[derive(Clone, Copy, PartialEq)]
pub enum Csv {
    Start,
    More,
}

/// A leading apostrophe keeps a spreadsheet from running text as a formula. Where the list
/// separator is a semicolon, a cell can also start after one.
fn text(text: &str) -> String {
    let guarded = |part: &str| {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
        if is_formula {
            format!("'{part}")
        } else {
            part.to_owned()
        }
    };
    printable(text).split(';').map(guarded).collect::<Vec<_>>().join(";")
}

fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn write<const N: usize>(
    sink: &mut impl Write,
    part: Csv,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    if part == Csv::Start {
        // Excel reads CSV as UTF-8 only when it starts with a byte-order mark.
        sink.write_all("\u{feff}".as_bytes())?;
        writer.write_record(headings)?;
    }
    for row in rows {
        writer.write_record(row)?;
    }
    sink.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

pub fn submissions(sink: &mut impl Write, part: Csv, submissions: &[SubmissionSummary]) -> io::Result<()> {
    let headings = [
        "id",
        "problem",
        "user",
        "kind",
        "state",
        "verdict",
        "score",
        "outdated",
        "submitted_at",
        "judged_at",
    ];
    let row = |submission: &SubmissionSummary| {
        [
            submission.id.to_string(),
            text(&submission.problem),
            text(&submission.user),
            submission.kind.to_string(),
            submission.state.to_string(),
            or_empty(submission.verdict),
            or_empty(submission.score),
            submission.outdated.to_string(),
            submission.submitted_at.to_string(),
            or_empty(submission.judged_at),
        ]
    };
    write(sink, part, headings, submissions.iter().map(row))
}

pub fn tokens(sink: &mut impl Write, issued: &[Issued]) -> io::Result<()> {
    write(
        sink,
        Csv::Start,
        ["user", "token"],
        issued
            .iter()
            .map(|user| [text(user.name.as_str()), user.token.0.clone()]),
    )
}

pub fn scores(sink: &mut impl Write, standings: &[Standing]) -> io::Result<()> {
    let headings = [
        "user",
        "problem",
        "score",
        "verdict",
        "outdated",
        "submissions",
        "id",
        "submitted_at",
    ];
    let row = |standing: &Standing| {
        [
            text(&standing.user),
            text(&standing.problem),
            or_empty(standing.score),
            standing.verdict.to_string(),
            standing.outdated.to_string(),
            standing.submissions.to_string(),
            standing.id.to_string(),
            standing.submitted_at.to_string(),
        ]
    };
    write(sink, Csv::Start, headings, standings.iter().map(row))
}
