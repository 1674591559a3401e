//! Reads a folder without following links out of it.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::links::Link;
use super::names::{archive_stem, is_litter};
use super::{FilesError, Intake, unreadable};

impl Intake {
    pub(super) fn add_folder(&mut self, folder: &Path, name: &str) -> Result<(), FilesError> {
        let root = folder.canonicalize().map_err(unreadable(name))?;
        let mut found: Vec<(String, PathBuf, u64)> = Vec::new();
        let first = self.files.len();
        let mut links = Vec::new();
        let mut forecast = self.budget.clone();
        let walk = WalkDir::new(&root).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy())) {
            let entry = entry.map_err(unreadable(name))?;
            forecast.count_entry(name)?;
            if entry.file_type().is_dir() {
                continue;
            }
            let inside = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            // Some tools unpack a Windows archive into files with backslashes in their names.
            let file_name = format!("{name}/{}", inside.to_string_lossy().replace('\\', "/"));
            let path = if entry.path_is_symlink() {
                entry
                    .path()
                    .canonicalize()
                    .ok()
                    .filter(|target| target.starts_with(&root))
            } else {
                Some(entry.into_path())
            };
            let metadata = path
                .as_ref()
                .map(fs::metadata)
                .transpose()
                .map_err(unreadable(&file_name))?;
            match path.zip(metadata) {
                Some((path, metadata)) if metadata.is_file() => {
                    let is_archive = !self.verbatim && archive_stem(&file_name).is_some();
                    forecast.charge(name, if is_archive { 0 } else { metadata.len() })?;
                    found.push((file_name, path, metadata.len()));
                }
                other => {
                    let inside =
                        other.and_then(|(path, _)| Some(path.strip_prefix(&root).ok()?.to_string_lossy().into_owned()));
                    links.push(Link {
                        name: file_name,
                        target: inside.map(|inside| format!("{name}/{inside}")),
                    });
                }
            }
        }
        for (name, path, size) in found {
            let file = fs::File::open(path).map_err(unreadable(&name))?;
            self.add_file(file, size, &name, false)?;
        }
        self.follow(links, first)
    }
}
