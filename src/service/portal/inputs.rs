//! A zip of the inputs that a viewer may see, made once and kept in the cache.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Portal, Viewer};
use crate::language::DiskCache;
use crate::problem::{Revision, Test};
use crate::service::{Error, Result, off_thread};

impl Portal {
    pub async fn inputs(&self, viewer: &Viewer, revision: &Revision) -> Result<File> {
        let problem = &revision.problem;
        let is_seen = |test: &&Test| viewer.sees_input(problem, test);
        let tests: Vec<_> = problem
            .tests
            .iter()
            .filter(is_seen)
            .map(|test| (&test.name, test.input))
            .collect();
        let (cache, key) = (&self.service.toolbox.cache, DiskCache::key(&("inputs", &tests)));
        if let Some(file) = cache.file(key) {
            return Ok(file);
        }
        let _turn = self.zipping.lock().await;
        if let Some(file) = cache.file(key) {
            return Ok(file);
        }
        let mut zip = ZipWriter::new(BufWriter::new(cache.staging_file().map_err(Error::Cache)?));
        for (name, input) in tests {
            let (name, bytes) = (format!("{name}.in"), self.service.store.content(input).await?);
            let add = move || {
                zip.start_file(name, SimpleFileOptions::default().compression_level(Some(1)))?;
                zip.write_all(&bytes).map(|()| zip)
            };
            zip = off_thread(add).await.map_err(Error::Cache)?;
        }
        let service = self.service.clone();
        let keep = move || -> io::Result<File> { service.toolbox.cache.put_file(key, zip.finish()?.into_inner()?) };
        off_thread(keep).await.map_err(Error::Cache)
    }
}
