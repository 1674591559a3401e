//! What can be wrong with a problem's files.

use std::fmt;
use std::io;
use std::path::Path;

use crate::reference::InputError;
use crate::text::{TomlError, printable};

#[derive(Debug, thiserror::Error)]
pub enum FolderFault {
    #[error("{path}: {source}")]
    Io { path: String, source: io::Error },
    #[error(transparent)]
    Manifest(#[from] TomlError),
    #[error("{path}: {cause}")]
    Invalid { path: String, cause: String },
    #[error("{path}, {source}")]
    Input { path: String, source: InputError },
    #[error("{path} disagrees with the reference: {mismatch}")]
    Disagrees { path: String, mismatch: String },
    #[error("{0} has no answer beside it, and the problem has no reference to make one")]
    NoAnswer(String),
    #[error("{0} is an answer with no input beside it: restore the input, or delete the answer")]
    NoInput(String),
    #[error("{0} and {1} are the same part of one test: keep one")]
    Clash(String, String),
    #[error("{0} has no tests: put `.in` files under data/sample or data/secret")]
    NoTests(String),
    #[error("{0} is still being written")]
    Unsettled(String),
}

pub fn io_fault<E: Into<io::Error>>(path: &Path) -> impl FnOnce(E) -> FolderFault {
    move |error| FolderFault::Io {
        path: path.display().to_string(),
        source: error.into(),
    }
}

/// One fault or more, a line each.
#[derive(Debug, thiserror::Error)]
pub struct Faults(pub Vec<FolderFault>);

impl Faults {
    /// No more than this many are looked for.
    pub const MOST: usize = 20;

    /// All the values, or else the first few faults.
    pub fn collect<T>(results: impl IntoIterator<Item = Result<T, FolderFault>>) -> Result<Vec<T>, Self> {
        let mut values = Vec::new();
        let mut faults = Vec::new();
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(fault) => faults.push(fault),
            }
            if faults.len() == Self::MOST {
                break;
            }
        }
        if faults.is_empty() {
            Ok(values)
        } else {
            Err(Self(faults))
        }
    }
}

impl From<FolderFault> for Faults {
    fn from(fault: FolderFault) -> Self {
        Self(vec![fault])
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = (self.0.iter())
            .map(|fault| printable(&fault.to_string()).into_owned())
            .collect();
        f.write_str(&lines.join("\n"))
    }
}
