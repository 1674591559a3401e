//! An HTML statement, or the HTML within a Markdown one: finds its pictures and formulas, and marks what would be lost.

use std::collections::HashSet;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use super::clean::is_allowed;
use super::dollars::formulas;
use super::markup::escape;
use super::tex::Typesetter;

/// These are no part of what a statement says.
const UNSAID: [&str; 5] = ["title", "style", "script", "template", "annotation"];
/// These are, and a page has no place for them.
const EMBEDDED: [&str; 9] = [
    "svg", "canvas", "video", "audio", "iframe", "object", "embed", "input", "select",
];
const VOID: [&str; 6] = ["embed", "input", "img", "br", "hr", "wbr"];
const SELF_ENDING: [&str; 7] = ["p", "li", "tr", "td", "th", "dt", "dd"];
const CODE: [&str; 5] = ["pre", "code", "tt", "samp", "kbd"];

fn attribute(tag: &StartTag<usize>, name: &str) -> Option<String> {
    tag.attributes
        .get(name.as_bytes())
        .map(|value| String::from_utf8_lossy(value).into())
}

/// Whether a tag is what a browser makes of `a<b and c>d`, by the words that stand where its attributes would.
fn is_comparison(tag: &StartTag<usize>) -> bool {
    let is_flag = |name: &[u8]| {
        [
            "hidden", "open", "reversed", "nowrap", "border", "controls", "async", "defer", "alt",
        ]
        .iter()
        .any(|flag| flag.as_bytes() == name)
    };
    let has_word = tag
        .attributes
        .iter()
        .any(|(name, value)| value.is_empty() && !is_flag(name));
    let has_value = tag.attributes.values().any(|value| !value.is_empty());
    has_word && !has_value
        || tag
            .name
            .iter()
            .any(|byte| !byte.is_ascii_alphanumeric() && !b"-:".contains(byte))
}

/// The CSS that gives a picture the size which its tag asks for.
fn size_of(tag: &StartTag<usize>) -> String {
    let length = |name| {
        let length = attribute(tag, name)?;
        let unit = if length.ends_with(|c: char| c.is_ascii_digit()) {
            "px"
        } else {
            ""
        };
        Some(format!("{name}:{length}{unit};"))
    };
    let size = length("width").or_else(|| Some(length("height")? + "width:auto;"));
    size.unwrap_or_default() + &attribute(tag, "style").unwrap_or_default()
}

/// It keeps its state from one piece to the next, since Markdown hands over each tag by itself.
#[derive(Default)]
pub struct Filter {
    /// For Markdown, the names of the elements that its source closes anywhere.
    closed: Option<HashSet<String>>,
    /// The tag of the element that is being left out, and how many of that name are open.
    skipped: Option<(String, usize)>,
    open_code: usize,
}

impl Filter {
    pub fn for_markdown(source: &str) -> Self {
        let names = source
            .split("</")
            .skip(1)
            .filter_map(|rest| rest.split(['>', ' ']).next());
        Self {
            closed: Some(names.map(str::to_lowercase).collect()),
            ..Self::default()
        }
    }

    pub fn is_skipping(&self) -> bool {
        self.skipped.is_some()
    }

    /// The mark for the rest of a statement in which a hidden element was never closed.
    pub fn finish(self, typesetter: &mut Typesetter) -> String {
        let mark = |(name, _)| {
            typesetter
                .sheet()
                .gap(&format!("all that follows a <{name}> which is never closed"))
        };
        self.skipped.map(mark).unwrap_or_default()
    }

    /// In Markdown, what is no element that a page shows is text, as in `vector<int>` and `MOVE <a> <b>`.
    fn is_strange(&self, name: &str) -> bool {
        let is_known = is_allowed(name) || ["h1", "font", "style", "svg"].contains(&name);
        let is_open =
            |closed: &HashSet<_>| !closed.contains(name) && !VOID.contains(&name) && !SELF_ENDING.contains(&name);
        self.closed.as_ref().is_some_and(|closed| !is_known || is_open(closed))
    }

    /// `html` begins at `line` of the statement.
    pub fn run(&mut self, html: &str, mut line: u32, typesetter: &mut Typesetter) -> String {
        let mut emitter = DefaultEmitter::<usize>::new_with_span();
        emitter.naively_switch_states(true);
        let mut filtered = String::new();
        let mut counted = 0;
        let mut line_at = |offset: usize| {
            let passed = std::mem::replace(&mut counted, offset);
            line += html
                .get(passed..offset)
                .map_or(0, |text| text.matches('\n').count() as u32);
            line
        };
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            filtered += &match token {
                Token::StartTag(tag) => {
                    typesetter.sheet().move_to_line(line_at(tag.span.start));
                    self.start(&tag, &html[tag.span.start..tag.span.end], typesetter)
                }
                Token::EndTag(tag) => {
                    self.end(&String::from_utf8_lossy(&tag.name), &html[tag.span.start..tag.span.end])
                }
                Token::String(text) if !self.is_skipping() => {
                    self.text(&String::from_utf8_lossy(&text), line_at(text.span.start), typesetter)
                }
                _ => continue,
            };
        }
        filtered
    }

    fn start(&mut self, tag: &StartTag<usize>, written: &str, typesetter: &mut Typesetter) -> String {
        let name = &*String::from_utf8_lossy(&tag.name);
        let has_body = !tag.self_closing && !VOID.contains(&name);
        if let Some((skipped, open)) = &mut self.skipped {
            *open += usize::from(skipped == name && has_body);
            return String::new();
        }
        let sheet = typesetter.sheet();
        if self.is_strange(name) || is_comparison(tag) {
            return escape(written);
        }
        let style = attribute(tag, "style").unwrap_or_default().replace(' ', "");
        let is_hidden = UNSAID.contains(&name) || attribute(tag, "hidden").is_some() || style.contains("display:none");
        if is_hidden || EMBEDDED.contains(&name) {
            sheet.hides_elements |= is_hidden;
            self.skipped = has_body.then(|| (name.into(), 1));
            return match name {
                "script" | "style" => {
                    sheet.note(&format!("the effect of a <{name}> element"));
                    String::new()
                }
                _ if is_hidden => String::new(),
                _ => sheet.gap(&format!("the element <{name}>")),
            };
        }
        self.open_code += usize::from(CODE.contains(&name));
        match name {
            "h1" => "<h2>".into(),
            "font" => format!(
                "<span style=\"color:{}\">",
                escape(&attribute(tag, "color").unwrap_or_default())
            ),
            "img" => {
                let [address, description] = ["src", "alt"].map(|name| attribute(tag, name).unwrap_or_default());
                sheet.picture_at(&address, &description, size_of(tag))
            }
            "a" if let Some(address) = attribute(tag, "href") => match sheet.link(&address) {
                Some(address) => format!("<a href=\"{}\">", escape(&address)),
                None => "<a>".into(),
            },
            _ if is_allowed(name) => written.into(),
            // Its text stays, and must not run into the next.
            _ => " ".into(),
        }
    }

    fn end(&mut self, name: &str, written: &str) -> String {
        if let Some((skipped, open)) = &mut self.skipped {
            *open -= usize::from(skipped == name);
            self.skipped.take_if(|(_, open)| *open == 0);
            return String::new();
        }
        self.open_code = self.open_code.saturating_sub(usize::from(CODE.contains(&name)));
        match name {
            "h1" => "</h2>".into(),
            "font" => "</span>".into(),
            _ if self.is_strange(name) => escape(written),
            _ => written.into(),
        }
    }

    fn text(&self, text: &str, line: u32, typesetter: &mut Typesetter) -> String {
        let prose = 0..if self.open_code == 0 { text.len() } else { 0 };
        let mut html = String::new();
        let mut done = 0;
        for formula in formulas(text, prose) {
            html += &escape(&text[done..formula.range.start]);
            html += &typesetter.lone_formula(formula.source, formula.display, line);
            done = formula.range.end;
        }
        html + &escape(&text[done..])
    }
}

/// Takes out the first heading if it only repeats the problem's title.
pub fn without_title(html: String, typesetter: &mut Typesetter) -> String {
    let heading = html
        .trim_start()
        .strip_prefix("<h2>")
        .and_then(|rest| rest.split_once("</h2>"));
    let text_of = |html| {
        let texts = Tokenizer::new(html).filter_map(|Ok(token)| match token {
            Token::String(text) => Some(String::from_utf8_lossy(&text).into_owned()),
            _ => None,
        });
        texts.collect::<String>()
    };
    match heading {
        Some((heading, rest)) if typesetter.sheet().is_title(&text_of(heading)) => rest.into(),
        _ => html,
    }
}

pub fn to_html(source: &str, typesetter: &mut Typesetter) -> String {
    let mut filter = Filter::default();
    let html = filter.run(source, 1, typesetter);
    without_title(html + &filter.finish(typesetter), typesetter)
}
