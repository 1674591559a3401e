//! The one place that picks a program's language and the file that it starts from.

use std::collections::BTreeSet;

use super::{Languages, SCRIPTS, SourceFile};
use crate::text::{listed, split_last};

#[derive(Debug, thiserror::Error)]
pub enum NoLanguage {
    #[error("no language has the extension of {0}")]
    Unknown(String),
    #[error("its files are in several languages: {0}")]
    Several(String),
}

fn asks_for_python2(file: &SourceFile) -> bool {
    let first_line = file.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
    first_line.starts_with(b"#!") && memchr::memmem::find(first_line, b"python2").is_some()
}

impl Languages {
    /// The language of a program whose files have these names.
    pub fn of_files<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> Result<&str, NoLanguage> {
        let found: BTreeSet<_> = names.clone().filter_map(|name| self.of_file(name)).collect();
        match Vec::from_iter(found)[..] {
            [language] => Ok(language),
            // A C++ compiler takes both.
            ["c", cpp @ "cpp"] => Ok(cpp),
            [] => Err(NoLanguage::Unknown(listed(names))),
            ref several => Err(NoLanguage::Several(several.join(", "))),
        }
    }

    /// The language of one of a problem's own programs, which may also be a folder of scripts.
    pub fn of_tool(&self, files: &[SourceFile]) -> Result<&str, NoLanguage> {
        if files.iter().any(|file| matches!(&*file.path, "build" | "run")) {
            return Ok(SCRIPTS);
        }
        match self.of_files(files.iter().map(|file| file.path.as_str()))? {
            "python3" if files.iter().any(asks_for_python2) => Ok("python2"),
            language => Ok(language),
        }
    }
}

/// The file to start from: the one that is `named`, else `__main__`, else `main`, else the first.
pub(super) fn entry_file<'a>(sources: &'a [String], named: Option<&str>) -> Option<&'a String> {
    sources.iter().min_by_key(|path| {
        let stem = split_last(path).1.split('.').next().unwrap_or_default().to_lowercase();
        (named != Some(path), stem != "__main__", stem != "main")
    })
}
