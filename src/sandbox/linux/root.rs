//! The read-only root that programs see.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};

use crate::sandbox::{BOX, Result, SCRATCH, Step, TMP, View};

const SYSTEM: [&str; 9] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc/alternatives",
    "/etc/ld.so.cache",
];
/// There is no `/dev/zero`, since a shared mapping of it holds memory that is not counted.
const DEVICES: [&str; 3] = ["/dev/null", "/dev/random", "/dev/urandom"];

/// While the root is put together, the machine's own files are under one folder and the new ones under another.
const OLD: &str = "/old";
const NEW: &str = "/new";

pub fn under(folder: &str, path: &Path) -> PathBuf {
    Path::new(folder).join(path.strip_prefix("/").unwrap_or(path))
}

fn tmpfs(target: impl AsRef<Path>) -> io::Result<()> {
    Ok(mount::mount(
        "tmpfs",
        target.as_ref(),
        "tmpfs",
        MountFlags::NOSUID | MountFlags::NODEV,
        c"mode=755,size=1m",
    )?)
}

/// `source` must be free of links, which would now be resolved from the wrong root.
fn bind(source: &Path, target: &Path) -> io::Result<()> {
    let (source, target) = (under(OLD, source), under(NEW, target));
    if source.is_dir() {
        fs::create_dir_all(&target)?;
    } else if !target.exists() {
        fs::create_dir_all(target.parent().unwrap_or(&target))?;
        fs::File::create(&target)?;
    }
    Ok(mount::mount_bind_recursive(source, target)?)
}

fn make_read_only(path: &std::ffi::CStr) -> io::Result<()> {
    let attributes = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: the path and the attributes outlive the call, and the size given is theirs.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            libc::AT_RECURSIVE,
            &raw const attributes,
            size_of_val(&attributes),
        )
    };
    if result == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

fn show_system() -> io::Result<()> {
    for path in SYSTEM.into_iter().chain(DEVICES).map(Path::new) {
        match fs::read_link(under(OLD, path)) {
            Ok(target) if path.parent() == Some(Path::new("/")) => symlink(target, under(NEW, path))?,
            _ if under(OLD, path).exists() => bind(path, path)?,
            _ => {}
        }
    }
    for (name, target) in [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")] {
        symlink(format!("/proc/self/fd{target}"), format!("{NEW}/dev/{name}"))?;
    }
    // The C library keeps semaphores there, which Python's pools of threads need.
    symlink(TMP, format!("{NEW}/dev/shm"))?;
    for folder in [SCRATCH, BOX, TMP] {
        fs::create_dir(under(NEW, Path::new(folder)))?;
    }
    // The kernel mounts a new /proc only where one can already be seen. Each run covers this one.
    bind(Path::new("/proc"), Path::new("/proc"))
}

fn hide(path: &Path) -> io::Result<()> {
    match under(NEW, path) {
        target if target.is_dir() => tmpfs(target),
        target if target.exists() => bind(Path::new("/dev/null"), path),
        _ => Ok(()),
    }
}

/// Builds the root and moves this process into it, leaving no way back to the machine's own.
pub fn enter(view: &View) -> Result<()> {
    mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        .step("make its mounts private")?;
    let stage = || -> io::Result<()> {
        // Any folder would do. The pivot moves this mount away and uncovers it again.
        tmpfs("/dev")?;
        std::env::set_current_dir("/dev")?;
        [OLD, NEW]
            .into_iter()
            .try_for_each(|folder| fs::create_dir(&folder[1..]))?;
        rustix::process::pivot_root(".", &OLD[1..])?;
        tmpfs(NEW)
    };
    stage().step("mount a new root")?;
    show_system().step("show the system's files")?;
    for (source, target) in &view.shown {
        bind(source, target).step(&format!("show {}", source.display()))?;
    }
    for path in &view.hidden {
        // A folder that was made only to lead to a toolchain holds nothing else.
        let is_shown = SYSTEM
            .iter()
            .map(Path::new)
            .chain(view.shown.iter().map(|(source, _)| &**source))
            .any(|shown| path.starts_with(shown));
        if is_shown {
            hide(path).step(&format!("hide {}", path.display()))?;
        }
    }
    make_read_only(c"/new").step("make its root read-only")?;
    let switch = || -> io::Result<()> {
        std::env::set_current_dir(NEW)?;
        rustix::process::pivot_root(".", ".")?;
        mount::unmount(".", UnmountFlags::DETACH)?;
        std::env::set_current_dir("/")
    };
    switch().step("enter its root")
}
