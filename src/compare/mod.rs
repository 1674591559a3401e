//! The default output validator of the ICPC problem package format.
//!
//! [`Comparison::check`] gives the same answer as a plain walk over the tokens, and gets there
//! sooner for outputs that are identical or differ only in spacing and letter case.

mod difference;
mod flags;
mod mismatch;
mod squeeze;
#[cfg(test)]
mod tests;
mod tokens;

use serde::{Deserialize, Serialize};

pub use flags::FlagError;
pub use mismatch::Mismatch;
pub use tokens::Tokens;

/// How an output is held against the expected one. Parse it from the format's flags.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Comparison {
    pub case_sensitive: bool,
    pub space_change_sensitive: bool,
    pub absolute_tolerance: Option<f64>,
    pub relative_tolerance: Option<f64>,
}

/// Below this many bytes, walking the tokens is cheaper than setting up the fast path.
const SHORT: usize = 64;

impl Comparison {
    /// The same, but indifferent to spacing.
    pub fn by_tokens(self) -> Self {
        Self {
            space_change_sensitive: false,
            ..self
        }
    }

    /// Accepts `found`, or says where it first departs from `expected`.
    pub fn check<'a>(&self, expected: &'a [u8], found: &'a [u8]) -> Result<(), Mismatch<'a>> {
        if expected == found {
            return Ok(());
        }
        let starts = if self.space_change_sensitive || expected.len() < SHORT {
            [0, 0]
        } else {
            match squeeze::agreement(expected, found, !self.case_sensitive) {
                squeeze::Agreement::Whole => return Ok(()),
                squeeze::Agreement::UpTo(starts) => starts,
            }
        };
        self.walk(
            Tokens::from_offset(expected, starts[0]),
            Tokens::from_offset(found, starts[1]),
        )
    }

    fn walk<'a>(&self, mut expected: Tokens<'a>, mut found: Tokens<'a>) -> Result<(), Mismatch<'a>> {
        loop {
            let gap_start = found.offset();
            let gaps = (expected.take_gap(), found.take_gap());
            let token_start = found.offset();
            let tokens = (expected.take_token(), found.take_token());
            let spacing_differs = self.space_change_sensitive && gaps.0 != gaps.1;
            if !self.same_token(tokens.0, tokens.1) {
                // An output that stops short is blamed on its last line, not on one after it.
                let offset = if tokens.1.is_empty() { gap_start } else { token_start };
                return Err(Mismatch::tokens(offset, tokens.0, tokens.1));
            } else if spacing_differs {
                return Err(Mismatch::spacing(gap_start, gaps.0, gaps.1));
            } else if tokens.0.is_empty() {
                return Ok(());
            }
        }
    }

    fn same_token(&self, expected: &[u8], found: &[u8]) -> bool {
        if expected == found {
            return true;
        }
        let has_tolerance = self.absolute_tolerance.or(self.relative_tolerance).is_some();
        if has_tolerance && let Some(expected) = tokens::float(expected) {
            return tokens::float(found).is_some_and(|found| {
                let error = (found - expected).abs();
                self.absolute_tolerance.is_some_and(|limit| error <= limit)
                    || self
                        .relative_tolerance
                        .is_some_and(|limit| error <= limit * expected.abs())
            });
        }
        !self.case_sensitive && expected.eq_ignore_ascii_case(found)
    }
}
