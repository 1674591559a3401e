//! Compiles a program in the sandbox.

use std::sync::Arc;
use std::time::Duration;

use super::run::GENEROUS;
use super::workspace::Workspace;
use super::{DiskCache, MustStop, Result, Toolbox, Toolchain};
use crate::model::ContentHash;
use crate::sandbox::{
    BOX, Bundle, Command, End, MemberKind, Report, Run, RunLimits, SandboxError, View, memory_file, undisturbed,
};

#[derive(Debug, Clone)]
pub struct SourceFile {
    pub path: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone)]
pub struct Sources {
    pub language: String,
    pub files: Vec<SourceFile>,
    /// Where it starts, if its author has said.
    pub entry: Option<String>,
    /// For a solution, the files that the problem adds. A problem's other programs are built as they are.
    pub included: Option<Vec<SourceFile>>,
    /// The name under which the problem's driver wants the solution, where the problem says.
    pub submit_as: Option<String>,
    pub time: Duration,
    pub memory: u64,
}

pub struct Built {
    pub toolchain: Arc<Toolchain>,
    /// The same for the same sources and toolchain.
    pub identity: ContentHash,
    /// The sources, and what the compiler made of them.
    pub files: Bundle,
    /// What its author should know about how the sources were read.
    pub notice: Option<String>,
    pub(super) main: String,
}

/// A program, or what its compiler had to say.
pub type Compiled = std::result::Result<Arc<Built>, String>;

/// The files that a tool left, or what it had to say.
pub(super) type Made = std::result::Result<Bundle, String>;

fn bundle_of(files: &[SourceFile]) -> Result<Bundle> {
    Ok(Bundle::of(
        files.iter().map(|file| (&*file.path, file.bytes[..].into())),
    )?)
}

fn made(report: Report, limits: RunLimits) -> Result<Made> {
    let cause = match report.end {
        End::Exited(0) => {
            let none = || SandboxError::failed("collect files", "there are none");
            return Ok(Ok(report.collected.ok_or_else(none)?));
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

/// Why what compiled cannot be started.
fn obstacle(toolchain: &Toolchain, workspace: &Workspace, made: &Bundle) -> Result<Option<&'static str>> {
    let recipe = &toolchain.recipe;
    if recipe.java_classes && workspace.main.is_empty() {
        return Ok(Some("no class has `public static void main(String[] args)`"));
    }
    let Some(executable) = recipe.executable() else {
        return Ok(None);
    };
    let runs = match made.files()?.into_iter().find(|(path, _)| path == executable) {
        Some((_, bytes)) => bytes.starts_with(b"\x7fELF") || bytes.starts_with(b"#!"),
        None => (made.members.iter()).any(|member| member.path == executable && member.kind == MemberKind::Link),
    };
    Ok((!runs)
        .then_some("the compiler made nothing that can be run: a program needs a main function, in the main package"))
}

impl Toolbox {
    /// With `keep`, the result is cached, in this process and on disk.
    pub fn compile(&self, sources: Sources, keep: bool, must_stop: MustStop) -> Result<Compiled> {
        self.compile_with(&self.toolchain(&sources.language, must_stop)?, sources, keep, must_stop)
    }

    pub(super) fn compile_with(
        &self,
        toolchain: &Arc<Toolchain>,
        sources: Sources,
        keep: bool,
        must_stop: MustStop,
    ) -> Result<Compiled> {
        let limits = RunLimits {
            cpu: sources.time,
            wall: 3 * sources.time,
            memory: sources.memory,
            ..GENEROUS
        };
        let workspace = match self.lay_out(toolchain, sources, must_stop)? {
            Ok(workspace) => workspace,
            Err(error) => return Ok(Err(format!("{error}: submit it again, with the right entry"))),
        };
        let hashes: Vec<_> = (workspace.files.iter())
            .map(|file| (&file.path, ContentHash::of(&file.bytes)))
            .collect();
        let identity = DiskCache::key(&(toolchain.identity, &workspace.main, &workspace.sources, hashes));

        let build = || -> Result<Compiled> {
            let made = match keep.then(|| self.cache.bundle(identity)).flatten() {
                Some(files) => Ok(files),
                None => self
                    .run_compiler(toolchain, &workspace, limits, must_stop)?
                    .inspect(|files| {
                        // Without a cache it is only slower.
                        let _ = keep.then(|| self.cache.put_bundle(identity, files));
                    }),
            };
            let built = |files| Built {
                toolchain: toolchain.clone(),
                identity,
                files,
                notice: workspace.notice.clone(),
                main: workspace.main.clone(),
            };
            let with_notice = |message: String| match &workspace.notice {
                Some(notice) => format!("{message}\n{notice}"),
                None => message,
            };
            Ok(made.map(built).map(Arc::new).map_err(with_notice))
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
        workspace: &Workspace,
        limits: RunLimits,
        must_stop: MustStop,
    ) -> Result<Made> {
        let files = bundle_of(&workspace.files)?;
        if toolchain.recipe.compile.is_empty() {
            return Ok(Ok(files));
        }
        let command = toolchain.command(&toolchain.recipe.compile, &workspace.main, &workspace.sources, limits);
        let compile = || {
            let view = self.view_for(toolchain, &workspace.files, must_stop)?;
            self.run_tool(&view, command.clone(), Some(&files), must_stop)
        };
        let mut report = compile()?;
        // A compiler that has lost one of its processes or files fails just as it does on a wrong source.
        if matches!(report.end, End::Exited(1..)) {
            report = compile()?;
        }
        let made = match made(report, limits)? {
            Ok(made) => made,
            failure => return Ok(failure),
        };
        Ok(obstacle(toolchain, workspace, &made)?.map_or(Ok(made), |cause| Err(cause.into())))
    }

    fn run_tool(&self, view: &View, command: Command, files: Option<&Bundle>, must_stop: MustStop) -> Result<Report> {
        let command = Command {
            collect: Some(BOX.into()),
            merge_output: true,
            ..command
        };
        let run = || {
            self.sandbox.run(Run {
                view,
                command: command.clone(),
                bundles: files.map(|files| (BOX, files)).into_iter().collect(),
                stdin: memory_file(Some(&[]))?.into(),
                stdout: memory_file(None)?.into(),
                must_stop,
            })
        };
        Ok(undisturbed(run, |report| report.was_disturbed)?)
    }

    /// Runs a command of the toolchain's own, in an empty box.
    pub(super) fn make(&self, toolchain: &Toolchain, words: &[String], must_stop: MustStop) -> Result<Made> {
        let command = toolchain.command(words, "", &[], GENEROUS);
        made(self.run_tool(&toolchain.view, command, None, must_stop)?, GENEROUS)
    }
}
