//! `test add`, `generate`, `list`, `show` and `remove`.

use std::io;

use super::args::{Placing, TestAdd, TestCommand};
use super::output::{self, Output};
use super::problem::{in_force, warn_of_fault};
use super::submit::gather;
use super::table::{Cell, table};
use super::{Exit, Failure, Outcome, format, status, usage};
use crate::reference::Recipe;
use crate::service::{AddOptions, Effect, Service, TestChange, TestSummary};
use crate::text::{counted, printable};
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

pub async fn run(service: &Service, command: TestCommand, out: &mut Output) -> Outcome {
    let change = match command {
        TestCommand::List { problem } => return list(service, &problem, out).await,
        TestCommand::Show { problem, test } => return show(service, &problem, &test, out).await,
        TestCommand::Add(args) => {
            let problem = service.problem_name(&args.problem).await?;
            service
                .add_tests(&problem, read_pairs(service, &args)?, &args.placing.into())
                .await?
        }
        TestCommand::Generate(args) => {
            let recipe = Recipe {
                shape: args.shape,
                size: args.size,
            };
            let seed = args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000_000));
            let pairs = service.generate_inputs(&args.problem, recipe, args.count, seed).await?;
            service.add_tests(&args.problem, pairs, &args.placing.into()).await?
        }
        TestCommand::Remove { problem, test, dry_run } => service.remove_test(&problem, &test, dry_run).await?,
    };
    out.report(&change, show_change)?;
    out.finish()?;
    change.warnings.iter().for_each(output::warning);
    warn_of_fault(&change.problem, change.fault.as_deref());
    if change.rejudged > 0 {
        status::note_if_no_worker(service).await?;
    }
    Ok(Exit::Done)
}

fn read_pairs(service: &Service, args: &TestAdd) -> Result<Vec<Pair>, Failure> {
    let mut intake = service.test_intake();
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
            ) => *answer = intake.files.pop(),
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
    if change.dry_run {
        let changed = change
            .effects
            .iter()
            .filter(|effect| effect.verdict_before != effect.verdict_after);
        out.line(format_args!("{} would change", counted(changed.count(), "verdict")))?;
        return table(
            out,
            ["ID", "USER", "NOW", "SCORE", "AFTERWARDS", "SCORE"],
            change.effects.iter().map(effect_row),
        );
    }
    let revision = change.revision.map(|revision| revision.short()).unwrap_or_default();
    let rejudged = match change.rejudged {
        0 => String::new(),
        count => format!("; {} will be judged again", counted(count as usize, "submission")),
    };
    out.line(format_args!(
        "{} is at revision {revision}{rejudged}",
        printable(&change.problem)
    ))
}

fn effect_row(effect: &Effect) -> [Cell; 6] {
    [
        effect.id.short().into(),
        (&effect.user).into(),
        format::verdict_noting(effect.verdict_before, effect.outdated_before),
        Cell::number(format::score(effect.score_before)),
        format::verdict_noting(effect.verdict_after, effect.outdated_after),
        Cell::number(format::score(effect.score_after)),
    ]
}

async fn list(service: &Service, problem: &str, out: &mut Output) -> Outcome {
    let tests = service
        .test_summaries(&in_force(service, problem).await?.revision)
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

async fn show(service: &Service, problem: &str, typed: &str, out: &mut Output) -> Outcome {
    let revision = in_force(service, problem).await?.revision;
    let (test, data) = service.test_data(&revision, typed).await?;
    let report = serde_json::json!({
        "name": test.name,
        "sample": test.is_sample(),
        "input": String::from_utf8_lossy(&data.input),
        "expected": String::from_utf8_lossy(&data.expected),
    });
    out.report(&report, |out, _| {
        let bold = anstyle::Style::new().bold();
        out.line(format_args!("{bold}Input of {}{bold:#}", printable(&test.name)))?;
        out.lines(&data.input)?;
        out.line(format_args!("\n{bold}Expected output{bold:#}"))?;
        out.lines(&data.expected)
    })?;
    Ok(Exit::Done)
}
