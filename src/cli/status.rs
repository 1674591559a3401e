//! `status`, and the waiting that `submit --wait` shares with it.

use std::io;
use std::sync::Arc;

use super::args::Status;
use super::output::{self, Output};
use super::table::{Cell, facts, table};
use super::{Exit, Failure, Outcome, daemon, format};
use crate::model::{PastJudging, Reason, Serial, State, Submission, TestReport, Verdict};
use crate::service::{Detail, Service};
use crate::worker::wait::until_judged;

pub async fn run(service: &Arc<Service>, args: Status, out: &mut Output) -> Outcome {
    let serial = service.find_submission(&args.id).await?;
    service.notice_changes(Some(&service.store.submission(serial).await?.problem)).await?;
    let detail = if args.history { Detail::History } else { Detail::Tests };
    if args.wait {
        return wait_and_show(service, serial, detail, out).await;
    }
    let submission = service.submission(serial, detail).await?;
    out.report(&submission, show)?;
    if submission.state != State::Done {
        out.finish()?;
        note_if_no_worker(service).await?;
    }
    Ok(Exit::Done)
}

pub async fn note_if_no_worker(service: &Service) -> Result<(), Failure> {
    if service.store.live_workers().await?.is_empty() {
        output::note("no worker is alive, so the queue waits: start `judged worker`, or use --wait");
    }
    Ok(())
}

/// Says whether the verdicts came before a signal did.
pub async fn wait(service: &Arc<Service>, serials: Vec<Serial>) -> Result<bool, Failure> {
    let total = serials.len();
    let bar = if total > 1 { output::progress("grading", total) } else { indicatif::ProgressBar::hidden() };
    let judged =
        until_judged(service, serials, &daemon::stop_on_signal()?, |left| bar.set_position((total - left) as u64))
            .await?;
    drop(bar);
    if !judged {
        output::note("interrupted: what was submitted stays in the queue");
    }
    Ok(judged)
}

pub async fn wait_and_show(service: &Arc<Service>, serial: Serial, detail: Detail, out: &mut Output) -> Outcome {
    let judged = wait(service, vec![serial]).await?;
    let submission = service.submission(serial, detail).await?;
    out.report(&submission, show)?;
    Ok(if judged { exit_for(&submission) } else { Exit::Interrupted })
}

pub fn exit_for(submission: &Submission) -> Exit {
    match submission.verdict {
        Some(Verdict::Accepted) => Exit::Done,
        Some(Verdict::JudgeError) => Exit::JudgeFailed,
        _ => Exit::NotAccepted,
    }
}

fn show(out: &mut Output, submission: &Submission) -> io::Result<()> {
    let tests = submission.tests.as_deref().unwrap_or_default();
    if !tests.is_empty() {
        out.line("")?;
        table(out, ["TEST", "VERDICT", "REFERENCE", "COMPARE", "MESSAGE"], tests.iter().map(test_row))?;
        out.line("")?;
    }
    let count = |wanted| tests.iter().filter(|test| test.verdict == wanted).count();
    let (passed, counted) = (count(Verdict::Accepted), tests.len() - count(Verdict::Skipped));
    let score = submission.score.map(|score| format!("{score} ({passed} of {counted} tests passed)"));
    let timings = submission.timings.map(|took| {
        format!("queued {}, judging {}", format::duration(took.queued_us), format::duration(took.judging_us))
    });
    let outdated = "tests have been added or changed since; they are not held against it";
    facts(
        out,
        [
            ("Submission", submission.id.to_string().into()),
            ("Problem", format!("{} (revision {})", submission.problem, submission.revision.short()).into()),
            ("Submitted", format!("{} by {}", submission.submitted_at.local(), submission.user).into()),
            ("Timings", timings.unwrap_or_default().into()),
            ("Outdated", if submission.outdated { outdated } else { "" }.into()),
            ("Message", submission.message.as_deref().unwrap_or_default().into()),
            ("Score", score.unwrap_or_default().into()),
            ("Verdict", format::standing(submission)),
        ],
    )?;
    if let Some(history) = &submission.history {
        out.line("")?;
        table(out, ["#", "JUDGED", "REVISION", "VERDICT", "SCORE", "WHY"], history.iter().map(history_row))?;
    }
    Ok(())
}

fn test_row(test: &TestReport) -> [Cell; 5] {
    [
        (&test.name).into(),
        format::verdict(test.verdict),
        format::duration_cell(test.reference_us),
        format::duration_cell(test.compare_us),
        test.message.as_deref().unwrap_or_default().into(),
    ]
}

fn history_row(judging: &PastJudging) -> [Cell; 6] {
    let reason = match judging.reason {
        Reason::Submitted => "submitted",
        Reason::ProblemChanged => "the problem changed",
        Reason::Rejudge => "rejudge",
        Reason::RejudgeAllTests => "rejudge on all tests",
    };
    [
        Cell::number(judging.number),
        judging.judged_at.local().into(),
        judging.revision.short().into(),
        format::verdict(judging.verdict),
        Cell::number(format::score(judging.score)),
        judging.changes.as_ref().map_or(reason.into(), |changes| format!("{reason}: {changes}")).into(),
    ]
}
