//! A zip of the inputs that a viewer may see, made once and kept in the cache.

use std::fs::File;
use std::io::{self, BufWriter};
use std::sync::Arc;

use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Catalog, Result};
use crate::app::policy::Viewer;
use crate::app::{CacheError, off_thread};
use crate::language::DiskCache;
use crate::model::ContentHash;
use crate::problem::Revision;

/// A revision has one archive with the real input of each test, and perhaps another for submitters.
fn key_of_archive(revision: ContentHash, is_complete: bool) -> ContentHash {
    DiskCache::key(&("inputs", revision, is_complete))
}

impl Catalog {
    /// The keys of the archives that may be asked for now.
    pub(in crate::app) async fn current_archives(&self) -> Result<Vec<ContentHash>> {
        let rows = self.store.problems().await?.into_iter().filter(|row| !row.withdrawn);
        let keys = rows.flat_map(|row| [true, false].map(|is_complete| key_of_archive(row.hash, is_complete)));
        Ok(keys.collect())
    }

    pub async fn inputs_for(&self, viewer: &Viewer, revision: &Revision) -> Result<File> {
        let problem = &revision.problem;
        let inputs = problem
            .tests
            .iter()
            .filter_map(|test| Some((&test.name, viewer.downloadable_input(problem, test)?)));
        let inputs: Vec<_> = inputs.collect();
        let cache = &self.judge.toolbox.cache;
        let real_inputs = problem.tests.iter().map(|test| (&test.name, test.input));
        let key = key_of_archive(revision.hash, real_inputs.eq(inputs.iter().copied()));
        if let Some(file) = cache.file(key) {
            return Ok(file);
        }
        let zipping = self.zipping.get_or_insert_with(&key, || Result::Ok(Arc::default()))?;
        let _turn = zipping.lock().await;
        if let Some(file) = cache.file(key) {
            return Ok(file);
        }
        let mut zip = ZipWriter::new(BufWriter::new(cache.staging_file().map_err(CacheError)?));
        for (name, input) in inputs {
            let path = format!("{name}.in");
            let content = self.store.content(input).await?;
            let add = move || {
                zip.start_file(path, SimpleFileOptions::default().compression_level(Some(1)))?;
                content.write_to(&mut zip).map(|()| zip)
            };
            zip = off_thread(add).await.map_err(CacheError)?;
        }
        let judge = self.judge.clone();
        let keep = move || -> io::Result<File> { judge.toolbox.cache.put_file(key, zip.finish()?.into_inner()?) };
        Ok(off_thread(keep).await.map_err(CacheError)?)
    }
}
