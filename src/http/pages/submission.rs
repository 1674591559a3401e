//! One submission: its verdict, its files, and how they differ from the try before.

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query};
use axum::response::{Html, Response};
use serde::Deserialize;

use super::source::{self, Difference, Listing};
use super::subtasks::{Subtask, subtasks};
use super::{once, page, show};
use crate::api::{SecretUsage, Submission, TestReport};
use crate::app::catalog::Start;
use crate::app::policy::{Permission, Viewer};
use crate::app::submissions::{Detail, ShownFiles};
use crate::app::{Classified, ErrorKind};
use crate::http::connections::Connection;
use crate::http::{Result, Site, State};
use crate::model::{self, Kind, Ranking, SubmissionId, Verdict};
use crate::problem::Revision;
use crate::reference::Picture;
use crate::text::{NameError, split_last};

/// The test whose details are shown.
struct ChosenTest<'a> {
    index: usize,
    report: &'a TestReport,
    picture: Option<Picture>,
    /// For staff, its input and its answer as they were at the judging.
    files: Option<(Start, Option<Start>)>,
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "submission.html")]
struct SubmissionPage<'a> {
    viewer: &'a Viewer,
    submission: &'a Submission,
    subtasks: Vec<Subtask<'a>>,
    chosen: Option<ChosenTest<'a>>,
    /// Absent if they are large, and have not been asked for.
    files: Option<&'a ShownFiles>,
    listings: Vec<Listing<'a>>,
    /// The names of the files that the problem adds to a program.
    included: Vec<&'a str>,
    /// The best on each subtask make the mark together.
    adds_up_best: bool,
    has_previous_try: bool,
    has_no_worker: bool,
    secret_usage: Option<SecretUsage>,
    output_mib: u64,
}

impl SubmissionPage<'_> {
    fn linked(&self, message: &str) -> String {
        let program = self.files.filter(|files| files.language.is_some());
        source::linked(message, program, &self.included)
    }
}

#[derive(Deserialize)]
pub struct Wanted {
    test: Option<usize>,
    #[serde(default)]
    files: bool,
}

async fn test_files(site: &Site, revision: &Revision, test: &str) -> Result<Option<(Start, Option<Start>)>> {
    match site.app.catalog.test_files(revision, test).await {
        Ok(files) => Ok(Some((
            Start::of(&files.input)?,
            files.answer.as_ref().map(Start::of).transpose()?,
        ))),
        // An old revision's tests may have been pruned.
        Err(error) if error.kind() != ErrorKind::Outage => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// The test that is asked for, or else the first that failed.
async fn chosen_test<'a>(
    site: &Site,
    viewer: &Viewer,
    revision: &Revision,
    tests: &'a [TestReport],
    wanted: Option<usize>,
) -> Result<Option<ChosenTest<'a>>> {
    let has_failed =
        |test: &TestReport| !matches!(test.verdict, Verdict::Accepted | Verdict::Skipped | Verdict::Missing);
    let index = wanted.or_else(|| tests.iter().position(has_failed));
    let Some((index, report)) = index.and_then(|index| Some((index, tests.get(index)?))) else {
        return Ok(None);
    };
    Ok(Some(ChosenTest {
        index,
        report,
        picture: site.app.submissions.picture(viewer, revision, report).await?,
        files: match viewer.sees_everything() {
            true => test_files(site, revision, &report.name).await?,
            false => None,
        },
    }))
}

pub async fn submission(
    site: State,
    viewer: Viewer,
    Path(id): Path<String>,
    wanted: Query<Wanted>,
) -> Result<Html<String>> {
    let submissions = &site.app.submissions;
    let serial = submissions.find_for(&viewer, &id).await?;
    let (view, revision) = submissions.view(&viewer, serial, Detail::History).await?;
    let (submission, secret_usage) = view.into_submission();
    let mut files = None;
    if wanted.files || submission.kind == Kind::Program || !submissions.is_large(serial).await? {
        files = Some(submissions.shown_files(serial).await?);
    }
    let mut best = Vec::new();
    if !submission.groups.is_empty() {
        best = submissions.best_on_parts(serial).await?;
    }
    let schedule = site.app.rounds.schedule().await?;
    let mut rounds = schedule.rounds_for(&viewer);
    let is_ioi =
        rounds.any(|round| Some(&round.name) == submission.round.as_ref() && round.rules.ranking == Ranking::Ioi);
    let included = revision.problem.includes.values().flat_map(|files| files.keys());
    Ok(page(&SubmissionPage {
        viewer: &viewer,
        submission: &submission,
        subtasks: subtasks(&submission, &revision.problem, &best),
        chosen: chosen_test(&site, &viewer, &revision, &submission.tests, wanted.test).await?,
        files: files.as_ref(),
        listings: files
            .iter()
            .flat_map(|files| source::listings(files, &site.app.config.languages))
            .collect(),
        included: included.map(|path| split_last(path).1).collect(),
        adds_up_best: revision.problem.sums_parts() && (is_ioi || submission.kind == Kind::Answers),
        has_previous_try: submissions.previous_try(&viewer, serial).await?.is_some(),
        has_no_worker: submission.state != model::State::Done && !site.app.operations.has_live_worker().await?,
        secret_usage,
        output_mib: revision.problem.limits.output_mib,
    }))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "changes.html")]
struct ChangesPage<'a> {
    viewer: &'a Viewer,
    id: &'a str,
    previous: Option<SubmissionId>,
    differences: Vec<Difference>,
}

pub async fn changes(site: State, viewer: Viewer, Path(id): Path<String>) -> Result<Html<String>> {
    let submissions = &site.app.submissions;
    let serial = submissions.find_for(&viewer, &id).await?;
    let previous = submissions.previous_try(&viewer, serial).await?;
    let mut differences = Vec::new();
    if let Some((earlier, _)) = previous {
        let before = submissions.shown_files(earlier).await?;
        let after = submissions.shown_files(serial).await?;
        differences = tokio::task::block_in_place(|| source::differences(&before, &after));
    }
    Ok(page(&ChangesPage {
        viewer: &viewer,
        id: &id,
        previous: previous.map(|(_, id)| id),
        differences,
    }))
}

#[derive(Deserialize)]
pub struct WantedFile {
    /// Without one, all the files come as a zip.
    file: Option<String>,
}

pub async fn download(
    site: State,
    viewer: Viewer,
    Extension(connection): Extension<Connection>,
    Path(id): Path<String>,
    wanted: Query<WantedFile>,
) -> Result<Response> {
    let serial = site.app.submissions.find_for(&viewer, &id).await?;
    let path = wanted.file.as_deref();
    let content = site.app.submissions.download(serial, path).await??;
    let content = content.ok_or_else(|| NameError::unknown("file", path.unwrap_or_default(), String::new()))?;
    let name = path.map_or(format!("submission-{id}.zip"), |path| split_last(path).1.into());
    site.send_file(viewer, connection, &content, &name)
}
