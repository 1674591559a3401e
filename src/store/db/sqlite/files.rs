//! Notices when the database is deleted or replaced under a process. SQLite would go on committing
//! to files that no other process can open, and that end with this one.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::shortage::unless_short;
use crate::store::{Result, StoreError};

pub struct OpenFile {
    pub path: PathBuf,
    inode: u64,
}

impl OpenFile {
    fn note(path: PathBuf) -> io::Result<Self> {
        let inode = path.metadata()?.ino();
        Ok(Self { path, inode })
    }
}

pub struct OpenFiles {
    database: OpenFile,
    pub log: OpenFile,
}

impl OpenFiles {
    /// A connection must have read from the database, and stay open. That keeps the log in being.
    pub fn note(database: &Path) -> io::Result<Self> {
        // SQLite puts the log beside the file that a link leads to.
        let mut log = database.canonicalize()?.into_os_string();
        log.push("-wal");
        Ok(Self {
            database: OpenFile::note(database.into())?,
            log: OpenFile::note(log.into())?,
        })
    }

    pub fn must_be_in_place(&self) -> Result<()> {
        for OpenFile { path, inode } in [&self.database, &self.log] {
            if unless_short(path.metadata())?.is_none_or(|file| file.ino() != *inode) {
                return Err(StoreError::Gone(path.display().to_string()));
            }
        }
        Ok(())
    }
}
