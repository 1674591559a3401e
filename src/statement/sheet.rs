//! One statement while it is being rendered: the files that it asks for, and its gaps.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use super::folder::{Folder, Image, Obstacle};
use super::markup::{escape, is_link};
use super::{Effort, LONGEST_TEXT};
use crate::problem::StatementText;
use crate::text::{folded, split_last};

/// How many of a statement's gaps are reported. All are marked.
const REPORTED_GAPS: usize = 20;
const MOST_PDF_PAGES: usize = 50;
/// What a picture's name may lack, in the order that pdfLaTeX tries.
const PICTURE_ENDINGS: [&str; 6] = ["", ".pdf", ".png", ".jpg", ".jpeg", ".svg"];

/// A picture as a statement asks for it.
pub struct Picture<'a> {
    pub name: &'a str,
    /// Where it may be, besides the statement's own folder.
    pub folders: &'a [String],
    /// Of a PDF, from 1.
    pub page: usize,
    pub description: &'a str,
    /// As CSS.
    pub style: String,
}

struct Gap {
    place: String,
    what: String,
}

pub struct Sheet<'a, 'job> {
    text: &'a StatementText,
    folder: &'a mut Folder<'job>,
    /// As HTML.
    pub title: Option<String>,
    /// Its source has HTML that is not for its readers.
    pub hides_elements: bool,
    pdf: Option<String>,
    place: String,
    gaps: Vec<Gap>,
}

fn image_tag(image: &Image, description: &str, style: &str) -> String {
    let size = image
        .size
        .map(|[width, height]| format!(" width=\"{width}\" height=\"{height}\""));
    let description = if description.is_empty() {
        "A picture"
    } else {
        description
    };
    let [address, description, style] = [&image.address, description, style].map(escape);
    format!(
        "<img src=\"{address}\" alt=\"{description}\" style=\"{style}\"{}>",
        size.unwrap_or_default()
    )
}

impl<'a, 'job> Sheet<'a, 'job> {
    pub fn new(text: &'a StatementText, folder: &'a mut Folder<'job>) -> Self {
        let pdf = folder.job.statement.pdf_for(&text.language);
        Self {
            text,
            pdf: pdf.map(|pdf| folder.address(&pdf.path)),
            folder,
            title: None,
            hides_elements: false,
            place: text.path.clone(),
            gaps: Vec::new(),
        }
    }

    /// Reports the gaps, and gives the title and the address of the PDF.
    pub fn finish(self) -> (Option<String>, Option<String>) {
        let reports = &mut self.folder.rendered.rendering.gaps;
        let reported = self.gaps.iter().take(REPORTED_GAPS);
        reports.extend(reported.map(|gap| format!("{}: the page cannot show {}", gap.place, gap.what)));
        if self.gaps.len() > REPORTED_GAPS {
            reports.push(format!(
                "{}: there is more that the page cannot show, and marks",
                self.text.path
            ));
        }
        (self.title, self.pdf)
    }

    pub fn path(&self) -> &str {
        &self.text.path
    }

    pub fn constants(&self) -> &BTreeMap<String, String> {
        &self.folder.job.statement.constants
    }

    pub fn is_title(&self, heading: &str) -> bool {
        self.folder
            .job
            .titles
            .iter()
            .any(|title| folded(title) == folded(heading))
    }

    /// Sets the place that gaps are reported at.
    pub fn move_to(&mut self, file: &str, line: u32) {
        self.place = format!("{file}, line {line}");
    }

    pub fn move_to_line(&mut self, line: u32) {
        self.move_to(&self.text.path, line);
    }

    /// Reports something that is lost and is no part of what the statement says, such as a picture's angle.
    pub fn note(&mut self, what: &str) {
        if self.gaps.len() <= REPORTED_GAPS && self.gaps.iter().all(|gap| gap.what != what) {
            self.gaps.push(Gap {
                place: self.place.clone(),
                what: what.into(),
            });
        }
    }

    /// Reports something that cannot be shown, and gives the mark for its place.
    pub fn gap(&mut self, what: &str) -> String {
        self.note(what);
        let link = self
            .pdf
            .as_ref()
            .map(|pdf| format!(" <a href=\"{}\">See the PDF.</a>", escape(pdf)));
        format!(
            "<span class=\"gap\">[This page cannot show {}.{}]</span>",
            escape(what),
            link.unwrap_or_default()
        )
    }

    pub fn forget_gaps(&mut self) {
        self.gaps.clear();
    }

    fn own_folder(&self) -> &'a str {
        split_last(&self.text.path).0
    }

    fn decode(&mut self, path: &str, bytes: &[u8]) -> Result<String, Obstacle> {
        if bytes.len() > LONGEST_TEXT {
            return Err("has more than 1 MiB of text");
        }
        if str::from_utf8(bytes).is_err() {
            self.note(&format!("some letters of {path}, which is not saved as UTF-8"));
        }
        Ok(String::from_utf8_lossy(bytes).into())
    }

    /// The statement's own text, or the mark that stands for it.
    pub fn source(&mut self) -> Result<String, String> {
        let text = self.text;
        let source = match self.folder.effort {
            Effort::Nothing => Err("takes too much time or memory"),
            _ => self
                .folder
                .bytes(text.content)
                .and_then(|bytes| self.decode(&text.path, bytes)),
        };
        source.map_err(|obstacle| self.gap(&format!("the statement, which {obstacle}")))
    }

    /// The path and the text of a file, or the mark that stands for it.
    pub fn text_file(&mut self, name: &str, endings: &[&str]) -> Result<(&'job str, String), String> {
        let found = endings
            .iter()
            .find_map(|ending| self.folder.find(self.own_folder(), &format!("{name}{ending}")));
        let read = found
            .ok_or("is not in the statement's folder")
            .and_then(|(path, hash)| {
                let bytes = self.folder.bytes(hash)?;
                Ok((path, self.decode(path, bytes)?))
            });
        read.map_err(|obstacle| self.gap(&format!("the file {name}, which {obstacle}")))
    }

    fn image(&mut self, picture: &Picture) -> Result<Image, Obstacle> {
        if picture.name.starts_with("data:image/") {
            return Ok(Image {
                address: picture.name.into(),
                size: None,
            });
        }
        // Beside an EPS file there is often the same picture in another format.
        let stems = [picture.name.trim_end_matches(".eps"), picture.name];
        let names = stems
            .iter()
            .flat_map(|stem| PICTURE_ENDINGS.map(|ending| format!("{stem}{ending}")));
        let folders = || std::iter::once("").chain(picture.folders.iter().map(String::as_str));
        let mut paths = names.flat_map(|name| folders().map(move |folder| format!("{folder}/{name}")));
        let found = paths.find_map(|path| self.folder.find(self.own_folder(), &path));
        let (_, hash) = found.ok_or("is not in the statement's folder")?;
        self.folder.image(hash, picture.page)
    }

    pub fn picture(&mut self, picture: &Picture) -> String {
        match self.image(picture) {
            Ok(image) => image_tag(&image, picture.description, &picture.style),
            Err(obstacle) => self.gap(&format!("the picture {}, which {obstacle}", picture.name)),
        }
    }

    /// A picture that HTML or Markdown gives by its address.
    pub fn picture_at(&mut self, address: &str, description: &str, style: String) -> String {
        if is_link(address) {
            let mark = self.gap("a picture from another site");
            return format!("{mark} <a href=\"{0}\">{0}</a>", escape(address));
        }
        let decoded = percent_decode_str(address).decode_utf8_lossy();
        self.picture(&Picture {
            name: if address.starts_with("data:") {
                address
            } else {
                &decoded
            },
            folders: &[],
            page: 1,
            description,
            style,
        })
    }

    /// Where a link may lead: to the web, within the page, or to an attachment.
    pub fn link(&mut self, address: &str) -> Option<String> {
        if is_link(address) || address.starts_with('#') {
            return Some(address.into());
        }
        let name = percent_decode_str(split_last(address).1).decode_utf8_lossy();
        if self.folder.job.statement.attachments.contains_key(&*name) {
            return Some(self.folder.address(&format!("attachments/{name}")));
        }
        self.note(&format!(
            "the link to {address}, which is no web address and no attachment"
        ));
        None
    }

    /// A statement that is a PDF, as a picture of each page.
    pub fn pdf_pages(&mut self) -> String {
        let hash = self.text.content;
        let pages = self.folder.pdf(hash).and_then(|pdf| {
            let count = pdf.pages().len();
            if !(1..=MOST_PDF_PAGES).contains(&count) {
                return Err("has no pages, or more than 50");
            }
            let page = |number| {
                let image = self.folder.draw(hash, &pdf, number)?;
                Ok(format!(
                    "<p>{}</p>",
                    image_tag(&image, &format!("Page {number} of the PDF"), "width:100%")
                ))
            };
            (1..=count).map(page).collect()
        });
        pages.unwrap_or_else(|obstacle| self.gap(&format!("the statement, which {obstacle}")))
    }
}
