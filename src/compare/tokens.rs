//! Tokens, whitespace and floats as the package format defines them.

/// Unlike `u8::is_ascii_whitespace`, this includes the vertical tab.
pub fn is_space(byte: u8) -> bool {
    (byte == b' ') | (byte.wrapping_sub(b'\t') <= b'\r' - b'\t')
}

/// The whitespace-separated tokens of an output.
#[derive(Debug, Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    offset: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self::from_offset(text, 0)
    }

    pub(super) fn from_offset(text: &'a [u8], offset: usize) -> Self {
        Self { text, offset }
    }

    /// How many bytes have been passed.
    pub fn offset(&self) -> usize {
        self.offset
    }

    pub(super) fn take_gap(&mut self) -> &'a [u8] {
        self.take_while(is_space)
    }

    /// The token that starts here, which is empty at the end of the text.
    pub(super) fn take_token(&mut self) -> &'a [u8] {
        self.take_while(|byte| !is_space(byte))
    }

    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.offset..];
        let length = rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        self.take_gap();
        Some(self.take_token()).filter(|token| !token.is_empty())
    }
}

/// The value of a token in the format's float grammar.
///
/// Rust's grammar is the format's plus `inf` and `nan`, so refusing what is not finite leaves
/// the format's. A number too large for a double is thereby compared as a word.
pub fn float(token: &[u8]) -> Option<f64> {
    let value: f64 = str::from_utf8(token).ok()?.parse().ok()?;
    value.is_finite().then_some(value)
}
