//! Finds a language's toolchain where people keep it, and works out what a box must show of it.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use super::recipe::Recipe;
use super::{DiskCache, LanguageError, MustStop, Result, SCRIPTS, Toolbox};
use crate::model::ContentHash;
use crate::sandbox::{SandboxError, Step, View};
use crate::shortage::unless_short;

/// Searched after `$PATH`, which a service manager often leaves bare.
const IN_HOME: [&str; 3] = [".cargo/bin", ".pyenv/shims", ".local/bin"];
const IN_SYSTEM: [&str; 4] = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/local/go/bin"];

#[derive(Clone)]
pub struct Toolchain {
    pub language: String,
    pub recipe: Recipe,
    pub tool: PathBuf,
    /// The folder of the tool's real file.
    pub bin: PathBuf,
    /// The one of the recipe's standards that is in use.
    pub standard: String,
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

/// A tool that has been found.
struct Located {
    tool: PathBuf,
    /// Other tools that it needs, as a virtual environment needs the Python that it was made from.
    bases: Vec<PathBuf>,
}

/// What a shim of rustup, pyenv and their like stands for. No submitted code is involved.
fn behind_shim(found: PathBuf, recipe: &Recipe) -> io::Result<Option<Located>> {
    if recipe.locate.is_empty() {
        return Ok(Some(Located {
            tool: found,
            bases: Vec::new(),
        }));
    }
    let mut command = Command::new(&found);
    let output = unless_short(command.args(&recipe.locate).stdin(Stdio::null()).output())?;
    Ok(output.and_then(|output| read_location(&found, output)))
}

fn read_location(shim: &Path, output: Output) -> Option<Located> {
    let printed = String::from_utf8(output.stdout)
        .ok()
        .filter(|_| output.status.success())?;
    let mut paths = printed.lines().map(PathBuf::from);
    let mut tool = paths.next()?;
    if tool.is_dir() {
        tool = tool.join("bin").join(shim.file_name()?);
    }
    tool.is_file().then(|| Located {
        tool,
        bases: paths.collect(),
    })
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

/// What a folder holds, if it is there.
fn paths_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = unless_short(folder.read_dir())?.into_iter().flatten().flatten();
    Ok(entries.map(|entry| entry.path()).collect())
}

fn expand(pattern: &str) -> io::Result<Vec<PathBuf>> {
    let Some(start) = pattern.strip_suffix('*') else {
        return Ok(vec![pattern.into()]);
    };
    let mut paths = paths_in(Path::new(start).parent().unwrap_or(Path::new("")))?;
    paths.retain(|path| path.to_string_lossy().starts_with(start));
    Ok(paths)
}

const BUILD_SCRIPTS: &str = "[ ! -f build ] || ./build
[ -f run ] || { echo 'the build script left no file called run'; exit 1; }";

fn scripts_recipe() -> Recipe {
    let words = |words: &[&str]| words.iter().map(|&word| word.into()).collect();
    Recipe {
        tools: words(&["sh"]),
        compile: words(&["{tool}", "-ec", BUILD_SCRIPTS]),
        // Unlike the kernel, a shell also runs a script that has no `#!` line.
        run: words(&["{tool}", "-c", r#"exec "$0" "$@""#, "{box}/run"]),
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

    /// Whether the language's tool is on this machine. This starts no process.
    pub fn is_installed(&self, language: &str) -> bool {
        let recipe = self.languages.all().get(language);
        recipe.is_some_and(|recipe| candidates(recipe).next().is_some())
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
            let found = self.find(language, &recipe).step("look for a toolchain")?;
            let found = found.ok_or_else(|| unavailable(not_installed(&recipe)))?;
            match self.first_that_works(found, must_stop) {
                Ok(outcome) => outcome.map_err(unavailable),
                Err(LanguageError::Sandbox(
                    error @ (SandboxError::Unavailable { .. } | SandboxError::NotStarted { .. }),
                )) => Err(unavailable(error.to_string())),
                Err(error) => Err(error),
            }
        })
    }

    /// Tries a toolchain with each of its standards. The inner error is why the last did not work.
    fn first_that_works(
        &self,
        found: Toolchain,
        must_stop: MustStop,
    ) -> Result<std::result::Result<Arc<Toolchain>, String>> {
        let mut standards = found.recipe.standards.iter().cloned().peekable();
        loop {
            let standard = standards.next().unwrap_or_default();
            let toolchain = Arc::new(Toolchain {
                identity: DiskCache::key(&(found.identity, &standard)),
                standard,
                ..found.clone()
            });
            let outcome = self.say_hello(&toolchain, must_stop)?;
            if outcome.is_ok() || standards.peek().is_none() {
                return Ok(outcome.map(|()| toolchain));
            }
        }
    }

    fn find(&self, language: &str, recipe: &Recipe) -> io::Result<Option<Toolchain>> {
        let mut tools = candidates(recipe).filter_map(|found| behind_shim(found, recipe).transpose());
        let Some(located) = tools.next().transpose()? else {
            return Ok(None);
        };
        let also_shown = recipe.show.iter().map(|pattern| expand(pattern));
        let also_shown = also_shown.collect::<io::Result<Vec<_>>>()?.concat();
        Ok(Toolchain::at(located, language, recipe, also_shown, self.hidden()?))
    }

    /// The real paths of all that no sandbox may show.
    fn hidden(&self) -> io::Result<Vec<PathBuf>> {
        let linked_problems = paths_in(&self.problems)?.into_iter().filter(|path| path.is_symlink());
        let own = self.private.iter().chain([&self.problems]).cloned();
        let paths = own.chain(linked_problems);
        Ok(paths.filter_map(|path| path.canonicalize().ok()).collect())
    }
}

impl Toolchain {
    fn at(
        Located { tool: named, bases }: Located,
        language: &str,
        recipe: &Recipe,
        also_shown: Vec<PathBuf>,
        hidden: Vec<PathBuf>,
    ) -> Option<Self> {
        let real = named.canonicalize().ok()?;
        // A virtual environment is known by the place of its link, so that must be what is called.
        let is_environment = !bases.is_empty();
        let bin = if is_environment { &named } else { &real }.parent()?.to_owned();
        let tools = [&real]
            .into_iter()
            .chain(is_environment.then_some(&named))
            .chain(&bases);
        let paths = tools.flat_map(|tool| installation(tool));
        let paths = paths.chain(also_shown);
        let mut shown: Vec<_> = paths
            .filter_map(|path| Some((path.canonicalize().ok()?, path)))
            .collect();
        shown.sort_by(|(_, a), (_, b)| a.cmp(b));
        shown.dedup();
        // `clang++` is a link to `clang`, and the name that it is called by matters.
        let by_name = bin.join(named.file_name()?);
        let is_visible = shown.iter().all(|(path, _)| *path != real);
        let tool = if is_visible && by_name.canonicalize().is_ok_and(|target| target == real) {
            by_name
        } else {
            real.clone()
        };

        let file = real.metadata().ok()?;
        let identity = DiskCache::key(&(
            tool.to_string_lossy(),
            real.to_string_lossy(),
            file.len(),
            file.mtime(),
            recipe,
        ));
        Some(Self {
            language: language.into(),
            recipe: recipe.clone(),
            tool,
            bin,
            standard: String::new(),
            view: View { shown, hidden },
            identity,
        })
    }
}
