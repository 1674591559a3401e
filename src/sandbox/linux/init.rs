//! PID 1 of a run: fills the box, starts the program, and reports how it ended.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::mount::{MountFlags, mount};
use rustix::process::Signal;

use super::filter::Filters;
use super::start::start;
use super::watch::Watch;
use super::wire::{self, Order, Reply};
use super::{files, memory_file};
use crate::sandbox::{Result, SandboxError, Step};
use crate::shortage::lacks_resources;

pub fn main(judge: &UnixStream, filters: &Filters) -> ! {
    let sent = match run(judge, filters) {
        Ok((reply, file)) => wire::send(judge, &Result::Ok(reply), file.as_ref().map(File::as_fd).as_slice()),
        Err(error) => wire::send(judge, &Result::<Reply>::Err(error), &[]),
    };
    // SAFETY: `_exit` runs none of the handlers that belong to the helper.
    unsafe { libc::_exit(sent.is_err().into()) }
}

fn mount_proc() -> Result<()> {
    let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC | MountFlags::RDONLY;
    let mounted = mount("proc", "/proc", "proc", flags, c"subset=pid,hidepid=ptraceable");
    mounted.map_err(|cause| SandboxError::Unavailable {
        step: "mount /proc".into(),
        cause: cause.to_string(),
    })
}

fn fill_box(order: &Order, contents: impl Iterator<Item = OwnedFd>) -> io::Result<()> {
    for ((folder, members), contents) in order.bundles.iter().zip(contents) {
        files::unpack(folder, members, &contents.into())?;
    }
    let command = &order.command;
    command.collect.iter().try_for_each(fs::create_dir_all)?;
    fs::create_dir_all(&command.working_folder)?;
    std::env::set_current_dir(&command.working_folder)
}

fn run(judge: &UnixStream, filters: &Filters) -> Result<(Reply, Option<File>)> {
    // Only so can the judge end an init that has been stopped.
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL)).step("tie itself to its helper")?;
    // In a session of its own, `kill(0, …)` reaches nothing outside.
    rustix::process::setsid().step("start a session")?;
    // The judge reads no reply until its order has been taken.
    let has_proc = mount_proc();
    let (order, descriptors) = wire::receive::<Order>(judge).step("hear from the judge")?;
    has_proc?;

    let command = &order.command;
    let given: Vec<_> = order.bundles.iter().flat_map(|(_, members)| members).collect();
    files::mount_scratch(&given, command.limits.output).step("mount the box")?;
    let mut descriptors = descriptors.into_iter();
    let streams = descriptors.next().zip(descriptors.next());
    let (stdin, stdout) = streams.ok_or_else(|| SandboxError::failed("take its descriptors", "they are missing"))?;
    fill_box(&order, descriptors).step("fill the box")?;

    let (errors, error_writer) = io::pipe().step("make a pipe")?;
    let output = if command.merge_output {
        error_writer.try_clone().map(OwnedFd::from)
    } else {
        stdout.try_clone()
    };
    let streams = [stdin, output.step("copy a descriptor")?, error_writer.into()];
    let mut watch = Watch::new(command.limits, judge, filters, errors, stdout.into())?;
    let started = std::time::Instant::now();
    let filter = filters.for_run(command.limits);
    let program = start(command, streams, filter).map_err(|cause| match lacks_resources(&cause) {
        true => SandboxError::shortage("start a program", cause),
        false => SandboxError::NotStarted {
            program: command.arguments[0].clone(),
            cause: cause.to_string(),
        },
    })?;
    let mut reply = Reply {
        report: watch.until_end(program, started)?,
        collected: Vec::new(),
    };

    let Some(folder) = &command.collect else {
        return Ok((reply, None));
    };
    let contents = memory_file(None)?;
    let room = command.limits.output + given.iter().map(|member| member.length).sum::<u64>();
    reply.collected = files::pack(folder, room, &contents).step("collect files")?;
    Ok((reply, Some(contents)))
}
