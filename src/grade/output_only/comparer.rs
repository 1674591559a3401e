//! Compares the answers of one hand-in, test after test.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Instant;

use crate::compare::Comparison;
use crate::model::{Difference, TestResult, Verdict, micros};
use crate::text::with_line_ends_of;

pub struct Comparer<'a> {
    contents: &'a [u8],
    is_one_file: bool,
    /// One reading of it ends one comparison and starts the next.
    pub clock: Instant,
    lines: LineCounter,
    differences_left: Range<usize>,
}

impl<'a> Comparer<'a> {
    pub fn new(contents: &'a [u8], is_one_file: bool) -> Self {
        Self {
            contents,
            is_one_file,
            clock: Instant::now(),
            lines: LineCounter::default(),
            differences_left: 0..Difference::KEPT,
        }
    }

    pub fn compare(&mut self, comparison: Comparison, expected: &[u8], place: Range<usize>) -> TestResult {
        let comparison = if self.is_one_file {
            comparison.by_tokens()
        } else {
            comparison
        };
        let mut answer = Cow::Borrowed(&self.contents[place.clone()]);
        if comparison.space_change_sensitive {
            answer = with_line_ends_of(expected, &self.contents[place.clone()]);
        }
        let answer = &*answer;
        let mut result = TestResult::bare(Verdict::Accepted);
        if let Err(mismatch) = comparison.check(expected, answer) {
            let earlier_lines = match self.is_one_file {
                true => self.lines.before(self.contents, place.start),
                false => 0,
            };
            result.verdict = Verdict::WrongAnswer;
            result.message = Some(mismatch.describe_after(earlier_lines, answer));
            result.difference = (self.differences_left.next()).map(|_| mismatch.difference(expected, answer));
        }
        let started = std::mem::replace(&mut self.clock, Instant::now());
        result.compare_us = micros(self.clock - started).max(1);
        result
    }
}

/// Counts lines up to offsets that mostly rise, without starting over for each.
#[derive(Default)]
struct LineCounter {
    offset: usize,
    lines: usize,
}

impl LineCounter {
    fn before(&mut self, text: &[u8], offset: usize) -> usize {
        if offset < self.offset {
            *self = Self::default();
        }
        self.lines += memchr::memchr_iter(b'\n', &text[self.offset..offset]).count();
        self.offset = offset;
        self.lines
    }
}
