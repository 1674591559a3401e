//! The options of `worker` and `serve`, and the commands under `user`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::config::{Address, LogFormat, LogLevel};
use crate::model::UserName;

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

#[derive(Subcommand)]
pub enum UserCommand {
    /// Print a new token for a user, once
    #[command(
        after_help = "Examples:\n  judged user add grace --admin\n  judged user add --from class.txt > tokens.csv"
    )]
    Add(UserAdd),
    /// List the users
    #[command(after_help = "Example:\n  judged user list")]
    List,
    /// End all of a user's tokens and sessions at once. Their submissions stay
    #[command(after_help = "Example:\n  judged user revoke ada")]
    Revoke { name: String },
}

#[derive(Args)]
pub struct UserAdd {
    #[arg(required_unless_present = "from")]
    pub name: Option<UserName>,
    /// Add the name on each line that has no access yet, and print the tokens as CSV
    #[arg(long, value_name = "FILE", conflicts_with = "name")]
    pub from: Option<PathBuf>,
    /// The token may see everything, add tests and rejudge
    #[arg(long)]
    pub admin: bool,
}
