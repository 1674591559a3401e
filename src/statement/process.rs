//! Renders in a child process, whose time and memory the kernel bounds. A PDF or a deeply nested formula can take any
//! amount of both, or overflow the stack, and no library that reads them can be told to stop.

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use rustix::process::{Resource, Rlimit, Signal, setrlimit};
use serde::{Deserialize, Serialize};

use super::{Contents, Effort, Job, Rendered, render_here};
use crate::model::ContentHash;

const ARGUMENT: &str = "--statement-renderer";
const CPU_SECONDS: u64 = 10;
const MEMORY_BYTES: u64 = 1 << 30;
const OUTPUT_BYTES: u64 = 128 << 20;
/// How the child ends when it has used up its time, its memory or its stack. Any other signal came from outside.
const EXHAUSTED: [Signal; 3] = [Signal::XCPU, Signal::ABORT, Signal::SEGV];

/// The first line of the child's input. The bytes of the contents follow it.
#[derive(Serialize, Deserialize)]
struct Request {
    job: Job,
    effort: Effort,
    lengths: Vec<(ContentHash, usize)>,
}

/// Must be called first in the `main` of any program that checks or shows a problem.
pub fn become_renderer_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        std::process::exit(i32::from(serve().is_err()));
    }
}

fn serve() -> io::Result<()> {
    for (resource, most) in [
        (Resource::Cpu, CPU_SECONDS),
        (Resource::Data, MEMORY_BYTES),
        (Resource::Core, 0),
    ] {
        let maximum = rustix::process::getrlimit(resource).maximum;
        let current = Some(most.min(maximum.unwrap_or(most)));
        setrlimit(resource, Rlimit { current, maximum })?;
    }
    let mut input = io::stdin().lock();
    let mut line = String::new();
    input.read_line(&mut line)?;
    let request: Request = serde_json::from_str(&line)?;
    let mut contents = Contents::new();
    for (hash, length) in request.lengths {
        input.read_exact(contents.entry(hash).or_insert(vec![0; length]))?;
    }
    let mut output = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut output, &render_here(&request.job, &contents, request.effort))?;
    output.flush()
}

fn send(mut input: impl Write, job: &Job, contents: &Contents, effort: Effort) -> io::Result<()> {
    let request = Request {
        job: job.clone(),
        effort,
        lengths: contents.iter().map(|(&hash, bytes)| (hash, bytes.len())).collect(),
    };
    writeln!(input, "{}", serde_json::to_string(&request)?)?;
    contents.values().try_for_each(|bytes| input.write_all(bytes))
}

/// Gives nothing if the statement is too much for the limits.
fn attempt(job: &Job, contents: &Contents, effort: Effort) -> io::Result<Option<Rendered>> {
    let program = match cfg!(target_os = "linux") {
        // This goes on working after an upgrade has replaced the file.
        true => "/proc/self/exe".into(),
        false => std::env::current_exe()?,
    };
    let mut child = Command::new(program)
        .arg0("judged")
        .arg(ARGUMENT)
        .env_clear()
        // By default the allocator would reserve as much as the limit before that is set.
        .env("MIMALLOC_ARENA_RESERVE", "64MiB")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let sent = send(child.stdin.take().expect("it is piped"), job, contents, effort);
    let mut output = Vec::new();
    let received = child
        .stdout
        .take()
        .expect("it is piped")
        .take(OUTPUT_BYTES)
        .read_to_end(&mut output);
    let status = child.wait()?;
    let has_panicked = status.code() == Some(101);
    let is_exhausted = EXHAUSTED.iter().any(|signal| status.signal() == Some(signal.as_raw()));
    if has_panicked || is_exhausted || output.len() as u64 == OUTPUT_BYTES {
        return Ok(None);
    }
    sent.and(received)?;
    match status.success() {
        true => Ok(Some(serde_json::from_slice(&output)?)),
        false => Err(io::Error::other(format!(
            "the process that renders statements ended with {status}"
        ))),
    }
}

/// An error is the machine's, and says nothing of the statement.
pub fn render(job: &Job, contents: &Contents) -> io::Result<Rendered> {
    let has_pdfs = contents.values().any(|bytes| bytes.starts_with(b"%PDF"));
    for effort in [Effort::Everything]
        .into_iter()
        .chain(has_pdfs.then_some(Effort::WithoutPdfs))
    {
        if let Some(rendered) = attempt(job, contents, effort)? {
            return Ok(rendered);
        }
    }
    Ok(render_here(job, contents, Effort::Nothing))
}
