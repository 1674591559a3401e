//! CommonMark with tables, footnotes and formulas.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use regex_lite::Regex;

use super::dollars::formulas;
use super::html::{Filter, without_title};
use super::markup::{Slots, escape};
use super::tex::Typesetter;
use super::{NEXT_SAMPLE, REMAINING_SAMPLES};

fn parse(source: &str) -> Parser<'_> {
    Parser::new_ext(
        source,
        Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH,
    )
}

/// Where the wanted events stand, in order.
fn ranges(source: &str, is_wanted: fn(&Event) -> bool) -> Vec<Range<usize>> {
    let events = parse(source).into_offset_iter();
    events
        .filter_map(|(event, range)| is_wanted(&event).then_some(range))
        .collect()
}

fn is_code(event: &Event) -> bool {
    matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)))
}

fn range_at(ranges: &[Range<usize>], offset: usize) -> Option<&Range<usize>> {
    let next = ranges.get(ranges.partition_point(|range| range.end <= offset));
    next.filter(|range| range.contains(&offset))
}

/// `<!-- … -->` with its line if it has that to itself, or a link that is defined as `[//]: # (…)`.
static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let html = r"<!--(?:[^-]|-[^-]|--+[^->])*--+>";
    let link = r#"^[ \t]*\[[^\]\n]*\]:[ \t]*(?:#|<>)\s+(?:\([^)]*\)+|"[^"]*"|'[^']*')[ \t]*$"#;
    Regex::new(&format!(r"(?m)^[ \t]*{html}[ \t]*\n|{html}|{link}|<!--(?s:.*)")).expect("the pattern is a constant")
});

pub fn without_comments(source: &str) -> String {
    let code = ranges(source, is_code);
    let mut kept = String::new();
    let mut done = 0;
    let mut from = 0;
    while let Some(comment) = COMMENT.find_at(source, from) {
        if let Some(range) = range_at(&code, comment.end() - comment.as_str().trim_start().len()) {
            from = range.end;
            continue;
        }
        kept += &source[done..comment.start()];
        // One that is never closed hides the rest, and its opening stays to show that.
        if comment.as_str().starts_with("<!--") && !comment.as_str().contains("-->") {
            kept += "\\<!--";
        }
        done = comment.end();
        from = done;
    }
    kept + &source[done..]
}

/// The line of each offset.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    fn at(&self, offset: usize) -> u32 {
        self.0.partition_point(|&end| end < offset) as u32 + 1
    }
}

/// A source whose formulas are set aside, since Markdown would take their `*`, `_`, `|` and `\` for its own.
#[derive(Default)]
struct Prose {
    text: String,
    formulas: Slots,
    /// The same formulas as they were written.
    sources: Slots,
}

impl Prose {
    fn of(source: &str, typesetter: &mut Typesetter) -> Self {
        let lines = Lines::of(source);
        let tables = ranges(source, |event| matches!(event, Event::Start(Tag::Table(_))));
        let quotes = ranges(source, |event| matches!(event, Event::Start(Tag::BlockQuote(_))));
        let mut others = ranges(source, |event| {
            is_code(event) || matches!(event, Event::Start(Tag::HtmlBlock))
        });
        others.push(source.len()..source.len());
        let mut prose = Self::default();
        let mut done = 0;
        for other in others {
            for formula in formulas(source, done..other.start) {
                let start = formula.range.start;
                let mut tex = formula.source.to_owned();
                // In a table, a plain bar has to be written as `\|`.
                if range_at(&tables, start).is_some() {
                    tex = tex.replace("\\|", "|");
                }
                if range_at(&quotes, start).is_some() {
                    tex = tex.replace("\n>", "\n");
                }
                prose.text += &source[done..start];
                prose.text += &prose
                    .formulas
                    .add(typesetter.lone_formula(&tex, formula.display, lines.at(start)));
                prose.sources.add(tex);
                done = formula.range.end;
            }
            prose.text += &source[done..other.end];
            done = other.end;
        }
        prose
    }
}

fn below_title(level: HeadingLevel) -> HeadingLevel {
    level.max(HeadingLevel::H2)
}

pub fn to_html(source: &str, typesetter: &mut Typesetter) -> String {
    let prose = Prose::of(source, typesetter);
    let lines = Lines::of(&prose.text);
    let mut filter = Filter::for_markdown(source);
    let mut events = parse(&prose.text).into_offset_iter().peekable();
    let mut kept = Vec::new();
    let mut cell_end = 0;
    while let Some((event, range)) = events.next() {
        let line = lines.at(range.start);
        typesetter.sheet().move_to_line(line);
        let html = |html: String| Event::InlineHtml(html.into());
        let mut text_until = |end: TagEnd| -> String {
            let inside = events.by_ref().take_while(|(event, _)| *event != Event::End(end));
            let texts = inside.filter_map(|(event, _)| match event {
                Event::Text(text) | Event::Code(text) | Event::Html(text) => Some(text.into_string()),
                _ => None,
            });
            texts.collect()
        };
        let event = match event {
            Event::Start(Tag::HtmlBlock) => html(filter.run(&text_until(TagEnd::HtmlBlock), line, typesetter)),
            Event::InlineHtml(tag) => html(filter.run(&tag, line, typesetter)),
            _ if filter.is_skipping() => continue,
            Event::Start(Tag::Image { dest_url, title, .. }) => {
                let description = text_until(TagEnd::Image);
                let picture =
                    typesetter
                        .sheet()
                        .picture_at(&dest_url, &prose.sources.fill(&description), String::new());
                // As in pandoc, which problemtools uses, a picture that stands alone has its description as a caption.
                let is_alone = kept.last() == Some(&Event::Start(Tag::Paragraph))
                    && events
                        .peek()
                        .is_some_and(|(next, _)| *next == Event::End(TagEnd::Paragraph));
                let captions = [&*description, &*title]
                    .into_iter()
                    .filter(|caption| !caption.is_empty());
                match is_alone {
                    true => {
                        let caption = escape(&captions.collect::<Vec<_>>().join(" "));
                        html(format!("<figure>{picture}<figcaption>{caption}</figcaption></figure>"))
                    }
                    false => html(picture),
                }
            }
            Event::Start(Tag::Link {
                link_type: pulldown_cmark::LinkType::Email,
                ..
            }) => event,
            Event::Start(Tag::Link { dest_url, .. }) => html(match typesetter.sheet().link(&dest_url) {
                Some(address) => format!("<a href=\"{}\">", escape(&address)),
                None => "<a>".into(),
            }),
            Event::Start(Tag::Heading { level, .. }) => html(format!("<{}>", below_title(level))),
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_title(level))),
            Event::End(TagEnd::TableCell) => {
                cell_end = range.end;
                event
            }
            // The parser drops the cells for which the table's head has no column.
            Event::End(TagEnd::TableRow) => {
                let beyond = prose
                    .text
                    .get(cell_end..range.end)
                    .unwrap_or_default()
                    .trim_matches(['|', ' ', '\n']);
                if beyond.is_empty() {
                    event
                } else {
                    typesetter
                        .sheet()
                        .note("a table's row under its headings, since it has more cells than they");
                    html(format!("<td>{}</td></tr>", escape(beyond)))
                }
            }
            other => other,
        };
        kept.push(event);
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, kept.into_iter());
    html += &filter.finish(typesetter);
    let html = html
        .replace("{{nextsample}}", NEXT_SAMPLE)
        .replace("{{remainingsamples}}", REMAINING_SAMPLES);
    without_title(prose.formulas.fill(&html), typesetter)
}
