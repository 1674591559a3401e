//! The list of rounds, and the form on which an admin makes or changes one.

use std::collections::BTreeSet;

use askama::Template;
use axum::Form;
use axum::extract::Path;
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::confirm::{Confirmable, Question};
use super::{once, page, show};
use crate::api::{RoundChange, RoundView};
use crate::app::Usage;
use crate::app::policy::{Permission, Viewer};
use crate::http::course::ThawRequest;
use crate::http::guard::{MayChangeRounds, MaySeeEverything};
use crate::http::{Result, Site, State};
use crate::model::{Audience, Counts, Feedback, Ranking, Round, RoundRules, Timestamp, Zone, groups_in};
use crate::text::excerpt;

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "round_form.html")]
struct RoundForm {
    /// A new round has none.
    name: Option<String>,
    rules: RoundRules,
    /// Each with whether it is chosen.
    problems: Vec<(String, bool)>,
    groups: Vec<(String, bool)>,
    /// About the change that has just been saved.
    warning: Option<String>,
}

/// The chosen ones first, in their order.
fn choices(chosen: Vec<String>, all: impl IntoIterator<Item = String>) -> Vec<(String, bool)> {
    let others: Vec<_> = all
        .into_iter()
        .filter(|name| !chosen.contains(name))
        .map(|name| (name, false))
        .collect();
    chosen.into_iter().map(|name| (name, true)).chain(others).collect()
}

fn editable(time: &Option<Timestamp>) -> String {
    time.map(|time| Zone::of_site().editable(time)).unwrap_or_default()
}

impl RoundForm {
    /// What is usual for the rules is left unsaid, so that it follows when they are changed.
    fn feedback(&self) -> Option<Feedback> {
        Some(self.rules.feedback).filter(|&feedback| feedback != self.rules.ranking.usual_feedback())
    }

    fn board(&self) -> Option<Audience> {
        Some(self.rules.board).filter(|&board| board != self.rules.ranking.usual_board())
    }

    async fn of(site: &Site, viewer: &Viewer, round: Option<&Round>) -> Result<Self> {
        let rules = round.map(|round| round.rules.clone()).unwrap_or_default();
        let chosen = round
            .iter()
            .flat_map(|round| round.problem_names())
            .map(String::from)
            .collect();
        let problems = site.app.catalog.summaries_for(viewer).await?;
        let groups = site.app.accounts.groups().await?;
        let groups: BTreeSet<_> = groups
            .iter()
            .flat_map(|group| groups_in(group))
            .map(String::from)
            .collect();
        Ok(Self {
            name: round.map(|round| round.name.clone()),
            problems: choices(chosen, problems.into_iter().map(|problem| problem.name)),
            groups: choices(rules.groups.clone(), groups),
            rules,
            warning: None,
        })
    }
}

/// The form states every option, so what it leaves blank is taken away.
fn change_of(fields: &[(String, String)]) -> Result<RoundChange> {
    let all = |name: &'static str| {
        let values = fields
            .iter()
            .filter(move |(key, _)| key == name)
            .map(|(_, value)| value.trim().to_owned());
        values.filter(|value| !value.is_empty())
    };
    let one = |name| all(name).next();
    let no_number = |option: &str, typed: &str| {
        Usage(format!(
            "--{option}: `{}` is not a number that it takes",
            excerpt(typed.as_bytes())
        ))
    };
    let late_per_day = one("late_per_day").map(|typed| typed.parse().map_err(|_| no_number("late-per-day", &typed)));
    let tries = one("tries").map(|typed| typed.parse().map_err(|_| no_number("tries", &typed)));
    let penalty = one("penalty").map(|typed| typed.parse().map_err(|_| no_number("penalty", &typed)));
    let ranking = one("rules").map_or(Ok(Ranking::Marks), |word| word.parse())?;
    Ok(RoundChange {
        name: one("name"),
        title: Some(one("title")),
        rules: Some(ranking),
        freeze: Some(one("freeze")),
        penalty: penalty.transpose()?,
        problems: Some(all("problem").collect()),
        opens: Some(one("opens")),
        due: Some(one("due")),
        closes: Some(one("closes")),
        groups: Some(all("group").collect()),
        late_per_day: Some(late_per_day.transpose()?.unwrap_or(0.0)),
        counts: one("counts").map(|word| word.parse()).transpose()?,
        tries: Some(tries.transpose()?),
        feedback: Some(one("feedback").map_or(Ok(ranking.usual_feedback()), |word| word.parse())?),
        reveal: Some(one("reveal").is_some()),
        board: Some(one("board").map_or(Ok(ranking.usual_board()), |word| word.parse())?),
        ..RoundChange::default()
    })
}

fn to_page_of(round: &Round) -> Redirect {
    Redirect::to(&format!("/rounds/{}", show::escaped(&round.name)))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "rounds.html")]
struct ListPage {
    viewer: Viewer,
    rounds: Vec<RoundView>,
    removed: BTreeSet<String>,
    form: RoundForm,
}

pub async fn list(site: State, MaySeeEverything(viewer): MaySeeEverything) -> Result<Html<String>> {
    let schedule = site.app.rounds.schedule().await?;
    Ok(page(&ListPage {
        rounds: site.app.rounds.list_for(&viewer).await?,
        removed: schedule.removed().map(|round| round.name.clone()).collect(),
        form: RoundForm::of(&site, &viewer, None).await?,
        viewer,
    }))
}

pub async fn add(site: State, _: MayChangeRounds, form: Form<Vec<(String, String)>>) -> Result<Redirect> {
    Ok(to_page_of(&*site.app.rounds.add(&change_of(&form)?).await?))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "round_settings.html")]
struct SettingsPage<'a> {
    viewer: &'a Viewer,
    name: &'a str,
    form: RoundForm,
}

pub async fn settings(
    site: State,
    MayChangeRounds(viewer): MayChangeRounds,
    Path(name): Path<String>,
) -> Result<Html<String>> {
    let round = site.app.rounds.find(&name).await?;
    Ok(page(&SettingsPage {
        viewer: &viewer,
        name: &round.name,
        form: RoundForm::of(&site, &viewer, Some(&round)).await?,
    }))
}

pub async fn change(
    site: State,
    MayChangeRounds(viewer): MayChangeRounds,
    Path(name): Path<String>,
    form: Form<Vec<(String, String)>>,
) -> Result<Response> {
    let (round, warning) = site.app.rounds.change(&name, &change_of(&form)?).await?;
    if warning.is_none() {
        return Ok(to_page_of(&round).into_response());
    }
    let form = RoundForm::of(&site, &viewer, Some(&round)).await?;
    let settings = SettingsPage {
        viewer: &viewer,
        name: &round.name,
        form: RoundForm { warning, ..form },
    };
    Ok(page(&settings).into_response())
}

pub async fn remove(
    site: State,
    MayChangeRounds(viewer): MayChangeRounds,
    Path(name): Path<String>,
    sent: Confirmable<()>,
) -> Result<Response> {
    let round = site.app.rounds.find(&name).await?;
    if !sent.is_confirmed {
        let consequences = "Students lose its problems and their marks in it. Its submissions stay, and the list of rounds can restore it.";
        return Ok(sent.ask(
            &viewer,
            Question::new(format!("Remove the round {}?", round.name), consequences, "Remove it"),
        ));
    }
    site.app.rounds.remove(&round).await?;
    Ok(Redirect::to("/rounds").into_response())
}

pub async fn restore(site: State, _: MayChangeRounds, Path(name): Path<String>) -> Result<Redirect> {
    Ok(to_page_of(&*site.app.rounds.restore(&name).await?))
}

pub async fn thaw(
    site: State,
    MayChangeRounds(viewer): MayChangeRounds,
    Path(name): Path<String>,
    sent: Confirmable<ThawRequest>,
) -> Result<Response> {
    if !sent.is_confirmed && !sent.form.undo {
        let heading = format!("Thaw the board of {}?", site.app.rounds.find(&name).await?.name);
        let consequences =
            "Everyone who sees the board gets the results since the freeze at once, so do this after any reveal.";
        return Ok(sent.ask(&viewer, Question::new(heading, consequences, "Thaw it")));
    }
    let round = site.thaw(&name, &sent.form).await?;
    Ok(Redirect::to(&format!("/rounds/{}/scoreboard", show::escaped(&round.name))).into_response())
}
