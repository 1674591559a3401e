//! A zip of the inputs that a viewer may see, made once and kept in the cache.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Catalog, Result};
use crate::app::policy::Viewer;
use crate::app::{CacheError, off_thread};
use crate::language::DiskCache;
use crate::problem::Revision;

impl Catalog {
    pub async fn inputs_for(&self, viewer: &Viewer, revision: &Revision) -> Result<File> {
        let problem = &revision.problem;
        let inputs = problem
            .tests
            .iter()
            .filter_map(|test| Some((&test.name, viewer.downloadable_input(problem, test)?)));
        let inputs: Vec<_> = inputs.collect();
        let cache = &self.judge.toolbox.cache;
        let key = DiskCache::key(&("inputs", &inputs));
        if let Some(file) = cache.file(key) {
            return Ok(file);
        }
        let _turn = self.zipping.lock().await;
        if let Some(file) = cache.file(key) {
            return Ok(file);
        }
        let mut zip = ZipWriter::new(BufWriter::new(cache.staging_file().map_err(CacheError)?));
        for (name, input) in inputs {
            let path = format!("{name}.in");
            let bytes = self.store.content(input).await?;
            let add = move || {
                zip.start_file(path, SimpleFileOptions::default().compression_level(Some(1)))?;
                zip.write_all(&bytes).map(|()| zip)
            };
            zip = off_thread(add).await.map_err(CacheError)?;
        }
        let judge = self.judge.clone();
        let keep = move || -> io::Result<File> { judge.toolbox.cache.put_file(key, zip.finish()?.into_inner()?) };
        Ok(off_thread(keep).await.map_err(CacheError)?)
    }
}
