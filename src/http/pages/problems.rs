//! A statement, with the form to submit.

use askama::Template;
use axum::extract::{Path, Query, Request};
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::{once, page, show, statement};
use crate::api::{ProblemDetail, RoundView, Submission};
use crate::app::judging::GradingContext;
use crate::app::policy::{Permission, Viewer};
use crate::app::standings::Mark;
use crate::http::{Result, Site, State};
use crate::model::{Feedback, Kind, Phase, Ranking, Timestamp};
use crate::statement::Page;
use crate::upload::allows;

/// The round through which the viewer looks at the problem.
struct RoundContext {
    round: RoundView,
    mark: Mark,
}

#[derive(Deserialize)]
pub struct Wanted {
    round: Option<String>,
    /// Of the statement.
    language: Option<String>,
}

/// The round that is asked for, else the one that a submission would go to, else the newest. Also gives the names
/// of all that the viewer has the problem in.
async fn context(
    site: &Site,
    viewer: &Viewer,
    problem: &str,
    wanted: Option<&str>,
) -> Result<(Option<RoundContext>, Vec<String>)> {
    let now = site.app.rounds.now();
    let schedule = site.app.rounds.schedule().await?;
    let rounds = schedule
        .rounds_for(viewer)
        .filter(|round| round.has(problem) && (viewer.sees_everything() || round.has_opened(now)));
    let rounds: Vec<_> = rounds.collect();
    let names = rounds.iter().map(|round| round.name.clone()).collect();
    let takers = schedule.takers(&viewer.user, problem, now);
    let asked = rounds.iter().copied().find(|round| Some(round.name.as_str()) == wanted);
    let Some(round) = asked.or(takers.first()).or(rounds.last().copied()) else {
        return Ok((None, names));
    };
    let own = site
        .app
        .standings
        .own_rounds(viewer, viewer.user.id, std::slice::from_ref(round))
        .await?;
    let mut mark = own.iter().find_map(|own| own.mark_for(problem)).cloned();
    if let Some(mark) = mark.as_mut().filter(|_| round.feedback(now) == Feedback::Verdict) {
        mark.parts.clear();
    }
    Ok((
        mark.map(|mark| RoundContext {
            round: viewer.view_of_round(round, now),
            mark,
        }),
        names,
    ))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "problem.html")]
struct ProblemPage<'a> {
    viewer: Viewer,
    problem: ProblemDetail,
    /// The one that is shown of `pages`.
    text: Option<&'a Page>,
    pages: &'a [Page],
    /// HTML that is safe to show.
    statement: String,
    unshown_samples: usize,
    /// The tests of which pasted answers must be for one. There are none if one text can answer them all.
    tests_to_choose: Vec<&'a str>,
    takes_answers: bool,
    /// Each one's name and title.
    languages: Vec<(&'a String, &'a String)>,
    limit_mib: u32,
    context: Option<RoundContext>,
    rounds: Vec<String>,
    now: Timestamp,
}

impl ProblemPage<'_> {
    fn label(&self) -> Option<&String> {
        let round = &self.context.as_ref()?.round;
        round.labels.get(
            round
                .problems
                .iter()
                .position(|name| *name == self.problem.summary.name)?,
        )
    }

    /// HTML that is safe to show, if the statement names itself in its language.
    fn own_title(&self) -> Option<&String> {
        self.text?.title.as_ref()
    }

    /// The query that keeps the round, and ends so that more can follow.
    fn query(&self) -> String {
        let round = self
            .context
            .as_ref()
            .map(|context| format!("round={}&", show::escaped(&context.round.name)));
        round.unwrap_or_default()
    }

    /// Why the viewer cannot submit, if they cannot.
    fn obstacle(&self) -> Option<&str> {
        let context = self.context.as_ref().filter(|_| !self.viewer.sees_everything())?;
        match context.round.phase {
            Phase::Closed => Some("This round has closed, and takes no more submissions."),
            _ if context.mark.detail().tries_left == Some(0) => {
                Some("You have no tries left. A compile error gives its try back.")
            }
            _ => None,
        }
    }
}

pub async fn problem(
    site: State,
    viewer: Viewer,
    Path(name): Path<String>,
    wanted: Query<Wanted>,
) -> Result<Html<String>> {
    let in_force = site.app.catalog.in_force_for(&viewer, &name).await?;
    let revision = &in_force.revision;
    let problem = site.app.catalog.detail_for(&viewer, &in_force).await?;
    let config = &site.app.config;
    let (context, rounds) = context(&site, &viewer, &revision.name, wanted.round.as_deref()).await?;
    let accepts = revision.problem.task.accepts();
    let is_allowed = |name| accepts.contains(&Kind::Program) && allows(&config.languages, &revision.problem, name);
    let rendering = site
        .app
        .catalog
        .rendering(&revision.name, &GradingContext::of(revision))
        .await?;
    let asked = rendering
        .pages
        .iter()
        .find(|page| Some(&page.language) == wanted.language.as_ref());
    let text = asked.or(rendering.pages.first());
    let samples = site.app.catalog.samples(revision).await?;
    let must_choose_test = accepts.contains(&Kind::Answers) && !revision.problem.takes_one_file_for_all();
    let tests = revision.problem.tests.iter().filter(|_| must_choose_test);
    Ok(page(&ProblemPage {
        viewer,
        text,
        pages: &rendering.pages,
        statement: statement::with_samples(text, &samples),
        unshown_samples: samples.others,
        tests_to_choose: tests.map(|test| &*test.name).collect(),
        takes_answers: accepts.contains(&Kind::Answers),
        languages: config
            .languages
            .all()
            .iter()
            .filter(|(name, _)| is_allowed(name))
            .map(|(name, recipe)| (name, &recipe.title))
            .collect(),
        context,
        rounds,
        now: site.app.rounds.now(),
        limit_mib: config.limits.submission_mib,
        problem,
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "submitted.html")]
struct SubmittedPage {
    viewer: Viewer,
    submission: Submission,
}

pub async fn submit(site: State, viewer: Viewer, Path(name): Path<String>, request: Request) -> Result<Response> {
    let (_, view) = site.take_submission(&viewer, &name, request).await?;
    let (submission, _) = view.into_submission();
    Ok(match submission.warnings[..] {
        [] => Redirect::to(&format!("/submissions/{}", submission.id)).into_response(),
        _ => page(&SubmittedPage { viewer, submission }).into_response(),
    })
}
