//! What a problem shows its submitters. No result depends on any of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Files;
use crate::model::ContentHash;

/// Of one language's texts, the one whose format comes first here is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextFormat {
    Markdown,
    Tex,
    Html,
    Plain,
    Pdf,
}

/// The statement in one language and one format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StatementText {
    /// From the problem's folder.
    pub path: String,
    pub language: String,
    pub format: TextFormat,
    pub content: ContentHash,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Statement {
    /// By language, with English first, and then by format.
    pub texts: Vec<StatementText>,
    /// What the texts can refer to, by its path from the problem's folder. Submitters get only what a text shows.
    pub files: Files,
    /// What `\constant` gives.
    pub constants: BTreeMap<String, String>,
    /// What submitters can download, by its path from `attachments/`.
    pub attachments: Files,
    /// By the name of a sample, the dialogue that is shown for it.
    pub interactions: Files,
    /// By the name of a sample, the files that submitters get in place of its own.
    pub stand_ins: BTreeMap<String, StandIns>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StandIns {
    pub shown_input: Option<ContentHash>,
    pub shown_output: Option<ContentHash>,
    pub downloaded_input: Option<ContentHash>,
}

impl Statement {
    /// One for each language.
    pub fn shown_texts(&self) -> impl Iterator<Item = &StatementText> {
        self.texts
            .chunk_by(|a, b| a.language == b.language)
            .map(|texts| &texts[0])
    }

    pub fn pdfs(&self) -> impl Iterator<Item = &StatementText> {
        self.texts.iter().filter(|text| text.format == TextFormat::Pdf)
    }

    /// The PDF in this language, or else in any.
    pub fn pdf_for(&self, language: &str) -> Option<&StatementText> {
        self.pdfs().min_by_key(|pdf| pdf.language != language)
    }

    pub fn stand_ins_for(&self, test: &str) -> StandIns {
        self.stand_ins.get(test).copied().unwrap_or_default()
    }
}
