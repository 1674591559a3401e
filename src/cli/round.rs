//! `round add`, `set`, `list`, `show`, `remove`, `restore` and `extend`.

use std::io;
use std::time::Duration;

use super::args::{RoundCommand, RoundOptions};
use super::output::{self, Output};
use super::table::{Cell, facts, table};
use super::{Exit, Outcome, folders};
use crate::api::{Extension, RoundChange, RoundView};
use crate::app::App;
use crate::model::{Round, Timestamp, spell_duration};
use crate::text::listed;

impl From<RoundOptions> for RoundChange {
    fn from(options: RoundOptions) -> Self {
        Self {
            opens: options.opens.map(|time| time.0),
            due: options.due.map(|time| time.0),
            closes: options.closes.map(|time| time.0),
            groups: options.groups.or(options.everyone.then(Vec::new)),
            rules: options.rules,
            late_per_day: options.late_per_day,
            counts: options.counts,
            tries: options.tries.map(|tries| tries.0),
            feedback: options.feedback,
            reveal: (options.reveal || options.no_reveal).then_some(options.reveal),
            board: options.board,
            ..Self::default()
        }
    }
}

pub async fn run(app: &App, command: RoundCommand, out: &mut Output) -> Outcome {
    match command {
        RoundCommand::Add {
            name,
            problems,
            options,
        } => {
            let change = RoundChange {
                name: Some(name),
                problems: Some(problems),
                ..options.into()
            };
            let round = app.rounds.add(&change).await?;
            check_problems(app, round.problem_names()).await;
            return show(app, &round, out).await;
        }
        RoundCommand::Set {
            name,
            problems,
            add,
            remove,
            options,
        } => {
            let before = app.rounds.find(&name).await?;
            let round = app
                .rounds
                .change(
                    &name,
                    &RoundChange {
                        problems,
                        add,
                        remove,
                        ..options.into()
                    },
                )
                .await?;
            check_problems(app, round.problem_names().filter(|name| !before.has(name))).await;
            return show(app, &round, out).await;
        }
        RoundCommand::Show { name } => return show(app, &*app.rounds.find(&name).await?, out).await,
        RoundCommand::Restore { name } => return show(app, &*app.rounds.restore(&name).await?, out).await,
        RoundCommand::List => out.report(&app.rounds.list().await?, |out, rounds| list(out, rounds))?,
        RoundCommand::Remove { name } => {
            let round = app.rounds.find(&name).await?;
            app.rounds.remove(&round).await?;
            out.report(&serde_json::json!({ "removed": round.name }), |out, _| {
                out.line(format_args!(
                    "removed {}; its submissions stay, and `judged round restore` brings it back",
                    round.name
                ))
            })?;
        }
        RoundCommand::Extend { name, user, by } => {
            let round = app.rounds.find(&name).await?;
            let user = app.accounts.find(&user).await?;
            let extension = app.rounds.extend(&round, &user, by).await?;
            out.report(&extension, |out, extension| {
                extension_table(out, std::slice::from_ref(extension))
            })?;
            out.finish()?;
            if let Some(&earlier) = round.extensions.get(&user.id) {
                output::note(format_args!(
                    "this replaces their extension of {}",
                    spell_duration(earlier)
                ));
            }
        }
    }
    Ok(Exit::Done)
}

/// A problem that cannot be used should be found now, and not when the round opens.
async fn check_problems(app: &App, names: impl Iterator<Item = &str>) {
    for name in names {
        if let Err(fault) = folders::in_force(app, name).await {
            output::warning(format_args!("{name} cannot be used yet:\n{fault}"));
        }
    }
}

fn time(time: Option<Timestamp>) -> Cell {
    time.map(Timestamp::local).unwrap_or_default().into()
}

fn list(out: &mut Output, rounds: &[RoundView]) -> io::Result<()> {
    let row = |round: &RoundView| {
        [
            (&round.name).into(),
            round.phase.as_str().into(),
            time(round.opens),
            time(round.due),
            time(round.closes.filter(|_| round.closes != round.due)),
            listed(round.groups.iter().flatten()).into(),
            listed(&round.problems).into(),
        ]
    };
    table(
        out,
        ["ROUND", "PHASE", "OPENS", "DUE", "CLOSES", "GROUPS", "PROBLEMS"],
        rounds.iter().map(row),
    )
}

fn extension_table(out: &mut Output, extensions: &[Extension]) -> io::Result<()> {
    let row = |extension: &Extension| {
        let length = match extension.seconds {
            0 => "none".into(),
            seconds => spell_duration(Duration::from_secs(seconds)),
        };
        [
            extension.user.as_str().into(),
            length.into(),
            time(extension.due),
            time(extension.closes),
        ]
    };
    table(out, ["USER", "EXTENSION", "DUE", "CLOSES"], extensions.iter().map(row))
}

async fn show(app: &App, round: &Round, out: &mut Output) -> Outcome {
    let round = app.rounds.describe(round).await?;
    out.report(&round, |out, round| {
        let groups = round.groups.as_ref().filter(|groups| !groups.is_empty());
        let late = (round.late_per_day > 0.0).then(|| format!("costs {}% for each 24 hours begun", round.late_per_day));
        let reveal = if round.reveal {
            ", and full once it has closed for everyone"
        } else {
            ""
        };
        facts(
            out,
            [
                ("Round", (&round.name).into()),
                ("Phase", round.phase.as_str().into()),
                ("Problems", round.problems.join(", ").into()),
                (
                    "For",
                    groups.map_or("everyone".into(), |groups| groups.join(", ")).into(),
                ),
                ("Opens", time(round.opens)),
                ("Due", time(round.due)),
                ("Closes", time(round.closes)),
                ("Late work", late.unwrap_or_default().into()),
                ("Counts", round.counts.as_str().into()),
                (
                    "Tries",
                    round
                        .tries
                        .map_or("no limit".into(), |tries| format!("{tries} for each problem"))
                        .into(),
                ),
                ("Feedback", format!("{}{reveal}", round.feedback).into()),
                ("Board", round.board.as_str().into()),
            ],
        )?;
        match round.extensions.as_deref().unwrap_or_default() {
            [] => Ok(()),
            extensions => out.line("").and_then(|()| extension_table(out, extensions)),
        }
    })?;
    out.finish()?;
    round.warnings.iter().for_each(output::warning);
    Ok(Exit::Done)
}
