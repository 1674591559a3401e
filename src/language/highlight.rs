//! Tells a source's comments, strings, numbers and keywords apart, in one pass.

use serde::{Deserialize, Serialize};

/// `docs/languages.md` explains the keys.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Highlight {
    comments: Vec<[String; 2]>,
    strings: Vec<String>,
    long_strings: Vec<[String; 2]>,
    keywords: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lexeme {
    Plain,
    Comment,
    String,
    Number,
    Keyword,
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The length of what `text` begins with, if that is one of these. What is never closed runs to the end.
fn enclosed(text: &str, pairs: &[[String; 2]]) -> Option<usize> {
    let [open, close] = pairs
        .iter()
        .find(|[open, _]| !open.is_empty() && text.starts_with(open))?;
    let inside = text[open.len()..].find(close);
    Some(inside.map_or(text.len(), |length| open.len() + length + close.len()))
}

impl Highlight {
    fn string(&self, text: &str) -> Option<usize> {
        let quote = self
            .strings
            .iter()
            .find(|quote| !quote.is_empty() && text.starts_with(*quote))?;
        let mut characters = text[quote.len()..]
            .char_indices()
            .map(|(index, c)| (index + quote.len(), c));
        while let Some((index, c)) = characters.next() {
            match c {
                _ if text[index..].starts_with(quote) => return Some(index + quote.len()),
                '\\' => drop(characters.next()),
                '\n' => return Some(index),
                _ => {}
            }
        }
        Some(text.len())
    }

    /// The pieces of `source`, which together are all of it.
    pub fn lexemes<'a>(&'a self, mut source: &'a str) -> impl Iterator<Item = (Lexeme, &'a str)> {
        let keywords: std::collections::HashSet<_> = self.keywords.split_whitespace().collect();
        std::iter::from_fn(move || {
            let first = source.chars().next()?;
            let run = |is_part: fn(char) -> bool| source.find(|c| !is_part(c)).unwrap_or(source.len());
            let (lexeme, length) = if let Some(length) = enclosed(source, &self.comments) {
                (Lexeme::Comment, length)
            } else if let Some(length) = enclosed(source, &self.long_strings).or_else(|| self.string(source)) {
                (Lexeme::String, length)
            } else if first.is_ascii_digit() && !keywords.is_empty() {
                // C++ has 1'000'000. A text in no language has no keywords, and no numbers either.
                (Lexeme::Number, run(|c| is_in_word(c) || c == '\''))
            } else if is_in_word(first) {
                let length = run(is_in_word);
                (
                    if keywords.contains(&source[..length]) {
                        Lexeme::Keyword
                    } else {
                        Lexeme::Plain
                    },
                    length,
                )
            } else if first == ' ' {
                (Lexeme::Plain, run(|c| c == ' '))
            } else {
                (Lexeme::Plain, first.len_utf8())
            };
            let (piece, rest) = source.split_at(length);
            source = rest;
            Some((lexeme, piece))
        })
    }
}
