//! `test add`, `generate`, `list`, `show` and `remove`.

use std::borrow::Cow;
use std::io;

use super::args::{Placing, TestAdd, TestCommand};
use super::folders::{overview, warn_of_fault, warn_of_hold};
use super::output::{self, Output};
use super::submit::gather;
use super::table::{Cell, table};
use super::{Exit, Failure, Outcome, format, status, usage};
use crate::api::{Effect, TestChange, TestSummary};
use crate::app::App;
use crate::app::authoring::{AddOptions, Trial, WantedTest};
use crate::reference::Recipe;
use crate::text::{counted, printable};
use crate::upload::matching::find_test;
use crate::upload::pairing::{Pair, pair_intake};

impl From<Placing> for AddOptions {
    fn from(
        Placing {
            name,
            sample,
            group,
            dry_run,
        }: Placing,
    ) -> Self {
        Self {
            name,
            sample,
            group,
            dry_run,
            preview_limit: None,
        }
    }
}

pub async fn run(app: &App, command: TestCommand, out: &mut Output) -> Outcome {
    let change = match command {
        TestCommand::List { problem } => return list(app, &problem, out).await,
        TestCommand::Show { problem, test } => return show(app, &problem, &test, out).await,
        TestCommand::Add(args) => {
            let problem = app.catalog.name(&args.problem).await?;
            app.authoring
                .add_tests(&problem, read_pairs(app, &args)?, &args.placing.into())
                .await?
        }
        TestCommand::Generate(args) => {
            let recipe = Recipe {
                shape: args.shape,
                size: args.size,
            };
            let seed = args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000_000));
            let pairs = app
                .authoring
                .generate_inputs(&args.problem, recipe, args.count, seed)
                .await?;
            app.authoring
                .add_tests(&args.problem, pairs, &args.placing.into())
                .await?
        }
        TestCommand::Remove { problem, test, dry_run } => {
            let trial = Trial {
                dry_run,
                preview_limit: None,
            };
            app.authoring
                .remove_test(&problem, WantedTest::Typed(&test), trial)
                .await?
        }
    };
    out.report(&change, show_change)?;
    out.finish()?;
    change.warnings.iter().for_each(output::warning);
    warn_of_fault(&change.problem, change.fault.as_deref());
    warn_of_hold(&change.problem, change.held_for.as_deref());
    if change.rejudged > 0 && !change.dry_run && change.held_for.is_none() {
        status::note_if_no_worker(app).await?;
    }
    Ok(Exit::Done)
}

fn read_pairs(app: &App, args: &TestAdd) -> Result<Vec<Pair>, Failure> {
    let mut intake = app.authoring.intake();
    gather(&mut intake, &args.paths)?;
    let (mut pairs, warning) = pair_intake(&mut intake, "standard input")?;
    warning.iter().for_each(output::warning);
    if let Some(answer) = &args.answer {
        gather(&mut intake, std::slice::from_ref(answer))?;
        match (&mut pairs[..], intake.files.len()) {
            (
                [
                    Pair {
                        answer: answer @ None, ..
                    },
                ],
                1,
            ) => *answer = intake.files.pop().map(Into::into),
            _ => return Err(usage("--answer takes one file, for one input that has no other answer")),
        }
    }
    Ok(pairs)
}

pub fn show_change(out: &mut Output, change: &TestChange) -> io::Result<()> {
    let (add, remove) = if change.dry_run {
        ("would add", "would remove")
    } else {
        ("added", "removed")
    };
    let added = change
        .added
        .iter()
        .map(|test| format!("{add} {} (from {})", test.name, test.file));
    let duplicates = change
        .duplicates
        .iter()
        .map(|test| format!("left out {}: a duplicate of {}", test.file, test.name));
    for line in added
        .chain(duplicates)
        .chain(change.removed.iter().map(|test| format!("{remove} {test}")))
    {
        out.line(printable(&line))?;
    }
    if change.dry_run || change.held_for.is_some() {
        if change.unjudged > 0 {
            out.line(format_args!(
                "left out, for want of a verdict yet: {}",
                counted(change.unjudged as usize, "submission")
            ))?;
        }
        return show_effects(out, &change.effects, "would");
    }
    let Some(revision) = change.revision.map(|revision| revision.short()) else {
        return Ok(());
    };
    let rejudged = match change.rejudged {
        0 => String::new(),
        count => format!("; {} will be judged again", counted(count as usize, "submission")),
    };
    out.line(format_args!(
        "{} is at revision {revision}{rejudged}",
        printable(&change.problem)
    ))
}

/// `verb` is `would` or `will`.
pub fn show_effects(out: &mut Output, effects: &[Effect], verb: &str) -> io::Result<()> {
    let changed = effects.iter().filter(|effect| {
        (effect.verdict_before, effect.partial_before) != (effect.verdict_after, effect.partial_after)
    });
    let rescored = effects
        .iter()
        .filter(|effect| effect.score_before != effect.score_after);
    out.line(format_args!(
        "{} {verb} change, and {}",
        counted(changed.count(), "verdict"),
        counted(rescored.count(), "score")
    ))?;
    table(
        out,
        ["ID", "USER", "NOW", "SCORE", "AFTERWARDS", "SCORE"],
        effects.iter().map(effect_row),
    )
}

fn effect_row(effect: &Effect) -> [Cell; 6] {
    [
        effect.id.short().into(),
        (&effect.user).into(),
        format::mark(
            effect.verdict_before,
            effect.partial_before,
            format::outdated(effect.outdated_before),
        ),
        Cell::number(format::score(effect.score_before)),
        format::mark(
            effect.verdict_after,
            effect.partial_after,
            format::outdated(effect.outdated_after),
        ),
        Cell::number(format::score(effect.score_after)),
    ]
}

async fn list(app: &App, problem: &str, out: &mut Output) -> Outcome {
    let tests = app
        .catalog
        .tests(&overview(app, problem).await?.shown()?.context)
        .await?;
    let row = |test: &TestSummary| {
        [
            (&test.name).into(),
            Cell::number(format::bytes(test.input_bytes)),
            format::duration_cell(test.reference_us),
        ]
    };
    out.report(&tests, |out, tests| {
        table(out, ["TEST", "INPUT", "REFERENCE"], tests.iter().map(row))
    })?;
    Ok(Exit::Done)
}

#[derive(serde::Serialize)]
struct ShownTest<'a> {
    name: &'a str,
    sample: bool,
    input: Cow<'a, str>,
    expected: Cow<'a, str>,
}

async fn show(app: &App, problem: &str, typed: &str, out: &mut Output) -> Outcome {
    let problem = overview(app, problem).await?;
    let context = &problem.shown()?.context;
    let test = &context.problem.tests[find_test(&context.problem.tests, typed)?];
    let input = app.judge.content(context, test.input).await?.to_vec()?;
    let expected = app.judge.expected(context, test).await?.to_vec()?;
    let report = ShownTest {
        name: &test.name,
        sample: test.is_sample(),
        input: String::from_utf8_lossy(&input),
        expected: String::from_utf8_lossy(&expected),
    };
    out.report(&report, |out, _| {
        let bold = anstyle::Style::new().bold();
        out.line(format_args!("{bold}Input of {}{bold:#}", printable(&test.name)))?;
        out.lines(&input)?;
        out.line(format_args!("\n{bold}Expected output{bold:#}"))?;
        out.lines(&expected)
    })?;
    Ok(Exit::Done)
}
