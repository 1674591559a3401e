//! Running the judge: `worker`, `backup`, the log and signals.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::args::{Daemon, Worker};
use super::output::Output;
use super::table::{Cell, table};
use super::{Exit, Outcome, format, usage};
use crate::app::App;
use crate::config::{Config, Database, LogFormat, LogLevel};
use crate::text::printable;
use crate::worker;

/// The driver warns of a bad line in `.pgpass` by quoting it, password and all.
fn quiet_targets() -> Targets {
    Targets::new().with_target("sqlx_postgres::options", Level::ERROR)
}

/// The usual 1,024 files are fewer than a school's event streams. Failing that, a server takes fewer connections.
fn allow_more_files() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let current = Some(maximum.unwrap_or(10_240));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

/// Applies a daemon's options and starts its log, which is flushed when the guard is dropped.
pub fn configure(config: &mut Config, args: &Daemon) -> WorkerGuard {
    allow_more_files();
    config.worker.slots = args.slots.or(config.worker.slots);
    let level = match args.log_level.unwrap_or(config.log.level) {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
    };
    // A thread of its own gathers a batch's lines into one write.
    let (writer, guard) = NonBlockingBuilder::default()
        .lossy(false)
        .buffered_lines_limit(4096)
        .finish(io::BufWriter::new(io::stderr()));
    let layer = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
    let layer = match args.log_format.unwrap_or(config.log.format) {
        LogFormat::Text => layer.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    let targets = quiet_targets()
        .with_target("judged", level)
        .with_default(level.min(Level::WARN));
    // A program that embeds the command line may have set up a log of its own.
    let _ = tracing_subscriber::registry().with(layer).with(targets).try_init();
    guard
}

/// Other commands may run a worker for a moment, and show only what goes wrong in it.
pub fn log_warnings() {
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .without_time()
        .with_ansi(io::stderr().is_terminal());
    let _ = tracing_subscriber::registry()
        .with(layer)
        .with(quiet_targets().with_default(Level::WARN))
        .try_init();
}

/// Cancelled by the first SIGINT or SIGTERM. A second one ends the process at once.
pub fn stop_on_signal() -> io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let token = stop.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if token.is_cancelled() {
                std::process::exit(Exit::Interrupted as i32);
            }
            tracing::info!("stopping: finishing claimed work");
            token.cancel();
        }
    });
    Ok(stop)
}

pub async fn worker(app: &Arc<App>, args: &Worker) -> Outcome {
    worker::run(
        app.clone(),
        worker::Options {
            drain: args.drain,
            watch: true,
        },
        stop_on_signal()?,
    )
    .await;
    Ok(Exit::Done)
}

pub async fn copy_to(app: &App, url: String, out: &mut Output) -> Outcome {
    let target = Database::try_from(url).map_err(|error| usage(error.to_string()))?;
    out.report(&app.operations.copy_to(&target).await?, |out, tables| {
        table(
            out,
            ["TABLE", "ROWS"],
            tables
                .iter()
                .map(|copied| [(&copied.table).into(), Cell::number(copied.rows)]),
        )?;
        out.line(format_args!(
            "\ncopied and verified. Next: set `database` to {}",
            printable(&target.to_string())
        ))
    })?;
    Ok(Exit::Done)
}

pub async fn backup(app: &App, file: &Path, out: &mut Output) -> Outcome {
    let name = file.display().to_string();
    if file.symlink_metadata().is_ok() {
        return Err(usage(format!("{name} exists, and a backup overwrites nothing")));
    } else if file
        .parent()
        .is_some_and(|folder| folder != Path::new("") && !folder.is_dir())
    {
        return Err(usage(format!("cannot write {name}: its folder does not exist")));
    }
    app.operations.backup(file).await?;
    let bytes = file.metadata()?.len();
    let report = serde_json::json!({ "file": name, "bytes": bytes });
    out.report(&report, |out, _| {
        out.line(format_args!("wrote {} ({})", printable(&name), format::bytes(bytes)))
    })?;
    Ok(Exit::Done)
}
