//! Reads zip and tar archives in place. A member's path is only ever a name.

use std::cell::Cell;
use std::io::{self, BufReader, Read, Seek};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;
use zip::result::ZipError;

use super::links::{Link, resolve};
use super::metered::Metered;
use super::names::{self, is_litter};
use super::{FilesError, Intake, unreadable};
use crate::text::strip_suffix;

/// The most that the headers and the name of one member of a tar archive may take.
const TAR_HEADER_BYTES: u64 = 1 << 16;
/// A generous mean for one member's entry in the index of a zip archive.
const ZIP_ENTRY_BYTES: u64 = 200;

#[derive(Clone, Copy)]
pub enum Format {
    Zip,
    TarGz,
    Tar,
}

impl Format {
    pub fn of(name: &str) -> Option<Self> {
        let formats = [
            (names::ZIP, Self::Zip),
            (names::TAR_GZ, Self::TarGz),
            (names::TAR, Self::Tar),
        ];
        let found = formats
            .into_iter()
            .find(|(suffixes, _)| strip_suffix(name, suffixes).is_some());
        found.map(|(_, format)| format)
    }
}

/// An archive is gone through twice: to add up its sizes, and only then to read it.
enum Pass {
    Measure,
    /// With the links that have been met.
    Read(Vec<Link>),
}

#[derive(PartialEq)]
enum Entry {
    File,
    Folder,
    /// Its contents are its target, as in a zip archive, unless that is given here.
    Link(Option<String>),
    /// To a path from the top of the archive.
    HardLink(String),
    Other,
}

/// What an archive's reader says of a damaged one means little to its owner. The system's own errors stay.
fn as_damage(error: FilesError) -> FilesError {
    match error {
        FilesError::Unreadable { name, source }
            if source.raw_os_error().is_none() && source.kind() != io::ErrorKind::Unsupported =>
        {
            FilesError::Damaged {
                name,
                cause: source.to_string(),
            }
        }
        other => other,
    }
}

impl Intake {
    pub(super) fn add_archive(
        &mut self,
        format: Format,
        mut file: impl Read + Seek,
        name: &str,
    ) -> Result<(), FilesError> {
        let first = self.files.len();
        let mut passes = [Pass::Measure, Pass::Read(Vec::new())];
        for pass in &mut passes {
            file.rewind().map_err(unreadable(name))?;
            let file = BufReader::new(&mut file);
            let added = match format {
                Format::Zip => self.add_zip(pass, file, name),
                Format::TarGz => self.add_tar(pass, MultiGzDecoder::new(file), name),
                Format::Tar => self.add_tar(pass, file, name),
            };
            added.map_err(as_damage)?;
        }
        let [_, Pass::Read(links)] = passes else {
            unreachable!("the second pass reads")
        };
        self.follow(links, first)
    }

    fn add_zip(&mut self, pass: &mut Pass, reader: impl Read + Seek, name: &str) -> Result<(), FilesError> {
        let allowance = Cell::new((1 << 20) + ZIP_ENTRY_BYTES * self.budget.most_entries());
        let mut zip = match ZipArchive::new(Metered {
            reader,
            allowance: &allowance,
        }) {
            Err(_) if allowance.get() == 0 => return Err(self.budget.too_many(name)),
            Err(ZipError::InvalidArchive(_)) => {
                return Err(unreadable(name)(io::Error::other("it has no list of files at its end")));
            }
            opened => opened.map_err(unreadable(name))?,
        };
        allowance.set(u64::MAX);
        for index in 0..zip.len() {
            let member = zip.by_index(index).map_err(unreadable(name))?;
            // A name that is not UTF-8 is in code page 437, by the format's own rule.
            let path = member.name().map_err(unreadable(name))?.as_bytes().to_vec();
            let entry = match path.last() {
                Some(b'/' | b'\\') => Entry::Folder,
                _ if member.is_symlink() => Entry::Link(None),
                _ => Entry::File,
            };
            self.add_member(pass, name, &path, entry, member.size(), member)?;
        }
        Ok(())
    }

    fn add_tar(&mut self, pass: &mut Pass, reader: impl Read, name: &str) -> Result<(), FilesError> {
        let allowance = Cell::new(TAR_HEADER_BYTES);
        let mut tar = tar::Archive::new(Metered {
            reader,
            allowance: &allowance,
        });
        for member in tar.entries().map_err(unreadable(name))? {
            let mut member = member.map_err(unreadable(name))?;
            let path = member.path_bytes().into_owned();
            let size = member.size();
            let target = || String::from_utf8_lossy(&member.link_name_bytes().unwrap_or_default()).into();
            let entry = match member.header().entry_type() {
                tar::EntryType::Regular | tar::EntryType::Continuous | tar::EntryType::GNUSparse => Entry::File,
                tar::EntryType::Directory | tar::EntryType::XGlobalHeader => Entry::Folder,
                tar::EntryType::Symlink => Entry::Link(Some(target())),
                tar::EntryType::Link => Entry::HardLink(target()),
                _ => Entry::Other,
            };
            allowance.set(u64::MAX);
            self.add_member(pass, name, &path, entry, size, &mut member)?;
            io::copy(&mut member, &mut io::sink()).map_err(unreadable(name))?;
            allowance.set(TAR_HEADER_BYTES);
        }
        // The checksum of a compressed archive comes after the padding that ends it.
        let mut rest = tar.into_inner().reader.take(1 << 20);
        io::copy(&mut rest, &mut io::sink()).map_err(unreadable(name))?;
        Ok(())
    }

    fn add_member(
        &mut self,
        pass: &mut Pass,
        archive: &str,
        path: &[u8],
        entry: Entry,
        size: u64,
        contents: impl Read,
    ) -> Result<(), FilesError> {
        let path = String::from_utf8_lossy(path);
        let parts: Vec<_> = path
            .split(['/', '\\'])
            .filter(|part| !matches!(*part, "" | "." | ".."))
            .collect();
        let matters = entry != Entry::Folder && !parts.iter().any(|part| is_litter(part));
        let name = format!("{archive}/{}", parts.join("/"));
        match pass {
            Pass::Measure => {
                self.budget.count_entry(archive)?;
                if matters {
                    self.budget.charge(archive, size)?;
                } else {
                    self.budget.charge_bytes(archive, size)?;
                }
            }
            Pass::Read(_) if !matters => {}
            Pass::Read(links) => {
                let folder = &parts[..parts.len().saturating_sub(1)];
                let target = match entry {
                    Entry::File => return self.keep(contents, size, name, false),
                    Entry::Link(Some(target)) => resolve(archive, folder, &target),
                    Entry::Link(None) => io::read_to_string(contents.take(TAR_HEADER_BYTES))
                        .ok()
                        .and_then(|target| resolve(archive, folder, &target)),
                    Entry::HardLink(target) => resolve(archive, &[], &target),
                    Entry::Folder | Entry::Other => None,
                };
                links.push(Link { name, target });
            }
        }
        Ok(())
    }
}
