//! Values as they read best in a terminal.

use anstyle::{AnsiColor, Style};

use super::table::Cell;
use crate::api::SubmissionSummary;
use crate::model::{State, Verdict};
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
    mark(verdict, false, None)
}

/// An accepted submission that has less than the full score is called partial.
pub fn mark(verdict: Verdict, is_partial: bool, remark: Option<&str>) -> Cell {
    let (word, style) = match is_partial {
        true => ("partial", AnsiColor::Yellow.on_default()),
        false => (verdict.as_str(), verdict_style(verdict)),
    };
    Cell::styled(remark.map_or(word.into(), |remark| format!("{word} ({remark})")), style)
}

pub fn outdated(is_outdated: bool) -> Option<&'static str> {
    is_outdated.then_some("outdated")
}

/// A submission's verdict, or its state while it has none.
pub fn standing(submission: &SubmissionSummary) -> Cell {
    match (submission.verdict, submission.state) {
        (Some(verdict), _) if submission.void.is_some() => mark(verdict, submission.partial, Some("void")),
        (None, state) => state.as_str().into(),
        (Some(verdict), State::Done) => mark(verdict, submission.partial, outdated(submission.outdated)),
        (Some(verdict), state) => mark(verdict, submission.partial, Some(&format!("rejudge {state}"))),
    }
}
