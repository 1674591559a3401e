//! The lines around a mismatch, to show side by side.

use super::Tokens;
use super::mismatch::Mismatch;
use crate::model::{Difference, Excerpt};
use crate::text::{excerpt, printable};

/// How much is kept on each side of the word that differs.
const LINES: usize = 3;
const BYTES: usize = 100;

fn lines(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace('\r', "").replace('\t', " ");
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

fn around(text: &[u8], offset: usize) -> Excerpt {
    let mut tokens = Tokens::from_offset(text, offset);
    let word = tokens.next().unwrap_or_default();
    let (before, after) = (&text[..tokens.offset() - word.len()], &text[tokens.offset()..]);
    let before = &before[before.len().saturating_sub(BYTES)..];
    let after = &after[..after.len().min(BYTES)];
    let first = memchr::memrchr_iter(b'\n', before).nth(LINES).map_or(0, |end| end + 1);
    let last = memchr::memchr_iter(b'\n', after).nth(LINES).unwrap_or(after.len());
    Excerpt {
        before: lines(before[first..].trim_ascii_start()),
        word: excerpt(word),
        after: lines(after[..last].trim_ascii_end()),
    }
}

impl Mismatch<'_> {
    /// Given the outputs that were compared.
    pub fn difference(&self, expected: &[u8], found: &[u8]) -> Box<Difference> {
        let word = Tokens::new(&found[..self.offset]).count();
        let mut same = Tokens::new(expected);
        same.by_ref().take(word).count();
        Box::new(Difference {
            word,
            expected: around(expected, same.offset()),
            found: around(found, self.offset),
        })
    }
}
