//! A real worker process that dies or stalls just as it starts to grade a chosen submission.
//!
//! The product has no hook for this. The test program runs itself again as a worker, and listens
//! to that worker's log.

use std::fmt::Debug;

use judged::app::App;
use judged::config::Config;
use judged::worker;
use tokio::signal::unix::{SignalKind, signal};
use tracing::field::Field;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;

use super::Judge;
use super::process::Background;

const VARIABLE: &str = "JUDGED_TEST_RIG";

pub enum Mishap {
    Die,
    /// Prints `stalled`, and waits for its standard input to close.
    Stall,
}

struct Rig(String);

impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for Rig {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| text += &format!("{value:?} "));
        let (mishap, id) = self.0.split_once(' ').unwrap();
        if text.starts_with(&format!("grading {id}")) {
            if mishap == "die" {
                rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL).unwrap();
            }
            println!("stalled");
            tokio::task::block_in_place(|| std::io::read_to_string(std::io::stdin())).unwrap();
        }
    }
}

/// Must be the first call of each test that uses [`Judge::rigged_worker`].
pub fn become_worker_if_asked() {
    let Ok(rig) = std::env::var(VARIABLE) else { return };
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_ansi(false))
        .with(Rig(rig))
        .init();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let app = App::open(Config::load(None).unwrap()).await.unwrap();
        let stop = tokio_util::sync::CancellationToken::new();
        let (mut terminate, token) = (signal(SignalKind::terminate()).unwrap(), stop.clone());
        tokio::spawn(async move {
            terminate.recv().await;
            token.cancel();
            println!("told to stop");
        });
        worker::run(
            app,
            worker::Options {
                drain: true,
                watch: false,
            },
            stop,
        )
        .await;
    });
    std::process::exit(0);
}

impl Judge {
    /// A worker that drains the queue, but for the mishap.
    pub fn rigged_worker(&self, mishap: Mishap, id: &str) -> Background {
        let mishap = if matches!(mishap, Mishap::Die) { "die" } else { "stall" };
        let mut command = self.program(std::env::current_exe().unwrap());
        command.args([
            std::thread::current().name().unwrap(),
            "--exact",
            "--nocapture",
            "--include-ignored",
        ]);
        Background::start(command.env(VARIABLE, format!("{mishap} {id}")))
    }
}
