//! The sandbox on Linux 5.14 or later. Four processes take part in a run:
//!
//! - The judge keeps a pool of helpers, and lends each to one run at a time.
//! - A helper ([`helper`]) is this executable started afresh, so it is small and has one thread.
//!   It holds the user, network and UTS namespaces and the read-only root ([`root`]).
//! - For each run, the helper forks an init ([`init`]) into new PID, mount and IPC namespaces. It
//!   fills the box ([`files`]), watches the limits ([`watch`]) and reports. When it ends, the kernel
//!   ends all else.
//! - The program is init's child, so it is not PID 1, which would ignore its own `abort()`.
//!
//! Each run has a socket of its own to the judge. Init ends when that closes, so nothing outlives
//! a judge that is killed. Init also sends a pulse over it. When that stops, the judge kills the
//! helper, and the kernel then kills init.

mod files;
mod filter;
mod helper;
mod init;
mod root;
mod shared_memory;
mod start;
mod usage;
mod watch;
mod wire;

use std::fs::{self, File};
use std::io::Seek;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, SealFlags};

use super::{Bundle, End, Report, Result, Run, SandboxError, Step, View};
use crate::content::Content;
pub use helper::become_helper_if_asked;
use wire::{Order, Reply};

/// Who programs are in the box, and outside it too when the judge is root.
const NOBODY: u32 = 65534;
const MOST_IDLE_HELPERS: usize = 64;
/// How long the judge waits between looks at a run.
const LOOK: Duration = Duration::from_millis(50);
/// How long the sandbox's own processes may be silent.
const SILENCE: Duration = Duration::from_secs(10);

pub struct Sandbox {
    idle: Mutex<Vec<Helper>>,
    oom_kills: AtomicU64,
}

struct Helper {
    view: View,
    /// It goes on showing these, even after others have taken their paths.
    inodes: Vec<Option<u64>>,
    process: Child,
    socket: UnixStream,
    /// To an init that was forked during the last run, and waits for the next.
    spare: Option<UnixStream>,
}

/// A file in memory: sealed with the given contents, or else empty and writable.
pub fn memory_file(contents: Option<&[Content]>) -> Result<File> {
    let make = || -> std::io::Result<File> {
        let mut file = File::from(rustix::fs::memfd_create(
            "data",
            MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING,
        )?);
        if let Some(parts) = contents {
            parts.iter().try_for_each(|part| part.write_to(&file))?;
            file.rewind()?;
            rustix::fs::fcntl_add_seals(&file, SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK)?;
        }
        Ok(file)
    };
    make().step("make a file in memory")
}

/// Lets a pipe hold 1 MiB, as the package format's own tools do, or else as much as this machine allows.
pub fn widen_pipe(pipe: impl AsFd) {
    let mut sizes = [1 << 20, 1 << 19, 1 << 18].into_iter();
    sizes.find(|&size| rustix::pipe::fcntl_setpipe_size(&pipe, size).is_ok());
}

pub fn machine_memory() -> u64 {
    let machine = rustix::system::sysinfo();
    machine.totalram * u64::from(machine.mem_unit)
}

/// The machine's memory, or less if a control group of this process has a limit, as a container's may.
fn usable_memory() -> u64 {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = groups
        .lines()
        .find_map(|line| line.strip_prefix("0::/"))
        .unwrap_or_default();
    let files = Path::new(own).ancestors().map(|group| group.join("memory.max"));
    let files = files.chain(["memory/memory.limit_in_bytes".into()]);
    let limits = files.filter_map(|file| fs::read_to_string(Path::new("/sys/fs/cgroup").join(file)).ok());
    limits
        .filter_map(|limit| limit.trim().parse().ok())
        .fold(machine_memory(), u64::min)
}

fn inodes_of(view: &View) -> Vec<Option<u64>> {
    let files = view.shown.iter().map(|(path, _)| path.metadata().ok());
    files.map(|file| Some(file?.ino())).collect()
}

pub fn signal_name(signal: i32) -> String {
    let name = match signal {
        libc::SIGSEGV => "SIGSEGV, a bad memory access",
        libc::SIGABRT => "SIGABRT, an abort or a failed assertion",
        libc::SIGFPE => "SIGFPE, such as a division by zero",
        libc::SIGILL => "SIGILL, an illegal instruction",
        libc::SIGBUS => "SIGBUS, a bad memory access",
        libc::SIGTRAP => "SIGTRAP",
        libc::SIGPIPE => "SIGPIPE, a write that nothing reads",
        libc::SIGKILL => "SIGKILL",
        libc::SIGTERM => "SIGTERM",
        libc::SIGALRM => "SIGALRM",
        _ => return format!("signal {signal}"),
    };
    format!("signal {signal} ({name})")
}

/// How many processes the kernel has killed for want of memory.
fn oom_kills() -> u64 {
    let counters = fs::read_to_string("/proc/vmstat").unwrap_or_default();
    counters
        .lines()
        .find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
        .unwrap_or(0)
}

impl Default for Sandbox {
    fn default() -> Self {
        Self {
            idle: Mutex::default(),
            oom_kills: oom_kills().into(),
        }
    }
}

impl Sandbox {
    /// Blocks until the program and all that it started have ended.
    pub fn run(&self, run: Run) -> Result<Report> {
        if (run.must_stop)() {
            return Err(SandboxError::Stopped);
        }
        let idle = || self.idle.lock().expect("nothing panics while holding the pool");
        let found = {
            let mut idle = idle();
            idle.iter()
                .rposition(|helper| helper.view == *run.view)
                .map(|index| idle.remove(index))
        };
        let mut helper = match found.filter(|helper| helper.inodes == inodes_of(run.view)) {
            Some(helper) => helper,
            None => Helper::start(run.view).map_err(|error| match error {
                SandboxError::Failed { step, cause } => SandboxError::Unavailable { step, cause },
                other => other,
            })?,
        };
        let report = helper.run(run)?;
        let mut idle = idle();
        if idle.len() == MOST_IDLE_HELPERS {
            idle.remove(0);
        }
        idle.push(helper);
        if report.end == End::Signalled(libc::SIGKILL)
            && self.oom_kills.swap(oom_kills(), Ordering::Relaxed) != oom_kills()
        {
            let cause = "it ran out of memory";
            // Waiting would not help a program that has the machine nearly to itself.
            return Err(match report.memory > usable_memory() / 2 {
                true => SandboxError::failed("finish the run", cause),
                false => SandboxError::shortage("finish the run", cause),
            });
        }
        Ok(report)
    }
}

/// The first is the judge's end, on which no call blocks for ever.
fn socket_pair() -> std::io::Result<(UnixStream, UnixStream)> {
    let (own, theirs) = UnixStream::pair()?;
    own.set_read_timeout(Some(SILENCE))?;
    own.set_write_timeout(Some(SILENCE))?;
    Ok((own, theirs))
}

/// Silence is counted in looks, so that a pause of the judge itself is not held against the run.
fn await_reply(socket: &UnixStream, must_stop: &dyn Fn() -> bool) -> Result<(Result<Reply>, Vec<OwnedFd>)> {
    let step = "hear how the run ended";
    let look = Timespec::try_from(LOOK).expect("it is a small constant");
    let mut silence = Duration::ZERO;
    while silence < SILENCE {
        silence += LOOK;
        if poll(&mut [PollFd::new(socket, PollFlags::IN)], Some(&look)).is_ok_and(|ready| ready > 0) {
            match wire::receive_or_pulse(socket).step(step)? {
                Some(reply) => return Ok(reply),
                None => silence = Duration::ZERO,
            }
        }
        if must_stop() {
            return Err(SandboxError::Stopped);
        }
    }
    let cause = format!("the process that watches it was silent for {} s", SILENCE.as_secs());
    Err(SandboxError::failed(step, cause))
}

impl Helper {
    fn start(view: &View) -> Result<Self> {
        let (socket, theirs) = socket_pair().step("make a socket")?;
        let process = std::process::Command::new("/proc/self/exe")
            .arg0("judged")
            .arg(helper::ARGUMENT)
            .env_clear()
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Ctrl-C is for the judge, which then ends its runs in good order.
            .process_group(0)
            .spawn()
            .step("start its helper")?;
        let helper = Self {
            view: view.clone(),
            inodes: inodes_of(view),
            process,
            socket,
            spare: None,
        };
        let hear = || {
            wire::receive::<Result<()>>(&helper.socket)
                .step("hear from its helper")?
                .0
        };
        hear()?;
        helper.map_users().step("map users into its user namespace")?;
        wire::send(&helper.socket, view, &[]).step("instruct its helper")?;
        hear()?;
        Ok(helper)
    }

    /// An ordinary user can only appear as nobody. Root also keeps its own identity for the
    /// set-up, and then really becomes nobody.
    fn map_users(&self) -> std::io::Result<()> {
        let write = |file: &str, text: String| fs::write(format!("/proc/{}/{file}", self.process.id()), text);
        let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        // The root of a rootless container is an ordinary user outside, and may have no other to become.
        let own_map = fs::read_to_string("/proc/self/uid_map")?;
        let is_only_user =
            matches!(own_map.split_whitespace().collect::<Vec<_>>()[..], [_, outside, "1"] if outside != "0");
        if user == 0 && !is_only_user {
            write("uid_map", format!("0 0 1\n{NOBODY} {NOBODY} 1"))?;
            return write("gid_map", format!("0 0 1\n{NOBODY} {NOBODY} 1"));
        }
        write("setgroups", "deny".into())?;
        write("uid_map", format!("{NOBODY} {user} 1"))?;
        write("gid_map", format!("{NOBODY} {group} 1"))
    }

    fn fork_init(&self) -> Result<UnixStream> {
        let (socket, theirs) = socket_pair().step("make a socket")?;
        wire::send(&self.socket, &(), &[theirs.as_fd()]).step("reach its helper")?;
        Ok(socket)
    }

    fn run(&mut self, run: Run) -> Result<Report> {
        let socket = self.spare.take().map_or_else(|| self.fork_init(), Ok)?;
        let listing = |&(folder, bundle): &(&str, &Bundle)| (folder.into(), bundle.members.clone());
        let bundles = run.bundles.iter().map(listing).collect();
        let mut descriptors = vec![run.stdin.as_fd(), run.stdout.as_fd()];
        descriptors.extend(run.bundles.iter().map(|(_, bundle)| bundle.file.as_fd()));
        wire::send(
            &socket,
            &Order {
                command: run.command,
                bundles,
            },
            &descriptors,
        )
        .step("start the run")?;
        // The other end of a pipe must see it close when the program ends.
        drop((run.stdin, run.stdout));
        self.spare = Some(self.fork_init()?);

        let (reply, mut descriptors) = await_reply(&socket, run.must_stop)?;
        let Reply { mut report, collected } = reply?;
        report.collected = descriptors.pop().map(|file| Bundle {
            members: collected,
            file: file.into(),
        });
        Ok(report)
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        // Either fails only if the helper is gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
