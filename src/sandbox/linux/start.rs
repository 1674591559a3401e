//! Starts the program.
//!
//! The kernel counts what a process held before `exec` towards its peak memory. So everything is
//! prepared beforehand, and the child touches next to nothing: `std::process` would add a megabyte.

use std::ffi::{CString, c_char};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use rustix::process::{Pid, Resource, Rlimit};
use seccompiler::BpfProgram;

use crate::sandbox::{Command, RunLimits};

const MOST_TASKS: u64 = 256;

fn resource_limits(limits: RunLimits) -> [(Resource, Rlimit); 8] {
    [
        // Past the memory limit, so that deep recursion ends as too much memory and not as a crash.
        (Resource::Stack, limits.stack() + (8 << 20)),
        // Init ends the run well before. This is for the case that it cannot.
        (Resource::Cpu, limits.cpu.as_secs() + 5),
        (Resource::Fsize, limits.output + 1),
        (Resource::Nproc, MOST_TASKS),
        (Resource::Nofile, if limits.processes { 1024 } else { 128 }),
        (Resource::Sigpending, 256),
        // 1, unlike 0, also keeps the kernel from piping a dump to a crash reporter.
        (Resource::Core, 1),
        (Resource::Memlock, 0),
    ]
    .map(|(resource, limit)| {
        let ceiling = rustix::process::getrlimit(resource).maximum;
        let current = Some(limit.min(ceiling.unwrap_or(limit)));
        // A program may lift the limit on its stack, which counts as memory anyway.
        let maximum = if resource == Resource::Stack { ceiling } else { current };
        (resource, Rlimit { current, maximum })
    })
}

fn executable(command: &Command) -> String {
    let name = &command.arguments[0];
    let path = command
        .environment
        .iter()
        .filter(|(variable, _)| variable == "PATH" && !name.contains('/'));
    let mut places = path
        .flat_map(|(_, folders)| folders.split(':'))
        .map(|folder| format!("{folder}/{name}"));
    places.find(|place| Path::new(place).exists()).unwrap_or(name.clone())
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings
        .iter()
        .map(|string| string.as_ptr())
        .chain([std::ptr::null()])
        .collect()
}

/// `streams` must not be descriptors 0 to 2, which the helper keeps open for that reason.
pub fn start(command: &Command, streams: [OwnedFd; 3], filter: &BpfProgram) -> io::Result<Pid> {
    let path = CString::new(executable(command))?;
    let arguments = command
        .arguments
        .iter()
        .map(|word| CString::new(&**word))
        .collect::<Result<Vec<_>, _>>()?;
    let environment = command
        .environment
        .iter()
        .map(|(name, value)| CString::new(format!("{name}={value}")))
        .collect::<Result<Vec<_>, _>>()?;
    let (arguments, environment, limits) = (
        pointers(&arguments),
        pointers(&environment),
        resource_limits(command.limits),
    );
    let filter = super::filter::for_kernel(filter);
    let (mut failure, failure_writer) = io::pipe()?;

    // SAFETY: this process has one thread, and with no stack given `clone` is a fork. Every pointer
    // is to a value above, which outlives the calls. The child never returns.
    let child = unsafe {
        let on_closed_pipe = libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        let child = libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0);
        if child == 0 {
            let is_ready = (0..)
                .zip(&streams)
                .all(|(number, stream)| libc::syscall(libc::SYS_dup3, stream.as_raw_fd(), number, 0) >= 0)
                && limits
                    .into_iter()
                    .all(|(resource, limit)| rustix::process::setrlimit(resource, limit).is_ok())
                && libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0, &raw const filter) == 0;
            if is_ready {
                libc::syscall(
                    libc::SYS_execve,
                    path.as_ptr(),
                    arguments.as_ptr(),
                    environment.as_ptr(),
                );
            }
            let _ = rustix::io::write(
                &failure_writer,
                &[io::Error::last_os_error().raw_os_error().unwrap_or(0) as u8],
            );
            libc::_exit(1);
        }
        libc::signal(libc::SIGPIPE, on_closed_pipe);
        child
    };
    let child = Pid::from_raw(child.max(0) as i32).ok_or_else(io::Error::last_os_error)?;
    drop((failure_writer, streams));
    let mut code = [0];
    match failure.read(&mut code)? {
        0 => Ok(child),
        _ => Err(io::Error::from_raw_os_error(code[0].into())),
    }
}
