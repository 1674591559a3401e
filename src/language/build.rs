//! Compiles a program in the sandbox.

use std::sync::Arc;
use std::time::Duration;

use super::choice::entry_file;
use super::recipe::Preparation;
use super::{DiskCache, Invocation, MustStop, Result, Toolbox, Toolchain, java};
use crate::model::ContentHash;
use crate::sandbox::{Bundle, Command, End, Run, RunLimits, Step, View, memory_file};
use crate::text::split_last;

/// For a toolchain's own work, which no problem sets limits for.
const GENEROUS: RunLimits = RunLimits {
    cpu: Duration::from_secs(120),
    wall: Duration::from_secs(600),
    memory: 2 << 30,
    output: 512 << 20,
    processes: true,
};

#[derive(Debug, Clone)]
pub struct SourceFile {
    pub path: String,
    pub bytes: Vec<u8>,
}

pub struct Sources {
    pub language: String,
    pub files: Vec<SourceFile>,
    /// The file to start from, where there are several.
    pub entry: Option<String>,
    pub time: Duration,
    pub memory: u64,
}

pub struct Built {
    pub toolchain: Arc<Toolchain>,
    /// The same for the same sources and toolchain.
    pub identity: ContentHash,
    pub(super) files: Bundle,
    pub(super) main: String,
}

/// A program, or what its compiler had to say.
pub type Compiled = std::result::Result<Arc<Built>, String>;

/// No name may look like an option or a file of options to a compiler.
fn as_argument(path: &str) -> String {
    if path.starts_with(char::is_alphanumeric) {
        path.into()
    } else {
        format!("./{path}")
    }
}

impl Toolbox {
    /// With `keep`, the result is cached, in this process and on disk.
    pub fn compile(&self, sources: Sources, keep: bool, must_stop: MustStop) -> Result<Compiled> {
        self.compile_with(&self.toolchain(&sources.language, must_stop)?, sources, keep, must_stop)
    }

    fn compile_with(
        &self,
        toolchain: &Arc<Toolchain>,
        mut sources: Sources,
        keep: bool,
        must_stop: MustStop,
    ) -> Result<Compiled> {
        let recipe = &toolchain.recipe;
        let language = self
            .languages
            .of_file(&format!(".{}", recipe.extensions.first().map_or("", String::as_str)));
        let only_one = sources.files.len() == 1;
        let mut names = Vec::new();
        for file in &mut sources.files {
            let own = self.languages.of_file(&file.path);
            if !(only_one
                || own.is_some()
                    && (language.is_none() || own == language || own == Some("c") && language == Some("cpp")))
            {
                continue;
            }
            if recipe.utf8_source && str::from_utf8(&file.bytes).is_err() {
                file.bytes
                    .iter_mut()
                    .filter(|byte| !byte.is_ascii())
                    .for_each(|byte| *byte = b'?');
            }
            if recipe.java_classes
                && let Some(class) = java::public_class(&String::from_utf8_lossy(&file.bytes))
            {
                file.path = format!(
                    "{}{class}.java",
                    file.path.strip_suffix(split_last(&file.path).1).unwrap_or_default()
                );
            }
            names.push(as_argument(&file.path));
        }
        let main = entry_file(&names, sources.entry.as_deref())
            .cloned()
            .unwrap_or_default();
        let hashes: Vec<_> = sources
            .files
            .iter()
            .map(|file| (&file.path, ContentHash::of(&file.bytes)))
            .collect();
        let identity = DiskCache::key(&(toolchain.identity, &main, hashes));

        let build = || -> Result<Compiled> {
            let files = match self.cache.files(identity).filter(|_| keep) {
                Some(files) => files,
                None => match self.run_compiler(toolchain, &sources, &main, &names, must_stop)? {
                    Ok(files) if keep => {
                        // Without a cache it is only slower.
                        let _ = self.cache.put_files(identity, &files);
                        files
                    }
                    Ok(files) => files,
                    Err(message) => return Ok(Err(message)),
                },
            };
            let preferred = sources
                .entry
                .as_deref()
                .unwrap_or(split_last(&main).1)
                .trim_end_matches(".java");
            let main = if recipe.java_classes {
                java::main_class(&files, preferred)
            } else {
                Some(main.clone())
            };
            let Some(main) = main else {
                return Ok(Err("no class has `public static void main(String[] args)`".into()));
            };
            let files = Bundle::of(files.iter().map(|(path, bytes)| (&**path, &**bytes)))?;
            Ok(Ok(Arc::new(Built {
                toolchain: toolchain.clone(),
                identity,
                files,
                main,
            })))
        };
        if !keep {
            return build();
        }
        // A failure is not kept, since it may come of a limit that is raised afterwards.
        let kept = self.builds.get_or_insert_with(&identity, || match build() {
            Ok(Ok(built)) => Ok(built),
            failure => Err(failure),
        });
        kept.map_or_else(|failure| failure, |built| Ok(Ok(built)))
    }

    fn run_compiler(
        &self,
        toolchain: &Toolchain,
        sources: &Sources,
        main: &str,
        names: &[String],
        must_stop: MustStop,
    ) -> Result<Made> {
        let recipe = &toolchain.recipe;
        if recipe.compile.is_empty() {
            return Ok(Ok(sources
                .files
                .iter()
                .map(|file| (file.path.clone(), file.bytes.clone()))
                .collect()));
        }
        let mut view = toolchain.view.clone();
        let is_wanted = |preparation: &&Preparation| {
            sources
                .files
                .iter()
                .any(|file| memchr::memmem::find(&file.bytes, preparation.when.as_bytes()).is_some())
        };
        if let Some(preparation) = recipe.prepare.as_ref().filter(is_wanted) {
            view.shown.extend(
                self.prepared(toolchain, preparation, must_stop)?
                    .map(|folder| (folder, "/cache".into())),
            );
        }
        let limits = RunLimits {
            cpu: sources.time,
            wall: 3 * sources.time,
            memory: sources.memory,
            ..GENEROUS
        };
        let files = Bundle::of(sources.files.iter().map(|file| (&*file.path, &*file.bytes)))?;
        self.make(
            &view,
            toolchain.command(&recipe.compile, main, names, limits),
            vec![&files],
            must_stop,
        )
    }

    /// The folder that a preparation made. Without one, the compiler must do as best it can.
    fn prepared(
        &self,
        toolchain: &Toolchain,
        preparation: &Preparation,
        must_stop: MustStop,
    ) -> Result<Option<std::path::PathBuf>> {
        let key = DiskCache::key(&(toolchain.identity, "prepared"));
        self.preparations.get_or_insert_with(&key, || -> Result<()> {
            if self.cache.folder(key).is_none() {
                let words = ["sh", "-ec", &preparation.script, "{tool}"].map(String::from);
                let made = self.make(
                    &toolchain.view,
                    toolchain.command(&words, "", &[], GENEROUS),
                    Vec::new(),
                    must_stop,
                )?;
                if let Err(failure) =
                    made.and_then(|files| self.cache.put_files(key, &files).map_err(|error| error.to_string()))
                {
                    tracing::warn!(
                        language = toolchain.language,
                        failure,
                        "cannot prepare the compiler's cache"
                    );
                }
            }
            Ok(())
        })?;
        Ok(self.cache.folder(key))
    }

    /// Tries a language, and does ahead of time what its first submission would otherwise wait for.
    pub fn warm_up(&self, language: &str) -> Result<Arc<Toolchain>> {
        let toolchain = self.toolchain(language, &|| false)?;
        if let Some(preparation) = &toolchain.recipe.prepare {
            self.prepared(&toolchain, preparation, &|| false)?;
        }
        Ok(toolchain)
    }

    /// Runs a tool, and returns the files that it leaves.
    fn make(&self, view: &View, command: Command, bundles: Vec<&Bundle>, must_stop: MustStop) -> Result<Made> {
        let limits = command.limits;
        let command = Command {
            collect: Some(".".into()),
            merge_output: true,
            ..command
        };
        let stdin = memory_file(Some(&[]))?.into();
        let stdout = memory_file(None)?.into();
        let report = self.sandbox.run(Run {
            view,
            command,
            bundles,
            stdin,
            stdout,
            must_stop,
        })?;
        let cause = match report.end {
            End::Exited(0) => {
                return Ok(Ok(report
                    .collected
                    .ok_or("there are none")
                    .step("collect files")?
                    .files()?));
            }
            End::Exited(_) if !report.stderr.trim().is_empty() => String::new(),
            End::Exited(code) => format!("the compiler failed with exit code {code}"),
            End::Signalled(signal) => format!("the compiler died of {}", crate::sandbox::signal_name(signal)),
            End::CpuLimit | End::WallLimit => format!("compiling took more than {} s", limits.cpu.as_secs()),
            End::MemoryLimit => format!("compiling took more than {} MiB", limits.memory >> 20),
            End::OutputLimit => "the compiler wrote too much".into(),
        };
        Ok(Err(format!("{cause}\n{}", report.stderr).trim().into()))
    }

    /// Says why not, if the toolchain cannot build and run the simplest program.
    pub(super) fn say_hello(
        &self,
        toolchain: &Arc<Toolchain>,
        must_stop: MustStop,
    ) -> Result<std::result::Result<(), String>> {
        let recipe = &toolchain.recipe;
        if recipe.hello.is_empty() {
            let words = ["sh", "-c", ":"].map(String::from);
            return Ok(self
                .make(
                    &toolchain.view,
                    toolchain.command(&words, "", &[], GENEROUS),
                    Vec::new(),
                    must_stop,
                )?
                .map(drop));
        }
        let path = format!("hello.{}", recipe.extensions.first().map_or("txt", String::as_str));
        let files = vec![SourceFile {
            path,
            bytes: recipe.hello.clone().into(),
        }];
        let sources = Sources {
            language: toolchain.language.clone(),
            files,
            entry: None,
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
        let (report, output) = self.run_on(&built, b"", Invocation::new(limits, must_stop))?;
        let works = report.end == End::Exited(0) && output.trim_ascii() == b"hello";
        Ok(if works {
            Ok(())
        } else {
            Err(format!(
                "a trivial program fails ({:?}): {}",
                report.end,
                report.stderr.trim()
            ))
        })
    }
}

/// The files that a tool left, or what it had to say.
type Made = std::result::Result<Vec<(String, Vec<u8>)>, String>;
