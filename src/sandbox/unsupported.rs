//! Where there is no sandbox, every run is refused.

use std::fs::File;

use super::{Report, Result, Run, SandboxError};
use crate::content::Content;

#[derive(Default)]
pub struct Sandbox {}

fn unavailable() -> SandboxError {
    SandboxError::Unavailable {
        step: "start".into(),
        cause: "it needs Linux".into(),
    }
}

impl Sandbox {
    pub fn run(&self, _: Run) -> Result<Report> {
        Err(unavailable())
    }
}

pub fn become_helper_if_asked() {}

pub fn machine_memory() -> u64 {
    u64::MAX
}

pub fn widen_pipe(_: impl std::os::fd::AsFd) {}

pub fn memory_file(_: Option<&[Content]>) -> Result<File> {
    Err(unavailable())
}

pub fn signal_name(signal: i32) -> String {
    format!("signal {signal}")
}
