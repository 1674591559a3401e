//! The lines of an input that hold something, read in constant memory.

use std::io::{self, BufRead};

/// Longer lines are cut here. No row comes near it, so a cut line is always refused.
pub const LONGEST_LINE: usize = 1 << 16;

pub struct Lines<'a> {
    input: &'a mut dyn BufRead,
    line: Vec<u8>,
    /// The number of the line last read, from 1.
    pub number: usize,
    after_carriage_return: bool,
}

impl<'a> Lines<'a> {
    pub fn new(input: &'a mut dyn BufRead) -> Self {
        Self {
            input,
            line: Vec::new(),
            number: 0,
            after_carriage_return: false,
        }
    }

    /// Moves to the next line that is not blank, if there is one.
    pub fn advance(&mut self) -> io::Result<bool> {
        while self.read_line()? {
            if !self.text().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The current line without the spaces around it.
    pub fn text(&self) -> &[u8] {
        self.line.trim_ascii()
    }

    /// The column, from 1, of byte `offset` of [`Self::text`].
    pub fn column(&self, offset: usize) -> usize {
        self.line.len() - self.line.trim_ascii_start().len() + offset + 1
    }

    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() || self.line.len() >= LONGEST_LINE {
                self.number += usize::from(!self.line.is_empty());
                return Ok(!self.line.is_empty());
            }
            let ends_last_line = std::mem::take(&mut self.after_carriage_return) && buffer[0] == b'\n';
            let skipped = usize::from(ends_last_line);
            let buffer = &buffer[skipped..buffer.len().min(LONGEST_LINE)];
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            self.line.extend_from_slice(&buffer[..length]);
            self.after_carriage_return = buffer.get(length) == Some(&b'\r');
            self.input.consume(skipped + length + usize::from(end.is_some()));
            if end.is_some() {
                self.number += 1;
                return Ok(true);
            }
        }
    }
}
