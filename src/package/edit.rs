//! Changes a problem's folder, all or nothing, one process at a time.
//!
//! New files are written under `.staging`, which is then renamed to `.committed`. That rename is
//! the moment of the change: whoever next takes the lock finishes moving the files into place.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::error::{FolderFault, io_fault};
use crate::content::Content;

const STAGING: &str = ".staging";
const COMMITTED: &str = ".committed";
/// In a staged change, the paths to delete, each ended by a zero byte.
const REMOVALS: &str = ".removals";

/// Files to add and to delete, by their paths inside a problem's folder.
#[derive(Debug, Clone, Default)]
pub struct Edit {
    pub added: Vec<(String, Content)>,
    pub removed: Vec<String>,
}

/// A problem's folder, which no other `judged` reads or edits while this lives.
pub struct LockedFolder {
    path: PathBuf,
    _lock: fs::File,
}

fn ignoring_absence(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Makes every file and folder under `root` survive a power cut.
fn sync_tree(root: &Path) -> io::Result<()> {
    WalkDir::new(root)
        .into_iter()
        .try_for_each(|entry| fs::File::open(entry?.path())?.sync_all())
}

impl LockedFolder {
    /// Waits for the lock, and completes any change that was interrupted.
    pub fn acquire(path: &Path) -> Result<Self, FolderFault> {
        let lock = fs::File::open(path).map_err(io_fault(path))?;
        lock.lock().map_err(io_fault(path))?;
        let folder = Self {
            path: path.into(),
            _lock: lock,
        };
        folder.finish().map_err(io_fault(path))?;
        Ok(folder)
    }

    /// Whether some process has the lock now.
    pub fn is_taken(path: &Path) -> bool {
        fs::File::open(path).is_ok_and(|folder| matches!(folder.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A file that is added may exist only if it is removed too, which replaces it.
    pub fn apply(&self, edit: &Edit) -> Result<(), FolderFault> {
        let mut removed: BTreeSet<_> = edit.removed.iter().collect();
        for (name, _) in &edit.added {
            let target = self.path.join(name);
            if !removed.remove(name) && target.symlink_metadata().is_ok() {
                return Err(io_fault(&target)(io::ErrorKind::AlreadyExists));
            }
            let parent = target.parent().unwrap_or(&self.path);
            fs::create_dir_all(parent).map_err(io_fault(parent))?;
        }
        let removals: String = removed.into_iter().flat_map(|path| [path, "\0"]).collect();
        let added = edit
            .added
            .iter()
            .map(|(name, content)| (name.as_str(), content.clone()));
        let files: Vec<_> = added.chain([(REMOVALS, removals.into_bytes().into())]).collect();
        self.commit(&files).map_err(io_fault(&self.path))
    }

    fn commit(&self, files: &[(&str, Content)]) -> io::Result<()> {
        let staging = self.path.join(STAGING);
        ignoring_absence(fs::remove_dir_all(&staging))?;
        let staged = files.iter().try_for_each(|(name, content)| {
            let path = staging.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&staging))?;
            content.write_to(fs::File::create_new(path)?)
        });
        if let Err(error) = staged.and_then(|()| sync_tree(&staging)) {
            // The first error is the one to report, and the next change clears what is left.
            let _ = fs::remove_dir_all(&staging);
            return Err(error);
        }
        fs::rename(&staging, self.path.join(COMMITTED))?;
        fs::File::open(&self.path)?.sync_all()?;
        self.finish()
    }

    fn finish(&self) -> io::Result<()> {
        let committed = self.path.join(COMMITTED);
        if !committed.exists() {
            return Ok(());
        }
        for entry in WalkDir::new(&committed).contents_first(true).sort_by_file_name() {
            let entry = entry?;
            let target = self
                .path
                .join(entry.path().strip_prefix(&committed).map_err(io::Error::other)?);
            if entry.file_type().is_dir() {
                fs::File::open(target)?.sync_all()?;
            } else if entry.file_name() == REMOVALS {
                for name in fs::read_to_string(entry.path())?.split_terminator('\0') {
                    ignoring_absence(fs::remove_file(self.path.join(name)))?;
                }
            } else {
                fs::rename(entry.path(), target)?;
            }
        }
        fs::remove_dir_all(committed)
    }
}
