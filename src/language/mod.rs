//! Turns source files into something that runs in the sandbox, by the recipes in the config.
//!
//! Everything here blocks. A toolchain is found and tried on first use, so a failure to compile
//! afterwards is the source's own.

mod build;
mod cache;
mod choice;
mod entry;
mod highlight;
mod java;
mod prepare;
mod recipe;
mod role;
mod run;
mod syntax;
mod toolchain;
mod workspace;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use quick_cache::sync::Cache;

use crate::model::ContentHash;
use crate::sandbox::{Sandbox, SandboxError};

pub use build::{Built, Compiled, SourceFile, Sources};
pub use cache::DiskCache;
pub use choice::NoLanguage;
pub use entry::EntryError;
pub use highlight::{Highlight, Lexeme};
pub use recipe::Languages;
pub use run::Invocation;
pub use toolchain::Toolchain;

/// How many toolchains, builds and preparations are kept in memory.
const KEPT: usize = 48;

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

/// The toolchains of this machine, and the sandbox that they run in.
pub struct Toolbox {
    pub languages: Languages,
    pub cache: DiskCache,
    sandbox: LazyLock<Sandbox>,
    problems: PathBuf,
    private: Vec<PathBuf>,
    toolchains: Cache<String, Arc<Toolchain>>,
    builds: Cache<ContentHash, Arc<Built>>,
    /// Whether each worked.
    preparations: Cache<ContentHash, bool>,
    /// By the toolchain's identity.
    modules: Cache<ContentHash, Arc<HashSet<String>>>,
}

impl Toolbox {
    /// No sandbox shows the `problems` folder, what is linked into it, or the `private` paths.
    pub fn new(languages: Languages, cache: &Path, problems: &Path, private: Vec<PathBuf>) -> Self {
        Self {
            languages,
            cache: DiskCache::new(cache.into()),
            sandbox: LazyLock::new(Sandbox::default),
            problems: problems.into(),
            private,
            toolchains: Cache::new(KEPT),
            builds: Cache::new(KEPT),
            preparations: Cache::new(KEPT),
            modules: Cache::new(KEPT),
        }
    }
}
