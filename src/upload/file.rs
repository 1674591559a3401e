//! One file that has been handed in, and how much of it is kept in memory.

use std::io::{self, Read};

use super::names;
use crate::content::Content;

/// How much is kept of an answer that is past the output limit.
pub const OVERSIZE_START: usize = 64 << 10;
/// The start by which any archive is known.
pub(super) const TELLING_START: usize = 262;

#[derive(Debug, Clone)]
pub struct File {
    /// The name of what was handed in, then the path inside it, joined by `/`.
    pub name: String,
    /// The contents or their start, without a byte-order mark and with UTF-16 turned into UTF-8.
    pub bytes: Vec<u8>,
    pub extent: Extent,
    /// It was named by itself, not found in a folder or an archive.
    pub direct: bool,
}

/// How much of a file its `bytes` are.
#[derive(Debug, Clone)]
pub enum Extent {
    Whole,
    /// The start of an answer that is past the output limit. The rest is dropped.
    Oversize,
    /// The start of this. The files of tests are kept so, since they may not fit into memory.
    StartOf(Content),
}

/// The output limit is the same for an answer that was saved with Windows line ends.
fn length_as_output(bytes: &[u8]) -> u64 {
    (bytes.len() - memchr::memmem::find_iter(bytes, b"\r\n").count()) as u64
}

/// Stops reading soon after the output limit has been passed.
pub(super) fn read_answer(mut reader: impl Read, output_limit: u64) -> io::Result<(Vec<u8>, Extent)> {
    let mut bytes = Vec::new();
    let mut length = 0;
    while length <= output_limit {
        let known = bytes.len();
        if reader.by_ref().take(1 << 20).read_to_end(&mut bytes)? == 0 {
            return Ok((bytes, Extent::Whole));
        }
        // A line end may lie across two reads, so the last known byte is looked at again.
        let overlap = known.min(1);
        length += length_as_output(&bytes[known - overlap..]) - overlap as u64;
    }
    Ok((bytes[..OVERSIZE_START.min(bytes.len())].into(), Extent::Oversize))
}

impl File {
    pub fn size(&self) -> u64 {
        match &self.extent {
            Extent::StartOf(content) => content.len(),
            Extent::Whole | Extent::Oversize => self.bytes.len() as u64,
        }
    }

    pub fn into_content(self) -> Content {
        match self.extent {
            Extent::StartOf(content) => content,
            Extent::Whole | Extent::Oversize => self.bytes.into(),
        }
    }

    pub(super) fn is_oversize(&self) -> bool {
        matches!(self.extent, Extent::Oversize)
    }

    /// For a file that has turned out to be an answer, although its name did not say so.
    pub(super) fn held_to(mut self, output_limit: u64) -> Self {
        if self.size() > output_limit && length_as_output(&self.bytes) > output_limit {
            self.bytes = self.bytes[..OVERSIZE_START.min(self.bytes.len())].into();
            self.extent = Extent::Oversize;
        }
        self
    }

    /// Whether it is an archive that has not been opened, by its name or by how it starts. Documents are zips too.
    pub(super) fn is_packed(&self) -> bool {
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
