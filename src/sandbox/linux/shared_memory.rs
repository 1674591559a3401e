//! Counts anonymous shared mappings, such as Python's `mmap.mmap(-1, size)`.
//!
//! The kernel keeps all their pages while any part is mapped, and `/proc` shows only those that are.
//! So a seccomp filter has the kernel ask init about each such mapping, and it counts at its full size.

use std::collections::{BTreeMap, HashSet};
use std::os::fd::{AsRawFd, BorrowedFd};

use super::usage;

#[derive(Default)]
pub struct SharedMemory {
    /// By size, how many mappings have been made.
    granted: BTreeMap<u64, usize>,
}

/// How many of them still exist. Each has a file of its own behind it.
fn live_mappings() -> usize {
    let mut inodes = HashSet::new();
    for process in usage::processes() {
        let mut maps = usage::threads(&process).map(|thread| usage::read(thread.join("maps")));
        let maps = maps.find(|maps| !maps.is_empty()).unwrap_or_default();
        // A mapping that has been given a name shows that in place of its file.
        let shared = maps
            .lines()
            .filter(|line| line.ends_with("/dev/zero (deleted)") || line.contains("[anon_shmem:"));
        inodes.extend(shared.filter_map(|line| Some(line.split_whitespace().nth(4)?.to_owned())));
    }
    inodes.len()
}

impl SharedMemory {
    /// Notes the mapping that `listener` has ready, and lets it be made.
    pub fn grant(&mut self, listener: BorrowedFd) {
        // SAFETY: the kernel wants the request zeroed, and each call gets the structure that it is
        // defined for. Either fails only if the caller has been interrupted, and so maps nothing.
        let size = unsafe {
            let mut request = std::mem::zeroed::<libc::seccomp_notif>();
            if libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut request) != 0 {
                return;
            }
            let mut response = libc::seccomp_notif_resp {
                id: request.id,
                val: 0,
                error: 0,
                flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            };
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response);
            request.data.args[1]
        };
        *self.granted.entry(size).or_default() += 1;
    }

    /// The most that they can hold. It is not known which have gone, so the largest are taken to be left.
    pub fn bytes(&self) -> u64 {
        if self.granted.is_empty() {
            return 0;
        }
        let largest_first = self.granted.iter().rev();
        let sizes = largest_first.flat_map(|(&size, &count)| std::iter::repeat_n(size, count));
        sizes.take(live_mappings()).fold(0, u64::saturating_add)
    }
}
