//! `submit` and `rejudge`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::args::{Rejudge, Submit};
use super::output::{self, Output};
use super::{Exit, Outcome, class, problem, reports, status};
use crate::app::submissions::{Receipt, Repeat, SubmitRequest};
use crate::model::{Timestamp, UserName};
use crate::service::{Detail, Service};
use crate::text::counted;
use crate::upload::{FilesError, HandInOptions, Intake};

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
    let app = &service.app;
    let options = HandInOptions {
        test: args.test,
        language: args.language,
        own_name: String::new(),
    };
    if let Some(folder) = &args.each {
        return class::submit_each(service, &revision, folder, options, args.wait, out).await;
    }
    let mut intake = app.submissions.intake();
    gather(&mut intake, &args.paths)?;
    let received_at = Timestamp::now();
    let hand_in = app.submissions.hand_in(intake, &revision, &options)?;
    hand_in.warnings.iter().for_each(output::warning);
    let user = app
        .accounts
        .find_or_add_one(&args.user.unwrap_or_else(login_name))
        .await?;
    let request = SubmitRequest {
        user: &user,
        revision: &revision,
        hand_in,
        received_at,
        repeat: Repeat::Never,
        is_limited: false,
    };
    let Receipt::New { serial, id } = app.submissions.submit(request).await? else {
        unreachable!("a request with no key is never a repeat")
    };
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

pub async fn rejudge(service: &Service, args: Rejudge, out: &mut Output) -> Outcome {
    let filter = reports::filter(service, args.problem, args.user.as_ref(), args.verdict).await?;
    let count = service.rejudge(&args.ids, filter, args.all_tests).await?;
    out.report(&serde_json::json!({ "queued": count }), |out, _| {
        out.line(format_args!("queued {}", counted(count as usize, "submission")))
    })?;
    match count {
        0 => reports::note_nothing_found(service, args.user.as_ref()).await?,
        _ => status::note_if_no_worker(service).await?,
    }
    Ok(Exit::Done)
}
