//! `submit` and `rejudge`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::args::{Rejudge, Submit};
use super::output::{self, Output};
use super::{Exit, Outcome, class, folders, reports, status};
use crate::app::App;
use crate::app::submissions::{Detail, HeldTo, Receipt, Repeat, SubmitRequest};
use crate::model::{Timestamp, UserName};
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

pub async fn run(app: &Arc<App>, args: Submit, out: &mut Output) -> Outcome {
    let problem = folders::in_force(app, &args.problem).await?;
    let options = HandInOptions {
        test: args.test,
        language: args.language,
        entry: args.entry,
        own_name: String::new(),
    };
    if let Some(folder) = &args.each {
        return class::submit_each(app, &problem, folder, options, args.wait, out).await;
    }
    let mut intake = app.submissions.intake(&problem.revision);
    gather(&mut intake, &args.paths)?;
    let received_at = Timestamp::now();
    let hand_in = app.submissions.hand_in(intake, &problem.revision, &options)?;
    hand_in.warnings.iter().for_each(output::warning);
    let user = app
        .accounts
        .find_or_add_one(&args.user.unwrap_or_else(login_name))
        .await?;
    let request = SubmitRequest {
        user: &user,
        problem: &problem,
        hand_in,
        received_at,
        repeat: Repeat::Never,
        is_limited: false,
    };
    let Receipt::New { serial, summary } = app.submissions.submit(request).await? else {
        unreachable!("a request with no key is never a repeat")
    };
    if !out.json {
        out.line(summary.id)?;
        out.finish()?;
    }
    if args.wait {
        return status::wait_and_show(app, serial, Detail::Tests, out).await;
    }
    if out.json {
        out.report(&app.submissions.report(serial, Detail::Tests).await?, |_, _| Ok(()))?;
    }
    status::note_if_no_worker(app).await?;
    Ok(Exit::Done)
}

pub async fn rejudge(app: &App, args: Rejudge, out: &mut Output) -> Outcome {
    let filter = reports::filter(app, args.problem, args.user.as_ref(), args.verdict).await?;
    folders::settle_changes(app, filter.problem.as_deref()).await?;
    let held_to = HeldTo::from_options(args.all_tests, args.original_tests);
    let count = app.submissions.rejudge(&args.ids, filter, held_to).await?;
    out.report(&serde_json::json!({ "queued": count }), |out, _| {
        out.line(format_args!("queued {}", counted(count as usize, "submission")))
    })?;
    match count {
        0 => reports::note_nothing_found(app, args.user.as_ref()).await?,
        _ => status::note_if_no_worker(app).await?,
    }
    Ok(Exit::Done)
}
