//! Finds the formulas in Markdown and HTML, where a dollar sign may also be money and `\[` an escaped bracket.

use std::ops::Range;

use math_core::MathDisplay;

/// The longest comes first. Codeforces writes `$$$`.
const DELIMITERS: [(&str, &str, MathDisplay); 5] = [
    ("$$$", "$$$", MathDisplay::Inline),
    ("$$", "$$", MathDisplay::Block),
    ("$", "$", MathDisplay::Inline),
    ("\\(", "\\)", MathDisplay::Inline),
    ("\\[", "\\]", MathDisplay::Block),
];

pub struct Formula<'a> {
    /// With its delimiters.
    pub range: Range<usize>,
    pub source: &'a str,
    pub display: MathDisplay,
}

/// Whether a line is blank, or begins another row or item.
fn begins_block(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t']);
    let is_numbered = line.starts_with(|c: char| c.is_ascii_digit())
        && line.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(". ");
    is_numbered
        || ["\n", "| ", "- ", "* ", "#"]
            .iter()
            .any(|start| line.starts_with(start))
}

/// Where `close` stands outside all braces, within the same block.
fn end_in(text: &str, close: &str, display: MathDisplay) -> Option<usize> {
    let mut depth = 0;
    let mut characters = text.char_indices();
    while let Some((index, c)) = characters.next() {
        match c {
            _ if depth <= 0 && text[index..].starts_with(close) => return Some(index),
            '\\' => drop(characters.next()),
            '{' => depth += 1,
            '}' => depth -= 1,
            '\n' if display == MathDisplay::Inline && begins_block(&text[index + 1..]) => break,
            '\n' if text[index + 1..].trim_start_matches([' ', '\t']).starts_with('\n') => break,
            _ => {}
        }
    }
    None
}

fn is_meant(open: &str, source: &str, before: &str, after: &str) -> bool {
    let has_notation = source.contains(['\\', '^', '_']);
    let has_words = source
        .split(|c: char| !c.is_alphabetic())
        .any(|word| word.chars().count() > 2);
    let is_digit = |c: char| c.is_ascii_digit();
    let is_quoted = ['\'', '"']
        .into_iter()
        .any(|quote| before.ends_with(quote) && source.starts_with(quote));
    let [starts_blank, ends_blank] = [
        source.starts_with(char::is_whitespace),
        source.ends_with(char::is_whitespace),
    ];
    let stands_alone = (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'));
    match open {
        "$" if is_quoted => false,
        // As in "$5 or $10", and "5$ or 10$".
        "$" if after.starts_with(is_digit) || before.ends_with(is_digit) => has_notation && !ends_blank,
        "$" if starts_blank && ends_blank => has_notation || !has_words && !source.contains('|'),
        "$" => has_notation || !starts_blank && !ends_blank,
        "\\(" => has_notation || !has_words,
        "\\[" => stands_alone || starts_blank && ends_blank || source.contains('\\'),
        _ => true,
    }
}

/// The formulas that lie wholly in one stretch of `text`.
pub fn formulas(text: &str, stretch: Range<usize>) -> Vec<Formula<'_>> {
    let text = &text[..stretch.end];
    let mut formulas = Vec::new();
    let mut start = stretch.start;
    while let Some(skipped) = text[start..].find(['$', '\\']) {
        start += skipped;
        let rest = &text[start..];
        let delimiter = DELIMITERS.iter().find(|(open, ..)| rest.starts_with(open));
        let formula = delimiter.and_then(|&(open, close, display)| {
            let inside = &rest[open.len()..];
            let source = &inside[..end_in(inside, close, display)?];
            let range = start..start + open.len() + source.len() + close.len();
            let is_formula = !source.trim().is_empty() && is_meant(open, source, &text[..start], &text[range.end..]);
            is_formula.then_some(Formula { range, source, display })
        });
        start = match &formula {
            Some(formula) => formula.range.end,
            None => text.ceil_char_boundary(start + if rest.starts_with('\\') { 2 } else { 1 }),
        };
        formulas.extend(formula);
    }
    formulas
}
