//! Reads a content as a stream.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::{Content, Source, version_of};

pub struct Reader {
    content: Content,
    /// Absent if the content is in memory.
    file: Option<Arc<File>>,
    position: u64,
}

impl Reader {
    pub(super) fn open(content: &Content) -> io::Result<Self> {
        let file = match &content.source {
            Source::Memory(_) => None,
            Source::OwnFile(file) => Some(file.clone()),
            Source::UsersFile(file) => Some(File::open(&file.path)?.into()),
        };
        Ok(Self {
            content: content.clone(),
            file,
            position: 0,
        })
    }

    fn must_be_unchanged(&self, file: &File) -> io::Result<()> {
        match &self.content.source {
            Source::UsersFile(users) if users.version != version_of(&file.metadata()?) => {
                let cause = format!("{} changed while it was being read", users.path.display());
                Err(io::Error::other(cause))
            }
            _ => Ok(()),
        }
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let part = self
            .content
            .part(self.position..self.position.saturating_add(buffer.len() as u64));
        let buffer = &mut buffer[..part.len() as usize];
        if let Some(file) = &self.file {
            let read = file.read_exact_at(buffer, part.range.start);
            self.must_be_unchanged(file).and(read)?;
        } else {
            buffer.copy_from_slice(part.in_memory().unwrap_or_default());
        }
        self.position += part.len();
        Ok(buffer.len())
    }
}

impl Seek for Reader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.content.len().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
