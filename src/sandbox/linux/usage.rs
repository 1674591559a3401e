//! What a run's processes are using, as `/proc` tells it. A process may end at any moment, so a
//! file that cannot be read counts as empty.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// `/proc` counts time in hundredths of a second on every architecture that is supported.
const TICK: Duration = Duration::from_millis(10);

/// One look at all the processes but init.
#[derive(Default)]
pub struct Sample {
    pub cpu: Duration,
    /// With page tables and what is swapped out.
    pub resident: u64,
    /// The part of that which could be shared.
    pub resident_shared: u64,
    /// Some thread has a processor, or is waiting for one.
    pub is_busy: bool,
    /// A signal has stopped some process.
    pub is_stopped: bool,
}

fn numbered(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit())
        .map(|entry| entry.path())
}

pub fn processes() -> impl Iterator<Item = PathBuf> {
    numbered(Path::new("/proc")).filter(|process| !process.ends_with("1"))
}

pub fn threads(process: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    numbered(&process.join("task"))
}

/// A program chooses its own name, which need not be text.
pub fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into()
}

/// The number after `name` at the start of a line.
fn field(text: &str, name: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(name))?;
    rest.split_whitespace().next()?.parse().ok()
}

/// The fields of a `stat` file from the state on.
fn stat_fields(stat: &str) -> impl Iterator<Item = &str> {
    stat.rsplit(')').next().unwrap_or_default().split_whitespace()
}

fn is_runnable(thread: PathBuf) -> bool {
    stat_fields(&read(thread.join("stat"))).next() == Some("R")
}

/// How many sockets are open in the run's network namespace.
pub fn sockets() -> u64 {
    field(&read("/proc/1/net/sockstat"), "sockets: used").unwrap_or(0)
}

impl Sample {
    pub fn take() -> Self {
        let mut sample = Self::default();
        for process in processes() {
            sample.add_time(&process);
            // Once the main thread has ended, only the others show the memory.
            if sample.add_memory(&process).is_none() {
                threads(&process).find_map(|thread| sample.add_memory(&thread));
            }
        }
        sample
    }

    fn add_time(&mut self, process: &Path) {
        let stat = read(process.join("stat"));
        // Its own time in user and kernel mode, and that of the children that it has waited for.
        let times = stat_fields(&stat).skip(11).take(4);
        self.cpu += TICK * times.filter_map(|ticks| ticks.parse::<u32>().ok()).sum::<u32>();
        let state = stat_fields(&stat).next();
        self.is_stopped |= state == Some("T");
        self.is_busy = self.is_busy || state == Some("R") || threads(process).any(is_runnable);
    }

    fn add_memory(&mut self, task: &Path) -> Option<()> {
        let status = read(task.join("status"));
        let bytes = |name| field(&status, name).map(|kib| kib << 10);
        self.resident += bytes("VmRSS:")? + bytes("VmPTE:")? + bytes("VmSwap:")?;
        self.resident_shared += bytes("RssShmem:")?;
        Some(())
    }
}
