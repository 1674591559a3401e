//! The list of problems, and a statement with the form to submit.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Request};
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::{page, show, statement};
use crate::api::{ProblemDetail, ProblemSummary, Standing, Submission};
use crate::app::catalog::Sample;
use crate::app::policy::{Permission, Viewer};
use crate::app::standings::BoardRow;
use crate::http::{Result, State};
use crate::model::Kind;
use crate::upload::allows;

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "problems.html")]
struct ListPage {
    viewer: Viewer,
    problems: Vec<ProblemSummary>,
    own: Option<Arc<BoardRow>>,
}

impl ListPage {
    fn best(&self, problem: &str) -> Option<&Standing> {
        self.own.as_ref()?.standings.get(problem)
    }
}

pub async fn list(site: State, viewer: Viewer) -> Result<Html<String>> {
    let own = site.app.standings.own_row(&viewer).await?;
    Ok(page(&ListPage {
        problems: site.app.catalog.summaries_for(&viewer).await?,
        own,
        viewer,
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "problem.html")]
struct ProblemPage<'a> {
    viewer: Viewer,
    problem: ProblemDetail,
    /// HTML that is safe to show.
    statement: String,
    samples: Vec<Sample>,
    takes_answers: bool,
    /// Each one's name and title.
    languages: Vec<(&'a String, &'a String)>,
    limit_mib: u32,
    own: Option<&'a Standing>,
}

pub async fn problem(site: State, viewer: Viewer, Path(name): Path<String>) -> Result<Html<String>> {
    let in_force = site.app.catalog.in_force_for(&viewer, &name).await?;
    let revision = &in_force.revision;
    let problem = site.app.catalog.detail_for(&viewer, &in_force).await?;
    let config = &site.app.config;
    let own = site.app.standings.own_row(&viewer).await?;
    let accepts = revision.problem.task.accepts();
    let is_allowed = |name| accepts.contains(&Kind::Program) && allows(&config.languages, &revision.problem, name);
    Ok(page(&ProblemPage {
        viewer,
        statement: statement::to_html(
            problem.statement.as_deref().unwrap_or_default(),
            revision.problem.statement.is_tex,
        ),
        samples: site.app.catalog.samples(revision).await?,
        takes_answers: accepts.contains(&Kind::Answers),
        languages: config
            .languages
            .all()
            .iter()
            .filter(|(name, _)| is_allowed(name))
            .map(|(name, recipe)| (name, &recipe.title))
            .collect(),
        own: own.as_ref().and_then(|row| row.standings.get(&revision.name)),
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
