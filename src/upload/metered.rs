//! A reader with an allowance that its owner can change while a library holds the reader.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

/// Archive libraries read an index or a long name whole, whatever its size. This stops them.
pub struct Metered<'a, R> {
    pub reader: R,
    pub allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance.get() == 0 {
            return Err(io::Error::other("its list of files is too long"));
        }
        let read = self.reader.read(buffer)?;
        self.allowance.set(self.allowance.get().saturating_sub(read as u64));
        Ok(read)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.reader.seek(position)
    }
}
