//! Small helpers for writing HTML.

/// Unicode keeps these two for use within a program, so no text has them.
const SLOT_START: char = '\u{fdd0}';
const SLOT_END: char = '\u{fdd1}';

/// For text or a quoted attribute.
pub fn escape(text: &str) -> String {
    let mut html = String::new();
    push_escaped(&mut html, text);
    html
}

pub fn push_escaped(html: &mut String, text: &str) {
    askama::filters::Escaper::write_escaped_str(&askama::filters::Html, html, text)
        .expect("a String takes every write");
}

pub fn is_link(address: &str) -> bool {
    url::Url::parse(address).is_ok_and(|url| ["https", "http", "mailto"].contains(&url.scheme()))
}

/// A browser would break a line between a formula and the bracket or the comma beside it.
pub fn with_punctuation_attached(html: &str) -> String {
    let mut attached = String::new();
    let mut rest = html;
    while let Some(start) = rest.find("<math>") {
        // A formula may hold text that holds another.
        let mut depth = 0;
        let mut tags = rest[start..]
            .match_indices("math>")
            .map(|(offset, tag)| start + offset + tag.len());
        let end = tags.find(|&end| {
            depth += if rest[..end].ends_with("</math>") { -1 } else { 1 };
            depth == 0
        });
        let end = end.unwrap_or(rest.len());
        let before = rest[..start].trim_end_matches(['(', '[', '“', '‘']);
        let after = rest[end..].trim_start_matches([')', ']', '”', '’', '.', ',', ';', ':', '?', '!']);
        let whole = &rest[before.len()..rest.len() - after.len()];
        match whole.len() > end - start {
            true => attached.extend([before, "<span class=\"unbroken\">", whole, "</span>"]),
            false => attached.extend([before, whole]),
        }
        rest = after;
    }
    attached + rest
}

/// Keeps pieces out of a text while another parser reads it.
#[derive(Default)]
pub struct Slots(Vec<String>);

impl Slots {
    /// Gives what stands for `piece` meanwhile.
    pub fn add(&mut self, piece: String) -> String {
        self.0.push(piece);
        format!("{SLOT_START}{}{SLOT_END}", self.0.len() - 1)
    }

    pub fn fill(&self, text: &str) -> String {
        let mut parts = text.split(SLOT_START);
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (index, rest) = part.split_once(SLOT_END).unwrap_or(("", part));
            let piece = index.parse().ok().and_then(|index: usize| self.0.get(index));
            filled.extend([piece.map_or("", String::as_str), rest]);
        }
        filled
    }
}
