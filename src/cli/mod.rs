//! The command line: parses a request, calls a use case, and shows the result.

mod args;
mod class;
mod contest;
mod daemon;
mod folders;
mod format;
mod local;
mod marks;
mod output;
mod problem;
mod questions;
mod reports;
mod round;
mod serve;
mod setter;
mod sheet;
mod status;
mod storage;
mod submit;
mod table;
mod test;
mod user;

use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;

use crate::app::{App, Classified, ErrorKind, Usage};
use crate::config::{Config, Database};
use args::{Cli, Command, LocalCommand, Serve, StoreCommand, Worker};
use output::Output;

/// The documented exit codes. Of several, the highest is the one returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done = 0,
    NotAccepted = 1,
    BadInput = 2,
    JudgeFailed = 3,
    Interrupted = 130,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{message}")]
    App { kind: ErrorKind, message: String },
    #[error("cannot write the result: {0}")]
    Output(#[from] io::Error),
}

impl<E: Classified> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::App {
            kind: error.kind(),
            message: error.to_string(),
        }
    }
}

impl Failure {
    fn exit(&self) -> Exit {
        match self {
            Self::App { kind, .. } if kind.is_the_requests() => Exit::BadInput,
            _ => Exit::JudgeFailed,
        }
    }
}

type Outcome = Result<Exit, Failure>;

fn usage(message: impl Into<String>) -> Failure {
    Usage(message.into()).into()
}

pub fn main() -> ExitCode {
    crate::sandbox::become_helper_if_asked();
    crate::statement::become_renderer_if_asked();
    let cli = Cli::parse();
    let mut out = Output::new(cli.json);
    let outcome = run(cli, &mut out);
    let exit = match out.finish().map_err(Failure::from).and(outcome) {
        Ok(exit) => exit,
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Exit::Done,
        Err(failure) => {
            output::error(&failure);
            failure.exit()
        }
    };
    ExitCode::from(exit as u8)
}

/// The driver trusts the system's authorities beside one that is named, and these variables are its only switch.
///
/// # Safety
///
/// No other thread may be running.
unsafe fn distrust_system_authorities() {
    // SAFETY: the caller has promised that nothing reads the environment meanwhile.
    unsafe {
        std::env::set_var("SSL_CERT_FILE", "/dev/null");
        std::env::remove_var("SSL_CERT_DIR");
    }
}

fn run(cli: Cli, out: &mut Output) -> Outcome {
    let config = || Config::load(cli.config.as_deref());
    match cli.command {
        Command::Local(LocalCommand::Init { dir }) => local::init(&dir, out),
        Command::Local(LocalCommand::Completions { shell }) => local::completions(shell, out),
        Command::Store(command) => {
            let config = config();
            if let StoreCommand::Solve(args) = &command
                && let Some(outcome) = local::solve(&config, args, out)
            {
                return outcome;
            }
            let mut config = config?;
            config.worker.is_elsewhere = matches!(&command, StoreCommand::Serve(args) if args.no_worker);
            let target = match &command {
                StoreCommand::CopyTo { url } => Database::try_from(url.clone()).ok(),
                _ => None,
            };
            if target.as_ref().unwrap_or(&config.database).names_authority() {
                // SAFETY: this process has one thread until the log and the runtime start, below.
                unsafe { distrust_system_authorities() };
            }
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let mut _log = None;
            if let StoreCommand::Worker(Worker { daemon, .. }) | StoreCommand::Serve(Serve { daemon, .. }) = &command {
                runtime = tokio::runtime::Builder::new_multi_thread();
                _log = Some(daemon::configure(&mut config, daemon));
            } else {
                daemon::log_warnings();
            }
            let runtime = runtime.enable_all().build()?;
            let outcome = runtime.block_on(async {
                let app = App::open(config).await?;
                let outcome = dispatch(command, &app, out).await;
                // The reader need not wait for the database to close.
                let flushed = out.finish();
                app.operations.close().await;
                flushed?;
                outcome
            });
            // A daemon does not stay for a large folder that it had begun to read.
            runtime.shutdown_background();
            outcome
        }
    }
}

async fn dispatch(command: StoreCommand, app: &Arc<App>, out: &mut Output) -> Outcome {
    match command {
        StoreCommand::Submit(args) => submit::run(app, *args, out).await,
        StoreCommand::Status(args) => status::run(app, args, out).await,
        StoreCommand::List(args) => reports::list(app, args, out).await,
        StoreCommand::Scores(args) => match &args.round {
            Some(round) => marks::scores(app, round, &args, out).await,
            None => reports::scores(app, args, out).await,
        },
        StoreCommand::Round(command) => round::run(app, *command, out).await,
        StoreCommand::Mark(args) => marks::mark(app, args, out).await,
        StoreCommand::Void(args) => marks::void(app, args, out).await,
        StoreCommand::Queue => reports::queue(app, out).await,
        StoreCommand::Rejudge(args) => submit::rejudge(app, args, out).await,
        StoreCommand::Test(command) => test::run(app, command, out).await,
        StoreCommand::Problem(command) => problem::run(app, command, out).await,
        StoreCommand::Worker(args) => daemon::worker(app, &args).await,
        StoreCommand::Counterexample(args) => setter::counterexample(app, args, out).await,
        StoreCommand::Solve(args) => local::solve_by_program(app, args, out).await,
        StoreCommand::CopyTo { url } => daemon::copy_to(app, url, out).await,
        StoreCommand::Serve(args) => serve::serve(app, &args, out).await,
        StoreCommand::User(command) => user::run(app, command, out).await,
        StoreCommand::Doctor => setter::doctor(app, out).await,
        StoreCommand::Prune { dry_run } => storage::prune(app, dry_run, out).await,
        StoreCommand::Export(args) => storage::export(app, args, out).await,
        StoreCommand::Backup { file } => daemon::backup(app, &file, out).await,
    }
}
