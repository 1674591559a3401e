//! Finds a language's toolchain where people keep it, and works out what a box must show of it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use super::recipe::Recipe;
use super::{DiskCache, LanguageError, MustStop, Result, SCRIPTS, Toolbox};
use crate::model::ContentHash;
use crate::sandbox::{SandboxError, View};

/// Searched after `$PATH`, which a service manager often leaves bare.
const IN_HOME: [&str; 3] = [".cargo/bin", ".pyenv/shims", ".local/bin"];
const IN_SYSTEM: [&str; 4] = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/local/go/bin"];

pub struct Toolchain {
    pub language: String,
    pub recipe: Recipe,
    pub tool: PathBuf,
    /// The folder of the tool's real file.
    pub bin: PathBuf,
    pub view: View,
    /// Changes when the tool or the recipe does.
    pub identity: ContentHash,
}

fn candidates(recipe: &Recipe) -> impl Iterator<Item = PathBuf> {
    let mut folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.extend(
        std::env::home_dir()
            .into_iter()
            .flat_map(|home| IN_HOME.map(|folder| home.join(folder))),
    );
    folders.extend(IN_SYSTEM.map(PathBuf::from));
    // A compiler cache would want its files in the home folder.
    folders.retain(|folder| folder.is_absolute() && !folder.components().any(|part| part.as_os_str() == "ccache"));
    let paths = recipe
        .tools
        .iter()
        .flat_map(move |tool| folders.iter().map(|folder| folder.join(tool)).collect::<Vec<_>>());
    paths.filter(|path| {
        path.metadata()
            .is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
    })
}

/// What a shim of rustup, pyenv and their like stands for. No submitted code is involved.
fn behind_shim(found: PathBuf, recipe: &Recipe) -> Option<PathBuf> {
    if recipe.locate.is_empty() {
        return Some(found);
    }
    let output = Command::new(&found)
        .args(&recipe.locate)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let path = PathBuf::from(
        String::from_utf8(output.stdout)
            .ok()
            .filter(|_| output.status.success())?
            .trim(),
    );
    if path.is_dir() {
        Some(path.join("bin").join(found.file_name()?))
    } else {
        Some(path)
    }
    .filter(|path| path.is_file())
}

/// The toolchain's own folder, or only its libraries where that folder holds other things too.
fn installation(real: &Path) -> Vec<PathBuf> {
    let prefix = real.parent().filter(|bin| bin.ends_with("bin")).and_then(Path::parent);
    let home = std::env::home_dir()
        .and_then(|home| home.canonicalize().ok())
        .unwrap_or_default();
    match prefix {
        _ if real.starts_with("/usr") => Vec::new(),
        None => vec![real.into()],
        Some(prefix) if home.starts_with(prefix) || prefix.ends_with(".local") || prefix.ends_with(".cargo") => {
            ["lib", "libexec", "include"]
                .map(|folder| prefix.join(folder))
                .into_iter()
                .chain([real.into()])
                .collect()
        }
        Some(prefix) => vec![prefix.into()],
    }
}

fn expand(pattern: &str) -> Vec<PathBuf> {
    let Some(start) = pattern.strip_suffix('*') else {
        return vec![pattern.into()];
    };
    let entries = Path::new(start)
        .parent()
        .and_then(|folder| folder.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| path.to_string_lossy().starts_with(start))
        .collect()
}

fn scripts_recipe() -> Recipe {
    let words = |words: &[&str]| words.iter().map(|&word| word.into()).collect();
    Recipe {
        tools: words(&["sh"]),
        compile: words(&["{tool}", "-c", "[ ! -f build ] || ./build"]),
        run: words(&["./run"]),
        ..Recipe::default()
    }
}

fn not_installed(recipe: &Recipe) -> String {
    format!("{} is not installed, or not on the PATH", recipe.tools.join(" or "))
}

impl Toolbox {
    /// The languages whose tools are plainly absent, each with the cause. This starts no process.
    pub fn absent(&self) -> impl Iterator<Item = (&String, String)> {
        let absent = self
            .languages
            .all()
            .iter()
            .filter(|(_, recipe)| candidates(recipe).next().is_none());
        absent.map(|(name, recipe)| (name, not_installed(recipe)))
    }

    /// A toolchain that has been seen to work in the sandbox.
    pub fn toolchain(&self, language: &str, must_stop: MustStop) -> Result<Arc<Toolchain>> {
        let unavailable = |cause: String| LanguageError::Unavailable {
            language: language.into(),
            cause,
        };
        self.toolchains.get_or_insert_with(language, || {
            let recipe = match self.languages.all().get(language) {
                Some(recipe) => recipe.clone(),
                None if language == SCRIPTS => scripts_recipe(),
                None => return Err(unavailable("config.toml defines no such language".into())),
            };
            let toolchain = Arc::new(
                self.find(language, &recipe)
                    .ok_or_else(|| unavailable(not_installed(&recipe)))?,
            );
            match self.say_hello(&toolchain, must_stop) {
                Ok(Ok(())) => Ok(toolchain),
                Ok(Err(cause)) => Err(unavailable(cause)),
                Err(LanguageError::Sandbox(
                    error @ (SandboxError::Unavailable { .. } | SandboxError::NotStarted { .. }),
                )) => Err(unavailable(error.to_string())),
                Err(error) => Err(error),
            }
        })
    }

    fn find(&self, language: &str, recipe: &Recipe) -> Option<Toolchain> {
        let named = candidates(recipe).find_map(|found| behind_shim(found, recipe))?;
        let real = named.canonicalize().ok()?;
        let bin = real.parent()?.to_owned();
        let paths = installation(&real)
            .into_iter()
            .chain(recipe.show.iter().flat_map(|pattern| expand(pattern)));
        let shown: Vec<_> = paths
            .filter_map(|path| Some((path.canonicalize().ok()?, path)))
            .collect();
        // `clang++` is a link to `clang`, and the name that it is called by matters.
        let by_name = bin.join(named.file_name()?);
        let is_visible = shown.iter().all(|(path, _)| *path != real);
        let tool = if is_visible && by_name.canonicalize().is_ok_and(|target| target == real) {
            by_name
        } else {
            real.clone()
        };

        let problems = self.problems.read_dir().into_iter().flatten().flatten();
        let linked_problems = problems.map(|entry| entry.path()).filter(|path| path.is_symlink());
        let private = self
            .private
            .iter()
            .cloned()
            .chain([self.problems.clone()])
            .chain(linked_problems);
        let hidden = private.filter_map(|path| path.canonicalize().ok()).collect();
        let file = real.metadata().ok()?;
        let identity = DiskCache::key(&(&real.to_string_lossy(), file.len(), file.mtime(), recipe));
        Some(Toolchain {
            language: language.into(),
            recipe: recipe.clone(),
            tool,
            bin,
            view: View { shown, hidden },
            identity,
        })
    }
}
