//! Results go to standard output and everything else to standard error, in colour only on a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::text::printable;

const NOTICEABLE: Duration = Duration::from_millis(500);

pub struct Output {
    pub json: bool,
    writer: io::BufWriter<io::Stdout>,
    colour: bool,
    terminal: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let stdout = io::stdout();
        Self {
            json,
            colour: AutoStream::choice(&stdout) != ColorChoice::Never,
            terminal: stdout.is_terminal(),
            writer: io::BufWriter::with_capacity(1 << 16, stdout),
        }
    }

    /// A line that may hold styles. Whatever came from a user must have been made printable.
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        if self.colour {
            writeln!(self.writer, "{text}")
        } else {
            writeln!(self.writer, "{}", anstream::adapter::strip_str(&text.to_string()))
        }
    }

    /// The contents of a file: exact in a pipe, and harmless on a terminal.
    pub fn contents(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !self.terminal {
            return self.writer.write_all(bytes);
        }
        let text = String::from_utf8_lossy(bytes);
        text.lines()
            .try_for_each(|line| writeln!(self.writer, "{}", printable(&line.replace('\t', "    "))))
    }

    /// The same, ending in a line end if there is anything at all.
    pub fn lines(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.contents(bytes)?;
        if !self.terminal && bytes.last().is_some_and(|&last| last != b'\n') {
            writeln!(self.writer)?;
        }
        Ok(())
    }

    pub fn raw(&mut self) -> &mut impl Write {
        &mut self.writer
    }

    /// Prints `value` as JSON if that was asked for, and otherwise leaves it to `for_people`.
    pub fn report<T: Serialize + ?Sized>(
        &mut self,
        value: &T,
        for_people: impl FnOnce(&mut Self, &T) -> io::Result<()>,
    ) -> io::Result<()> {
        if !self.json {
            return for_people(self, value);
        }
        serde_json::to_writer_pretty(&mut self.writer, value)?;
        writeln!(self.writer)
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

fn remark(label: &str, colour: AnsiColor, message: impl Display) {
    let style: Style = colour.on_default().bold();
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(printable).collect();
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n  "));
}

pub fn error(message: impl Display) {
    remark("error", AnsiColor::Red, message);
}

pub fn warning(message: impl Display) {
    remark("warning", AnsiColor::Yellow, message);
}

pub fn note(message: impl Display) {
    remark("note", AnsiColor::Cyan, message);
}

/// A bar that shows only on a terminal.
pub fn progress(label: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len}").expect("the template is valid");
    ProgressBar::new(total as u64)
        .with_style(style)
        .with_prefix(label)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// Shows on a terminal that `work` is going on, once it has taken a noticeable time.
pub async fn meanwhile<T>(message: &'static str, work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    if let Ok(done) = tokio::time::timeout(NOTICEABLE, &mut work).await {
        return done;
    }
    let spinner = ProgressBar::new_spinner()
        .with_message(message)
        .with_finish(indicatif::ProgressFinish::AndClear);
    spinner.enable_steady_tick(NOTICEABLE / 5);
    work.await
}
