//! Values as they read best in a terminal.

use anstyle::{AnsiColor, Style};

use super::table::Cell;
use crate::model::{State, Submission, Verdict};

pub fn duration(micros: u64) -> String {
    match micros {
        0..1_000 => format!("{micros} µs"),
        1_000..1_000_000 => format!("{:.1} ms", micros as f64 / 1e3),
        1_000_000..120_000_000 => format!("{:.2} s", micros as f64 / 1e6),
        120_000_000..7_200_000_000 => format!("{} min", micros / 60_000_000),
        _ => format!("{:.1} h", micros as f64 / 3.6e9),
    }
}

pub fn duration_cell(micros: Option<u64>) -> Cell {
    Cell::number(micros.map(duration).unwrap_or_default())
}

pub fn bytes(count: u64) -> String {
    match count {
        0..1024 => format!("{count} B"),
        1024..1_048_576 => format!("{:.1} KiB", count as f64 / 1024.0),
        _ => format!("{:.1} MiB", count as f64 / 1_048_576.0),
    }
}

pub fn score(score: Option<f64>) -> String {
    score.map(|score| ((score * 1e4).round() / 1e4).to_string()).unwrap_or_default()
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
    Cell::styled(format!("{verdict}{}", if outdated { " (outdated)" } else { "" }), verdict_style(verdict))
}

/// A submission's verdict, or its state while it has none.
pub fn standing(submission: &Submission) -> Cell {
    match (submission.verdict, submission.state) {
        (None, state) => state.as_str().into(),
        (Some(verdict), State::Done) => verdict_noting(verdict, submission.outdated),
        (Some(verdict), state) => Cell::styled(format!("{verdict} (rejudge {state})"), verdict_style(verdict)),
    }
}
