//! A class's hand-ins, and asking for submissions to be judged again.

use std::io;
use std::path::{Path, PathBuf};

use super::hand_in::{HandIn, Prepared, Refusal};
use super::{Result, Service};
use crate::config::Config;
use crate::model::Filter;
use crate::problem::Revision;
use crate::store::Selection;
use crate::upload::FilesError;
use crate::upload::names::{answer_stem, archive_stem, is_litter};

/// One user's hand-in, in a folder of them.
pub struct Entry {
    pub name: String,
    path: PathBuf,
    kind: std::fs::FileType,
}

/// The entries of a folder of hand-ins, in natural order.
pub fn class_entries(folder: &Path) -> Result<Vec<Entry>> {
    let entry = |entry: io::Result<std::fs::DirEntry>| {
        let entry = entry?;
        Ok(Entry {
            name: entry.file_name().to_string_lossy().into(),
            path: entry.path(),
            kind: entry.file_type()?,
        })
    };
    let entries: io::Result<Vec<_>> = std::fs::read_dir(folder).and_then(|entries| entries.map(entry).collect());
    let mut entries = entries.map_err(|source| FilesError::Unreadable {
        name: folder.display().to_string(),
        source,
    })?;
    entries.retain(|entry| !is_litter(&entry.name));
    entries.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
    Ok(entries)
}

impl Entry {
    /// Its name without an extension that judged knows, so that `j.doe` stays whole.
    fn user(&self, config: &Config) -> &str {
        let stem = archive_stem(&self.name)
            .or_else(|| answer_stem(&self.name))
            .or_else(|| {
                config
                    .languages
                    .of_file(&self.name)
                    .and(Some(self.name.rsplit_once('.')?.0))
            });
        stem.filter(|_| self.kind.is_file()).unwrap_or(&self.name)
    }

    pub fn prepare(
        &self,
        config: &Config,
        revision: &Revision,
        test: Option<String>,
        language: Option<String>,
    ) -> Result<Prepared> {
        if !self.kind.is_file() && !self.kind.is_dir() {
            return Err(Refusal::OnlyLinks(crate::text::listed([&self.name])).into());
        }
        let mut hand_in = HandIn {
            test,
            language,
            own_name: self.name.clone(),
            ..HandIn::new(config, self.user(config).parse()?)
        };
        hand_in.intake.add_path(&self.path, &self.name)?;
        hand_in.prepare(revision)
    }
}

impl Service {
    /// Queues the submissions with these ids, or else all that pass the filter. Says how many.
    pub async fn rejudge(&self, ids: &[String], filter: Filter, all_tests: bool) -> Result<u64> {
        if ids.is_empty() && filter.problem.is_none() && filter.user.is_none() && filter.verdict.is_none() {
            return Err(super::Error::Usage(
                "say what to rejudge: ids, a problem, a user or a verdict".into(),
            ));
        }
        let mut selection = Selection {
            serials: Vec::new(),
            filter: self.checked(filter).await?,
        };
        for id in ids {
            selection.serials.push(self.find_submission(id).await?);
        }
        selection.serials.sort();
        selection.serials.dedup();
        Ok(self.store.rejudge(&selection, all_tests).await?)
    }
}
