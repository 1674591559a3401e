//! A [`Comparison`] to and from the flags of the package format.

use std::fmt;
use std::str::FromStr;

use super::{Comparison, tokens};
use crate::text::did_you_mean;

const CASE: &str = "case_sensitive";
const SPACE: &str = "space_change_sensitive";
const ABSOLUTE: &str = "float_absolute_tolerance";
const RELATIVE: &str = "float_relative_tolerance";
const BOTH: &str = "float_tolerance";

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FlagError {
    #[error("`{0}` is not a comparison flag{hint}", hint = did_you_mean(.0, [CASE, SPACE, ABSOLUTE, RELATIVE, BOTH]))]
    Unknown(String),
    #[error("`{0}` must be followed by a number that is not negative")]
    BadTolerance(String),
    #[error("`{0}` sets a tolerance that is already set")]
    Repeated(String),
}

impl FromStr for Comparison {
    type Err = FlagError;

    fn from_str(flags: &str) -> Result<Self, FlagError> {
        Self::from_flags(flags.split_whitespace(), false)
    }
}

impl Comparison {
    /// With `may_repeat`, a later tolerance replaces an earlier one.
    pub fn from_flags<'a>(flags: impl Iterator<Item = &'a str>, may_repeat: bool) -> Result<Self, FlagError> {
        let mut comparison = Self::default();
        let mut words = flags.flat_map(str::split_whitespace);
        while let Some(flag) = words.next() {
            match flag {
                CASE => comparison.case_sensitive = true,
                SPACE => comparison.space_change_sensitive = true,
                ABSOLUTE | RELATIVE | BOTH => {
                    let value = (words.next())
                        .and_then(|word| tokens::float(word.as_bytes()))
                        .filter(|value| *value >= 0.0)
                        .ok_or_else(|| FlagError::BadTolerance(flag.into()))?;
                    let had_absolute = flag != RELATIVE && comparison.absolute_tolerance.replace(value).is_some();
                    let had_relative = flag != ABSOLUTE && comparison.relative_tolerance.replace(value).is_some();
                    if (had_absolute || had_relative) && !may_repeat {
                        return Err(FlagError::Repeated(flag.into()));
                    }
                }
                _ => return Err(FlagError::Unknown(flag.into())),
            }
        }
        Ok(comparison)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags = [
            self.case_sensitive.then(|| CASE.into()),
            self.space_change_sensitive.then(|| SPACE.into()),
            self.absolute_tolerance.map(|value| format!("{ABSOLUTE} {value:e}")),
            self.relative_tolerance.map(|value| format!("{RELATIVE} {value:e}")),
        ];
        f.write_str(&flags.into_iter().flatten().collect::<Vec<String>>().join(" "))
    }
}

impl TryFrom<String> for Comparison {
    type Error = FlagError;

    fn try_from(flags: String) -> Result<Self, FlagError> {
        flags.parse()
    }
}

impl From<Comparison> for String {
    fn from(comparison: Comparison) -> Self {
        comparison.to_string()
    }
}
