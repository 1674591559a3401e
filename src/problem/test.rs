//! One test, and what it is run with.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Files, is_default};
use crate::compare::Comparison;
use crate::model::ContentHash;

/// Whether a glob matches a path, or a folder above it. The empty one matches all.
pub fn covers(glob: &str, path: &str) -> bool {
    let Ok(glob) = globset::GlobBuilder::new(glob).literal_separator(true).build() else {
        return false;
    };
    let matcher = glob.compile_matcher();
    std::path::Path::new(path)
        .ancestors()
        .any(|path| matcher.is_match(path))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// The path under `data/`, without the extension.
    pub name: String,
    pub input: ContentHash,
    /// The `.ans` file. Where there is a reference, it is only a cross-check.
    pub answer: Option<ContentHash>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub setup: Setup,
}

/// What a package can set for one test or its group.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// In place of the problem's.
    #[serde(skip_serializing_if = "is_default")]
    pub compare: Option<Comparison>,
    /// The one checker that judges it, where the problem has several.
    #[serde(skip_serializing_if = "is_default")]
    pub checker: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub checker_arguments: Vec<String>,
    /// By the validator's name, or under the empty name for all.
    #[serde(skip_serializing_if = "is_default")]
    pub validator_arguments: BTreeMap<String, Vec<String>>,
    /// For the submission, as are the files.
    #[serde(skip_serializing_if = "is_default")]
    pub arguments: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub files: Files,
    #[serde(skip_serializing_if = "is_default")]
    pub full_feedback: Option<bool>,
}

impl AsRef<str> for Test {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl Test {
    pub fn is_sample(&self) -> bool {
        self.name.starts_with("sample/")
    }
}
