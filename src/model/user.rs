//! People, and the names that they go by.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::Role;
use crate::text::{excerpt, is_invisible};

/// A user's key in the database.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UserId(pub i64);

impl UserId {
    /// No user has this id, so a filter on it finds nothing.
    pub const NOBODY: Self = Self(0);
}

#[derive(Debug, Clone, PartialEq)]
pub struct User {
    pub id: UserId,
    pub name: UserName,
    pub role: Role,
}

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

    /// What all spellings of one person's name share, whatever their letter case and blanks.
    pub fn folded(&self) -> String {
        let words: Vec<_> = self.0.split_whitespace().collect();
        caseless::default_case_fold_str(&words.join(" ")).nfc().collect()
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

#[cfg(test)]
mod tests {
    use super::UserName;

    #[test]
    fn spellings_of_one_name_fold_alike() {
        let folded = |name: &str| name.parse::<UserName>().unwrap().folded();
        for (one, other) in [
            ("Ann  Lee", "ann\u{a0}lee"),
            ("JOSÉ", "jose\u{301}"),
            ("Strauß", "STRAUSS"),
            ("王\u{3000}芳", "王 芳"),
        ] {
            assert_eq!(folded(one), folded(other));
        }
        assert_ne!(folded("José"), folded("Jose"));
        assert_ne!(folded("Ann Lee"), folded("AnnLee"));
    }
}
