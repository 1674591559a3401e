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

use std::fs::File;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use bundle::{Bundle, Member};
#[cfg(target_os = "linux")]
pub use linux::{Sandbox, become_helper_if_asked, memory_file, signal_name};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{Sandbox, become_helper_if_asked, memory_file, signal_name};

/// The working directory in the box, and the only place in it that can be written.
pub const BOX: &str = "/box";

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
    /// Time spent waiting for a processor does not count, so load cannot cause a time-out.
    pub wall: Duration,
    /// Resident memory, with page tables and whatever was written into the box.
    pub memory: u64,
    /// For standard output, and again for all files written into the box.
    pub output: u64,
    /// Whether it may start processes. Threads are always allowed.
    pub processes: bool,
}

/// What to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Command {
    pub arguments: Vec<String>,
    /// The whole environment.
    pub environment: Vec<(String, String)>,
    pub limits: RunLimits,
    /// A folder in the box, made beforehand, whose files come back in [`Report::collected`].
    pub collect: Option<String>,
    /// Standard output goes where standard error does.
    pub merge_output: bool,
    /// Writing to a closed pipe is an error that it may ignore, and not the end of it.
    pub survive_closed_pipe: bool,
}

pub struct Run<'a> {
    pub view: &'a View,
    pub command: Command,
    /// Copied into the box in order, so later ones replace files of the same name.
    pub bundles: Vec<&'a Bundle>,
    pub stdin: OwnedFd,
    pub stdout: OwnedFd,
    /// Asked now and then. Once it says so, the run is ended with [`SandboxError::Stopped`].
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
    /// How long its main thread was ready to run and had no processor.
    pub delayed: Duration,
    pub memory: u64,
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
    #[error("the run was stopped")]
    Stopped,
}

pub type Result<T> = std::result::Result<T, SandboxError>;

/// Names the step that failed.
pub trait Step<T> {
    fn step(self, step: &str) -> Result<T>;
}

impl<T, E: std::fmt::Display> Step<T> for std::result::Result<T, E> {
    fn step(self, step: &str) -> Result<T> {
        self.map_err(|cause| SandboxError::Failed {
            step: step.into(),
            cause: cause.to_string(),
        })
    }
}

/// All that has been written to a file, wherever its position is.
pub fn contents_of(file: &File) -> Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata().step("read output")?.len() as usize];
    std::os::unix::fs::FileExt::read_exact_at(file, &mut bytes, 0).step("read output")?;
    Ok(bytes)
}
