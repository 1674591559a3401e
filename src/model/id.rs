//! What submissions, revisions and users are known by.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use uuid::Uuid;

use crate::text::{excerpt, is_invisible};

/// The id that users see.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct SubmissionId(Uuid);

impl SubmissionId {
    /// How many digits the short form has.
    pub const SHORT: usize = 12;

    pub fn fresh() -> Self {
        Self(Uuid::now_v7())
    }

    /// An id, or a part of one, as it is stored.
    pub fn spelled(typed: &str) -> String {
        let part = typed.to_ascii_lowercase();
        part.parse().map_or(part, |id: Self| id.to_string())
    }

    /// The last digits. The first ones are a time, and submissions made together share them.
    pub fn short(&self) -> String {
        let mut whole = self.to_string();
        whole.split_off(whole.len() - Self::SHORT)
    }
}

impl fmt::Display for SubmissionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for SubmissionId {
    type Err = uuid::Error;

    fn from_str(text: &str) -> Result<Self, uuid::Error> {
        text.parse().map(Self)
    }
}

/// A submission's place in the order of arrival, and its key in the database.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Serial(pub i64);

/// A revision's key in the database.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RevisionId(pub i64);

/// A judging's place in the order of recording.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct JudgingId(pub i64);

/// A name of 1 to 200 visible characters. Accents are composed, since macOS writes them apart in file names.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct UserName(String);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` cannot be a user's name: a name has 1 to 200 characters and no control characters")]
pub struct BadUserName(String);

impl UserName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for UserName {
    type Err = BadUserName;

    fn from_str(typed: &str) -> Result<Self, BadUserName> {
        let name = typed.trim().replace('\u{a0}', " ").nfc().collect::<String>();
        if (1..=200).contains(&name.chars().count()) && !name.contains(is_invisible) {
            Ok(Self(name))
        } else {
            Err(BadUserName(excerpt(typed.as_bytes())))
        }
    }
}

impl fmt::Display for UserName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
