//! Pictures, and the things that have numbers: captions, labels, references and footnotes.

use super::numerals::numeral;
use super::tokens::{Token, spell};
use super::typesetter::Typesetter;
use super::values::{css_length, options};
use crate::statement::sheet::Picture;

/// The options of `\includegraphics` that change what is seen of a picture, and are not carried out.
const UNHEEDED: [&str; 3] = ["angle", "trim", "viewport"];

/// What a label stands for, such as Figure 2a.
#[derive(Clone, Default)]
pub struct Number {
    pub kind: String,
    pub value: String,
}

impl Number {
    pub fn new(kind: &str, value: String) -> Self {
        Self {
            kind: kind.into(),
            value,
        }
    }
}

impl Typesetter<'_, '_, '_> {
    pub(super) fn set_picture_folders(&mut self) {
        let folders = spell(&self.expander.input.argument());
        self.picture_folders = folders.split(['{', '}']).map(|folder| folder.trim().into()).collect();
    }

    /// Reads the options of `\includegraphics`, and the file's name.
    pub(super) fn picture(&mut self) {
        let settings = self.expander.word();
        let settings = options(&settings);
        let name = self.expander.word().replace(['\\', '{', '}', '"'], "");
        let length = |key: &str| Some(format!("{key}:{}", css_length(settings.get(key)?)?));
        let scale = || Some(format!("zoom:{:.2}", settings.get("scale")?.parse::<f64>().ok()?));
        let height = || length("height").map(|height| format!("{height};width:auto"));
        let picture = Picture {
            name: &name,
            folders: &self.picture_folders.clone(),
            page: settings.get("page").and_then(|page| page.parse().ok()).unwrap_or(1),
            description: settings.get("alt").copied().unwrap_or_default(),
            style: length("width").or_else(height).or_else(scale).unwrap_or_default(),
        };
        let html = self.sheet_here().picture(&picture);
        self.write(&html);
        for key in UNHEEDED.iter().filter(|key| settings.contains_key(*key)) {
            self.sheet.note(&format!("the effect of `{key}` on {name}"));
        }
    }

    pub(super) fn caption(&mut self) {
        let heading = match self.scope.float.as_deref().unwrap_or("figure") {
            "subfigure" => format!("({})", numeral("alph", self.expander.counter("subfigure"))),
            counter => {
                let kind = if counter == "table" { "Table" } else { "Figure" };
                self.last_number = Number::new(kind, self.expander.advance(counter, 1).to_string());
                format!("{kind} {}:", self.last_number.value)
            }
        };
        let caption = self.argument_as_phrase();
        self.writer
            .write_block(&format!("<figcaption>{heading} {caption}</figcaption>"));
    }

    pub(super) fn label(&mut self) {
        let name = self.expander.word();
        self.labels.insert(name, self.last_number.clone());
    }

    pub(super) fn reference(&mut self, spell: fn(&Number) -> String) {
        let name = self.expander.word();
        match self.labels.get(&name).filter(|number| !number.value.is_empty()) {
            Some(number) => self.write_text(&spell(number)),
            None => self.gap(&format!("the number of {name}, which labels nothing that has one")),
        }
    }

    /// Reads whether to write the mark and whether to add the note, which `\footnotemark` and `\footnotetext` do apart.
    pub(super) fn footnote(&mut self) {
        if !self.expander.input.argument().is_empty() {
            let number = self.expander.advance("footnote", 1);
            self.write(&format!("<sup><a href=\"#note-{number}\">{number}</a></sup>"));
        }
        let note = self.expander.input.argument();
        if note.iter().any(|token| *token != Token::Space) {
            let number = self.footnotes.len() + 1;
            let note = self.phrase(note);
            self.footnotes.push(format!("<li id=\"note-{number}\">{note}</li>"));
        }
    }
}
