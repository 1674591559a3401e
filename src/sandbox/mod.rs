//! Runs a program confined, with no root, no setuid helper and no cgroups.
//!
//! A program that fails, however it fails, is an `Ok` [`Report`]. An `Err` means that the sandbox
//! itself failed, and says nothing about the program. A program never runs unconfined.
//! [`linux`] explains the processes.

mod bundle;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::shortage::lacks_resources;
pub use bundle::{Bundle, Member, MemberKind};
#[cfg(target_os = "linux")]
pub use linux::{Sandbox, become_helper_if_asked, machine_memory, memory_file, signal_name, widen_pipe};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{Sandbox, become_helper_if_asked, machine_memory, memory_file, signal_name, widen_pipe};

/// Where a program's own files are.
pub const BOX: &str = "/box";
pub const TMP: &str = "/tmp";
/// It holds those two, and any other folder that a run is given. Nothing else can be written.
pub const SCRATCH: &str = "/scratch";

/// How often a run is made before an end that may have come from outside counts as its own.
const TRIES: usize = 3;

/// What of this machine a box shows besides `/usr` and the system's libraries. All is read-only.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// A path here, and where it appears in the box.
    pub shown: Vec<(PathBuf, PathBuf)>,
    /// Covered up, should they lie within something that is shown.
    pub hidden: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct RunLimits {
    pub cpu: Duration,
    /// For CPU time and [`Report::idle`] together, so neither load nor a pause can cause a time-out.
    pub wall: Duration,
    /// Resident memory, with page tables, sockets, shared mappings and the files that it writes.
    pub memory: u64,
    /// For standard output, and again for all the files that it writes.
    pub output: u64,
    /// Whether it may start processes. Threads are always allowed.
    pub processes: bool,
}

impl RunLimits {
    /// How large a stack may grow. Each thread reserves as much, and the kernel refuses to reserve
    /// more than the machine has. Tools with their generous limits get less.
    pub fn stack(&self) -> u64 {
        let most = if self.processes { 256 << 20 } else { u64::MAX };
        self.memory.min(most).min(machine_memory() / 2)
    }
}

/// What to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Command {
    pub arguments: Vec<String>,
    /// The whole environment.
    pub environment: Vec<(String, String)>,
    pub limits: RunLimits,
    pub working_folder: String,
    /// A folder, made beforehand, whose files come back in [`Report::collected`].
    pub collect: Option<String>,
    /// Standard output goes where standard error does.
    pub merge_output: bool,
}

pub struct Run<'a> {
    pub view: &'a View,
    pub command: Command,
    /// Each is copied into its folder, in order, so later ones replace files of the same name.
    pub bundles: Vec<(&'a str, &'a Bundle)>,
    pub stdin: OwnedFd,
    pub stdout: OwnedFd,
    /// Asked before the run, and then every 50 ms. Once it says so, the run is ended with [`SandboxError::Stopped`].
    pub must_stop: &'a (dyn Fn() -> bool + Sync),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    CpuLimit,
    WallLimit,
    MemoryLimit,
    OutputLimit,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub end: End,
    pub cpu: Duration,
    pub wall: Duration,
    /// How long all its threads slept or waited, other than for a processor.
    pub idle: Duration,
    pub memory: u64,
    /// Its end may be the work of a pause, or of a signal from outside. See [`undisturbed`].
    pub was_disturbed: bool,
    /// The start of its standard error, and the end if there was more.
    pub stderr: String,
    #[serde(skip)]
    pub collected: Option<Bundle>,
}

#[derive(Debug, Clone, thiserror::Error, Serialize, Deserialize)]
pub enum SandboxError {
    /// This machine does not allow the sandbox.
    #[error("the sandbox cannot {step}: {cause}")]
    Unavailable { step: String, cause: String },
    #[error("the sandbox failed to {step}: {cause}")]
    Failed { step: String, cause: String },
    #[error("cannot start {program}: {cause}")]
    NotStarted { program: String, cause: String },
    /// It has run out of descriptors, memory, processes or disk, and waiting is the cure.
    #[error("this machine is too short of resources to {step}: {cause}")]
    Shortage { step: String, cause: String },
    #[error("the run was stopped")]
    Stopped,
}

pub type Result<T> = std::result::Result<T, SandboxError>;

/// Makes a run again while it may have been disturbed. A program that signals itself does so each time.
pub fn undisturbed<T, E>(
    mut run: impl FnMut() -> std::result::Result<T, E>,
    was_disturbed: impl Fn(&T) -> bool,
) -> std::result::Result<T, E> {
    for _ in 1..TRIES {
        let outcome = run()?;
        if !was_disturbed(&outcome) {
            return Ok(outcome);
        }
    }
    run()
}

/// Names the step that failed.
pub trait Step<T> {
    fn step(self, step: &str) -> Result<T>;
}

impl<T, E: Into<io::Error>> Step<T> for std::result::Result<T, E> {
    fn step(self, step: &str) -> Result<T> {
        self.map_err(|error| {
            let error: io::Error = error.into();
            // The kernel also says "no space" where namespaces are turned off, so that is no shortage here.
            match lacks_resources(&error) {
                true => SandboxError::shortage(step, error),
                false => SandboxError::failed(step, error),
            }
        })
    }
}

impl SandboxError {
    pub fn failed(step: &str, cause: impl ToString) -> Self {
        Self::Failed {
            step: step.into(),
            cause: cause.to_string(),
        }
    }

    pub fn shortage(step: &str, cause: impl ToString) -> Self {
        Self::Shortage {
            step: step.into(),
            cause: cause.to_string(),
        }
    }
}
