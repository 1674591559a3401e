//! A problem as a whole, for staff: uploading its package, and the matrix of `problem check`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Request};
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::problem_tests::{confirmed_trial, tests_page};
use super::{once, page, show};
use crate::api::{Check, CheckedTest};
use crate::app::policy::{Permission, Viewer};
use crate::app::{BatchError, Classified};
use crate::http::connections::Connection;
use crate::http::download::attachment;
use crate::http::failure::Failure;
use crate::http::guard::{MayChangeTests, MaySeeEverything};
use crate::http::upload::Upload;
use crate::http::{Result, Site, State};
use crate::model::{ContentHash, Timestamp, Verdict};
use crate::text::split_last;
use crate::upload::Intake;

async fn read_package(site: &Site, viewer: &Viewer, request: Request, fields: &[&str]) -> Result<(Upload, Intake)> {
    let mut intake = site.app.authoring.intake_for_package();
    let upload = Upload::read(site, viewer, request, intake.limits(), fields).await?;
    upload.only_file_name()?;
    tokio::task::block_in_place(|| upload.unpack(&mut intake))?;
    Ok((upload, intake))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "uploaded.html")]
struct UploadedPage<'a> {
    viewer: Viewer,
    problem: &'a str,
    fault: Option<String>,
    warnings: Vec<String>,
}

pub async fn upload(site: State, MayChangeTests(viewer): MayChangeTests, request: Request) -> Result<Html<String>> {
    let (upload, intake) = read_package(&site, &viewer, request, &["name"]).await?;
    let (offer, warnings) = site
        .app
        .authoring
        .import_upload(intake, upload.only_file_name()?, upload.field("name"))
        .await?;
    Ok(page(&UploadedPage {
        viewer,
        problem: &offer.name,
        fault: offer.accepted().err().map(|fault| fault.to_string()),
        warnings,
    }))
}

pub async fn download(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Extension(connection): Extension<Connection>,
    Path(typed): Path<String>,
) -> Result<Response> {
    let (name, file) = site.app.authoring.zip_package(&typed).await?;
    site.download_zip(viewer, connection, file, attachment(&name, "package.zip"))
}

pub async fn replace(
    site: State,
    MayChangeTests(viewer): MayChangeTests,
    Path(name): Path<String>,
    request: Request,
) -> Result<Html<String>> {
    let (upload, intake) = read_package(&site, &viewer, request, &["dry_run", "confirmed"]).await?;
    let change = site
        .app
        .authoring
        .replace_package(&name, intake, confirmed_trial(&upload)?)
        .await?;
    tests_page(&site, viewer, &name, change.into()).await
}

#[derive(Clone)]
enum Progress {
    Running {
        done: usize,
        total: usize,
    },
    /// With the revision that was in force afterwards.
    Done(Arc<Check>, Option<ContentHash>),
    Failed(String),
}

#[derive(Clone)]
struct Run {
    started_at: Timestamp,
    progress: Progress,
}

/// By problem, the last check that was started on this server. One can take minutes, so no request waits for it.
#[derive(Default)]
pub struct Checks(Mutex<HashMap<String, Run>>);

impl Checks {
    fn runs(&self) -> MutexGuard<'_, HashMap<String, Run>> {
        self.0.lock().expect("nothing panics while holding the runs")
    }

    /// Says whether it has begun, which it has not if one is running.
    fn begin(&self, problem: &str) -> bool {
        let mut runs = self.runs();
        let is_free = runs
            .get(problem)
            .is_none_or(|run| !matches!(run.progress, Progress::Running { .. }));
        if is_free {
            let progress = Progress::Running { done: 0, total: 0 };
            runs.insert(
                problem.into(),
                Run {
                    started_at: Timestamp::now(),
                    progress,
                },
            );
        }
        is_free
    }

    fn note(&self, problem: &str, progress: Progress) {
        if let Some(run) = self.runs().get_mut(problem) {
            run.progress = progress;
        }
    }
}

async fn run_check(site: Arc<Site>, viewer: Viewer, name: String) -> Result<Progress> {
    let (watcher, watched) = (site.clone(), name.clone());
    let note = move |done, total| watcher.checks.note(&watched, Progress::Running { done, total });
    let check = match site.app.authoring.check(&name, note).await {
        // Staff may know the cause, which is often a language that no worker has.
        Err(error) if !error.kind().is_the_requests() => return Ok(Progress::Failed(error.to_string())),
        check => check?,
    };
    let standing = site.app.catalog.standing_for(&viewer, &name).await?;
    Ok(Progress::Done(check.into(), standing.summary.revision))
}

pub async fn start_check(
    site: State,
    MayChangeTests(viewer): MayChangeTests,
    Path(typed): Path<String>,
) -> Result<Response> {
    let name = site.app.catalog.name(&typed).await?;
    let onward = Redirect::to(&format!("/problems/{}/check", show::escaped(&name)));
    if site.checks.begin(&name) {
        let work = tokio::spawn(run_check(site.0.clone(), viewer, name.clone()));
        tokio::spawn(async move {
            let outcome = work.await.unwrap_or_else(|_| Err(Failure::from(BatchError::Panicked)));
            site.checks.note(
                &name,
                outcome.unwrap_or_else(|failure| Progress::Failed(failure.detail)),
            );
        });
    }
    Ok(onward.into_response())
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "check.html")]
struct CheckPage {
    viewer: Viewer,
    problem: String,
    revision: Option<ContentHash>,
    run: Option<Run>,
}

/// The folders of the tests, each with how many tests in a row it has.
fn folders(check: &Check) -> Vec<(&str, usize)> {
    let folder = |test| split_last(test).0;
    let runs = check.tests.chunk_by(|a, b| split_last(a).0 == split_last(b).0);
    runs.map(|tests| (folder(&tests[0]), tests.len())).collect()
}

/// Whether a test passed in more than half of the time limit.
fn is_close(check: &Check, test: &CheckedTest) -> bool {
    test.verdict == Verdict::Accepted && test.cpu_us.zip(check.time_ms).is_some_and(|(us, ms)| us > ms * 500)
}

pub async fn check(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Path(typed): Path<String>,
) -> Result<Html<String>> {
    let summary = site.app.catalog.standing_for(&viewer, &typed).await?.summary;
    let run = site.checks.runs().get(&summary.name).cloned();
    Ok(page(&CheckPage {
        viewer,
        problem: summary.name,
        revision: summary.revision,
        run,
    }))
}
