//! `submit` and `rejudge`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::{Rejudge, Submit};
use super::output::{self, Output};
use super::status::{self, exit_for};
use super::{Exit, Outcome, problem, reports, usage};
use crate::model::{Filter, UserName};
use crate::problem::Revision;
use crate::service::{Detail, HandIn, Service, class_entries};
use crate::text::counted;
use crate::upload::{FilesError, Intake};

/// A class's hand-ins share a commit until they add up to this many bytes.
const COMMIT_BYTES: usize = 8 << 20;

/// Reads the paths of a command line, where `-` is standard input.
pub fn gather(intake: &mut Intake, paths: &[PathBuf]) -> Result<(), FilesError> {
    paths
        .iter()
        .try_for_each(|path| match path.to_string_lossy().trim_end_matches('/') {
            "-" => intake.add_stream(io::stdin().lock(), "standard input"),
            name => intake.add_path(path, name),
        })
}

fn login_name() -> UserName {
    let names = ["USER", "LOGNAME"]
        .into_iter()
        .filter_map(|variable| std::env::var(variable).ok());
    names
        .chain(["anonymous".into()])
        .find_map(|name| name.parse().ok())
        .expect("the last name is valid")
}

pub async fn run(service: &Arc<Service>, args: Submit, out: &mut Output) -> Outcome {
    let revision = problem::in_force(service, &args.problem).await?.revision;
    if let Some(folder) = &args.each {
        return each(service, &revision, folder, &args, out).await;
    }
    let user = service.account_spelling().await?(args.user.unwrap_or_else(login_name));
    let mut hand_in = HandIn {
        test: args.test,
        language: args.language,
        ..HandIn::new(&service.config, user)
    };
    gather(&mut hand_in.intake, &args.paths)?;
    let prepared = hand_in.prepare(&revision)?;
    prepared.warnings.iter().for_each(output::warning);
    let id = prepared.submission.id;
    let serial = service.store.enqueue(vec![prepared.submission]).await?[0];
    if !out.json {
        out.line(id)?;
        out.finish()?;
    }
    if args.wait {
        return status::wait_and_show(service, serial, Detail::Tests, out).await;
    }
    if out.json {
        out.report(&service.submission(serial, Detail::Tests).await?, |_, _| Ok(()))?;
    }
    status::note_if_no_worker(service).await?;
    Ok(Exit::Done)
}

async fn each(service: &Arc<Service>, revision: &Revision, folder: &Path, args: &Submit, out: &mut Output) -> Outcome {
    let entries = class_entries(folder)?;
    if entries.is_empty() {
        return Err(usage(format!("{} holds no hand-ins", folder.display())));
    }
    let spell = service.account_spelling().await?;
    let bar = output::progress("reading", entries.len());
    let (mut serials, mut pending, mut pending_bytes) = (Vec::new(), Vec::new(), 0);
    for (index, entry) in entries.iter().enumerate() {
        match entry.prepare(&service.config, revision, args.test.clone(), args.language.clone()) {
            Ok(mut prepared) => {
                prepared.submission.user = spell(prepared.submission.user);
                for warning in prepared.warnings {
                    bar.suspend(|| output::warning(format_args!("{}: {warning}", entry.name)));
                }
                pending_bytes += prepared.submission.contents.len();
                pending.push(prepared.submission);
            }
            Err(refusal) => bar.suspend(|| output::error(format_args!("{}: {refusal}", entry.name))),
        }
        if !pending.is_empty() && (pending_bytes >= COMMIT_BYTES || index + 1 == entries.len()) {
            let enqueued = service.store.enqueue(std::mem::take(&mut pending)).await;
            serials.extend(enqueued.inspect_err(|_| {
                output::note(format_args!(
                    "the first {} went in",
                    counted(serials.len(), "valid hand-in")
                ))
            })?);
            pending_bytes = 0;
        }
        bar.inc(1);
    }
    drop(bar);

    let refused = entries.len() - serials.len();
    output::note(format_args!(
        "enqueued {}, refused {refused}",
        counted(serials.len(), "hand-in")
    ));
    let mut exit = if refused > 0 { Exit::BadInput } else { Exit::Done };
    if !args.wait {
        status::note_if_no_worker(service).await?;
    } else if let Some(cut_short) = status::wait(service, serials.clone()).await? {
        exit = cut_short;
    }
    let submissions = service
        .submissions_with(serials, out.json.then_some(Detail::Tests))
        .await?;
    if args.wait {
        exit = submissions.iter().map(exit_for).fold(exit, Exit::max);
    }
    out.report(&submissions[..], reports::submission_table)?;
    Ok(exit)
}

pub async fn rejudge(service: &Service, args: Rejudge, out: &mut Output) -> Outcome {
    let filter = Filter {
        problem: args.problem,
        user: args.user,
        verdict: args.verdict,
    };
    let count = service.rejudge(&args.ids, filter.clone(), args.all_tests).await?;
    out.report(&serde_json::json!({ "queued": count }), |out, _| {
        out.line(format_args!("queued {}", counted(count as usize, "submission")))
    })?;
    match count {
        0 => reports::note_nothing_found(service, &filter).await?,
        _ => status::note_if_no_worker(service).await?,
    }
    Ok(Exit::Done)
}
