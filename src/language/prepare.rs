//! What is done once for a toolchain: trying it, filling its compiler's cache, and listing its modules.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::recipe::Preparation;
use super::run::GENEROUS;
use super::{DiskCache, Invocation, LanguageError, MustStop, Result, SourceFile, Sources, Toolbox, Toolchain};
use crate::content::Content;
use crate::sandbox::{End, RunLimits, SandboxError, View};
use crate::shortage::is_shortage;

fn in_shell(script: &str) -> [String; 4] {
    ["sh", "-ec", script, "{tool}"].map(String::from)
}

impl Toolbox {
    /// What the compiler sees while it compiles these files.
    pub(super) fn view_for(&self, toolchain: &Toolchain, files: &[SourceFile], must_stop: MustStop) -> Result<View> {
        let is_wanted = |preparation: &&Preparation| {
            let mut sources = files.iter();
            sources.any(|file| memchr::memmem::find(&file.bytes, preparation.when.as_bytes()).is_some())
        };
        let mut view = toolchain.view.clone();
        if let Some(preparation) = toolchain.recipe.prepare.as_ref().filter(is_wanted) {
            let folder = self.prepared(toolchain, preparation, must_stop)?;
            view.shown.extend(folder.map(|folder| (folder, "/cache".into())));
        }
        Ok(view)
    }

    /// The folder that a preparation made. Without one, the compiler must do as best it can.
    fn prepared(
        &self,
        toolchain: &Toolchain,
        preparation: &Preparation,
        must_stop: MustStop,
    ) -> Result<Option<PathBuf>> {
        let key = DiskCache::key(&(toolchain.identity, "prepared"));
        if let Some(folder) = self.cache.folder(key) {
            return Ok(Some(folder));
        }
        // One that worked has since been deleted. One that failed would fail again.
        self.preparations.remove_if(&key, |&worked| worked);
        self.preparations.get_or_insert_with(&key, || -> Result<bool> {
            let stored = match self.make(toolchain, &in_shell(&preparation.script), must_stop)? {
                Ok(made) => match self.cache.put_folder(key, &made.files()?) {
                    Err(error) if is_shortage(&error) => {
                        return Err(SandboxError::shortage("fill a compiler's cache", error).into());
                    }
                    stored => stored.map_err(|error| error.to_string()),
                },
                Err(message) => Err(message),
            };
            if let Err(failure) = &stored {
                tracing::warn!(
                    language = toolchain.language,
                    failure,
                    "cannot prepare the compiler's cache"
                );
            }
            Ok(stored.is_ok())
        })?;
        Ok(self.cache.folder(key))
    }

    /// Does whatever compiling these sources needs that is done only once.
    pub fn prepare_for(&self, sources: &Sources, must_stop: MustStop) -> Result<()> {
        let toolchain = self.toolchain(&sources.language, must_stop)?;
        self.view_for(&toolchain, &sources.files, must_stop).map(drop)
    }

    /// Tries a language, and does ahead of time what its first submission would otherwise wait for.
    pub fn warm_up(&self, language: &str) -> Result<Arc<Toolchain>> {
        let toolchain = self.toolchain(language, &|| false)?;
        if let Some(preparation) = &toolchain.recipe.prepare {
            self.prepared(&toolchain, preparation, &|| false)?;
        }
        Ok(toolchain)
    }

    /// The names that a program can import without having a file for them.
    pub(super) fn modules(&self, toolchain: &Toolchain, must_stop: MustStop) -> Result<Arc<HashSet<String>>> {
        let Some(script) = &toolchain.recipe.list_modules else {
            return Ok(Arc::default());
        };
        self.modules.get_or_insert_with(&toolchain.identity, || {
            let made = self.make(toolchain, &in_shell(&format!("exec >modules\n{script}")), must_stop)?;
            let made = made.map_err(|cause| LanguageError::Unavailable {
                language: toolchain.language.clone(),
                cause: format!("it cannot list its modules: {cause}"),
            })?;
            let (_, list) = made.files()?.pop().unwrap_or_default();
            Ok(Arc::new(
                String::from_utf8_lossy(&list)
                    .split_whitespace()
                    .map(String::from)
                    .collect(),
            ))
        })
    }

    /// Says why not, if the toolchain cannot build and run the simplest program.
    pub(super) fn say_hello(
        &self,
        toolchain: &Arc<Toolchain>,
        must_stop: MustStop,
    ) -> Result<std::result::Result<(), String>> {
        let recipe = &toolchain.recipe;
        if recipe.hello.is_empty() {
            return Ok(self.make(toolchain, &in_shell(":"), must_stop)?.map(drop));
        }
        let hello = SourceFile {
            path: "hello".into(),
            bytes: recipe.hello.clone().into(),
        };
        let sources = Sources {
            language: toolchain.language.clone(),
            files: vec![hello],
            entry: None,
            included: Some(Vec::new()),
            submit_as: None,
            time: GENEROUS.cpu,
            memory: GENEROUS.memory,
        };
        let built = match self.compile_with(toolchain, sources, true, must_stop)? {
            Ok(built) => built,
            Err(message) => return Ok(Err(format!("it cannot compile a trivial program: {message}"))),
        };
        let limits = RunLimits {
            memory: 256 << 20,
            processes: false,
            ..GENEROUS
        };
        let (report, output) = self.run_on(&built, &Content::default(), &Invocation::new(limits, must_stop))?;
        if report.end == End::Exited(0) && output.in_memory().is_some_and(|output| output.trim_ascii() == b"hello") {
            return Ok(Ok(()));
        }
        Ok(Err(format!(
            "a trivial program fails ({:?}): {}",
            report.end,
            report.stderr.trim()
        )))
    }
}
