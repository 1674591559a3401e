//! Values as they read best in a terminal.

use anstyle::{AnsiColor, Style};

use super::table::Cell;
use crate::model::{State, Submission, Verdict};
pub use crate::text::{bytes, duration, score};

pub fn duration_cell(micros: Option<u64>) -> Cell {
    Cell::number(micros.map(duration).unwrap_or_default())
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Accepted => AnsiColor::Green.on_default(),
        Verdict::Incomplete | Verdict::Missing => AnsiColor::Yellow.on_default(),
        Verdict::Skipped => Style::new().dimmed(),
        Verdict::JudgeError => AnsiColor::Magenta.on_default(),
        _ => AnsiColor::Red.on_default(),
    }
}

pub fn verdict(verdict: Verdict) -> Cell {
    verdict_noting(verdict, false)
}

pub fn verdict_noting(verdict: Verdict, outdated: bool) -> Cell {
    Cell::styled(
        format!("{verdict}{}", if outdated { " (outdated)" } else { "" }),
        verdict_style(verdict),
    )
}

/// A submission's verdict, or its state while it has none.
pub fn standing(submission: &Submission) -> Cell {
    match (submission.verdict, submission.state) {
        (None, state) => state.as_str().into(),
        (Some(verdict), State::Done) => verdict_noting(verdict, submission.outdated),
        (Some(verdict), state) => Cell::styled(format!("{verdict} (rejudge {state})"), verdict_style(verdict)),
    }
}
