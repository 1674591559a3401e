//! The helper process: sets up what runs share, and then forks an init for each.

use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;

use rustix::process::{DumpableBehavior, Gid, Uid, WaitOptions};
use rustix::thread::{self, UnshareFlags};

use super::filter::Filters;
use super::{NOBODY, init, root, wire};
use crate::sandbox::{Result, Step, View};

pub const ARGUMENT: &str = "--sandbox-helper";

/// Must be called first in the `main` of any program that uses the sandbox.
pub fn become_helper_if_asked() {
    if std::env::args_os().nth(1).is_none_or(|argument| argument != ARGUMENT) {
        return;
    }
    // SAFETY: standard input is open, and nothing else in this process uses it. Closing the
    // descriptors that the judge itself inherited is safe because nothing has been opened yet.
    let socket = unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        UnixStream::from_raw_fd(0)
    };
    let prepared = prepare(&socket);
    if wire::send(&socket, &prepared.as_ref().map(drop), &[]).is_ok()
        && let Ok(filters) = prepared
    {
        while serve(&socket, &filters).is_ok() {}
    }
    std::process::exit(0);
}

fn prepare(socket: &UnixStream) -> Result<Filters> {
    let namespaces = UnshareFlags::NEWUSER | UnshareFlags::NEWNS | UnshareFlags::NEWNET | UnshareFlags::NEWUTS;
    // SAFETY: this process has one thread, and its descriptor table is not being unshared.
    unsafe { thread::unshare_unsafe(namespaces) }.step("create a user namespace")?;
    wire::send(socket, &Result::Ok(()), &[]).step("reach the judge")?;
    let (view, _): (View, _) = wire::receive(socket).step("hear from the judge")?;

    let was_root = rustix::process::geteuid().is_root();
    if was_root {
        thread::set_thread_groups(&[]).step("drop root's groups")?;
        thread::set_thread_res_gid(Gid::ROOT, Gid::ROOT, Gid::ROOT).step("set its group")?;
    }
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    root::enter(&view)?;
    rustix::system::sethostname(b"box").step("name its host")?;
    if was_root {
        become_nobody().step("become an unprivileged user")?;
    }
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable).step("hide its memory")?;
    Filters::install()
}

/// Keeps the capabilities, which hold only within the namespace. A program loses them on `exec`,
/// since its user is not the namespace's root.
fn become_nobody() -> rustix::io::Result<()> {
    let capabilities = thread::capabilities(None)?;
    let (user, group) = (Uid::from_raw(NOBODY), Gid::from_raw(NOBODY));
    thread::set_keep_capabilities(true)?;
    thread::set_thread_res_gid(group, group, group)?;
    thread::set_thread_res_uid(user, user, user)?;
    thread::set_capabilities(None, capabilities)
}

/// Starts one run. The last one's init may still be taking its namespaces down meanwhile.
fn serve(socket: &UnixStream, filters: &Filters) -> io::Result<()> {
    let ((), mut descriptors) = wire::receive(socket)?;
    let run = UnixStream::from(descriptors.pop().ok_or(io::ErrorKind::InvalidData)?);
    let flags = libc::CLONE_NEWPID | libc::CLONE_NEWNS | libc::CLONE_NEWIPC | libc::SIGCHLD;
    // SAFETY: with no stack given this is a fork, and this process has one thread.
    match unsafe { libc::syscall(libc::SYS_clone, flags, 0, 0, 0, 0) } {
        0 => init::main(&run, filters),
        -1 => {
            let failure = Err::<(), _>(io::Error::last_os_error()).step("create a PID namespace");
            wire::receive::<wire::Order>(&run)?;
            wire::send(&run, &failure, &[])?;
        }
        _ => {}
    }
    drop(run);
    while let Ok(Some(_)) = rustix::process::wait(WaitOptions::NOHANG) {}
    Ok(())
}
