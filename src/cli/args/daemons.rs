//! The options of `worker` and `serve`.

use std::num::NonZeroUsize;

use clap::Args;

use crate::config::{Address, LogFormat, LogLevel};

#[derive(Args)]
pub struct Worker {
    /// Exit once nothing is queued or running
    #[arg(long)]
    pub drain: bool,
    #[command(flatten)]
    pub daemon: Daemon,
}

#[derive(Args)]
pub struct Daemon {
    /// How much to grade at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub slots: Option<NonZeroUsize>,
    /// How to write the log on standard error
    #[arg(long, value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,
    /// How much to log
    #[arg(long, value_name = "LEVEL")]
    pub log_level: Option<LogLevel>,
}

#[derive(Args)]
pub struct Serve {
    /// The host and port [default: 127.0.0.1:2612]
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<Address>,
    /// Leave grading to other processes
    #[arg(long)]
    pub no_worker: bool,
    #[command(flatten)]
    pub daemon: Daemon,
}
