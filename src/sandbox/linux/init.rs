//! PID 1 of a run: fills the box, starts the program, and reports how it ended.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Component, Path};

use rustix::mount::{MountFlags, mount};

use super::filter::Filters;
use super::memory_file;
use super::start::start;
use super::watch::Watch;
use super::wire::{self, Order, Reply};
use crate::sandbox::{BOX, Member, Result, SandboxError, Step};

const PAGE: u64 = 4096;
const MOST_FILES: usize = 8192;

pub fn main(judge: &UnixStream, filters: &Filters) -> ! {
    let sent = match run(judge, filters) {
        Ok((reply, file)) => wire::send(judge, &Result::Ok(reply), file.as_ref().map(File::as_fd).as_slice()),
        Err(error) => wire::send(judge, &Result::<Reply>::Err(error), &[]),
    };
    // SAFETY: `_exit` runs none of the handlers that belong to the helper.
    unsafe { libc::_exit(sent.is_err().into()) }
}

fn run(judge: &UnixStream, filters: &Filters) -> Result<(Reply, Option<File>)> {
    // In a session of its own, `kill(0, …)` reaches nothing outside.
    rustix::process::setsid().step("start a session")?;
    let options = c"subset=pid,hidepid=ptraceable";
    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    mount(
        "proc",
        "/proc",
        "proc",
        flags | MountFlags::NOEXEC | MountFlags::RDONLY,
        options,
    )
    .map_err(|cause| SandboxError::Unavailable {
        step: "mount /proc".into(),
        cause: cause.to_string(),
    })
    .inspect_err(|_| drop(wire::receive::<Order>(judge)))?;

    let (Order { command, bundles }, descriptors) = wire::receive(judge).step("hear from the judge")?;
    let given: u64 = bundles
        .iter()
        .flatten()
        .map(|member| member.length.next_multiple_of(PAGE))
        .sum();
    let files = MOST_FILES + bundles.iter().map(Vec::len).sum::<usize>();
    let options = CString::new(format!(
        "mode=755,size={},nr_inodes={files}",
        given + command.limits.output + PAGE
    ))
    .step("size the box")?;
    mount("tmpfs", BOX, "tmpfs", flags, &*options).step("mount the box")?;
    std::env::set_current_dir(BOX).step("enter the box")?;

    let mut descriptors = descriptors.into_iter();
    let (stdin, stdout) = descriptors
        .next()
        .zip(descriptors.next())
        .ok_or("they are missing")
        .step("take its descriptors")?;
    for (members, file) in bundles.iter().zip(descriptors) {
        unpack(members, &file.into()).step("fill the box")?;
    }
    command
        .collect
        .iter()
        .try_for_each(fs::create_dir_all)
        .step("fill the box")?;

    let (errors, error_writer) = io::pipe().step("make a pipe")?;
    let output = if command.merge_output {
        error_writer.try_clone().map(OwnedFd::from)
    } else {
        stdout.try_clone()
    };
    let streams = [stdin, output.step("copy a descriptor")?, error_writer.into()];
    let mut watch = Watch::new(command.limits, judge, errors, stdout.into())?;
    let started = std::time::Instant::now();
    let filter = if command.limits.processes {
        &filters.with_processes
    } else {
        &filters.threads_only
    };
    let program = start(&command, streams, filter).map_err(|cause| SandboxError::NotStarted {
        program: command.arguments[0].clone(),
        cause: cause.to_string(),
    })?;
    let report = watch.until_end(program, started)?;

    let mut collected = Vec::new();
    let file = command
        .collect
        .map(|folder| pack(&folder, command.limits.output + given, &mut collected))
        .transpose()?;
    Ok((Reply { report, collected }, file))
}

fn unpack(members: &[Member], contents: &File) -> io::Result<()> {
    // The buffer is small, because the program's peak memory starts from this process's size.
    let (mut buffer, mut offset) = ([0; 32 << 10], 0);
    for Member { path, length } in members {
        let path = Path::new(path);
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::other(format!("{} is not a plain path", path.display())));
        }
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o755)
            .open(path)?;
        for start in (0..*length).step_by(buffer.len()) {
            let size = buffer.len().min((length - start) as usize);
            contents.read_exact_at(&mut buffer[..size], offset + start)?;
            file.write_all_at(&buffer[..size], start)?;
        }
        offset += length;
    }
    Ok(())
}

/// Gathers the regular files under `folder`, leaving out hidden ones. Nothing is running any more.
fn pack(folder: &str, mut room: u64, members: &mut Vec<Member>) -> Result<File> {
    let mut bundle = memory_file(None)?;
    let walk = walkdir::WalkDir::new(folder)
        .follow_root_links(false)
        .min_depth(1)
        .max_depth(16)
        .sort_by_file_name();
    let entries = walk
        .into_iter()
        .filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    for entry in entries.flatten().filter(|entry| entry.file_type().is_file()) {
        // A file with holes, or with many names, can claim far more than the box holds.
        let length = io::copy(
            &mut File::open(entry.path()).step("collect files")?.take(room),
            &mut bundle,
        )
        .step("collect files")?;
        room -= length;
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        members.push(Member {
            path: path.to_string_lossy().into(),
            length,
        });
    }
    Ok(bundle)
}
