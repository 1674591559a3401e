//! Reads a spreadsheet that a command names.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{Failure, usage};
use crate::upload::FilesError;
use crate::upload::sheet::{MOST_SHEET_MIB, SheetError};

fn name_of(file: &Path) -> String {
    if file == "-" {
        "standard input".into()
    } else {
        file.display().to_string()
    }
}

/// Its bytes as they are, and at most one more than a spreadsheet may have.
pub fn read(file: &Path) -> Result<Vec<u8>, FilesError> {
    let read = || {
        let source: Box<dyn Read> = if file == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(file)?)
        };
        let mut bytes = Vec::new();
        source
            .take((u64::from(MOST_SHEET_MIB) << 20) + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|source| FilesError::Unreadable {
        name: name_of(file),
        source,
    })
}

pub fn fault_in(file: &Path) -> impl FnOnce(SheetError) -> Failure {
    move |error| usage(format!("{}: {error}", name_of(file)))
}
