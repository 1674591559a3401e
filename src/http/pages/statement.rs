//! A statement as HTML. Markup in it stays text, and it can load or run nothing.

use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::tex;

/// The converter recurses on commands and groups with no limit. A formula with more is shown as its source.
const MOST_MARKS: usize = 500;
/// Enough for that many, also in a debug build. Only what is used takes memory.
const STACK_BYTES: usize = 64 << 20;

/// The converter passes some text through unescaped, as in `\operatorname{<img>}`.
fn only_mathml(html: &str) -> String {
    let tags = "math mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace msqrt mstyle \
                msub msubsup msup mtable mtd mtext mtr munder munderover";
    let attributes = "accent accentunder display displaystyle form largeop linethickness lspace mathvariant maxsize \
                      minsize movablelimits rspace scriptlevel stretchy symmetric width";
    let mut cleaner = ammonia::Builder::empty();
    cleaner
        .add_tags(tags.split(' '))
        .generic_attributes(attributes.split(' ').collect())
        .clean(html)
        .to_string()
}

fn formula<'a>(converter: &LatexToMathML, source: &str, display: MathDisplay) -> Event<'a> {
    let is_shallow = source.matches(['{', '\\', '^', '_']).count() <= MOST_MARKS;
    match is_shallow.then(|| converter.convert_with_local_state(source, display)) {
        Some(Ok(converted)) => Event::InlineHtml(only_mathml(&converted.mathml).into()),
        _ => Event::Code(source.to_owned().into()),
    }
}

fn is_safe_link(url: &str) -> bool {
    ["https://", "http://", "mailto:", "#"]
        .iter()
        .any(|start| url.starts_with(start))
}

pub fn to_html(text: &str, is_tex: bool) -> String {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || convert(text, is_tex));
        thread.ok()?.join().ok()
    })
    .unwrap_or_else(|| "<p>The statement cannot be shown.</p>".into())
}

fn convert(text: &str, is_tex: bool) -> String {
    let markdown = if is_tex { &tex::to_markdown(text) } else { text };
    let converter = LatexToMathML::new(MathCoreConfig::default(), Vec::new()).expect("there are no macros to be wrong");
    let mut events = Parser::new_ext(
        markdown,
        Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH | Options::ENABLE_STRIKETHROUGH,
    )
    .peekable();
    // The page has the title already.
    if events
        .next_if(|event| {
            matches!(
                event,
                Event::Start(Tag::Heading {
                    level: HeadingLevel::H1,
                    ..
                })
            )
        })
        .is_some()
    {
        events.find(|event| matches!(event, Event::End(TagEnd::Heading(_))));
    }
    let mut is_in_link = false;
    let events = events.filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::InlineMath(source) => Some(formula(&converter, &source, MathDisplay::Inline)),
        Event::DisplayMath(source) => Some(formula(&converter, &source, MathDisplay::Block)),
        Event::Start(Tag::Link { ref dest_url, .. }) => {
            is_in_link = is_safe_link(dest_url);
            is_in_link.then_some(event)
        }
        Event::End(TagEnd::Link) => is_in_link.then_some(event),
        // A footnote's name would become an id, and could take that of a part of the page.
        Event::FootnoteReference(name) | Event::Start(Tag::FootnoteDefinition(name)) => {
            Some(Event::Text(format!("[{name}]").into()))
        }
        Event::End(TagEnd::FootnoteDefinition) => None,
        // An image is not stored with the problem, so its description stands for it.
        Event::Start(Tag::Image { .. }) => Some(Event::Text("[Figure: ".into())),
        Event::End(TagEnd::Image) => Some(Event::Text("]".into())),
        // Alignment would be an inline style, which the page's policy forbids.
        Event::Start(Tag::Table(_)) => Some(Event::Start(Tag::Table(Vec::new()))),
        other => Some(other),
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_statement_stays_text() {
        let text = "# Title\n<script>a</script>\n\n[x](javascript:a) <b onclick=a> ![y](//a/b.png) $\\text{<img>}$ $\\nosuch<img>$ $\\mathrm{<img>}\\operatorname{<img>}$";
        for html in [to_html(text, false), to_html(&text[8..], true)] {
            assert!(
                ["Title", "<script", "href", "<b ", "<img"]
                    .iter()
                    .all(|markup| !html.contains(markup)),
                "{html}"
            );
        }
    }

    #[test]
    fn no_nesting_overflows_the_stack() {
        for (open, close) in [("{", "}"), ("\\sqrt", ""), ("\\emph{", "}"), (">", "")] {
            for (depth, is_tex) in [(MOST_MARKS, false), (20_000, false), (20_000, true)] {
                let nested = format!("{} x{}", open.repeat(depth), close.repeat(depth));
                assert!(to_html(&format!("{nested}\n\n${nested}$"), is_tex).contains('x'));
            }
        }
    }

    #[test]
    fn a_latex_statement_keeps_its_structure() {
        let text = "\\problemname{Sum} % a note\n  Add $a_1 \\le\n 9 $, \\emph{at} 5\\%~off.\n\\section*{Input}\n\\begin{itemize}\n\\item \\texttt{a\\_b} *\n\\end{itemize}";
        let html = to_html(text, true);
        for part in [
            "<p>Add <math>",
            "<em>at</em> 5%\u{a0}off.",
            "<h2>Input</h2>",
            "<code>a_b</code> *",
        ] {
            assert!(
                html.contains(part) && !html.contains("Sum") && !html.contains("note"),
                "{part}: {html}"
            );
        }
    }
}
