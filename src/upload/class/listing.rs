//! The top of a folder or an archive that holds a whole class's work.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::content::Content;
use crate::upload::names::is_litter;
use crate::upload::{FilesError, Intake, unreadable};

#[derive(Clone)]
pub enum Source {
    OnDisk(PathBuf, fs::FileType),
    /// Members of an archive, by what follows the entry's name in their paths. A file is one member, with nothing there.
    Members(Vec<(String, Content)>),
}

/// A file or a folder.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    source: Source,
}

fn in_order(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
    entries
}

pub fn of_folder(folder: &Path) -> Result<Vec<Entry>, FilesError> {
    let entry = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        Ok(Entry {
            name: entry.file_name().to_string_lossy().into(),
            source: Source::OnDisk(entry.path(), entry.file_type()?),
        })
    };
    let entries: io::Result<Vec<_>> = fs::read_dir(folder).and_then(|entries| entries.map(entry).collect());
    let mut entries = entries.map_err(unreadable(&folder.display().to_string()))?;
    entries.retain(|entry| !is_litter(&entry.name));
    Ok(in_order(entries))
}

/// Each path starts with `/`.
pub fn of_members(members: Vec<(String, Content)>) -> Vec<Entry> {
    let mut by_name: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for (path, content) in members {
        let path = path.trim_start_matches('/');
        let (name, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        by_name.entry(name.into()).or_default().push((rest.into(), content));
    }
    let entry = |(name, members)| Entry {
        name,
        source: Source::Members(members),
    };
    in_order(by_name.into_iter().map(entry).collect())
}

impl Entry {
    pub fn is_folder(&self) -> bool {
        match &self.source {
            Source::OnDisk(_, kind) => kind.is_dir(),
            Source::Members(members) => members.iter().all(|(rest, _)| !rest.is_empty()),
        }
    }

    /// Of a folder.
    pub fn children(&self) -> Result<Vec<Self>, FilesError> {
        match &self.source {
            Source::OnDisk(path, _) => of_folder(path),
            Source::Members(members) => Ok(of_members(members.clone())),
        }
    }

    /// An entry that is a link is not followed, since it could lead to another user's work.
    pub fn read_into(&self, intake: &mut Intake, name: &str) -> Result<(), FilesError> {
        match &self.source {
            Source::OnDisk(path, kind) if kind.is_file() || kind.is_dir() => intake.add_path(path, name),
            Source::OnDisk(..) => {
                intake.not_followed.push(self.name.clone());
                Ok(())
            }
            Source::Members(members) => members
                .iter()
                .try_for_each(|(rest, content)| intake.add_content(content, &format!("{name}{rest}"))),
        }
    }
}
