//! The first difference between two outputs, and its bounded description.

use super::Tokens;
use crate::text::{excerpt, line_at};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mismatch<'a> {
    /// Where it is in the submitted output.
    pub(super) offset: usize,
    expected: &'a [u8],
    found: &'a [u8],
    in_spacing: bool,
}

/// How much of a long common beginning is shown before the difference.
const CONTEXT: usize = 16;

impl<'a> Mismatch<'a> {
    pub(super) fn tokens(offset: usize, expected: &'a [u8], found: &'a [u8]) -> Self {
        Self {
            offset,
            expected,
            found,
            in_spacing: false,
        }
    }

    pub(super) fn spacing(offset: usize, expected: &'a [u8], found: &'a [u8]) -> Self {
        Self {
            offset,
            expected,
            found,
            in_spacing: true,
        }
    }

    /// For example `line 2: expected 88, got 8`, given the submitted output.
    pub fn describe(&self, output: &[u8]) -> String {
        self.describe_after(0, output)
    }

    /// The same, where `output` is the part of a file that follows `earlier_lines` line ends.
    pub fn describe_after(&self, earlier_lines: usize, output: &[u8]) -> String {
        let before = &output[..self.offset];
        let mut place = format!("line {}", earlier_lines + line_at(output, self.offset));
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |end| end + 1);
        let earlier_words = Tokens::new(&before[line_start..]).count();
        // A part that starts in the middle of a line cannot tell how many words came before.
        let line_is_whole = earlier_lines == 0 || line_start > 0;
        if line_is_whole && earlier_words > 0 && !self.in_spacing && !self.found.is_empty() {
            place += &format!(", word {}", earlier_words + 1);
        }
        let [expected, found] = [self.expected, self.found].map(|text| self.show(text));
        match (self.in_spacing, self.expected, self.found) {
            (true, _, _) => format!("{place}: expected the spacing \"{expected}\", got \"{found}\""),
            (_, [], _) => format!("{place}: expected the end of the output, got {found}"),
            (_, _, []) if Tokens::new(before).next().is_none() => {
                format!("{place}: expected {expected}, but the output is empty")
            }
            (_, _, []) => format!("after {place}: expected {expected}, but the output ends"),
            _ => format!("{place}: expected {expected}, got {found}"),
        }
    }

    /// An excerpt that includes the first differing byte, however long the token is.
    fn show(&self, text: &[u8]) -> String {
        let pairs = self.expected.iter().zip(self.found);
        let common = pairs.take_while(|(expected, found)| expected == found).count();
        if common <= 2 * CONTEXT {
            return excerpt(text);
        }
        let starts_character = |&at: &usize| text[at] & 0xC0 != 0x80;
        let start = (common - CONTEXT..common).find(starts_character);
        format!("…{}", excerpt(&text[start.unwrap_or(common - CONTEXT)..]))
    }
}
