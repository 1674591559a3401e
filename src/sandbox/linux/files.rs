//! The part of a run's file system that can be written. It is one tmpfs, so one limit holds for all of it.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt, symlink};
use std::path::{Component, Path};

use rustix::mount::{MountFlags, mount, mount_bind, mount_bind_recursive};

use crate::sandbox::{BOX, Member, MemberKind, SCRATCH, TMP};

const PAGE: u64 = 4096;
const MOST_FILES: usize = 8192;
const DEEPEST: usize = 32;

fn in_scratch(path: impl AsRef<Path>) -> std::path::PathBuf {
    super::root::under(SCRATCH, path.as_ref())
}

/// Makes the empty folders, with `room` for new files beside the `given` ones.
pub fn mount_scratch(given: &[&Member], room: u64) -> io::Result<()> {
    let taken: u64 = given.iter().map(|member| member.length.next_multiple_of(PAGE)).sum();
    let size = taken + room + PAGE;
    let options = CString::new(format!("mode=755,size={size},nr_inodes={}", MOST_FILES + given.len()))?;
    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    mount("tmpfs", SCRATCH, "tmpfs", flags, &*options)?;
    fs::create_dir(in_scratch(BOX))?;
    mount_bind(in_scratch(BOX), BOX)?;

    fs::create_dir(in_scratch(TMP))?;
    // A toolchain may lie under the folder that is about to be covered.
    for shown in fs::read_dir(TMP)? {
        let shown = shown?.path();
        let target = in_scratch(&shown);
        if shown.is_dir() {
            fs::create_dir(&target)?;
        } else {
            File::create(&target)?;
        }
        mount_bind_recursive(&shown, target)?;
    }
    Ok(mount_bind_recursive(in_scratch(TMP), TMP)?)
}

/// How many bytes the files take, and how many more they may.
pub fn used_and_free() -> (u64, u64) {
    rustix::fs::statvfs(SCRATCH).map_or((0, u64::MAX), |space| {
        let used = space.f_blocks - space.f_bfree;
        (used * space.f_frsize, space.f_bfree * space.f_frsize)
    })
}

fn write_file(path: &Path, contents: &File, offset: u64, length: u64) -> io::Result<()> {
    // The buffer is small, because the program's peak memory starts from this process's size.
    let mut buffer = [0; 32 << 10];
    let mut options = File::options();
    let file = options.write(true).create(true).truncate(true).mode(0o755).open(path)?;
    for start in (0..length).step_by(buffer.len()) {
        let size = buffer.len().min((length - start) as usize);
        contents.read_exact_at(&mut buffer[..size], offset + start)?;
        file.write_all_at(&buffer[..size], start)?;
    }
    Ok(())
}

/// A later file replaces an earlier one, also where one of them wants a folder by that name.
fn clear_the_way(path: &Path) -> io::Result<()> {
    match path.ancestors().find(|path| path.symlink_metadata().is_ok()) {
        Some(obstacle) if !obstacle.is_dir() => fs::remove_file(obstacle),
        Some(obstacle) if obstacle == path => fs::remove_dir_all(obstacle),
        _ => Ok(()),
    }
}

pub fn unpack(folder: &str, members: &[Member], contents: &File) -> io::Result<()> {
    let mut offset = 0;
    for Member { path, kind, length } in members {
        if !Path::new(path)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return Err(io::Error::other(format!("{path} is not a plain path")));
        }
        let path = Path::new(folder).join(path);
        let make = || {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            match kind {
                MemberKind::File => write_file(&path, contents, offset, *length),
                MemberKind::Folder => fs::create_dir_all(&path),
                MemberKind::Link => {
                    let mut target = vec![0; *length as usize];
                    contents.read_exact_at(&mut target, offset)?;
                    symlink(std::ffi::OsStr::from_bytes(&target), &path)
                }
            }
        };
        make().or_else(|_| clear_the_way(&path).and_then(|()| make()))?;
        offset += length;
    }
    Ok(())
}

/// Appends what is under `folder` to `contents`, up to `room` bytes. Nothing is running any more.
pub fn pack(folder: &str, mut room: u64, mut contents: &File) -> io::Result<Vec<Member>> {
    let mut members = Vec::new();
    let walk = walkdir::WalkDir::new(folder).follow_root_links(false).min_depth(1);
    for entry in walk.max_depth(DEEPEST).sort_by_file_name().into_iter().flatten() {
        let (kind, length) = if entry.file_type().is_file() {
            // A file with holes, or with many names, can claim far more than the box holds.
            let length = io::copy(&mut File::open(entry.path())?.take(room), &mut contents)?;
            room -= length;
            (MemberKind::File, length)
        } else if entry.file_type().is_symlink() {
            let target = fs::read_link(entry.path())?.into_os_string();
            contents.write_all(target.as_bytes())?;
            (MemberKind::Link, target.len() as u64)
        } else if entry.file_type().is_dir() {
            (MemberKind::Folder, 0)
        } else {
            continue;
        };
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        members.push(Member {
            path: path.to_string_lossy().into(),
            kind,
            length,
        });
    }
    Ok(members)
}
