//! The commands that as a rule need no database: `init`, `solve` and `completions`.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use clap::CommandFactory;
use serde_json::json;

use super::args::{Cli, Solve};
use super::output::Output;
use super::{Exit, Failure, Outcome};
use crate::app::App;
use crate::app::authoring::AuthoringError;
use crate::config::{Config, ConfigError};
use crate::package::{FolderFault, Manifest, bundled, problem_names};
use crate::reference::{self, InputError, Reference};
use crate::text::{decoded, printable};
use crate::upload::FilesError;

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
        let there = if folder == Path::new(".") {
            ""
        } else {
            ", in that folder"
        };
        out.line(format_args!(
            "\nNext{there}: judged submit hdu2612 problems/hdu2612/submissions/accepted/answers --wait"
        ))
    })?;
    Ok(Exit::Done)
}

/// The built-in solver that a problem's manifest names, which also works with no site at all.
fn built_in(config: &Result<Config, ConfigError>, typed: &str) -> Option<&'static dyn Reference> {
    let folder = match config {
        Ok(config) => {
            let names = problem_names(&config.problems).unwrap_or_default();
            names
                .iter()
                .find(|name| name.eq_ignore_ascii_case(typed))
                .map(|name| config.problems.join(name))
        }
        Err(ConfigError::NoSite) => None,
        Err(_) => return None,
    };
    match folder {
        Some(folder) => Manifest::read(&folder).ok()?.built_in(),
        None => reference::built_in(&typed.to_lowercase()),
    }
}

/// Any other problem's reference is a program, and takes the database and the sandbox.
pub async fn solve_by_program(app: &App, args: Solve, out: &mut Output) -> Outcome {
    let problem = super::folders::overview(app, &args.problem).await?;
    if args.explain {
        return Err(AuthoringError::Lacks {
            problem: problem.name,
            lacks: "built-in solver, so there is nothing to draw",
        }
        .into());
    }
    let mut intake = app.authoring.intake();
    super::submit::gather(&mut intake, &[args.file.unwrap_or("-".into())])?;
    let input = intake
        .files
        .pop()
        .filter(|_| intake.files.is_empty())
        .ok_or_else(|| super::usage("solve takes one input"))?;
    show_output(
        &app.authoring
            .solve(&problem.name, &problem.shown()?.context, input.into())
            .await?,
        out,
    )
}

fn show_output(output: &[u8], out: &mut Output) -> Outcome {
    out.report(&json!({ "output": String::from_utf8_lossy(output) }), |out, _| {
        out.contents(output)
    })?;
    Ok(Exit::Done)
}

/// Nothing, if the problem has no built-in solver.
pub fn solve(config: &Result<Config, ConfigError>, args: &Solve, out: &mut Output) -> Option<Outcome> {
    built_in(config, &args.problem).map(|solver| solve_with(solver, args, out))
}

fn solve_with(solver: &dyn Reference, args: &Solve, out: &mut Output) -> Outcome {
    let file = args.file.as_deref().filter(|file| *file != Path::new("-"));
    let name = file.map_or("standard input".into(), |file| file.display().to_string());
    let failed = |error| match error {
        InputError::Unreadable(source) => Failure::from(FilesError::Unreadable {
            name: name.clone(),
            source,
        }),
        source => FolderFault::Input {
            path: name.clone(),
            source,
        }
        .into(),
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
        return Ok(Exit::Done);
    }
    show_output(&solver.solve(&mut input).map_err(failed)?, out)
}

pub fn completions(shell: clap_complete::Shell, out: &mut Output) -> Outcome {
    // The generator panics when a write fails, so it is kept away from pipes.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "judged", &mut script);
    out.raw().write_all(&script)?;
    Ok(Exit::Done)
}
