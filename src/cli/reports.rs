//! `list`, `scores` and `queue`.

use std::io::{self, Write};

use super::args::{List, Scores};
use super::output::{self, Output};
use super::table::{Cell, facts, table};
use super::{Exit, Failure, Outcome, folders, format};
use crate::api::{BestPart, Standing, SubmissionSummary};
use crate::app::App;
use crate::app::export::{self, Csv};
use crate::app::operations::WorkerRow;
use crate::model::{Filter, UserName, Verdict};
use crate::text::{listed, printable};

const DEFAULT_LIMIT: usize = 20;
/// Long lists are fetched and printed in pages, so memory does not grow with them.
const PAGE: usize = 2000;

pub async fn list(app: &App, args: List, out: &mut Output) -> Outcome {
    let filter = filter(
        app,
        args.problem,
        args.user.as_ref(),
        args.verdict,
        args.round.as_deref(),
    )
    .await?;
    let limit = args.limit.unwrap_or(if args.all || args.csv {
        usize::MAX
    } else {
        DEFAULT_LIMIT
    });
    let mut shown = 0;
    let mut before = None;
    loop {
        let (page, next) = app.submissions.list(&filter, before, PAGE.min(limit - shown)).await?;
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
    folders::remark_on_changes(app, filter.problem.as_deref()).await?;
    if shown == 0 && limit > 0 {
        note_nothing_found(app, args.user.as_ref()).await?;
    } else if before.is_some() && args.limit.is_none() && !app.submissions.list(&filter, before, 1).await?.0.is_empty()
    {
        output::note(format_args!("these are the newest {limit}; --all shows the rest"));
    }
    Ok(Exit::Done)
}

pub async fn filter(
    app: &App,
    problem: Option<String>,
    user: Option<&UserName>,
    verdict: Option<Verdict>,
    round: Option<&str>,
) -> Result<Filter, Failure> {
    let user = match user {
        Some(name) => Some(app.accounts.id_of(name).await?),
        None => None,
    };
    let round = match round {
        Some(name) => Some(app.rounds.find(name).await?.id),
        None => None,
    };
    Ok(app
        .submissions
        .spelled_right(Filter {
            problem,
            user,
            verdict,
            round,
            scope: None,
        })
        .await?)
}

pub async fn note_nothing_found(app: &App, user: Option<&UserName>) -> Result<(), Failure> {
    match user {
        Some(name) if let Err(unknown) = app.accounts.find(name).await => {
            output::note(format_args!("no submissions found: {unknown}"));
        }
        _ => output::note("no submissions found"),
    }
    Ok(())
}

pub fn submission_table(out: &mut Output, submissions: &[SubmissionSummary]) -> io::Result<()> {
    let row = |submission: &SubmissionSummary| {
        [
            submission.id.short().into(),
            submission.submitted_at.local().into(),
            submission.round.as_deref().unwrap_or_default().into(),
            (&submission.problem).into(),
            (&submission.user).into(),
            format::standing(submission),
            Cell::number(format::score(submission.score)),
        ]
    };
    table(
        out,
        ["ID", "SUBMITTED", "ROUND", "PROBLEM", "USER", "VERDICT", "SCORE"],
        submissions.iter().map(row),
    )
}

fn standing_row(standing: &Standing) -> [Cell; 6] {
    let best = if standing.parts.is_empty() {
        standing.id.short()
    } else {
        "several".into()
    };
    [
        (&standing.problem).into(),
        (&standing.user).into(),
        Cell::number(format::score(standing.score)),
        format::mark(standing.verdict, standing.partial, format::outdated(standing.outdated)),
        Cell::number(standing.submissions),
        best.into(),
    ]
}

fn show_parts(out: &mut Output, standing: &Standing) -> io::Result<()> {
    out.line(format_args!(
        "\nThe score for {} adds up the best on each part:",
        printable(&standing.problem)
    ))?;
    let row = |BestPart { part, id }: &BestPart| {
        [
            (&part.name).into(),
            format::verdict(part.verdict),
            Cell::number(format::score(Some(part.score))),
            Cell::number(format::score(part.max_score)),
            id.short().into(),
        ]
    };
    table(
        out,
        ["PART", "VERDICT", "SCORE", "OF", "FROM"],
        standing.parts.iter().map(row),
    )
}

pub async fn scores(app: &App, args: Scores, out: &mut Output) -> Outcome {
    let filter = filter(app, args.problem.or(args.named_problem), args.user.as_ref(), None, None).await?;
    let standings = app.standings.marks(&filter).await?;
    let mut combined = standings.iter().filter(|standing| !standing.parts.is_empty());
    out.report(&standings, |out, standings| {
        if args.csv {
            return export::scores(out.raw(), standings);
        }
        table(
            out,
            ["PROBLEM", "USER", "SCORE", "VERDICT", "TRIES", "BEST"],
            standings.iter().map(standing_row),
        )?;
        if args.user.is_some() {
            return combined.try_for_each(|standing| show_parts(out, standing));
        }
        combined.next().map_or(Ok(()), |_| {
            out.line("\nWhere the best is several submissions, `judged scores --user NAME` shows each part.")
        })
    })?;
    out.finish()?;
    folders::remark_on_changes(app, filter.problem.as_deref()).await?;
    let unmarked: Vec<_> = standings
        .iter()
        .filter(|standing| standing.verdict == Verdict::JudgeError)
        .collect();
    if !unmarked.is_empty() {
        output::warning(format_args!(
            "the judge failed, so these have no mark: {}; `judged status ID` says why",
            listed(
                unmarked
                    .iter()
                    .map(|standing| format!("{} on {}", standing.user, standing.problem))
            )
        ));
    }
    if app
        .rounds
        .schedule()
        .await?
        .rounds()
        .any(|round| round.rules.is_timed())
    {
        output::note(
            "these are best results, whatever the deadlines and overrides; `judged scores --round NAME` gives the marks",
        );
    }
    let queue = app.operations.queue().await?;
    if queue.queued + queue.running > 0 {
        output::warning(format_args!(
            "scores may still change: {} in the queue",
            queue.queued + queue.running
        ));
        super::status::note_if_no_worker(app).await?;
    } else if standings.is_empty() {
        note_nothing_found(app, args.user.as_ref()).await?;
    }
    Ok(Exit::Done)
}

pub async fn queue(app: &App, out: &mut Output) -> Outcome {
    out.report(&app.operations.queue().await?, |out, queue| {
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
