//! Values as they read best on a page. Templates call these.

use std::borrow::Borrow;
use std::time::Duration;

use crate::api::{ProblemMark, SubmissionSummary};
use crate::model::{Kind, Part, Phase, Ranking, State, Timestamp, Verdict, spell_duration};
use crate::problem::scoring::falls_short;
use crate::text;

/// For one part of a URL's path or query.
pub fn escaped(part: impl AsRef<[u8]>) -> String {
    url::form_urlencoded::byte_serialize(part.as_ref())
        .collect::<String>()
        .replace('+', "%20")
}

/// `wrong_answer` as `Wrong answer`.
pub fn words(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..].replace('_', " ")
}

/// A message that was written for a terminal, in a page's words.
pub fn message(message: &str) -> String {
    super::wording::for_page(message)
}

/// The same as a sentence. A file's name or the like keeps its first letter.
pub fn sentence(written: &str) -> String {
    let message = message(written);
    let first_word = message.split(' ').next().unwrap_or_default();
    let is_name = first_word.contains(|c: char| c.is_ascii_digit() || "./_-".contains(c));
    let (first, rest) = message.split_at(message.ceil_char_boundary(usize::from(!is_name)));
    let end = if rest.ends_with(['.', '?']) || rest.contains('\n') {
        ""
    } else {
        "."
    };
    format!("{}{rest}{end}", first.to_uppercase())
}

/// Colour alone would not tell everyone a test's verdict.
pub fn sign(verdict: impl Borrow<Verdict>) -> char {
    match verdict.borrow() {
        Verdict::Accepted => '✓',
        Verdict::WrongAnswer => '✗',
        Verdict::Skipped => '–',
        other => other.letter(),
    }
}

/// A submission's verdict, or its state while it has none.
pub fn standing(submission: &SubmissionSummary) -> &'static str {
    submission
        .verdict
        .map_or(submission.state.as_str(), |verdict| mark(verdict, submission.partial))
}

/// An accepted submission that has less than the full score is called partial.
pub fn mark(verdict: impl Borrow<Verdict>, is_partial: impl Borrow<bool>) -> &'static str {
    if *is_partial.borrow() {
        "partial"
    } else {
        verdict.borrow().as_str()
    }
}

pub fn score_of(score: impl Borrow<Option<f64>>, most: impl Borrow<Option<f64>>) -> String {
    text::score_of(*score.borrow(), *most.borrow())
}

pub fn is_rejudging(submission: &SubmissionSummary) -> bool {
    submission.verdict.is_some() && submission.state != State::Done
}

pub fn duration(micros: impl Borrow<Option<u64>>) -> String {
    micros.borrow().map(text::duration).unwrap_or_default()
}

pub fn bytes(count: impl Borrow<Option<u64>>) -> String {
    count.borrow().map(text::bytes).unwrap_or_default()
}

pub fn score(score: impl Borrow<Option<f64>>) -> String {
    text::score(*score.borrow())
}

pub fn kinds(kinds: &[Kind]) -> String {
    kinds
        .iter()
        .map(|kind| {
            if *kind == Kind::Answers {
                "answer files"
            } else {
                "programs"
            }
        })
        .collect::<Vec<_>>()
        .join(" or ")
}

pub fn points(points: impl Borrow<f64>, most: impl Borrow<Option<f64>>) -> String {
    text::score_of(Some(*points.borrow()), *most.borrow())
}

pub fn phase(phase: impl Borrow<Phase>) -> &'static str {
    match phase.borrow() {
        Phase::Upcoming => "Not open yet",
        Phase::Open => "Open",
        Phase::Late => "Past due",
        Phase::Closed => "Closed",
    }
}

/// `, in 2 days 3 hours`, or nothing once the time has come.
pub fn time_left(until: impl Borrow<Timestamp>, now: impl Borrow<Timestamp>) -> String {
    match until.borrow().since(*now.borrow()).as_secs() {
        0 => String::new(),
        1..60 => ", in less than a minute".into(),
        seconds => format!(", in {}", spell_duration(Duration::from_mins(seconds / 60))),
    }
}

pub fn ms_left(until: impl Borrow<Timestamp>, now: impl Borrow<Timestamp>) -> u128 {
    until.borrow().since(*now.borrow()).as_millis()
}

pub fn tries(count: impl Borrow<u64>) -> String {
    match count.borrow() {
        1 => "1 try".into(),
        count => format!("{count} tries"),
    }
}

/// Whether there is anything to show of a mark.
pub fn is_marked(mark: &ProblemMark) -> bool {
    let has_more = mark
        .detail
        .as_ref()
        .is_some_and(|detail| detail.id.is_some() || detail.overridden.is_some());
    mark.tries + mark.pending > 0 || mark.points != 0.0 || has_more
}

/// The class of the badge for a subtask's points.
pub fn tone_of_part(part: &Part) -> &'static str {
    let is_short = part.max_score.is_some_and(|most| falls_short(part.score, most));
    match part.verdict {
        Verdict::Accepted if !is_short => "accepted",
        _ if part.score > 0.0 => "partial",
        Verdict::Accepted => "",
        verdict => verdict.as_str(),
    }
}

/// The class of a mark's badge.
pub fn tone(mark: &ProblemMark) -> &'static str {
    match mark {
        _ if mark.pending > 0 => "queued",
        _ if mark.solved => "accepted",
        _ if mark.points > 0.0 || mark.detail.as_ref().is_some_and(|detail| detail.judge_errors > 0) => "partial",
        _ => "",
    }
}

/// A mark in a cell of a grid, with the words that colour alone would not tell.
pub fn cell(mark: &ProblemMark, ranking: impl Borrow<Ranking>) -> String {
    let detail = mark.detail.as_ref();
    let is_set = detail.is_some_and(|detail| detail.overridden.is_some());
    let parts = [
        (detail.is_some_and(|detail| detail.outdated), "*"),
        (is_set, " set"),
        (!is_set && mark.days_late > 0, " late"),
        (detail.is_some_and(|detail| detail.judge_errors > 0), " judge error"),
        (mark.pending > 0, " …"),
    ];
    let remarks: String = parts
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, text)| text)
        .collect();
    let result = match (ranking.borrow(), mark.minute) {
        (Ranking::Icpc, Some(minute)) => format!("{minute} min, {}", tries(mark.tries)),
        (Ranking::Icpc, None) => tries(mark.tries),
        _ => mark.points.to_string(),
    };
    format!("{}{result}{remarks}", if mark.solved { "✓ " } else { "" })
}

/// The name of the file that an address leads to.
pub fn file_name(address: &str) -> String {
    let path = address.split_once("/files/").map_or(address, |(_, path)| path);
    let name = path.strip_prefix("attachments/").unwrap_or(text::split_last(path).1);
    percent_encoding::percent_decode_str(name).decode_utf8_lossy().into()
}
