//! `status`, and the waiting that `submit --wait` shares with it.

use std::io;
use std::sync::Arc;

use super::args::Status;
use super::output::{self, Output};
use super::table::{Cell, facts, table};
use super::{Exit, Failure, Outcome, daemon, folders, format};
use crate::api::{PastJudging, Submission, SubmissionSummary, TestReport};
use crate::app::App;
use crate::app::submissions::Detail;
use crate::model::{Kind, Part, Reason, Serial, State, Verdict};
use crate::text::{counted, printable, score_of};
use crate::worker::wait::{Waited, until_judged};

pub async fn run(app: &Arc<App>, args: Status, out: &mut Output) -> Outcome {
    let serial = app.submissions.find(&args.id).await?;
    let problem = app.submissions.problem_of(serial).await?;
    let detail = if args.history { Detail::History } else { Detail::Tests };
    if args.wait {
        folders::settle_changes(app, Some(&problem)).await?;
        return wait_and_show(app, serial, detail, out).await;
    }
    let submission = app.submissions.report(serial, detail).await?;
    out.report(&submission, show)?;
    out.finish()?;
    folders::remark_on_changes(app, Some(&problem)).await?;
    if submission.state != State::Done {
        note_if_no_worker(app).await?;
    }
    Ok(Exit::Done)
}

pub async fn note_if_no_worker(app: &App) -> Result<(), Failure> {
    if !app.operations.has_live_worker().await? {
        output::note("no worker is alive, so the queue waits: start `judged worker`, or use --wait");
    }
    Ok(())
}

/// Returns how the command ends, if the verdicts did not come.
pub async fn wait(app: &Arc<App>, serials: Vec<Serial>) -> Result<Option<Exit>, Failure> {
    let total = serials.len();
    let bar = if total > 1 {
        output::progress("grading", total)
    } else {
        indicatif::ProgressBar::hidden()
    };
    let waited = until_judged(app, serials, &daemon::stop_on_signal()?, |left| {
        bar.set_position((total - left) as u64)
    })
    .await?;
    drop(bar);
    Ok(match waited {
        Waited::Judged => None,
        Waited::Interrupted => {
            output::note("interrupted: what was submitted stays in the queue");
            Some(Exit::Interrupted)
        }
        Waited::Blocked { language, cause } => {
            output::error(format_args!(
                "no worker can run {language}, so it stays in the queue: {cause}\n`judged doctor` gives the cure"
            ));
            Some(Exit::JudgeFailed)
        }
    })
}

pub async fn wait_and_show(app: &Arc<App>, serial: Serial, detail: Detail, out: &mut Output) -> Outcome {
    let cut_short = wait(app, vec![serial]).await?;
    let submission = app.submissions.report(serial, detail).await?;
    out.report(&submission, show)?;
    Ok(cut_short.unwrap_or(exit_for(&submission)))
}

pub fn exit_for(submission: &SubmissionSummary) -> Exit {
    match submission.verdict {
        Some(Verdict::Accepted) => Exit::Done,
        Some(Verdict::JudgeError) => Exit::JudgeFailed,
        _ => Exit::NotAccepted,
    }
}

/// What a program said, and an empty line.
fn show_block(out: &mut Output, text: &str) -> io::Result<()> {
    let mut lines = text.lines().chain([""]);
    lines.try_for_each(|line| out.line(printable(&line.replace('\t', "    "))))
}

fn show(out: &mut Output, submission: &Submission) -> io::Result<()> {
    let tests = &submission.tests;
    if !tests.is_empty() {
        out.line("")?;
        table(
            out,
            [
                "TEST",
                "VERDICT",
                "SCORE",
                "CPU",
                "WALL",
                "MEMORY",
                "REFERENCE",
                "COMPARE",
                "MESSAGE",
            ],
            tests.iter().map(test_row),
        )?;
        out.line("")?;
    }
    if !submission.groups.is_empty() {
        let row = |part: &Part| {
            [
                (&part.name).into(),
                format::verdict(part.verdict),
                Cell::number(format::score(Some(part.score))),
                Cell::number(format::score(part.max_score)),
            ]
        };
        table(
            out,
            ["GROUP", "VERDICT", "SCORE", "OF"],
            submission.groups.iter().map(row),
        )?;
        out.line("")?;
    }
    let message = submission.message.as_deref().unwrap_or_default();
    if message.contains('\n') {
        show_block(out, message)?;
    }
    if let Some((test, stderr)) = tests.iter().find_map(|test| Some((test, test.stderr.as_ref()?))) {
        show_block(out, &format!("Standard error on {}:\n{stderr}", test.name))?;
    }
    let count = |wanted| tests.iter().filter(|test| test.verdict == wanted).count();
    let passed = count(Verdict::Accepted);
    let not_held = if submission.kind == Kind::Answers {
        count(Verdict::Skipped)
    } else {
        0
    };
    let points = score_of(submission.score, submission.max_score);
    let score = submission
        .score
        .map(|_| format!("{points} ({passed} of {} tests passed)", tests.len() - not_held));
    let timings = submission.timings.map(|took| {
        format!(
            "queued {}, judging {}",
            format::duration(took.queued_us),
            format::duration(took.judging_us)
        )
    });
    let outdated = "tests have been added or changed since; they are not held against it";
    facts(
        out,
        [
            ("Submission", submission.id.to_string().into()),
            (
                "Problem",
                format!("{} (revision {})", submission.problem, submission.revision.short()).into(),
            ),
            (
                "Submitted",
                format!("{} by {}", submission.submitted_at.local(), submission.user).into(),
            ),
            ("Round", submission.round.as_deref().unwrap_or_default().into()),
            (
                "Late",
                submission
                    .days_late
                    .map(|days| format!("{} begun", counted(days as usize, "day")))
                    .unwrap_or_default()
                    .into(),
            ),
            (
                "Void",
                submission
                    .void
                    .as_ref()
                    .map(|void| format!("by {}: {}", void.author, void.why))
                    .unwrap_or_default()
                    .into(),
            ),
            ("Language", submission.language.as_deref().unwrap_or_default().into()),
            ("Timings", timings.unwrap_or_default().into()),
            ("Outdated", if submission.outdated { outdated } else { "" }.into()),
            (
                "Waiting for",
                submission.waiting_for.as_deref().unwrap_or_default().into(),
            ),
            ("Message", if message.contains('\n') { "" } else { message }.into()),
            ("Score", score.unwrap_or_default().into()),
            ("Verdict", format::standing(submission)),
        ],
    )?;
    if let Some(history) = &submission.history {
        out.line("")?;
        table(
            out,
            ["#", "JUDGED", "REVISION", "VERDICT", "SCORE", "WHY"],
            history.iter().map(history_row),
        )?;
    }
    Ok(())
}

fn test_row(test: &TestReport) -> [Cell; 9] {
    [
        (&test.name).into(),
        format::verdict(test.verdict),
        Cell::number(format::score(test.score)),
        format::duration_cell(test.cpu_us),
        format::duration_cell(test.wall_us),
        Cell::number(test.memory_bytes.map(format::bytes).unwrap_or_default()),
        format::duration_cell(test.reference_us),
        format::duration_cell(test.compare_us),
        test.message
            .iter()
            .chain(&test.judge_message)
            .cloned()
            .collect::<Vec<_>>()
            .join("; ")
            .into(),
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
        format::mark(judging.verdict, judging.partial, None),
        Cell::number(format::score(judging.score)),
        judging
            .changes
            .as_ref()
            .map_or(reason.into(), |changes| format!("{reason}: {changes}"))
            .into(),
    ]
}
