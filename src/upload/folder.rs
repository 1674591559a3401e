//! Reads a folder without following links out of it.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::names::{archive_stem, is_litter};
use super::{FilesError, Intake, unreadable};
use crate::content::Content;

/// Links to folders are followed this deep, which ends a circle of them.
const DEEPEST_LINK: usize = 8;

/// A file that has been seen and not yet read.
struct Found {
    name: String,
    path: PathBuf,
}

struct Walk<'a> {
    intake: &'a mut Intake,
    /// No link leads out of this folder.
    bounds: PathBuf,
    /// What the files will cost, so that none is read if they are too many.
    forecast: super::Budget,
    /// What the whole is known as.
    name: &'a str,
    found: Vec<Found>,
}

impl Walk<'_> {
    /// Where a link leads, unless that is outside, among git's own files, or a folder that holds the link.
    fn target_of(&self, link: &Path) -> Option<PathBuf> {
        let target = link.canonicalize().ok()?;
        let is_inside = target.starts_with(&self.bounds) && !target.starts_with(self.bounds.join(".git"));
        (is_inside && !link.starts_with(&target)).then_some(target)
    }

    fn descend(&mut self, folder: &Path, prefix: &str, depth: usize) -> Result<(), FilesError> {
        let walk = WalkDir::new(folder).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy())) {
            let entry = entry.map_err(unreadable(self.name))?;
            self.forecast.count_entry(self.name)?;
            if entry.file_type().is_dir() {
                continue;
            }
            let inside = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            // Some tools unpack a Windows archive into files with backslashes in their names.
            let name = format!("{prefix}/{}", inside.to_string_lossy().replace('\\', "/"));
            let path = match entry.path_is_symlink() {
                true => self.target_of(entry.path()),
                false => Some(entry.into_path()),
            };
            let metadata = path.as_ref().map(fs::metadata).transpose().map_err(unreadable(&name))?;
            match path.zip(metadata) {
                Some((path, metadata)) if metadata.is_file() => {
                    let is_archive = !self.intake.verbatim && archive_stem(&name).is_some();
                    let size = metadata.len();
                    self.forecast.charge(self.name, if is_archive { 0 } else { size })?;
                    self.found.push(Found { name, path });
                }
                Some((path, metadata)) if metadata.is_dir() && depth < DEEPEST_LINK => {
                    self.descend(&path, &name, depth + 1)?
                }
                _ => self.intake.not_followed.push(name),
            }
        }
        Ok(())
    }
}

impl Intake {
    pub(super) fn add_folder(&mut self, folder: &Path, name: &str) -> Result<(), FilesError> {
        let root = folder.canonicalize().map_err(unreadable(name))?;
        // The packages of one contest often share files by links within their repository.
        let repository = root
            .ancestors()
            .find(|folder| self.verbatim && folder.join(".git").exists());
        let mut walk = Walk {
            bounds: repository.unwrap_or(&root).into(),
            forecast: self.budget.clone(),
            intake: self,
            name,
            found: Vec::new(),
        };
        walk.descend(&root, name, 0)?;
        let mut found = walk.found;
        found.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
        for Found { name, path } in found {
            self.add_file(&Content::at(&path).map_err(unreadable(&name))?, &name, false)?;
        }
        Ok(())
    }
}
