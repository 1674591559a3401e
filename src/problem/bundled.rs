//! The configuration and problems that are built into the binary, for `judged init`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::error::{FolderFault, io_fault};
use crate::config;

static PROBLEMS: Dir = include_dir!("$CARGO_MANIFEST_DIR/problems");
const CONFIG: &str = include_str!("../../config.toml");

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
    fs::create_dir_all(&problems).map_err(io_fault(&problems))?;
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
    place(folder.join(config::FILE_NAME), &|path| fs::File::create_new(path)?.write_all(CONFIG.as_bytes()))?;
    for problem in PROBLEMS.dirs() {
        place(problems.join(problem.path()), &|path| {
            let hidden = tempfile::tempdir_in(&problems)?;
            problem.extract(hidden.path())?;
            fs::rename(hidden.path().join(problem.path()), path)
        })?;
    }
    Ok(installed)
}
