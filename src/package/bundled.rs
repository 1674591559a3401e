//! The configuration and problems that are built into the binary, for `judged init`.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::error::{FolderFault, io_fault};
use crate::config;

static PROBLEMS: Dir = include_dir!("$CARGO_MANIFEST_DIR/problems");
static TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/package/template");
const CONFIG: &str = include_str!("../../config.toml");

/// For tests that came with no settings.
pub const PLAIN_MANIFEST: &str = "accepts = [\"programs\"]\n\n[limits]\ntime_ms = 2000\nmemory_mib = 256\n";

/// The files of a small working problem to edit.
pub fn template() -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    let mut folders = vec![&TEMPLATE];
    while let Some(folder) = folders.pop() {
        files.extend(
            folder
                .files()
                .map(|file| (file.path().to_string_lossy().into(), file.contents().into())),
        );
        folders.extend(folder.dirs());
    }
    files
}

/// Makes the problems folder if need be, and shuts other users out of it, since it holds every answer.
pub fn make_private_folder(problems: &Path) -> io::Result<()> {
    fs::create_dir_all(problems)?;
    let mode = problems.metadata()?.permissions().mode();
    if mode & 0o007 == 0 {
        return Ok(());
    }
    match fs::set_permissions(problems, fs::Permissions::from_mode(mode & !0o007)) {
        // It is another user's folder, and theirs to decide about.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        outcome => outcome,
    }
}

/// What [`install`] did.
#[derive(Debug, Default, serde::Serialize)]
pub struct Installed {
    pub written: Vec<PathBuf>,
    pub kept: Vec<PathBuf>,
}

/// Writes whatever is not there yet. A problem that exists is left whole, so that tests which
/// were removed from it stay removed.
pub fn install(folder: &Path) -> Result<Installed, FolderFault> {
    let problems = folder.join("problems");
    make_private_folder(&problems).map_err(io_fault(&problems))?;
    let mut installed = Installed::default();
    let mut place = |path: PathBuf, write: &dyn Fn(&Path) -> io::Result<()>| {
        if path.symlink_metadata().is_ok() {
            installed.kept.push(path);
        } else {
            write(&path).map_err(io_fault(&path))?;
            installed.written.push(path);
        }
        Ok::<(), FolderFault>(())
    };
    place(folder.join(config::FILE_NAME), &|path| {
        fs::File::create_new(path)?.write_all(CONFIG.as_bytes())
    })?;
    for problem in PROBLEMS.dirs() {
        place(problems.join(problem.path()), &|path| {
            let hidden = tempfile::tempdir_in(&problems)?;
            problem.extract(hidden.path())?;
            fs::rename(hidden.path().join(problem.path()), path)
        })?;
    }
    Ok(installed)
}
