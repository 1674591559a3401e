//! `list`, `scores` and `queue`.

use std::io::{self, Write};

use super::args::{List, Scores};
use super::output::{self, Output};
use super::table::{Cell, facts, table};
use super::{Exit, Failure, Outcome, format};
use crate::model::{Filter, Submission, UserName, Verdict};
use crate::service::export::{self, Csv};
use crate::service::{Service, Standing};
use crate::store::WorkerRow;

const DEFAULT_LIMIT: usize = 20;
/// Long lists are fetched and printed in pages, so memory does not grow with them.
const PAGE: usize = 2000;

pub async fn list(service: &Service, args: List, out: &mut Output) -> Outcome {
    let filter = filter(service, args.problem, args.user.as_ref(), args.verdict).await?;
    let limit = args.limit.unwrap_or(if args.all || args.csv {
        usize::MAX
    } else {
        DEFAULT_LIMIT
    });
    let (mut shown, mut before) = (0, None);
    loop {
        let (page, next) = service.submissions(&filter, before, PAGE.min(limit - shown)).await?;
        if args.csv {
            export::submissions(out.raw(), if before.is_none() { Csv::Start } else { Csv::More }, &page)?;
        } else if out.json {
            for (index, submission) in page.iter().enumerate() {
                out.raw().write_all(if shown + index == 0 { b"[\n" } else { b",\n" })?;
                serde_json::to_writer(out.raw(), submission).map_err(io::Error::from)?;
            }
        } else {
            submission_table(out, &page)?;
        }
        (shown, before) = (shown + page.len(), next);
        if before.is_none() || shown == limit {
            break;
        }
    }
    if out.json {
        out.line(if shown == 0 { "[]" } else { "\n]" })?;
    }
    out.finish()?;
    if shown == 0 && limit > 0 {
        note_nothing_found(service, args.user.as_ref()).await?;
    } else if before.is_some() && args.limit.is_none() && !service.submissions(&filter, before, 1).await?.0.is_empty() {
        output::note(format_args!("these are the newest {limit}; --all shows the rest"));
    }
    Ok(Exit::Done)
}

pub async fn filter(
    service: &Service,
    problem: Option<String>,
    user: Option<&UserName>,
    verdict: Option<Verdict>,
) -> Result<Filter, Failure> {
    let user = match user {
        Some(name) => Some(service.app.accounts.id_of(name).await?),
        None => None,
    };
    Ok(service.checked(Filter { problem, user, verdict }).await?)
}

pub async fn note_nothing_found(service: &Service, user: Option<&UserName>) -> Result<(), Failure> {
    match user {
        Some(name) if let Err(unknown) = service.app.accounts.find(name).await => {
            output::note(format_args!("no submissions found: {unknown}"));
        }
        _ => output::note("no submissions found"),
    }
    Ok(())
}

pub fn submission_table(out: &mut Output, submissions: &[Submission]) -> io::Result<()> {
    let row = |submission: &Submission| {
        [
            submission.id.short().into(),
            submission.submitted_at.local().into(),
            (&submission.problem).into(),
            (&submission.user).into(),
            format::standing(submission),
            Cell::number(format::score(submission.score)),
        ]
    };
    table(
        out,
        ["ID", "SUBMITTED", "PROBLEM", "USER", "VERDICT", "SCORE"],
        submissions.iter().map(row),
    )
}

pub async fn scores(service: &Service, args: Scores, out: &mut Output) -> Outcome {
    let filter = filter(service, args.problem.or(args.named_problem), args.user.as_ref(), None).await?;
    let standings = service.scores(&filter).await?;
    let row = |standing: &Standing| {
        [
            (&standing.problem).into(),
            (&standing.user).into(),
            Cell::number(format::score(standing.score)),
            format::verdict_noting(standing.verdict, standing.outdated),
            Cell::number(standing.submissions),
            standing.id.short().into(),
        ]
    };
    out.report(&standings, |out, standings| match args.csv {
        true => export::scores(out.raw(), standings),
        false => table(
            out,
            ["PROBLEM", "USER", "SCORE", "VERDICT", "TRIES", "BEST"],
            standings.iter().map(row),
        ),
    })?;
    out.finish()?;
    let queue = service.store.queue_figures().await?;
    if queue.queued + queue.running > 0 {
        output::warning(format_args!(
            "scores may still change: {} in the queue",
            queue.queued + queue.running
        ));
        super::status::note_if_no_worker(service).await?;
    } else if standings.is_empty() {
        note_nothing_found(service, args.user.as_ref()).await?;
    }
    Ok(Exit::Done)
}

pub async fn queue(service: &Service, out: &mut Output) -> Outcome {
    out.report(&service.store.queue_figures().await?, |out, queue| {
        let workers = match queue.workers.len() {
            0 => "none alive: start `judged worker`".into(),
            count => format!("{count} alive"),
        };
        facts(
            out,
            [
                ("Queued", Cell::number(queue.queued)),
                ("Running", Cell::number(queue.running)),
                ("Oldest wait", format::duration_cell(queue.oldest_wait_us)),
                (
                    "Throughput",
                    format!("{} judged in the last minute", queue.judged_last_minute).into(),
                ),
                ("Workers", workers.into()),
            ],
        )?;
        if !queue.workers.is_empty() {
            out.line("")?;
        }
        let row = |worker: &WorkerRow| {
            [
                (&worker.name).into(),
                Cell::number(worker.slots),
                worker.started_at.local().into(),
            ]
        };
        table(out, ["WORKER", "SLOTS", "STARTED"], queue.workers.iter().map(row))
    })?;
    Ok(Exit::Done)
}
