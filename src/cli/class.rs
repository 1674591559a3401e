//! `submit --each`: a whole class's hand-ins at once. Running it again adds only what is new or changed.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::args::Submit;
use super::output::{self, Output};
use super::table::table;
use super::{Exit, Failure, Outcome, reports, status, usage};
use crate::api::{ClassReport, EntryOutcome, EntryReport};
use crate::app::classes::ClassOptions;
use crate::app::submissions::Detail;
use crate::app::{App, Classified};
use crate::text::{counted, listed};

fn remark_on(report: &ClassReport) {
    if let Some(lms) = &report.lms {
        output::note(format_args!("this is a download from {lms}"));
    }
    report.warnings.iter().for_each(output::warning);
    for entry in report.left_out() {
        output::error(format_args!(
            "{}: {}",
            entry.entry,
            entry.cause.as_deref().unwrap_or_default()
        ));
    }
    if report.count(EntryOutcome::Unmatched) + report.count(EntryOutcome::Ambiguous) > 0 {
        output::note("to say whose an entry is, run this again with --match 'ENTRY=USER'");
    }
    if !report.missing.is_empty() {
        let students = counted(report.missing.len(), "student");
        output::warning(format_args!(
            "{students} handed in nothing: {}",
            report.missing.join(", ")
        ));
    }
    output::note(report.summary());
}

/// Where no round has the problem, there are no marks to miss.
pub async fn remark_on_no_round(app: &App, problem: &str) -> Result<(), Failure> {
    if app.rounds.schedule().await?.rounds().any(|round| round.has(problem)) {
        output::warning(format_args!(
            "no round with {problem} is open for this, so it belongs to none and earns no mark; --round and --at place it"
        ));
    }
    Ok(())
}

/// The code for bad input promises that nothing was changed.
fn exit_for(report: &ClassReport) -> Exit {
    match report.left_out().next() {
        None => Exit::Done,
        Some(_) if report.count(EntryOutcome::Enqueued) == 0 => Exit::BadInput,
        Some(_) => Exit::NotAccepted,
    }
}

fn show_plan(out: &mut Output, report: &ClassReport) -> io::Result<()> {
    let row = |entry: &EntryReport| {
        let user = entry.user.as_deref().unwrap_or_default();
        [
            (&entry.entry).into(),
            user.into(),
            listed(&entry.files).into(),
            if entry.late { "late" } else { "" }.into(),
        ]
    };
    let entries = report
        .entries
        .iter()
        .filter(|entry| entry.outcome == EntryOutcome::Enqueued);
    table(out, ["ENTRY", "USER", "FILES", "LMS"], entries.map(row))
}

pub async fn submit_each(
    app: &Arc<App>,
    path: &Path,
    options: &ClassOptions<'_>,
    args: &Submit,
    out: &mut Output,
) -> Outcome {
    let download = app.classes.open(path)?;
    if download.entries.is_empty() {
        return Err(usage(format!("{} holds no hand-ins", path.display())));
    }
    let mut report = ClassReport {
        dry_run: args.dry_run,
        ..ClassReport::default()
    };
    let bar = output::progress("reading", download.entries.len());
    let imported = app.classes.import(download, options, &mut report, || bar.inc(1)).await;
    drop(bar);
    let enqueued: Vec<_> = report.entries.iter().filter_map(|entry| entry.serial).collect();
    match imported {
        Err(failure) if enqueued.is_empty() => return Err(failure.into()),
        Err(failure) => {
            output::note(format_args!("enqueued {}", counted(enqueued.len(), "hand-in")));
            output::error(format_args!("{failure}\nrunning this again adds the rest"));
            return Ok(if failure.kind().is_the_requests() {
                Exit::NotAccepted
            } else {
                Exit::JudgeFailed
            });
        }
        Ok(()) => remark_on(&report),
    }
    if report
        .entries
        .iter()
        .any(|entry| entry.id.is_some() && entry.round.is_none())
    {
        remark_on_no_round(app, &options.problem.revision.name).await?;
    }
    let mut exit = exit_for(&report);
    if args.dry_run {
        out.report(&report, show_plan)?;
        return Ok(exit);
    }
    if !args.wait {
        status::note_if_no_worker(app).await?;
    } else if let Some(cut_short) = status::wait(app, enqueued.clone()).await? {
        exit = cut_short;
    }
    let submissions = app.submissions.summaries(enqueued.clone()).await?;
    if args.wait {
        exit = submissions.iter().map(status::exit_for).fold(exit, Exit::max);
    }
    if !out.json {
        reports::submission_table(out, &submissions)?;
        return Ok(exit);
    }
    let mut details = Vec::new();
    for serial in enqueued {
        details.push(app.submissions.report(serial, Detail::Tests).await?);
    }
    out.report(&details, |_, _| Ok(()))?;
    Ok(exit)
}
