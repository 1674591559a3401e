//! Reads what people hand in: files, folders, archives and streams.
//!
//! Nothing is written to disk, no link leads out of a hand-in, and sizes are added up before
//! contents are read, so a hand-in past the limits costs little time or memory.

mod archive;
mod class;
mod folder;
mod hand_in;
mod links;
pub mod matching;
mod metered;
pub mod names;
pub mod pairing;
mod program;
mod refusal;
mod timeline;

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use crate::text::{decoded, printable};

pub use class::{ClassEntry, class_entries};
pub use hand_in::{HandIn, HandInOptions, Sorter};
pub use program::allows;
pub use refusal::Refusal;
pub use timeline::{Bearing, Change, EarlierTests, SpareFile, Timeline};

#[derive(Debug, Clone, Copy)]
pub struct UploadLimits {
    pub mib: u32,
    pub files: u32,
    /// How the names of the settings for these limits begin.
    pub setting: &'static str,
}

#[derive(Debug, Clone)]
pub struct File {
    /// The name of what was handed in, then the path inside it, joined by `/`.
    pub name: String,
    /// The contents, without a byte-order mark and with UTF-16 turned into UTF-8.
    pub bytes: Vec<u8>,
    /// It was named by itself, not found in a folder or an archive.
    pub direct: bool,
}

impl File {
    /// Whether it is an archive that has not been opened, by its name or by how it starts. Documents are zips too.
    fn is_packed(&self) -> bool {
        // Zip, empty zip, gzip, xz, zstd, 7z and rar.
        const STARTS: [&[u8]; 7] = [
            b"PK\x03\x04",
            b"PK\x05\x06",
            b"\x1F\x8B\x08",
            b"\xFD7zXZ\0",
            b"\x28\xB5\x2F\xFD",
            b"7z\xBC\xAF",
            b"Rar!\x1A\x07",
        ];
        let has_at = |offset, mark: &[u8]| self.bytes.get(offset..).is_some_and(|rest| rest.starts_with(mark));
        let is_bzip2 = has_at(0, b"BZh") && has_at(4, b"1AY&SY");
        let is_tar = has_at(257, b"ustar") && self.bytes[..257].contains(&0);
        let looks_packed = STARTS.iter().any(|start| has_at(0, start)) || is_bzip2 || is_tar;
        names::is_packed(&self.name) || looks_packed && !names::is_document(&self.name)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FilesError {
    #[error("cannot read {}: {source}", printable(name))]
    Unreadable { name: String, source: io::Error },
    #[error(
        "cannot read {}: the archive is cut short or damaged, so make it again ({cause})",
        printable(name)
    )]
    Damaged { name: String, cause: String },
    #[error("{} goes past the limit of {} MiB unpacked (`limits.{}_mib`)", printable(name), limits.mib, limits.setting)]
    TooLarge { name: String, limits: UploadLimits },
    #[error("{} goes past the limit of {} files (`limits.{}_files`)", printable(name), limits.files, limits.setting)]
    TooMany { name: String, limits: UploadLimits },
}

fn unreadable<E: Into<io::Error>>(name: &str) -> impl FnOnce(E) -> FilesError {
    move |error| FilesError::Unreadable {
        name: name.into(),
        source: error.into(),
    }
}

/// Collects the files of one hand-in.
pub struct Intake {
    pub(crate) budget: Budget,
    /// Files that it rejects by name count towards the limits but are not read.
    pub(crate) wanted: fn(&str) -> bool,
    /// For a problem package: nothing is decoded, and archives within are just files.
    pub verbatim: bool,
    pub files: Vec<File>,
    /// Files that `wanted` rejected.
    pub unwanted: usize,
    /// Links and devices that were left alone.
    pub not_followed: Vec<String>,
}

impl Intake {
    pub fn new(limits: UploadLimits, wanted: fn(&str) -> bool) -> Self {
        Self {
            budget: Budget {
                limits,
                bytes: 0,
                files: 0,
                entries: 0,
            },
            wanted,
            verbatim: false,
            files: Vec::new(),
            unwanted: 0,
            not_followed: Vec::new(),
        }
    }

    pub fn limits(&self) -> UploadLimits {
        self.budget.limits
    }

    /// Adds a file, a folder or an archive, to be known as `name`.
    pub fn add_path(&mut self, path: &Path, name: &str) -> Result<(), FilesError> {
        let file = fs::File::open(path).map_err(unreadable(name))?;
        let metadata = file.metadata().map_err(unreadable(name))?;
        if metadata.is_dir() {
            self.add_folder(path, name)
        } else if metadata.is_file() {
            self.add_file(file, metadata.len(), name, true)
        } else {
            self.add_stream(file, name)
        }
    }

    /// Adds an uploaded file or archive.
    pub fn add_bytes(&mut self, bytes: &[u8], name: &str) -> Result<(), FilesError> {
        self.add_file(io::Cursor::new(bytes), bytes.len() as u64, name, true)
    }

    /// Adds one file whose size is not known beforehand.
    pub fn add_stream(&mut self, stream: impl Read, name: &str) -> Result<(), FilesError> {
        let mut bytes = Vec::new();
        let mut limited = stream.take(self.budget.bytes_left() + 1);
        decoded(&mut limited)
            .read_to_end(&mut bytes)
            .map_err(unreadable(name))?;
        let size = self.budget.bytes_left() + 1 - limited.limit();
        self.budget.charge(name, size)?;
        self.files.push(File {
            name: name.into(),
            bytes,
            direct: true,
        });
        Ok(())
    }

    fn add_file(&mut self, file: impl Read + io::Seek, size: u64, name: &str, direct: bool) -> Result<(), FilesError> {
        match archive::Format::of(name).filter(|_| direct || !self.verbatim) {
            Some(format) => self.add_archive(format, file, name),
            None => {
                self.budget.charge(name, size)?;
                self.keep(file, size, name.into(), direct)
            }
        }
    }

    /// Reads a file whose `size` has been charged, and refuses it if it holds more than that.
    fn keep(&mut self, file: impl Read, size: u64, name: String, direct: bool) -> Result<(), FilesError> {
        if !(self.wanted)(&name) {
            self.unwanted += 1;
            return Ok(());
        }
        let mut limited = file.take(size + 1);
        let mut bytes = Vec::with_capacity(size as usize);
        let read = if self.verbatim {
            limited.read_to_end(&mut bytes)
        } else {
            decoded(&mut limited).read_to_end(&mut bytes)
        };
        read.map_err(unreadable(&name))?;
        if limited.limit() != 1 {
            let cause = io::Error::other("its size is not the one stated, so it is damaged or still being written");
            return Err(unreadable(&name)(cause));
        }
        self.files.push(File { name, bytes, direct });
        Ok(())
    }
}

/// How much of the limits has been used.
#[derive(Clone)]
pub(crate) struct Budget {
    limits: UploadLimits,
    bytes: u64,
    files: u64,
    entries: u64,
}

impl Budget {
    fn bytes_left(&self) -> u64 {
        (u64::from(self.limits.mib) << 20).saturating_sub(self.bytes)
    }

    /// Folders and litter are not files, but there can only be so many of them too.
    fn most_entries(&self) -> u64 {
        4 * u64::from(self.limits.files) + 100
    }

    fn too_many(&self, name: &str) -> FilesError {
        FilesError::TooMany {
            name: name.into(),
            limits: self.limits,
        }
    }

    fn count_entry(&mut self, name: &str) -> Result<(), FilesError> {
        self.entries += 1;
        if self.entries > self.most_entries() {
            return Err(self.too_many(name));
        }
        Ok(())
    }

    fn charge_bytes(&mut self, name: &str, size: u64) -> Result<(), FilesError> {
        if size > self.bytes_left() {
            return Err(FilesError::TooLarge {
                name: name.into(),
                limits: self.limits,
            });
        }
        self.bytes += size;
        Ok(())
    }

    fn charge(&mut self, name: &str, size: u64) -> Result<(), FilesError> {
        self.files += 1;
        if self.files > self.limits.files.into() {
            return Err(self.too_many(name));
        }
        self.charge_bytes(name, size)
    }
}
