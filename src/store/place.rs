//! What a problems folder is known by, so that an old copy of it is never taken for the live one.

use std::path::{Path, PathBuf};

use crate::config::Database;

/// The path with no links in it, as far as it exists.
fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_default();
    let resolved = |start: &Path| {
        Some(
            start
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(start).ok()?)
                .components()
                .collect(),
        )
    };
    path.ancestors().find_map(resolved).unwrap_or_default()
}

/// A server is shared by many machines, so the host counts. A file's site may be moved as a whole,
/// so there it is the path from the file's folder.
pub fn place_of(problems: &Path, database: &Database) -> String {
    let problems = real(problems);
    match database {
        Database::Postgres(_) => format!(
            "{}:{}",
            gethostname::gethostname().to_string_lossy(),
            problems.display()
        ),
        Database::Sqlite(file) => {
            let folder = real(
                file.parent()
                    .filter(|folder| *folder != Path::new(""))
                    .unwrap_or(Path::new(".")),
            );
            let shared = folder
                .components()
                .zip(problems.components())
                .take_while(|(a, b)| a == b)
                .count();
            let up: PathBuf = folder.components().skip(shared).map(|_| "..").collect();
            let down: PathBuf = problems.components().skip(shared).collect();
            up.join(down).to_string_lossy().into()
        }
    }
}

/// A place as a person would look for it.
pub fn describe_place(place: &str, database: &Database) -> String {
    match database {
        Database::Postgres(_) => place.into(),
        Database::Sqlite(file) => real(&file.with_file_name(place)).display().to_string(),
    }
}
