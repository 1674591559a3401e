//! `problem check`, `counterexample` and `doctor`.

use std::io;
use std::time::Duration;

use anstyle::{AnsiColor, Style};

use super::args::Counterexample;
use super::output::{self, Output};
use super::table::{Cell, facts, table};
use super::{Exit, Outcome, format, test};
use crate::api::{Check, Checked, CheckedTest, Finding, Health, Search};
use crate::app::App;
use crate::app::authoring::AddOptions;
use crate::model::Verdict;
use crate::text::{counted, printable};
use crate::upload::pairing::{Pair, TestFile};

const BOLD: Style = Style::new().bold();
/// The most tests in one line of the matrix.
const WIDEST: usize = 80;

pub async fn check(app: &App, problem: &str, out: &mut Output) -> Outcome {
    let bar = output::progress("checking", 0);
    let check = app
        .authoring
        .check(problem, move |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        })
        .await?;
    out.report(&check, show_check)?;
    Ok(if check.faults.is_empty() {
        Exit::Done
    } else {
        Exit::NotAccepted
    })
}

/// A letter for each test. A small `a` passed in more than half of the time limit.
fn letters(submission: &Checked, tests: std::ops::Range<usize>) -> String {
    let limit = submission
        .slowest_us
        .zip(submission.share_of_limit)
        .map(|(slowest, share)| slowest as f64 / share);
    let letter = |cell: &CheckedTest| {
        let is_close = cell
            .cpu_us
            .zip(limit)
            .is_some_and(|(cpu, limit)| cpu as f64 > limit / 2.0);
        let style = format::verdict_style(cell.verdict);
        format!(
            "{style}{}{style:#}",
            if is_close && cell.verdict == Verdict::Accepted {
                'a'
            } else {
                cell.verdict.letter()
            }
        )
    };
    submission
        .tests
        .get(tests)
        .unwrap_or_default()
        .iter()
        .map(letter)
        .collect()
}

fn show_matrix(out: &mut Output, check: &Check) -> io::Result<()> {
    let width = check
        .submissions
        .iter()
        .map(|submission| printable(&submission.name).chars().count())
        .max()
        .unwrap_or(0);
    for first in (0..check.tests.len()).step_by(WIDEST) {
        let tests = first..check.tests.len().min(first + WIDEST);
        let [from, to] = [tests.start, tests.end - 1].map(|index| printable(&check.tests[index]));
        out.line(format_args!("{:width$}  {BOLD}{from} to {to}{BOLD:#}", ""))?;
        for submission in &check.submissions {
            out.line(format_args!(
                "{:width$}  {}",
                printable(&submission.name),
                letters(submission, tests.clone())
            ))?;
        }
    }
    out.line("A accepted, a accepted in over half the time, W wrong, T time, M memory, O output, R crash, ? missing, - not run\n")
}

fn show_check(out: &mut Output, check: &Check) -> io::Result<()> {
    if !check.submissions.is_empty() {
        show_matrix(out, check)?;
        let row = |submission: &Checked| {
            [
                (&submission.name).into(),
                format::mark(submission.verdict, submission.partial, None),
                Cell::number(format::score(submission.score)),
                format::duration_cell(submission.slowest_us),
                Cell::number(
                    submission
                        .share_of_limit
                        .map(|share| format!("{:.0}%", share * 100.0))
                        .unwrap_or_default(),
                ),
                Cell::styled(
                    if submission.as_expected { "" } else { "not as expected" },
                    AnsiColor::Red.on_default(),
                ),
            ]
        };
        table(
            out,
            ["SUBMISSION", "VERDICT", "SCORE", "SLOWEST", "OF LIMIT", ""],
            check.submissions.iter().map(row),
        )?;
        out.line("")?;
    }
    let not_run = check
        .not_run
        .iter()
        .map(|skipped| ("Not run", format!("{}: {}", skipped.name, skipped.cause).into()));
    let warnings = check.warnings.iter().map(|warning| ("Warning", warning.into()));
    let faults = check
        .faults
        .iter()
        .map(|fault| ("Fault", Cell::styled(fault, AnsiColor::Red.on_default())));
    let result = format!(
        "{}, {} run, {}",
        counted(check.tests.len(), "test"),
        counted(check.submissions.len(), "submission"),
        counted(check.faults.len(), "fault")
    );
    let totals = [
        ("Time limit", format::duration_cell(check.time_ms.map(|ms| ms * 1000))),
        ("Result", result.into()),
    ];
    facts(out, not_run.chain(warnings).chain(faults).chain(totals))
}

pub async fn counterexample(app: &App, args: Counterexample, out: &mut Output) -> Outcome {
    let search = app
        .authoring
        .counterexample(
            app.submissions.find(&args.id).await?,
            Duration::from_secs(args.seconds.into()),
        )
        .await?;
    let mut change = None;
    if let Some(found) = search.found.as_ref().filter(|_| args.add) {
        let input = TestFile {
            name: "the counterexample".into(),
            content: found.input.as_bytes().into(),
        };
        let pair = Pair {
            stem: "counterexample".into(),
            input,
            answer: None,
        };
        change = Some(
            app.authoring
                .add_tests(&search.problem, vec![pair], &AddOptions::default())
                .await?,
        );
    }
    let report = serde_json::json!({ "problem": search.problem, "tried": search.tried, "found": search.found, "change": change });
    out.report(&report, |out, _| {
        show_search(out, &search).and_then(|()| change.iter().try_for_each(|change| test::show_change(out, change)))
    })?;
    Ok(Exit::Done)
}

fn show_search(out: &mut Output, search: &Search) -> io::Result<()> {
    let tried = counted(search.tried, "input");
    let Some(found) = &search.found else {
        return out.line(format_args!("the program was right on all {tried} tried"));
    };
    for (heading, text) in [("Input", &found.input), ("Expected output", &found.expected)] {
        out.line(format_args!("{BOLD}{heading}{BOLD:#}"))?;
        out.lines(text.as_bytes())?;
        out.line("")?;
    }
    found.picture.iter().try_for_each(|picture| out.line(picture))?;
    facts(
        out,
        [
            ("Verdict", format::verdict(found.verdict)),
            ("Message", found.message.as_deref().unwrap_or_default().into()),
            ("Tried", tried.into()),
        ],
    )
}

pub async fn doctor(app: &App, out: &mut Output) -> Outcome {
    let findings = app.operations.doctor().await?;
    let row = |finding: &Finding| {
        let (word, colour) = match finding.health {
            Health::Ok => ("ok", AnsiColor::Green),
            Health::Absent => ("absent", AnsiColor::Yellow),
            Health::Failed => ("failed", AnsiColor::Red),
        };
        [
            (&finding.subject).into(),
            Cell::styled(word, colour.on_default()),
            (&finding.detail).into(),
        ]
    };
    out.report(&findings, |out, findings| {
        table(out, ["CHECK", "STATE", "DETAIL"], findings.iter().map(row))?;
        for (subject, cure) in findings
            .iter()
            .filter_map(|finding| Some((&finding.subject, finding.cure.as_ref()?)))
        {
            out.line(format_args!("\n{BOLD}Cure for {}{BOLD:#}", printable(subject)))?;
            out.lines(cure.as_bytes())?;
        }
        Ok(())
    })?;
    Ok(if findings.iter().any(|finding| finding.health == Health::Failed) {
        Exit::JudgeFailed
    } else {
        Exit::Done
    })
}
