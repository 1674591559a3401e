//! The commands that need no database: `init`, `solve` and `completions`.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use clap::CommandFactory;
use serde_json::json;

use super::args::{Cli, Solve};
use super::output::Output;
use super::{Exit, Outcome};
use crate::config::Config;
use crate::files::FilesError;
use crate::problem::{FolderFault, Manifest, bundled, problem_names};
use crate::reference::{self, InputError, Reference};
use crate::service::{Error, Result};
use crate::text::{decoded, did_you_mean, printable};

pub fn init(folder: &Path, out: &mut Output) -> Outcome {
    out.report(&bundled::install(folder)?, |out, installed| {
        for (verb, paths) in [("wrote", &installed.written), ("kept", &installed.kept)] {
            for path in paths {
                out.line(format_args!(
                    "{verb} {}",
                    printable(&path.strip_prefix(".").unwrap_or(path).to_string_lossy())
                ))?;
            }
        }
        let there = if folder == Path::new(".") { "" } else { ", in that folder" };
        out.line(format_args!(
            "\nNext{there}: judged submit hdu2612 problems/hdu2612/submissions/accepted/answers --wait"
        ))
    })?;
    Ok(Exit::Done)
}

/// The solver that a problem's manifest names. A built-in one also works with no folder at all.
fn solver(config: &Config, typed: &str) -> Result<&'static dyn Reference> {
    let mut names = problem_names(&config.problems)?;
    if let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(typed)) {
        let manifest = Manifest::read(&config.problems.join(name)).map_err(FolderFault::from)?;
        let solver = manifest.reference.and_then(|reference| reference.0.built_in());
        return solver.ok_or_else(|| Error::Lacks { problem: name.clone(), lacks: "reference solver" });
    }
    reference::built_in(&typed.to_lowercase()).ok_or_else(|| {
        names.extend(reference::BUILT_IN.iter().map(|solver| solver.name().into()));
        Error::Unknown { what: "problem", name: typed.into(), hint: did_you_mean(typed, names) }
    })
}

pub fn solve(config: &Config, args: &Solve, out: &mut Output) -> Outcome {
    let solver = solver(config, &args.problem)?;
    let file = args.file.as_deref().filter(|file| *file != Path::new("-"));
    let name = file.map_or("standard input".into(), |file| file.display().to_string());
    let failed = |error| match error {
        InputError::Unreadable(source) => Error::from(FilesError::Unreadable { name: name.clone(), source }),
        source => FolderFault::Input { path: name.clone(), source }.into(),
    };
    let input: Box<dyn Read> = match file {
        Some(file) => Box::new(File::open(file).map_err(|error| failed(error.into()))?),
        None => Box::new(io::stdin().lock()),
    };
    let mut input = BufReader::with_capacity(1 << 16, decoded(input));
    if args.explain {
        let picture = solver.explain(&mut input).map_err(failed)?;
        let plain = anstream::adapter::strip_str(&picture).to_string();
        out.report(&json!({ "explanation": plain }), |out, _| out.line(picture.trim_end()))?;
    } else {
        let output = solver.solve(&mut input).map_err(failed)?;
        out.report(&json!({ "output": String::from_utf8_lossy(&output) }), |out, _| out.contents(&output))?;
    }
    Ok(Exit::Done)
}

pub fn completions(shell: clap_complete::Shell, out: &mut Output) -> Outcome {
    // The generator panics when a write fails, so it is kept away from pipes.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "judged", &mut script);
    out.raw().write_all(&script)?;
    Ok(Exit::Done)
}
