//! Tells whether a problem's folder has changed, without reading any file in it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::edit::Edit;
use super::error::{FolderFault, io_fault};
use crate::content::Content;
use crate::model::Timestamp;
use crate::upload::names::is_litter;

/// A folder must have been left alone this long before it is read. It is longer than a tick of
/// the file system's clock, so any later write changes a stamp.
const QUIET: Duration = Duration::from_millis(30);
/// How many times a folder that keeps changing is looked at.
const PATIENCE: usize = 40;
/// Ends a loop of links.
const DEEPEST: usize = 16;

/// A digest of names, sizes and times. It changes whenever the files that it covers do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp(pub u128);

impl Stamp {
    fn of(bytes: &[u8]) -> Self {
        let hash = blake3::hash(bytes);
        Self(u128::from_le_bytes(
            *hash.as_bytes().first_chunk().expect("a hash has 32 bytes"),
        ))
    }

    /// Another release may read the same files differently.
    fn release() -> Self {
        Self::of(env!("CARGO_PKG_VERSION").as_bytes())
    }

    /// A stamp for something that is derived from all of `parts`.
    pub(super) fn derived(purpose: &[u8], parts: &[Self]) -> Self {
        let mut bytes = [purpose, env!("CARGO_PKG_VERSION").as_bytes()].concat();
        bytes.extend(parts.iter().flat_map(|part| part.0.to_le_bytes()));
        Self::of(&bytes)
    }
}

#[derive(Debug, Clone)]
pub struct Entry {
    /// Relative to the problem's folder.
    pub path: String,
    pub stamp: Stamp,
    /// It is a link to nothing.
    pub is_dangling: bool,
    /// Present for a file that is not on disk, and only a changed copy of the listing has.
    pub planned: Option<Content>,
}

/// The files of a problem's folder, in no order.
#[derive(Debug, Clone)]
pub struct Listing {
    pub folder: PathBuf,
    pub entries: Vec<Entry>,
    pub stamp: Stamp,
    last_change: Timestamp,
}

impl Listing {
    pub fn scan(folder: &Path) -> Result<Self, FolderFault> {
        let mut listing = Self {
            folder: folder.into(),
            entries: Vec::new(),
            stamp: Stamp::release(),
            last_change: Timestamp(0),
        };
        listing.descend("", 0)?;
        Ok(listing)
    }

    /// Scans once the folder is quiet, so that a copy in progress is not taken for the whole.
    pub fn settled(folder: &Path) -> Result<Self, FolderFault> {
        let mut listing = Self::scan(folder)?;
        for _ in 0..PATIENCE {
            let age = Timestamp::now().since(listing.last_change);
            if age >= QUIET {
                return Ok(listing);
            }
            std::thread::sleep(QUIET - age);
            let again = Self::scan(folder)?;
            if again.stamp == listing.stamp {
                return Ok(again);
            }
            listing = again;
        }
        Err(FolderFault::Unsettled(folder.display().to_string()))
    }

    /// The folder as it would be after an edit. Reading it gives what making the edit would.
    pub fn after(&self, edit: &Edit) -> Self {
        let mut copy = self.clone();
        copy.entries.retain(|entry| !edit.removed.contains(&entry.path));
        for (path, content) in &edit.added {
            // No other reading can know a file that is only planned.
            let stamp = Stamp(fastrand::u128(..));
            copy.entries.push(Entry {
                path: path.clone(),
                stamp,
                is_dangling: false,
                planned: Some(content.clone()),
            });
        }
        copy
    }

    fn note_change(&mut self, metadata: &fs::Metadata) {
        let changed = Timestamp(metadata.ctime() * 1_000_000 + metadata.ctime_nsec() / 1000);
        self.last_change = self.last_change.max(changed);
    }

    fn descend(&mut self, prefix: &str, depth: usize) -> Result<(), FolderFault> {
        let folder = self.folder.join(prefix);
        if depth > DEEPEST {
            return Err(io_fault(&folder)(std::io::Error::other(
                "folders are nested too deeply",
            )));
        }
        self.note_change(&fs::metadata(&folder).map_err(io_fault(&folder))?);
        let mut identity = Vec::new();
        for entry in fs::read_dir(&folder).map_err(io_fault(&folder))? {
            let entry = entry.map_err(io_fault(&folder))?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let path = [prefix, &name].concat();
            if is_litter(&name) {
                continue;
            }
            // A dangling link stays listed, and is a fault only if something reads it.
            let metadata = match entry.metadata() {
                Ok(link) if link.is_symlink() => fs::metadata(entry.path()).unwrap_or(link),
                other => other.map_err(|error| io_fault(&entry.path())(error))?,
            };
            if !(metadata.is_dir() || metadata.is_file() || metadata.is_symlink()) {
                continue;
            } else if metadata.is_dir() {
                self.descend(&(path + "/"), depth + 1)?;
                continue;
            }
            self.note_change(&metadata);
            // No tool can set the change time back, as `cp -p` and `unzip` do the modification time.
            identity.clear();
            for fact in [
                metadata.len(),
                metadata.ino(),
                metadata.ctime() as u64,
                metadata.ctime_nsec() as u64,
            ] {
                identity.extend(fact.to_le_bytes());
            }
            identity.extend(path.as_bytes());
            let stamp = Stamp::of(&identity);
            self.stamp.0 = self.stamp.0.wrapping_add(stamp.0);
            self.entries.push(Entry {
                path,
                stamp,
                is_dangling: metadata.is_symlink(),
                planned: None,
            });
        }
        Ok(())
    }
}

/// The names of the folders in the problems folder, which need not exist.
pub fn problem_names(problems: &Path) -> Result<Vec<String>, FolderFault> {
    let entries = match fs::read_dir(problems) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(io_fault(problems))?,
    };
    let mut names = Vec::new();
    for entry in entries {
        let entry = entry.map_err(io_fault(problems))?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !is_litter(&name) && entry.path().is_dir() {
            names.push(name);
        }
    }
    Ok(names)
}
