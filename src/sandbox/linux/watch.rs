//! Holds a running program to its limits, from inside its PID namespace.

use std::fs::{self, File};
use std::io::{self, PipeReader, Read};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, WaitOptions};

use crate::sandbox::{BOX, End, Report, Result, RunLimits, SandboxError, Step};

/// How often the limits are checked. A program can touch some 10 MiB of new memory in this time.
const INTERVAL: Duration = Duration::from_millis(5);
/// `/proc` counts time in hundredths of a second on every architecture that is supported.
const TICK: Duration = Duration::from_millis(10);
const STDERR_START: usize = 8 << 10;
const STDERR_END: usize = 1 << 10;

pub struct Watch<'a> {
    limits: RunLimits,
    judge: &'a UnixStream,
    errors: Option<PipeReader>,
    stderr: Vec<u8>,
    stderr_was_cut: bool,
    /// Standard output, if it is a file. A pipe must not be held open here.
    output: Option<File>,
    /// How much the box held before the program started.
    given: u64,
    peak: u64,
    longest_delay: Duration,
}

fn box_bytes() -> u64 {
    rustix::fs::statvfs(BOX).map_or(0, |space| (space.f_blocks - space.f_bfree) * space.f_frsize)
}

/// The numbered entries of a folder in `/proc`. A process may end at any moment, so failures count as absence.
fn numbered(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit())
        .map(|entry| entry.path())
}

fn processes() -> impl Iterator<Item = PathBuf> {
    numbered(Path::new("/proc")).filter(|process| !process.ends_with("1"))
}

/// A program chooses its own name, which need not be text.
fn read(path: PathBuf) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into()
}

fn memory_of(process: &Path) -> u64 {
    let of_task = |task: &Path| {
        let status = read(task.join("status"));
        let field = |name| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<u64>().ok())
        };
        Some(1024 * (field("VmRSS:")? + field("VmPTE:")? + field("VmSwap:")?))
    };
    // Once the main thread has ended, only the others show the memory.
    of_task(process)
        .or_else(|| numbered(&process.join("task")).find_map(|task| of_task(&task)))
        .unwrap_or(0)
}

/// With that of the children that it has waited for.
fn cpu_of(process: &Path) -> Duration {
    let stat = read(process.join("stat"));
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    TICK * fields
        .skip(11)
        .take(4)
        .filter_map(|ticks| ticks.parse::<u32>().ok())
        .sum::<u32>()
}

fn delay_of(task: &Path) -> Duration {
    let nanoseconds = read(task.join("schedstat"))
        .split_whitespace()
        .nth(1)
        .and_then(|delay| delay.parse().ok());
    Duration::from_nanos(nanoseconds.unwrap_or(0))
}

fn kill_all_others() {
    // SAFETY: a plain call. As PID 1, this reaches every other process in the namespace and no more.
    unsafe { libc::kill(-1, libc::SIGKILL) };
}

/// The wait status, CPU time and peak resident bytes of a child.
fn reap(program: Pid) -> io::Result<(i32, Duration, u64)> {
    // SAFETY: all zeros is a valid `rusage`, and both pointers are valid during the call.
    let (result, status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        (
            libc::wait4(program.as_raw_pid(), &raw mut status, 0, &raw mut usage),
            status,
            usage,
        )
    };
    if result == -1 {
        return Err(io::Error::last_os_error());
    }
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok((
        status,
        time(usage.ru_utime) + time(usage.ru_stime),
        usage.ru_maxrss as u64 * 1024,
    ))
}

impl<'a> Watch<'a> {
    pub fn new(limits: RunLimits, judge: &'a UnixStream, errors: PipeReader, output: File) -> Result<Self> {
        let is_file = output.metadata().step("look at standard output")?.is_file();
        Ok(Self {
            limits,
            judge,
            errors: Some(errors),
            stderr: Vec::new(),
            stderr_was_cut: false,
            output: is_file.then_some(output),
            given: box_bytes(),
            peak: 0,
            longest_delay: Duration::ZERO,
        })
    }

    pub fn until_end(&mut self, program: Pid, started: Instant) -> Result<Report> {
        let ended = rustix::process::pidfd_open(program, PidfdFlags::empty()).step("watch the program")?;
        let mut next_check = started + INTERVAL;
        let broken = loop {
            let timeout =
                Timespec::try_from(next_check.saturating_duration_since(Instant::now())).step("watch the program")?;
            let mut sources = vec![
                PollFd::new(&ended, PollFlags::IN),
                PollFd::new(self.judge, PollFlags::IN),
            ];
            sources.extend(self.errors.as_ref().map(|errors| PollFd::new(errors, PollFlags::IN)));
            rustix::io::retry_on_intr(|| poll(&mut sources, Some(&timeout))).step("watch the program")?;
            let [has_ended, judge_left, has_errors] =
                [0, 1, 2].map(|index| sources.get(index).is_some_and(|source| !source.revents().is_empty()));
            if has_ended {
                break None;
            } else if judge_left {
                return Err(SandboxError::Stopped);
            } else if has_errors {
                self.read_errors();
            }
            if Instant::now() >= next_check {
                if let Some(end) = self.broken_limit(started.elapsed()) {
                    break Some(end);
                }
                next_check = Instant::now() + INTERVAL;
            }
        };
        let wall = started.elapsed();
        let delayed = delay_of(&Path::new("/proc").join(program.to_string()));
        kill_all_others();
        let (status, cpu, resident) = reap(program).step("wait for the program")?;
        while rustix::process::wait(WaitOptions::empty()).is_ok() {}
        while self.errors.is_some() {
            self.read_errors();
        }

        let memory = (resident + box_bytes().saturating_sub(self.given)).max(if broken == Some(End::MemoryLimit) {
            self.peak
        } else {
            0
        });
        let end = match broken {
            Some(end) => end,
            None if cpu > self.limits.cpu => End::CpuLimit,
            None if memory > self.limits.memory => End::MemoryLimit,
            None if self.wrote_too_much() => End::OutputLimit,
            None if libc::WIFEXITED(status) => End::Exited(libc::WEXITSTATUS(status)),
            None if libc::WTERMSIG(status) == libc::SIGXFSZ => End::OutputLimit,
            None => End::Signalled(libc::WTERMSIG(status)),
        };
        if self.stderr_was_cut {
            self.stderr.splice(STDERR_START..STDERR_START, *b"\n[...]\n");
        }
        let stderr = String::from_utf8_lossy(&self.stderr).into();
        Ok(Report {
            end,
            cpu,
            wall,
            delayed,
            memory,
            stderr,
            collected: None,
        })
    }

    fn read_errors(&mut self) {
        let mut buffer = [0; 16 << 10];
        match self.errors.as_mut().map(|errors| errors.read(&mut buffer)) {
            Some(Ok(length @ 1..)) => self.stderr.extend(&buffer[..length]),
            _ => self.errors = None,
        }
        if self.stderr.len() > STDERR_START + STDERR_END {
            self.stderr.drain(STDERR_START..self.stderr.len() - STDERR_END);
            self.stderr_was_cut = true;
        }
    }

    fn wrote_too_much(&self) -> bool {
        self.output
            .as_ref()
            .and_then(|file| file.metadata().ok())
            .is_some_and(|file| file.len() > self.limits.output)
    }

    fn broken_limit(&mut self, elapsed: Duration) -> Option<End> {
        let (mut cpu, mut memory) = (Duration::ZERO, box_bytes().saturating_sub(self.given));
        for process in processes() {
            cpu += cpu_of(&process);
            memory += memory_of(&process);
        }
        self.peak = self.peak.max(memory);
        if elapsed > self.limits.wall {
            let delays = processes()
                .flat_map(|process| numbered(&process.join("task")))
                .map(|task| delay_of(&task));
            self.longest_delay = delays.fold(self.longest_delay, Duration::max);
        }
        [
            (cpu > self.limits.cpu, End::CpuLimit),
            (memory > self.limits.memory, End::MemoryLimit),
            (self.wrote_too_much(), End::OutputLimit),
            (
                elapsed.saturating_sub(self.longest_delay) > self.limits.wall,
                End::WallLimit,
            ),
        ]
        .into_iter()
        .find_map(|(is_broken, end)| is_broken.then_some(end))
    }
}
