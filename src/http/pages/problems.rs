//! The list of problems, and a statement with the form to submit.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Request};
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::{page, show, statement};
use crate::http::{Result, State};
use crate::model::{Kind, Submission};
use crate::service::portal::{BoardRow, Sample, Viewer};
use crate::service::{ProblemDetail, ProblemSummary, Standing};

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

pub async fn list(app: State, viewer: Viewer) -> Result<Html<String>> {
    let own = app
        .portal
        .board_if_ready()
        .await?
        .and_then(|board| board.row_of(&viewer).cloned());
    Ok(page(&ListPage {
        problems: app.portal.problems(&viewer).await?,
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
}

pub async fn problem(app: State, viewer: Viewer, Path(name): Path<String>) -> Result<Html<String>> {
    let revision = app.portal.revision(&viewer, &name).await?;
    let (problem, config) = (app.portal.problem(&viewer, &revision).await?, &app.service.config);
    let accepts = revision.problem.task.accepts();
    let is_allowed =
        |name| accepts.contains(&Kind::Program) && problem.languages.as_ref().is_none_or(|names| names.contains(name));
    Ok(page(&ProblemPage {
        viewer,
        statement: statement::to_html(
            problem.statement.as_deref().unwrap_or_default(),
            revision.problem.statement.is_tex,
        ),
        samples: app.portal.samples(&revision).await?,
        takes_answers: accepts.contains(&Kind::Answers),
        languages: config
            .languages
            .all()
            .iter()
            .filter(|(name, _)| is_allowed(name))
            .map(|(name, recipe)| (name, &recipe.title))
            .collect(),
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

pub async fn submit(app: State, viewer: Viewer, Path(name): Path<String>, request: Request) -> Result<Response> {
    let (_, submission) = app.take_submission(&viewer, &name, request).await?;
    Ok(match submission.warnings[..] {
        [] => Redirect::to(&format!("/submissions/{}", submission.id)).into_response(),
        _ => page(&SubmittedPage { viewer, submission }).into_response(),
    })
}
