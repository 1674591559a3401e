//! A folder with one hand-in for each user.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::names::{answer_stem, archive_stem, is_litter};
use super::{FilesError, Intake, unreadable};
use crate::language::Languages;

pub struct ClassEntry {
    pub name: String,
    path: PathBuf,
    kind: fs::FileType,
}

/// The entries of a folder of hand-ins, in natural order.
pub fn class_entries(folder: &Path) -> Result<Vec<ClassEntry>, FilesError> {
    let entry = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        Ok(ClassEntry {
            name: entry.file_name().to_string_lossy().into(),
            path: entry.path(),
            kind: entry.file_type()?,
        })
    };
    let entries: io::Result<Vec<_>> = fs::read_dir(folder).and_then(|entries| entries.map(entry).collect());
    let mut entries = entries.map_err(unreadable(&folder.display().to_string()))?;
    entries.retain(|entry| !is_litter(&entry.name));
    entries.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
    Ok(entries)
}

impl ClassEntry {
    /// Its name without an extension that judged knows, so that `j.doe` stays whole.
    pub fn user(&self, languages: &Languages) -> &str {
        let source_stem = || languages.of_file(&self.name).and(Some(self.name.rsplit_once('.')?.0));
        let stem = archive_stem(&self.name)
            .or_else(|| answer_stem(&self.name))
            .or_else(source_stem);
        stem.filter(|_| self.kind.is_file()).unwrap_or(&self.name)
    }

    /// An entry that is a link is not followed, since it could lead to another user's work.
    pub fn read_into(&self, intake: &mut Intake) -> Result<(), FilesError> {
        if self.kind.is_file() || self.kind.is_dir() {
            return intake.add_path(&self.path, &self.name);
        }
        intake.not_followed.push(self.name.clone());
        Ok(())
    }
}
