//! Turns source files into something that runs in the sandbox, by the recipes in the config.
//!
//! Everything here blocks. A toolchain is found and tried on first use, so a failure to compile
//! afterwards is the source's own.

mod build;
mod cache;
mod java;
mod toolchain;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::config::{Config, Database, Languages};
use crate::model::ContentHash;
use crate::sandbox::{Sandbox, SandboxError};

pub use build::{Built, Compiled, Invocation, SourceFile, Sources};
pub use cache::Cache;
pub use toolchain::Toolchain;

/// The language of a folder with its own `build` and `run` scripts.
pub const SCRIPTS: &str = "scripts";

pub type MustStop<'a> = &'a (dyn Fn() -> bool + Sync);

#[derive(Debug, Clone, thiserror::Error)]
pub enum LanguageError {
    /// Another machine, or this one once it is mended, may well run it.
    #[error("{language} cannot be run here: {cause}")]
    Unavailable { language: String, cause: String },
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
}

pub type Result<T> = std::result::Result<T, LanguageError>;

/// Values that are costly to make, each made by one thread while the others that want it wait.
pub struct Once<K, V>(Mutex<HashMap<K, Arc<Mutex<Option<V>>>>>);

impl<K, V> Default for Once<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: std::hash::Hash + Eq, V: Clone> Once<K, V> {
    const MOST: usize = 64;

    /// A failure is not kept.
    pub fn get<E>(&self, key: K, make: impl FnOnce() -> std::result::Result<V, E>) -> std::result::Result<V, E> {
        let cell = {
            let mut cells = self.0.lock().expect("nothing panics while holding the cells");
            if cells.len() >= Self::MOST && !cells.contains_key(&key) {
                cells.retain(|_, cell| Arc::strong_count(cell) > 1);
            }
            cells.entry(key).or_default().clone()
        };
        let mut cell = cell.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        match &*cell {
            Some(value) => Ok(value.clone()),
            None => Ok(cell.insert(make()?).clone()),
        }
    }
}

/// The toolchains of this machine, and the sandbox that they run in.
pub struct Toolbox {
    pub languages: Languages,
    pub cache: Cache,
    sandbox: std::sync::LazyLock<Sandbox>,
    /// The judge's own files, which no box may show.
    private: Vec<PathBuf>,
    toolchains: Once<String, Arc<Toolchain>>,
    builds: Once<ContentHash, Compiled>,
    preparations: Once<ContentHash, ()>,
}

impl Toolbox {
    pub fn new(config: &Config) -> Self {
        let mut private = vec![config.problems.clone(), config.cache.clone()];
        private.extend(config.file.clone());
        if let Database::Sqlite(file) = &config.database {
            private.extend(std::path::absolute(file).ok().and_then(|file| Some(file.parent()?.into())));
        }
        Self {
            languages: config.languages.clone(),
            cache: Cache::new(config.cache.clone()),
            sandbox: std::sync::LazyLock::new(Sandbox::default),
            private,
            toolchains: Once::default(),
            builds: Once::default(),
            preparations: Once::default(),
        }
    }

    /// The language of a program's files, or why none can be told.
    pub fn language_of(&self, files: &[SourceFile]) -> std::result::Result<String, String> {
        if files.iter().any(|file| matches!(&*file.path, "build" | "run")) {
            return Ok(SCRIPTS.into());
        }
        let mut found: Vec<_> = files.iter().filter_map(|file| self.languages.of_file(&file.path)).collect();
        found.sort_unstable();
        found.dedup();
        let first_line = |file: &SourceFile| {
            file.bytes.split(|&byte| byte == b'\n').next().map(String::from_utf8_lossy).unwrap_or_default().into_owned()
        };
        match found[..] {
            ["python3"]
                if files.iter().map(first_line).any(|line| line.starts_with("#!") && line.contains("python2")) =>
            {
                Ok("python2".into())
            }
            [language] => Ok(language.into()),
            ["c", "cpp"] => Ok("cpp".into()),
            [] => Err(format!(
                "no language has the extension of {}",
                crate::text::listed(files.iter().map(|file| &file.path))
            )),
            _ => Err(format!("its files are in several languages: {}", found.join(", "))),
        }
    }
}
