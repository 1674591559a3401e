//! `problem list`, `show`, `inputs`, `new` and `import`.

use std::fs;
use std::path::Path;

use serde::Serialize;

use super::args::ProblemCommand;
use super::output::{self, Output};
use super::table::{Cell, facts, table};
use super::{Exit, Outcome, setter};
use crate::model::Kind;
use crate::package::io_fault;
use crate::problem::Revision;
use crate::service::{ProblemDetail, ProblemSummary, Published, Result, Service};
use crate::text::{counted, listed};

pub fn warn_of_fault(problem: &str, fault: Option<&str>) {
    if let Some(fault) = fault {
        output::warning(format_args!(
            "the folder of {problem} cannot be used, so its last good revision stays in force:\n{fault}"
        ));
    }
}

/// The revision in force, with a warning if that is not what the folder holds.
pub async fn in_force(service: &Service, typed: &str) -> Result<Published> {
    let published = service.problem(typed).await?;
    warn_of_fault(&published.revision.name, published.fault.as_deref());
    Ok(published)
}

pub async fn run(service: &Service, command: ProblemCommand, out: &mut Output) -> Outcome {
    match command {
        ProblemCommand::List => list(service, out).await,
        ProblemCommand::Check { problem } => setter::check(service, &problem, out).await,
        ProblemCommand::Publish { problem } => {
            let (published, changes) = service.publish_anyway(&problem).await?;
            changes.iter().for_each(output::note);
            out.report(&ProblemSummary::from(&published), |out, problem| {
                let (name, revision) = (listed([&problem.name]), published.revision.hash.short());
                let rejudged = counted(published.requeued as usize, "submission");
                out.line(format_args!(
                    "{name} is at revision {revision}; {rejudged} will be judged again"
                ))
            })?;
            Ok(Exit::Done)
        }
        ProblemCommand::Remove { problem } => {
            let name = service.withdraw(&problem).await?;
            out.report(&serde_json::json!({ "removed": name }), |out, _| {
                out.line(format_args!(
                    "removed {}; its submissions stay, and its folder would bring it back",
                    listed([&name])
                ))
            })?;
            Ok(Exit::Done)
        }
        ProblemCommand::New { name } => created(service, &service.new_problem(&name).await?, out),
        ProblemCommand::Import { path, name } => {
            let (published, warnings) = service.import_problem(&path, name).await?;
            warnings.iter().for_each(output::warning);
            created(service, &published, out)
        }
        ProblemCommand::Show { problem } => show(service, &in_force(service, &problem).await?, out).await,
        ProblemCommand::Inputs { problem, out: folder } => {
            inputs(
                service,
                &in_force(service, &problem).await?.revision,
                folder.as_deref(),
                out,
            )
            .await
        }
    }
}

fn created(service: &Service, published: &Published, out: &mut Output) -> Outcome {
    out.report(&ProblemSummary::from(published), |out, problem| {
        let folder = listed([service.config.problems.join(&problem.name).display()]);
        out.line(format_args!(
            "wrote {folder}, with {}\nNext: judged problem check {}",
            counted(problem.tests, "test"),
            problem.name
        ))
    })?;
    Ok(Exit::Done)
}

fn limits(problem: &ProblemDetail) -> String {
    let time = problem
        .time_ms
        .map_or("time to be derived from the examples".into(), |ms| format!("{ms} ms"));
    let by_language: String = problem
        .time_ms_for
        .iter()
        .map(|(language, ms)| format!(" ({language}: {ms} ms)"))
        .collect();
    if problem.summary.accepts.contains(&Kind::Program) {
        format!("{time}{by_language}, {} MiB", problem.memory_mib)
    } else {
        String::new()
    }
}

fn kinds(kinds: &[Kind]) -> String {
    listed(kinds.iter().map(|kind| match kind {
        Kind::Answers => "answers",
        Kind::Program => "programs",
    }))
}

async fn list(service: &Service, out: &mut Output) -> Outcome {
    let problems = service.problems().await?;
    let row = |problem: &ProblemSummary| {
        [
            (&problem.name).into(),
            problem.title.as_deref().unwrap_or_default().into(),
            kinds(&problem.accepts).into(),
            Cell::number(problem.tests),
            problem
                .revision
                .map(|revision| revision.short())
                .unwrap_or_default()
                .into(),
            if problem.fault.is_some() { "broken" } else { "" }.into(),
        ]
    };
    out.report(&problems, |out, problems| {
        table(
            out,
            ["PROBLEM", "TITLE", "TAKES", "TESTS", "REVISION", "FOLDER"],
            problems.iter().map(row),
        )
    })?;
    out.finish()?;
    for problem in &problems {
        match (&problem.fault, problem.revision) {
            (Some(fault), None) => output::warning(format_args!("{} cannot be used:\n{fault}", problem.name)),
            (fault, _) => warn_of_fault(&problem.name, fault.as_deref()),
        }
    }
    if problems.is_empty() {
        output::note(format_args!(
            "{}/ holds no problems; `judged init` sets up a judge here",
            service.config.problems.display()
        ));
    }
    Ok(Exit::Done)
}

async fn show(service: &Service, published: &Published, out: &mut Output) -> Outcome {
    let problem = service.describe(published).await?;
    problem.warnings.iter().for_each(output::warning);
    out.report(&problem, |out, problem| {
        let summary = &problem.summary;
        facts(
            out,
            [
                ("Problem", (&summary.name).into()),
                ("Title", summary.title.as_deref().unwrap_or_default().into()),
                ("Source", problem.source.as_deref().unwrap_or_default().into()),
                ("Takes", kinds(&summary.accepts).into()),
                (
                    "Tests",
                    format!("{}, with {}", summary.tests, counted(problem.samples, "sample")).into(),
                ),
                ("Limits", limits(problem).into()),
                ("Languages", listed(problem.languages.iter().flatten()).into()),
                (
                    "Type",
                    listed(
                        [(problem.interactive, "interactive"), (problem.scored, "scored")]
                            .iter()
                            .filter(|(is, _)| *is)
                            .map(|(_, word)| word),
                    )
                    .into(),
                ),
                ("Comparison", (&problem.comparison).into()),
                ("Reference", problem.reference.as_deref().unwrap_or("none").into()),
                ("Revision", published.revision.hash.short().into()),
            ],
        )?;
        problem
            .statement
            .iter()
            .try_for_each(|statement| out.line("").and_then(|()| out.lines(statement.as_bytes())))
    })?;
    Ok(Exit::Done)
}

#[derive(Serialize)]
struct Input<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
}

async fn inputs(service: &Service, revision: &Revision, folder: Option<&Path>, out: &mut Output) -> Outcome {
    let mut report = Vec::new();
    for test in &revision.problem.tests {
        let bytes = service.store.content(test.input).await?;
        if let Some(folder) = folder {
            let file = folder.join(format!("{}.in", test.name));
            let written = fs::create_dir_all(file.parent().unwrap_or(folder)).and_then(|()| fs::write(&file, bytes));
            written.map_err(io_fault(&file))?;
            report.push(Input {
                name: &test.name,
                input: None,
                file: Some(file.display().to_string()),
            });
        } else if out.json {
            report.push(Input {
                name: &test.name,
                input: Some(String::from_utf8_lossy(&bytes).into()),
                file: None,
            });
        } else {
            out.lines(&bytes)?;
        }
    }
    out.report(&report, |out, report| match folder {
        Some(folder) => out.line(format_args!(
            "wrote {} under {}",
            counted(report.len(), "input"),
            listed([folder.display()])
        )),
        None => Ok(()),
    })?;
    Ok(Exit::Done)
}
