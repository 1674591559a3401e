//! Finds the site that a command is run in, from any folder within it.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{DEFAULT_DATABASE, DEFAULT_PROBLEMS, FILE_NAME};

/// The working folder and those above it, each as a path from the working folder. A folder that
/// anyone may write to is passed over, since its settings could make judged run anyone's programs.
fn folders_upwards() -> Vec<PathBuf> {
    let depth = std::env::current_dir().map_or(0, |here| here.ancestors().count() - 1);
    let is_shared = |folder: &Path| {
        folder
            .metadata()
            .is_ok_and(|folder| folder.permissions().mode() & 0o002 != 0)
    };
    let above = (1..=depth).map(|steps| std::iter::repeat_n("..", steps).collect::<PathBuf>());
    [PathBuf::new()]
        .into_iter()
        .chain(above.filter(|folder| !is_shared(folder)))
        .collect()
}

/// The nearest folder that is a site, as a path from the working folder.
pub fn find() -> Option<PathBuf> {
    let folders = folders_upwards();
    let has_database = |folder: &&PathBuf| folder.join(DEFAULT_DATABASE).is_file();
    let has_problems = |folder: &&PathBuf| folder.join(DEFAULT_PROBLEMS).is_dir();
    let is_whole = |folder: &&PathBuf| folder.join(FILE_NAME).is_file() || has_database(folder) && has_problems(folder);
    // A site needs no settings, and one that is new or has just been restored has only one of its parts.
    let partial = || {
        folders
            .first()
            .filter(has_problems)
            .or_else(|| folders.iter().find(has_database))
    };
    folders.iter().find(is_whole).or_else(partial).cloned()
}
