//! Lengths, colours and lists of options, as LaTeX writes them and as CSS wants them.

use std::collections::HashMap;
use std::ops::RangeInclusive;

/// A page's 16 px stand for a statement's 11 pt.
pub const PIXELS_IN_POINT: f64 = 16.0 / 11.0;

/// Absent if it is no length that is known.
pub fn css_length(length: &str) -> Option<String> {
    let unit = length.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = match &length[..length.len() - unit.len()] {
        "" => 1.0,
        digits => digits.parse().ok()?,
    };
    let points = match unit.trim() {
        "\\textwidth" | "\\linewidth" | "\\columnwidth" | "\\hsize" => return Some(format!("{:.1}%", number * 100.0)),
        unit @ ("em" | "ex" | "px") => return Some(format!("{number}{unit}")),
        "pt" | "bp" => 1.0,
        "mm" => 2.845,
        "cm" => 28.45,
        "in" => 72.27,
        "\\baselineskip" => 13.6,
        "\\textheight" => 650.0,
        _ => return None,
    };
    Some(format!("{:.0}px", number * points * PIXELS_IN_POINT))
}

/// The keys and values of `width=3cm, clip, caption={a, b}`.
pub fn options(list: &str) -> HashMap<&str, &str> {
    let mut depth = 0;
    let items = list.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    let pairs = items.map(|item| item.split_once('=').unwrap_or((item, "")));
    pairs.map(|(key, value)| (key.trim(), unbraced(value.trim()))).collect()
}

fn unbraced(value: &str) -> &str {
    let inside = value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    inside
        .filter(|inside| inside.find('{') <= inside.find('}'))
        .unwrap_or(value)
}

/// The lines of a file that a listing's options ask for. Absent if they do so by anything but numbers.
pub fn line_ranges(list: &str) -> Option<Vec<RangeInclusive<usize>>> {
    let options = options(list);
    let bound = |text: Option<&str>, default| match text.map(str::trim) {
        None | Some("") => Some(default),
        Some(number) => number.parse().ok(),
    };
    let range = |first, last| Some(bound(first, 1)?..=bound(last, usize::MAX)?);
    let Some(ranges) = options.get("linerange") else {
        return Some(vec![range(
            options.get("firstline").copied(),
            options.get("lastline").copied(),
        )?]);
    };
    let ends = ranges
        .split(',')
        .map(|range| range.split_once('-').unwrap_or((range, range)));
    ends.map(|(first, last)| range(Some(first), Some(last))).collect()
}

/// Red, green and blue, each from 0 to 1.
#[derive(Clone, Copy)]
pub struct Colour([f64; 3]);

impl Colour {
    /// As six hexadecimal digits.
    pub fn hex(self) -> String {
        hex::encode(self.0.map(|part| (part * 255.0).round() as u8))
    }

    fn of_bytes(bytes: [u8; 3]) -> Self {
        Self(bytes.map(|byte| f64::from(byte) / 255.0))
    }
}

/// The colours that a statement has defined.
#[derive(Default)]
pub struct Palette(pub HashMap<String, Colour>);

impl Palette {
    fn named(&self, name: &str) -> Option<Colour> {
        let standard = || cssparser::color::parse_named_color(name).ok();
        let standard = || standard().map(|parts| Colour::of_bytes(parts.into()));
        self.0.get(name).copied().or_else(standard)
    }

    /// With no model, `value` is a name or a mix such as `red!30!blue`.
    pub fn colour(&self, model: &str, value: &str) -> Option<Colour> {
        let numbers: Vec<f64> = value.split(',').filter_map(|part| part.trim().parse().ok()).collect();
        match (model, &*numbers) {
            ("", _) => self.mix(value),
            ("HTML", _) => hex::decode_to_array(value).ok().map(Colour::of_bytes),
            ("rgb", &[red, green, blue]) => Some(Colour([red, green, blue])),
            ("RGB", &[red, green, blue]) => Some(Colour([red, green, blue].map(|part| part / 255.0))),
            ("gray", &[level]) => Some(Colour([level; 3])),
            ("cmyk", &[cyan, magenta, yellow, black]) => {
                Some(Colour([cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black))))
            }
            _ => None,
        }
    }

    fn mix(&self, recipe: &str) -> Option<Colour> {
        let mut parts = recipe.split('!').map(str::trim);
        let mut mixed = self.named(parts.next()?)?;
        while let Some(percent) = parts.next() {
            let share = percent.parse::<f64>().ok()? / 100.0;
            let other = self.named(parts.next().unwrap_or("white"))?;
            mixed = Colour(std::array::from_fn(|part| {
                mixed.0[part] * share + other.0[part] * (1.0 - share)
            }));
        }
        Some(mixed)
    }
}
