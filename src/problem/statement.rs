//! What a problem shows its submitters. No result depends on any of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::ContentHash;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Statement {
    pub text: Option<ContentHash>,
    /// Otherwise it is Markdown.
    pub is_tex: bool,
    /// An interactive problem's samples, as they are shown.
    pub dialogues: Vec<ContentHash>,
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
    pub fn stand_ins_for(&self, test: &str) -> StandIns {
        self.stand_ins.get(test).copied().unwrap_or_default()
    }
}
