//! Reads what people hand in: files, folders, archives, streams and spreadsheets.
//!
//! No path in an archive is ever written to, no link leads out of a hand-in, and sizes are added up
//! before contents are read, so a hand-in past the limits costs little time or memory.

mod archive;
mod class;
mod file;
mod folder;
mod hand_in;
mod links;
pub mod matching;
mod metered;
pub mod names;
pub mod pairing;
mod program;
mod refusal;
pub mod sheet;
mod timeline;

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use crate::content::{Content, LARGEST_FILE, Spool};
use crate::text::{bytes, decoded, printable, read_decoded, strip_suffix};
use file::{TELLING_START, read_answer};

pub use class::{ClassEntry, Download, Lms, Sender};
pub use file::{Extent, File};
pub use hand_in::{HandIn, HandInOptions, Sorter};
pub use program::{allowed_languages, allows};
pub use refusal::Refusal;
pub use timeline::{Bearing, Change, EarlierTests, SpareFile, Timeline};

#[derive(Debug, Clone, Copy)]
pub struct UploadLimits {
    pub mib: u32,
    pub files: u32,
    /// How the names of the settings for these limits begin, unless they are fixed.
    pub setting: Option<&'static str>,
}

impl UploadLimits {
    fn setting_for(&self, unit: &str) -> String {
        self.setting
            .map(|setting| format!(" (`limits.{setting}_{unit}`)"))
            .unwrap_or_default()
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
    #[error("{} goes past the limit of {} MiB in all, with archives unpacked{}", printable(name), limits.mib, limits.setting_for("mib"))]
    TooLarge { name: String, limits: UploadLimits },
    #[error("{} goes past the limit of {} files{}", printable(name), limits.files, limits.setting_for("files"))]
    TooMany { name: String, limits: UploadLimits },
    #[error("{} is larger than {}, which is the limit for one file of a problem", printable(.0), bytes(LARGEST_FILE))]
    LargeFile(String),
}

fn unreadable<E: Into<io::Error>>(name: &str) -> impl FnOnce(E) -> FilesError {
    move |error| FilesError::Unreadable {
        name: name.into(),
        source: error.into(),
    }
}

/// What files are handed in as.
enum Purpose {
    /// They are read into memory. The limit is for answers, where the problem takes any.
    Submission {
        output_limit: Option<u64>,
    },
    Problem(Spool),
}

/// Collects the files of one hand-in.
pub struct Intake {
    budget: Budget,
    purpose: Purpose,
    /// For a problem package: nothing is decoded, and archives within are just files.
    pub verbatim: bool,
    pub files: Vec<File>,
    /// Inputs that were handed back beside the answers. They count towards the limits, but are not read.
    pub unwanted: usize,
    /// Links and devices that were left alone.
    pub not_followed: Vec<String>,
}

impl Intake {
    pub fn for_hand_in(limits: UploadLimits, output_limit: Option<u64>) -> Self {
        Self::new(limits, Purpose::Submission { output_limit })
    }

    /// For tests or a whole package, which need not fit into memory.
    pub fn for_problem(limits: UploadLimits, spool: Spool) -> Self {
        Self::new(limits, Purpose::Problem(spool))
    }

    fn new(limits: UploadLimits, purpose: Purpose) -> Self {
        Self {
            budget: Budget {
                limits,
                bytes: 0,
                files: 0,
                entries: 0,
            },
            purpose,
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
            self.add_file(&Content::at(path).map_err(unreadable(name))?, name, true)
        } else {
            self.add_stream(file, name)
        }
    }

    /// Adds an uploaded file or archive.
    pub fn add_content(&mut self, content: &Content, name: &str) -> Result<(), FilesError> {
        self.add_file(content, name, true)
    }

    /// Adds one file whose size is not known beforehand.
    pub fn add_stream(&mut self, stream: impl Read, name: &str) -> Result<(), FilesError> {
        let allowed = self.budget.bytes_left().min(LARGEST_FILE) + 1;
        let mut limited = stream.take(allowed);
        let read = self.read(&mut limited, name, 0).map_err(unreadable(name))?;
        self.budget.charge(name, allowed - limited.limit())?;
        self.push(read, name.into(), true)
    }

    fn add_file(&mut self, content: &Content, name: &str, direct: bool) -> Result<(), FilesError> {
        let reader = || content.reader().map_err(unreadable(name));
        if let Some(format) = archive::Format::of(name).filter(|_| direct || !self.verbatim) {
            return self.add_archive(format, reader()?, name);
        }
        self.budget.charge(name, content.len())?;
        let Purpose::Problem(spool) = &self.purpose else {
            return self.keep(reader()?, content.len(), name.into(), direct);
        };
        // A large file is not copied, and is read from where it lies.
        let mut kept = spool.hold(content);
        if !self.verbatim {
            kept = kept.and_then(|kept| spool.decoded(kept));
        }
        let read = kept.and_then(start_and_whole).map_err(unreadable(name))?;
        self.push(read, name.into(), direct)
    }

    fn read(&self, stream: &mut impl Read, name: &str, size: u64) -> io::Result<(Vec<u8>, Extent)> {
        match &self.purpose {
            Purpose::Problem(spool) if self.verbatim => start_and_whole(spool.copy(stream)?),
            Purpose::Problem(spool) => start_and_whole(spool.copy(decoded(stream))?),
            // Decoding makes a file less than twice as long.
            &Purpose::Submission {
                output_limit: Some(limit),
            } if 2 * size > limit && names::answer_stem(name).is_some() => read_answer(decoded(stream), limit),
            Purpose::Submission { .. } => Ok((read_decoded(stream, size)?, Extent::Whole)),
        }
    }

    /// Reads a file whose `size` has been charged, and refuses it if it holds more than that.
    fn keep(&mut self, file: impl Read, size: u64, name: String, direct: bool) -> Result<(), FilesError> {
        let is_input = strip_suffix(&name, names::INPUT_SUFFIXES).is_some();
        if is_input && matches!(self.purpose, Purpose::Submission { .. }) {
            self.unwanted += 1;
            return Ok(());
        } else if size > LARGEST_FILE {
            return Err(FilesError::LargeFile(name));
        }
        let mut limited = file.take(size + 1);
        let read = self.read(&mut limited, &name, size).map_err(unreadable(&name))?;
        if limited.limit() != 1 && !matches!(read, (_, Extent::Oversize)) {
            let cause = io::Error::other("its size is not the one stated, so it is damaged or still being written");
            return Err(unreadable(&name)(cause));
        }
        self.push(read, name, direct)
    }

    fn push(&mut self, (bytes, extent): (Vec<u8>, Extent), name: String, direct: bool) -> Result<(), FilesError> {
        let file = File {
            name,
            bytes,
            extent,
            direct,
        };
        if file.size() > LARGEST_FILE {
            return Err(FilesError::LargeFile(file.name));
        }
        self.files.push(file);
        Ok(())
    }
}

fn start_and_whole(content: Content) -> io::Result<(Vec<u8>, Extent)> {
    Ok((content.start(TELLING_START)?, Extent::StartOf(content)))
}

/// How much of the limits has been used.
#[derive(Clone)]
struct Budget {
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
