//! Tells when this machine has run short of something, which passes, from a failure that would repeat.

use std::io;

use rustix::io::Errno;

/// Whether descriptors, memory or processes have run out.
pub fn lacks_resources(error: &io::Error) -> bool {
    const CODES: [Errno; 6] = [
        Errno::MFILE,
        Errno::NFILE,
        Errno::NOMEM,
        Errno::NOBUFS,
        Errno::AGAIN,
        Errno::TOOMANYREFS,
    ];
    Errno::from_io_error(error).is_some_and(|code| CODES.contains(&code))
}

/// Whether descriptors, memory, processes or room on a disk have run out.
pub fn is_shortage(error: &io::Error) -> bool {
    use io::ErrorKind::{OutOfMemory, QuotaExceeded, StorageFull};
    lacks_resources(error) || matches!(error.kind(), StorageFull | QuotaExceeded | OutOfMemory)
}

/// For a look at something that may well be absent. Only a shortage is an error, since it proves nothing.
pub fn unless_short<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if is_shortage(&error) => Err(error),
        outcome => Ok(outcome.ok()),
    }
}
