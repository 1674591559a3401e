//! Holds a running program to its limits, from inside its PID namespace.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, WaitOptions};

use super::files;
use super::filter::Filters;
use super::shared_memory::SharedMemory;
use super::usage::{self, Sample};
use super::wire;
use crate::sandbox::{End, Report, Result, RunLimits, SandboxError, Step};

/// How often the limits are checked. A program can touch some 10 MiB of new memory in this time.
const INTERVAL: Duration = Duration::from_millis(5);
/// Of a longer time between two checks, nobody can say that the program slept through it.
const LONGEST_IDLE_STEP: Duration = Duration::from_millis(50);
/// With this long between two checks, the whole run was paused, and its clocks cannot be trusted.
const PAUSE: Duration = Duration::from_secs(1);
/// How often the judge is told that the limits are still being checked.
const PULSE: Duration = Duration::from_secs(1);
/// What people and service managers end a process with.
const OUTSIDE_SIGNALS: [i32; 5] = [libc::SIGKILL, libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGQUIT];
const STDERR_START: usize = 6 << 10;
const STDERR_END: usize = 3 << 10;

pub struct Watch<'a> {
    limits: RunLimits,
    judge: &'a UnixStream,
    mapping_requests: Option<BorrowedFd<'a>>,
    errors: Option<PipeReader>,
    stderr: Vec<u8>,
    stderr_was_cut: bool,
    /// Standard output, if it is a file. A pipe must not be held open here.
    output: Option<File>,
    /// How much the files took before the program started.
    given: u64,
    /// What a socket can hold.
    socket_bytes: u64,
    shared_memory: SharedMemory,
    latest_memory: u64,
    idle: Duration,
    was_paused: bool,
}

/// How the program ended, by the kernel's account.
struct Exit {
    status: i32,
    cpu: Duration,
    peak_resident: u64,
}

/// Waits for any of the sources that are present, and says which are ready.
fn ready<const N: usize>(sources: [Option<BorrowedFd>; N], timeout: &Timespec) -> rustix::io::Result<[bool; N]> {
    let present = sources.iter().flatten();
    let mut polled: Vec<_> = present.map(|source| PollFd::new(source, PollFlags::IN)).collect();
    rustix::io::retry_on_intr(|| poll(&mut polled, Some(timeout)))?;
    let mut answers = polled.iter().map(|source| !source.revents().is_empty());
    Ok(sources.map(|source| source.is_some() && answers.next() == Some(true)))
}

fn kill_all_others() {
    // SAFETY: a plain call. As PID 1, this reaches every other process in the namespace and no more.
    unsafe { libc::kill(-1, libc::SIGKILL) };
}

fn reap(program: Pid) -> io::Result<Exit> {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`.
    let mut usage = unsafe { std::mem::zeroed::<libc::rusage>() };
    // SAFETY: both pointers are valid during the call.
    if unsafe { libc::wait4(program.as_raw_pid(), &raw mut status, 0, &raw mut usage) } == -1 {
        return Err(io::Error::last_os_error());
    }
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok(Exit {
        status,
        cpu: time(usage.ru_utime) + time(usage.ru_stime),
        peak_resident: usage.ru_maxrss as u64 * 1024,
    })
}

impl<'a> Watch<'a> {
    pub fn new(
        limits: RunLimits,
        judge: &'a UnixStream,
        filters: &'a Filters,
        errors: PipeReader,
        output: File,
    ) -> Result<Self> {
        let is_file = output.metadata().step("look at standard output")?.is_file();
        let socket_bytes = rustix::net::sockopt::socket_send_buffer_size(judge).step("size a socket")?;
        Ok(Self {
            limits,
            judge,
            mapping_requests: filters.mapping_requests.as_ref().map(AsFd::as_fd),
            errors: Some(errors),
            stderr: Vec::new(),
            stderr_was_cut: false,
            output: is_file.then_some(output),
            given: files::used_and_free().0,
            socket_bytes: socket_bytes as u64,
            shared_memory: SharedMemory::default(),
            latest_memory: 0,
            idle: Duration::ZERO,
            was_paused: false,
        })
    }

    pub fn until_end(&mut self, program: Pid, started: Instant) -> Result<Report> {
        let broken_limit = self.wait(program, started)?;
        let wall = started.elapsed();
        kill_all_others();
        let exit = reap(program).step("wait for the program")?;
        while rustix::process::wait(WaitOptions::empty()).is_ok() {}
        while self.errors.is_some() {
            self.read_errors();
        }

        let mut memory = exit.peak_resident + self.written();
        if broken_limit == Some(End::MemoryLimit) {
            memory = memory.max(self.latest_memory);
        }
        let end = broken_limit.unwrap_or_else(|| self.own_end(&exit, memory));
        if self.stderr_was_cut {
            self.stderr.splice(STDERR_START..STDERR_START, *b"\n[...]\n");
        }
        Ok(Report {
            end,
            cpu: exit.cpu,
            wall,
            idle: self.idle,
            memory,
            was_disturbed: self.may_be_from_outside(end),
            stderr: String::from_utf8_lossy(&self.stderr).into(),
            collected: None,
        })
    }

    /// Returns when the program has ended, or with the limit that it has broken.
    fn wait(&mut self, program: Pid, started: Instant) -> Result<Option<End>> {
        let step = "watch the program";
        let ended = rustix::process::pidfd_open(program, PidfdFlags::empty()).step(step)?;
        let mut last_check = started;
        let mut last_pulse = started;
        loop {
            let timeout = Timespec::try_from(INTERVAL.saturating_sub(last_check.elapsed())).expect("it is short");
            let errors = self.errors.as_ref().map(AsFd::as_fd);
            let sources = [
                Some(ended.as_fd()),
                Some(self.judge.as_fd()),
                errors,
                self.mapping_requests,
            ];
            let [has_ended, judge_left, has_errors, wants_mapping] = ready(sources, &timeout).step(step)?;

            let since_check = last_check.elapsed();
            self.was_paused |= since_check > PAUSE;
            if has_ended {
                return Ok(None);
            }
            if judge_left {
                return Err(SandboxError::Stopped);
            }
            if has_errors {
                self.read_errors();
            }
            if let Some(listener) = self.mapping_requests.filter(|_| wants_mapping) {
                self.shared_memory.grant(listener);
            }
            if last_pulse.elapsed() >= PULSE {
                last_pulse = Instant::now();
                wire::send_pulse(self.judge);
            }
            if since_check >= INTERVAL {
                last_check = Instant::now();
                if let Some(end) = self.broken_limit(since_check) {
                    return Ok(Some(end));
                }
            }
        }
    }

    /// For a program that was not stopped. It may still have broken a limit since the last check.
    fn own_end(&self, exit: &Exit, memory: u64) -> End {
        let filled_its_files = exit.status != 0 && files::used_and_free().1 == 0;
        let wrote_past_limit = libc::WIFSIGNALED(exit.status) && libc::WTERMSIG(exit.status) == libc::SIGXFSZ;
        if exit.cpu > self.limits.cpu {
            End::CpuLimit
        } else if memory > self.limits.memory {
            End::MemoryLimit
        } else if self.printed_too_much() || filled_its_files || wrote_past_limit {
            End::OutputLimit
        } else if libc::WIFEXITED(exit.status) {
            End::Exited(libc::WEXITSTATUS(exit.status))
        } else {
            End::Signalled(libc::WTERMSIG(exit.status))
        }
    }

    fn may_be_from_outside(&self, end: End) -> bool {
        match end {
            End::Signalled(signal) => OUTSIDE_SIGNALS.contains(&signal),
            // Shells and the JVM report a signal in this way.
            End::Exited(code) => OUTSIDE_SIGNALS.contains(&(code - 128)),
            End::CpuLimit | End::WallLimit => self.was_paused,
            End::MemoryLimit | End::OutputLimit => false,
        }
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

    /// A program whose standard error has not been read may be waiting for this process.
    fn has_unread_errors(&self) -> bool {
        let unread = self
            .errors
            .as_ref()
            .and_then(|errors| rustix::io::ioctl_fionread(errors).ok());
        unread > Some(0)
    }

    /// How much its files have grown.
    fn written(&self) -> u64 {
        files::used_and_free().0.saturating_sub(self.given)
    }

    fn printed_too_much(&self) -> bool {
        let output = self.output.as_ref().and_then(|file| file.metadata().ok());
        output.is_some_and(|file| file.len() > self.limits.output)
    }

    fn broken_limit(&mut self, since_check: Duration) -> Option<End> {
        let sample = Sample::take();
        self.was_paused |= sample.is_stopped;
        if !sample.is_busy && !self.has_unread_errors() {
            self.idle += since_check.min(LONGEST_IDLE_STEP);
        }
        let unmapped = self.shared_memory.bytes().saturating_sub(sample.resident_shared);
        let held_by_kernel = self.written() + usage::sockets() * self.socket_bytes;
        self.latest_memory = (sample.resident + held_by_kernel).saturating_add(unmapped);
        [
            (sample.cpu > self.limits.cpu, End::CpuLimit),
            (self.latest_memory > self.limits.memory, End::MemoryLimit),
            (self.printed_too_much(), End::OutputLimit),
            (sample.cpu + self.idle > self.limits.wall, End::WallLimit),
        ]
        .into_iter()
        .find_map(|(is_broken, end)| is_broken.then_some(end))
    }
}
