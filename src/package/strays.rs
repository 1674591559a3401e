//! Names the files of a folder that nothing has read, since their author may think that they count.

use std::collections::{BTreeSet, HashSet};

use super::error::FolderFault;
use super::reader::Reader;
use crate::text::{listed, near_miss, split_last, strip_suffix};

/// Without one of these, the problem would be judged otherwise than its author thinks.
const DECISIVE_FOLDERS: [&str; 4] = ["output_validator", "output_validators", "include", "data/secret"];
const FOR_PEOPLE: [&str; 6] = [
    "statement/",
    "problem_statement/",
    "solution/",
    "readme",
    "license",
    "licence",
];
/// What the package format lets stand beside a test, for people.
const NOTES_ON_TESTS: [&str; 7] = [".desc", ".hint", ".interaction", ".png", ".jpg", ".jpeg", ".svg"];

fn is_for_people(path: &str) -> bool {
    let lower = path.to_lowercase();
    FOR_PEOPLE.iter().any(|start| lower.starts_with(start))
        || path.starts_with("data/") && strip_suffix(path, &NOTES_ON_TESTS).is_some()
}

/// The folders that hold a path, from the top, each with a slash at its end.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..=slash])
}

impl Reader<'_> {
    /// Refuses a folder whose name is nearly that of one which decides verdicts, and which is missing.
    pub fn refuse_misspelt_folders(&self) -> Result<(), FolderFault> {
        let all = self.entries.keys().flat_map(|path| folders_above(path).take(2));
        let folders: BTreeSet<_> = all.map(|folder| folder.trim_end_matches('/')).collect();
        for folder in folders.iter().filter(|folder| !DECISIVE_FOLDERS.contains(folder)) {
            let (parent, name) = split_last(folder);
            let missing = DECISIVE_FOLDERS.iter().filter(|known| !folders.contains(*known));
            let beside = missing
                .map(|known| split_last(known))
                .filter(|(above, _)| *above == parent);
            let is_read = self.under(folder).iter().any(|(_, entry)| self.was_read(&entry.path));
            if let Some(meant) = near_miss(name, beside.map(|(_, name)| name)).filter(|_| !is_read) {
                return Err(self.invalid(
                    folder,
                    format!("nothing reads a folder of this name; did you mean `{meant}`?"),
                ));
            }
        }
        Ok(())
    }

    pub fn warn_of_strays(&self) {
        let paths = self.entries.keys().copied();
        let (read, unread): (Vec<_>, Vec<_>) = paths.partition(|path| self.was_read(path));
        let read_folders: HashSet<_> = read.into_iter().flat_map(folders_above).collect();
        let outermost = |path| {
            folders_above(path)
                .find(|folder| !read_folders.contains(folder))
                .unwrap_or(path)
        };
        let strays: BTreeSet<_> = unread
            .into_iter()
            .filter(|path| !is_for_people(path))
            .map(outermost)
            .collect();
        let (in_data, others): (Vec<_>, Vec<_>) = strays.into_iter().partition(|path| path.starts_with("data/"));
        if !in_data.is_empty() {
            self.warn(format!(
                "these are not taken for tests, and are ignored: {}",
                listed(in_data)
            ));
        }
        if !others.is_empty() {
            self.warn(format!(
                "judged has no use for these, and ignores them: {}",
                listed(others)
            ));
        }
    }
}
