//! Turns a problem's statements into HTML that can run no script and load nothing from elsewhere.
//!
//! Each format has a module that writes HTML, and `clean` then lets through only what is harmless. What cannot be
//! shown is a gap, which is marked in its place and reported. All of it runs in a process of its own, under limits.

mod clean;
mod dollars;
mod folder;
mod html;
mod markdown;
mod markup;
mod process;
mod sheet;
#[cfg(test)]
mod tests;
mod tex;

use std::collections::{BTreeMap, HashMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::model::ContentHash;
use crate::problem::{Statement, StatementText, TextFormat};
use folder::Folder;
use sheet::Sheet;

pub use markup::{escape, push_escaped};
pub use process::{become_renderer_if_asked, render};

/// A file of a statement that is larger is not read.
pub const LARGEST_FILE: u64 = 32 << 20;
/// Nor is any that would bring their sum past this.
pub const LARGEST_SUM: u64 = 256 << 20;
const LONGEST_TEXT: usize = 1 << 20;

const NEXT_SAMPLE: &str = "<hr class=\"next-sample\">";
const REMAINING_SAMPLES: &str = "<hr class=\"remaining-samples\">";

/// All that a rendering depends on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub statement: Statement,
    /// A first heading that is one of these is left out, since the page has it already.
    pub titles: Vec<String>,
    /// What the address of each of the problem's files begins with.
    pub base: String,
}

/// The bytes of a statement's files, but for those that are too large.
pub type Contents = HashMap<ContentHash, Vec<u8>>;

/// How much is tried. Each is the retreat from a failure of the one before.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Effort {
    Everything,
    WithoutPdfs,
    Nothing,
}

/// A statement in one language.
#[derive(Serialize, Deserialize)]
pub struct Page {
    pub language: String,
    /// As HTML, if the statement names itself.
    pub title: Option<String>,
    html: String,
    /// The source without its comments, where that is Markdown and hides nothing else.
    pub markdown: Option<String>,
    /// The address of the same statement as a PDF.
    pub pdf: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Figure {
    /// It is one of the statement's files.
    Stored(ContentHash),
    /// It is in [`Rendered::drawings`].
    Drawn,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rendering {
    /// The first is shown unless another is asked for.
    pub pages: Vec<Page>,
    /// The pictures that the pages show, by their paths from the base. No other picture is served.
    pub figures: BTreeMap<String, Figure>,
    /// What could not be shown, and where.
    pub gaps: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rendered {
    pub rendering: Rendering,
    /// The SVG that each page of a PDF has become, by its path from the base.
    pub drawings: BTreeMap<String, String>,
}

/// The address of one of a problem's files.
pub fn file_address(base: &str, path: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    format!("{base}{}", utf8_percent_encode(path, RESERVED))
}

impl Page {
    /// How much memory it takes, roughly.
    pub fn bytes(&self) -> usize {
        self.html.len() + self.markdown.as_ref().map_or(0, String::len)
    }

    /// The HTML, with each sample where the statement asks for it, and else at the end.
    pub fn with_samples(&self, samples: impl IntoIterator<Item = String>) -> String {
        let mut samples = samples.into_iter();
        let mut html = String::new();
        for stretch in self.html.split(REMAINING_SAMPLES) {
            for (index, text) in stretch.split(NEXT_SAMPLE).enumerate() {
                html.extend(samples.by_ref().take(usize::from(index > 0)));
                html += text;
            }
            html.extend(samples.by_ref());
        }
        html
    }
}

fn page(text: &StatementText, prelude: &tex::Prelude, folder: &mut Folder) -> Page {
    let mut sheet = Sheet::new(text, folder);
    let mut markdown = None;
    let source = match text.format {
        TextFormat::Pdf => Ok(String::new()),
        _ => sheet.source(),
    };
    let html = match (text.format, source) {
        (TextFormat::Pdf, _) => sheet.pdf_pages(),
        (_, Err(mark)) => mark,
        (TextFormat::Tex, Ok(source)) => tex::to_html(&source, prelude, &mut sheet),
        (TextFormat::Html, Ok(source)) => html::to_html(&source, &mut tex::Typesetter::new(prelude, &mut sheet)),
        (TextFormat::Plain, Ok(source)) => format!("<pre class=\"plain\">\n{}</pre>", escape(&source)),
        (TextFormat::Markdown, Ok(source)) => {
            let source = markdown.insert(markdown::without_comments(&source));
            markdown::to_html(source, &mut tex::Typesetter::new(prelude, &mut sheet))
        }
    };
    markdown.take_if(|_| sheet.hides_elements);
    let (title, pdf) = sheet.finish();
    Page {
        language: text.language.clone(),
        title: title.map(|title| clean::clean(&title)),
        html: clean::clean(&markup::with_punctuation_attached(&html)),
        markdown,
        pdf,
    }
}

fn render_here(job: &Job, contents: &Contents, effort: Effort) -> Rendered {
    let prelude = tex::Prelude::load();
    let mut folder = Folder::new(job, contents, effort);
    let pages = job
        .statement
        .shown_texts()
        .map(|text| page(text, &prelude, &mut folder))
        .collect();
    let mut rendered = folder.rendered;
    rendered.rendering.pages = pages;
    rendered
}
