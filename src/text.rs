//! Text as people save it and as people read it: decoding, escaping, quantities and near misses.

use std::borrow::Cow;
use std::fmt::{Display, Write};
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Those of UTF-8 and of both kinds of UTF-16.
pub const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"];

/// Drops a byte-order mark and turns UTF-16 into UTF-8. Any other bytes pass unchanged.
pub fn decoded(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader)
}

/// Reads to the end through [`decoded`], expecting about `size` bytes.
pub fn read_decoded(reader: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size as usize);
    decoded(reader).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn is_formula(part: &str) -> bool {
    part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@'])
}

/// A leading apostrophe keeps a spreadsheet from running text as a formula. Where the list separator is a semicolon,
/// a cell can also start after one.
pub fn guard_formulas(cell: &str) -> String {
    let guarded = |part: &str| match is_formula(part) {
        true => format!("'{part}"),
        false => part.to_owned(),
    };
    cell.split(';').map(guarded).collect::<Vec<_>>().join(";")
}

/// Undoes [`guard_formulas`], so that a file which was exported can come back.
pub fn unguard_formulas(cell: &str) -> String {
    let parts = cell.split(';');
    let parts = parts.map(|part| part.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(part));
    parts.collect::<Vec<_>>().join(";")
}

/// Text with the line ends that `model` has. Anything that is not text is kept as it is.
pub fn with_line_ends_of<'a>(model: &[u8], bytes: &'a [u8]) -> Cow<'a, [u8]> {
    let wants_crlf = memchr::memchr(b'\n', model).is_some_and(|end| model[..end].ends_with(b"\r"));
    let may_differ = wants_crlf || memchr::memchr(b'\r', bytes).is_some();
    match may_differ.then(|| str::from_utf8(bytes)) {
        Some(Ok(text)) if !text.contains('\0') => {
            let line_end = if wants_crlf { "\r\n" } else { "\n" };
            let mut changed = String::with_capacity(text.len());
            for line in text.split_inclusive('\n') {
                match line.strip_suffix('\n') {
                    Some(line) => changed.extend([line.strip_suffix('\r').unwrap_or(line), line_end]),
                    None => changed.push_str(line),
                }
            }
            Cow::Owned(changed.into())
        }
        _ => Cow::Borrowed(bytes),
    }
}

/// Why a TOML file could not be used.
#[derive(Debug, thiserror::Error)]
pub enum TomlError {
    #[error("cannot read {path}: {source}")]
    Unreadable { path: String, source: io::Error },
    #[error("{path}, line {line}: {cause}")]
    Invalid { path: String, line: usize, cause: String },
}

/// Reads a TOML file. An error names the line, and the near miss for an unknown word.
pub fn read_toml<T: DeserializeOwned>(file: &Path) -> Result<T, TomlError> {
    let path = file.display().to_string();
    let bytes = match std::fs::File::open(file).and_then(|file| read_decoded(file, 0)) {
        Ok(bytes) => bytes,
        Err(source) => return Err(TomlError::Unreadable { path, source }),
    };
    let text = String::from_utf8_lossy(&bytes);
    toml::from_str(&text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = line_at(text.as_bytes(), offset);
        let mut cause = error.message().replace("unknown field", "unknown key");
        if cause.starts_with("unknown ") {
            // serde quotes the unknown word first, then each word that it would take.
            let mut quoted = cause.split('`').skip(1).step_by(2);
            let hint = did_you_mean(quoted.next().unwrap_or_default(), quoted);
            cause += &hint;
        }
        TomlError::Invalid { path, line, cause }
    })
}

/// `name` without the first of `suffixes` that it ends in, whatever the letter case.
pub fn strip_suffix<'a>(name: &'a str, suffixes: &[&str]) -> Option<&'a str> {
    suffixes.iter().find_map(|suffix| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
        end.eq_ignore_ascii_case(suffix).then_some(stem)
    })
}

/// The folders of a path and its last part.
pub fn split_last(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The number, from 1, of the line that holds byte `offset`.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count()
}

/// A name that someone typed does not stand for exactly one thing.
#[derive(Debug, thiserror::Error)]
pub enum NameError {
    #[error("there is no {what} `{}`{hint}", printable(name))]
    Unknown {
        what: &'static str,
        name: String,
        hint: String,
    },
    #[error("`{}` fits more than one {what}: {fits}", printable(name))]
    Ambiguous {
        what: &'static str,
        name: String,
        fits: String,
    },
}

impl NameError {
    pub fn unknown(what: &'static str, name: &str, hint: String) -> Self {
        Self::Unknown {
            what,
            name: name.into(),
            hint,
        }
    }

    pub fn ambiguous<T: Display>(what: &'static str, name: &str, fits: impl IntoIterator<Item = T>) -> Self {
        Self::Ambiguous {
            what,
            name: name.into(),
            fits: listed(fits),
        }
    }
}

/// What all spellings of a name share, whatever their letter case and blanks.
pub fn folded(name: &str) -> String {
    let words: Vec<_> = name.split_whitespace().collect();
    match words.join(" ") {
        spaced if spaced.is_ascii() => spaced.to_ascii_lowercase(),
        spaced => caseless::default_case_fold_str(&spaced).nfc().collect(),
    }
}

/// Only the letters and digits of [`folded`] text.
pub fn letters(text: &str) -> String {
    folded(text).replace(|c: char| !c.is_alphanumeric(), "")
}

/// Lower case, without accents.
pub fn unaccented(text: &str) -> String {
    match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => text.to_lowercase().nfd().filter(|&c| !is_combining_mark(c)).collect(),
    }
}

/// Names in the order that people expect: letter case and accents aside, and 2 before 10.
pub fn by_name(a: &str, b: &str) -> std::cmp::Ordering {
    alphanumeric_sort::compare_str(unaccented(a), unaccented(b)).then_with(|| a.cmp(b))
}

/// The end of a sentence that offers the closest of `known`, or nothing when none is close.
pub fn did_you_mean<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> String {
    let typed = typed.to_lowercase();
    let tolerance = (typed.chars().count() / 3).clamp(1, 3);
    known
        .into_iter()
        .filter_map(|word| {
            let lower = word.as_ref().to_lowercase();
            let distance = strsim::osa_distance(&typed, &lower);
            let is_part = typed.len() >= 3 && lower.contains(&typed);
            (distance <= tolerance || is_part).then_some((distance, word))
        })
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, word)| format!("; did you mean `{}`?", word.as_ref()))
        .unwrap_or_default()
}

/// The known word that `typed` is all but certainly a slip for. It is stricter than [`did_you_mean`].
pub fn near_miss<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase().replace(['-', ' '], "_");
    let tolerance = (typed.chars().count() / 4).min(2);
    let distances = known.into_iter().map(|word| (strsim::osa_distance(&typed, word), word));
    let (_, word) = distances.filter(|&(distance, _)| distance <= tolerance).min()?;
    Some(word)
}

/// Whether a character could move the cursor, reorder a line or hide in a terminal.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{a0}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
}

/// `text` on one line, with whatever a terminal would act on written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_invisible) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    for c in text.chars() {
        if is_invisible(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The start of any bytes as short, printable text.
pub fn excerpt(bytes: &[u8]) -> String {
    shortened(bytes, 40)
}

/// What a program said, as one printable line of bounded length.
pub fn sentence(bytes: &[u8]) -> String {
    let flat: Vec<_> = bytes
        .trim_ascii()
        .iter()
        .take(1000)
        .map(|&byte| if byte.is_ascii_whitespace() { b' ' } else { byte })
        .collect();
    shortened(&flat, 400)
}

fn shortened(bytes: &[u8], longest: usize) -> String {
    let mut end = bytes.len().min(longest);
    // Step back to the start of a UTF-8 character.
    while end < bytes.len() && end > longest - 3 && bytes[end] & 0xC0 == 0x80 {
        end -= 1;
    }
    let mut shown = String::new();
    for chunk in bytes[..end].utf8_chunks() {
        shown += &printable(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(shown, "\\x{byte:02x}");
        }
    }
    if end < bytes.len() {
        shown.push('…');
    }
    shown
}

pub fn duration(micros: u64) -> String {
    match micros {
        0..1_000 => format!("{micros} µs"),
        1_000..1_000_000 => format!("{:.1} ms", micros as f64 / 1e3),
        1_000_000..120_000_000 => format!("{:.2} s", micros as f64 / 1e6),
        120_000_000..7_200_000_000 => format!("{} min", micros / 60_000_000),
        _ => format!("{:.1} h", micros as f64 / 3.6e9),
    }
}

pub fn bytes(count: u64) -> String {
    match count {
        0..1024 => format!("{count} B"),
        1024..1_048_576 => format!("{:.1} KiB", count as f64 / 1024.0),
        1_048_576..1_073_741_824 => format!("{:.1} MiB", count as f64 / 1_048_576.0),
        _ => format!("{:.2} GiB", count as f64 / 1_073_741_824.0),
    }
}

/// To the four decimals that are shown.
pub fn rounded(score: f64) -> f64 {
    (score * 1e4).round() / 1e4
}

pub fn score(score: Option<f64>) -> String {
    score.map(|score| rounded(score).to_string()).unwrap_or_default()
}

/// `31 of 100`, or `31` where the most is not known.
pub fn score_of(points: Option<f64>, most: Option<f64>) -> String {
    match points.and(most) {
        Some(_) => format!("{} of {}", score(points), score(most)),
        None => score(points),
    }
}

/// The first `most` bytes as text, with a mark if there are more.
pub fn start_of(bytes: &[u8], most: usize) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(most)]);
    start.into_owned() + if bytes.len() > most { "…" } else { "" }
}

/// `1 test`, `2 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, separated by commas, and how many more there are.
pub fn listed<T: Display>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let mut names = names.into_iter();
    let first: Vec<_> = (names.by_ref().take(SHOWN))
        .map(|name| printable(&name.to_string()).into_owned())
        .collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_dropped_and_other_bytes_are_kept() {
        let read = |bytes: &[u8]| read_decoded(bytes, 0).unwrap();
        assert_eq!(read(b"\xEF\xBB\xBF66"), b"66");
        assert_eq!(read(b"\xEF\xBB\xBF"), b"");
        assert_eq!(read(b"\xFF\xFE6\x006\x00"), b"66");
        assert_eq!(read(b"\xFE\xFF\x006\x006"), b"66");
        assert_eq!(read(b"\xD6\xD0\x00"), b"\xD6\xD0\x00");
        assert_eq!(read(b"7"), b"7");
    }

    #[test]
    fn an_excerpt_is_short_whole_and_harmless() {
        assert_eq!(excerpt(b"\x1b[2J\xff"), "\\u{1b}[2J\\xff");
        assert_eq!(excerpt("路".repeat(99).as_bytes()), "路".repeat(13) + "…");
    }

    #[test]
    fn only_close_words_are_offered() {
        assert!(did_you_mean("HDU2621", ["sum", "hdu2612"]).contains("`hdu2612`"));
        assert_eq!(did_you_mean("chess", ["sum", "hdu2612"]), "");
    }
}
