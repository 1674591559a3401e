//! Values as they read best on a page. Templates call these.

use std::borrow::Borrow;

use crate::api::SubmissionSummary;
use crate::model::{Kind, State, Verdict};
use crate::text;

/// For one part of a URL's path or query.
pub fn escaped(part: &str) -> String {
    url::form_urlencoded::byte_serialize(part.as_bytes())
        .collect::<String>()
        .replace('+', "%20")
}

/// `wrong_answer` as `Wrong answer`.
pub fn words(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..].replace('_', " ")
}

/// A message that was written for a terminal, as a sentence.
pub fn sentence(message: &str) -> String {
    let (first, rest) = message.split_at(message.ceil_char_boundary(1));
    format!("{}{rest}.", first.to_uppercase())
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
