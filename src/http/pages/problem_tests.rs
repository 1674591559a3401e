//! A problem's tests, for staff: listing, opening, adding, replacing and removing them, and publishing a change.

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query, Request};
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;

use super::confirm::{Confirmable, Question};
use super::{once, page, show};
use crate::api::{Effect, ProblemSummary, Publication, TestChange, TestSummary};
use crate::app::Usage;
use crate::app::authoring::{AddOptions, Replacement, Trial, WantedTest};
use crate::app::catalog::Start;
use crate::app::policy::{Permission, Viewer};
use crate::http::connections::Connection;
use crate::http::guard::{MayChangeTests, MaySeeEverything};
use crate::http::upload::Upload;
use crate::http::{Result, Site, State};
use crate::reference::Picture;
use crate::text::split_last;

/// A preview looks at this many of the newest submissions, since someone is waiting for it.
const PREVIEWED: usize = 1000;
const PICTURES: usize = 6;

/// What a change would do to the marks.
#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "effects.html")]
struct Effects<'a> {
    moved: Vec<&'a Effect>,
    /// These only become outdated, or stop being so.
    others: Vec<&'a Effect>,
    unjudged: usize,
}

impl<'a> Effects<'a> {
    fn of(effects: &'a [Effect], unjudged: u64) -> Self {
        let (moved, others) = effects.iter().partition(|effect| effect.moves_mark());
        Self {
            moved,
            others,
            unjudged: unjudged as usize,
        }
    }
}

/// What came of the form that was sent.
#[derive(Default, Template)]
#[template(config = "src/http/pages/askama.toml", path = "test_change.html")]
pub(super) struct Outcome {
    change: Option<TestChange>,
    /// Of the inputs that were added.
    pictures: Vec<Picture>,
    publication: Option<Publication>,
}

impl From<TestChange> for Outcome {
    fn from(change: TestChange) -> Self {
        Self {
            change: Some(change),
            ..Self::default()
        }
    }
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "tests.html")]
struct TestsPage {
    viewer: Viewer,
    problem: ProblemSummary,
    warnings: Vec<String>,
    groups: Vec<String>,
    tests: Vec<TestSummary>,
    /// The problem's own programs can make an answer.
    makes_answers: bool,
    /// The contest for whose sake a change waits.
    held_for: Option<String>,
    outcome: Outcome,
}

pub(super) async fn tests_page(site: &Site, viewer: Viewer, typed: &str, outcome: Outcome) -> Result<Html<String>> {
    let catalog = &site.app.catalog;
    let standing = catalog.standing_for(&viewer, typed).await?;
    let held = catalog.held_change(&standing.summary.name).await?;
    let problem = standing.context.as_ref().map(|context| &context.problem);
    Ok(page(&TestsPage {
        viewer,
        groups: problem
            .iter()
            .flat_map(|problem| problem.secret_groups())
            .map(String::from)
            .collect(),
        tests: match &standing.context {
            Some(context) => catalog.tests(context).await?,
            None => Vec::new(),
        },
        makes_answers: problem.is_some_and(|problem| problem.makes_answers()),
        held_for: held.map(|(contest, _)| contest),
        problem: standing.summary,
        warnings: standing.warnings,
        outcome,
    }))
}

pub async fn list(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Path(name): Path<String>,
) -> Result<Html<String>> {
    tests_page(&site, viewer, &name, Outcome::default()).await
}

pub async fn add(
    site: State,
    MayChangeTests(viewer): MayChangeTests,
    Path(name): Path<String>,
    request: Request,
) -> Result<Html<String>> {
    let new = site.take_tests(&viewer, request).await?;
    let standing = site.app.catalog.standing_for(&viewer, &name).await?;
    let solver = standing.context.and_then(|context| context.problem.built_in_solver());
    let inputs = new.pairs.iter().filter_map(|pair| pair.input.content.in_memory());
    let drawn = inputs.filter_map(|input| Some(solver?.pictures(input, 0..PICTURES)));
    let pictures = drawn.flatten().take(PICTURES).collect();
    let options = AddOptions {
        preview_limit: Some(PREVIEWED),
        ..new.options
    };
    let mut change = site.app.authoring.add_tests(&name, new.pairs, &options).await?;
    change.warnings.extend(new.warning);
    tests_page(
        &site,
        viewer,
        &name,
        Outcome {
            pictures,
            ..change.into()
        },
    )
    .await
}

fn trial(dry_run: bool) -> Trial {
    Trial {
        dry_run,
        preview_limit: Some(PREVIEWED),
    }
}

/// An upload cannot be sent again from a page that asks, so its own form does the asking.
pub(super) fn confirmed_trial(upload: &Upload) -> Result<Trial> {
    let dry_run = upload.is_set("dry_run")?;
    if !dry_run && !upload.is_set("confirmed")? {
        return Err(
            Usage("nothing was replaced: tick the box to say that the present files may be deleted".into()).into(),
        );
    }
    Ok(trial(dry_run))
}

#[derive(Deserialize)]
pub struct OneTest {
    name: String,
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "test.html")]
struct TestPage<'a> {
    viewer: Viewer,
    problem: &'a str,
    name: &'a str,
    input: Start,
    answer: Option<Start>,
    pictures: Vec<Picture>,
    makes_answers: bool,
    outcome: Outcome,
}

async fn test_page(site: &Site, viewer: Viewer, problem: &str, name: &str, outcome: Outcome) -> Result<Html<String>> {
    let revision = site.app.catalog.newest_in_force(problem).await?;
    let files = site.app.catalog.test_files(&revision, name).await?;
    let solver = revision.problem.built_in_solver();
    let pictures = solver
        .zip(files.input.in_memory())
        .map(|(solver, input)| solver.pictures(input, 0..PICTURES));
    Ok(page(&TestPage {
        viewer,
        problem: &revision.name,
        name,
        input: Start::of(&files.input)?,
        answer: files.answer.as_ref().map(Start::of).transpose()?,
        pictures: pictures.unwrap_or_default(),
        makes_answers: revision.problem.makes_answers(),
        outcome,
    }))
}

pub async fn open(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Path(problem): Path<String>,
    test: Query<OneTest>,
) -> Result<Html<String>> {
    test_page(&site, viewer, &problem, &test.name, Outcome::default()).await
}

#[derive(Deserialize)]
pub struct TestPart {
    name: String,
    #[serde(default)]
    answer: bool,
}

pub async fn download(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Extension(connection): Extension<Connection>,
    Path(problem): Path<String>,
    wanted: Query<TestPart>,
) -> Result<Response> {
    let revision = site.app.catalog.newest_in_force(&problem).await?;
    let files = site.app.catalog.test_files(&revision, &wanted.name).await?;
    let (content, ending) = match wanted.answer {
        true => (
            files
                .answer
                .ok_or(Usage("the reference cannot make this test's answer".into()))?,
            "ans",
        ),
        false => (files.input, "in"),
    };
    site.send_file(
        viewer,
        connection,
        &content,
        &format!("{}.{ending}", split_last(&wanted.name).1),
    )
}

pub async fn replace(
    site: State,
    MayChangeTests(viewer): MayChangeTests,
    Path(problem): Path<String>,
    test: Query<OneTest>,
    request: Request,
) -> Result<Html<String>> {
    let authoring = &site.app.authoring;
    let upload = Upload::read(
        &site,
        &viewer,
        request,
        authoring.intake().limits(),
        &["dry_run", "confirmed"],
    )
    .await?;
    let trial = confirmed_trial(&upload)?;
    let (input, answer) = tokio::task::block_in_place(|| upload.input_and_answer(&site))?;
    if input.is_none() && answer.is_none() {
        return Err(Usage("nothing was replaced: type or choose a new input, a new answer, or both".into()).into());
    }
    let change = authoring
        .replace_test(&problem, &test.name, Replacement { input, answer }, trial)
        .await?;
    test_page(&site, viewer, &problem, &test.name, change.into()).await
}

pub async fn remove(
    site: State,
    MayChangeTests(viewer): MayChangeTests,
    Path(problem): Path<String>,
    mut sent: Confirmable<OneTest>,
) -> Result<Response> {
    let wanted = match sent.is_confirmed {
        true => WantedTest::Exact(&sent.form.name),
        false => WantedTest::Typed(&sent.form.name),
    };
    let change = site
        .app
        .authoring
        .remove_test(&problem, wanted, trial(!sent.is_confirmed))
        .await?;
    if sent.is_confirmed {
        return Ok(tests_page(&site, viewer, &problem, change.into())
            .await?
            .into_response());
    }
    sent.settle("name", &change.removed.concat());
    let heading = format!("Remove {} from {}?", change.removed.join(", "), change.problem);
    let question = Question {
        details: Outcome::from(change).to_string(),
        ..Question::new(
            heading,
            "Its files are deleted from the server, which cannot be undone.",
            "Remove the test",
        )
    };
    Ok(sent.ask(&viewer, question))
}

pub async fn publish(
    site: State,
    MayChangeTests(viewer): MayChangeTests,
    Path(name): Path<String>,
    sent: Confirmable<()>,
) -> Result<Response> {
    let publication = site.app.authoring.publish_newest(&name, !sent.is_confirmed).await?;
    if sent.is_confirmed {
        let outcome = Outcome {
            publication: Some(publication),
            ..Outcome::default()
        };
        return Ok(tests_page(&site, viewer, &name, outcome).await?.into_response());
    }
    let changes = publication.changes.as_deref().map(show::sentence).unwrap_or_default();
    let consequences =
        format!("{changes} It comes into force at once, and the submissions that it bears on are judged again.");
    let question = Question {
        details: Effects::of(publication.effects.as_deref().unwrap_or_default(), publication.unjudged).to_string(),
        ..Question::new(
            format!("Publish the change to {}?", publication.problem.name),
            consequences,
            "Publish and rejudge",
        )
    };
    Ok(sent.ask(&viewer, question))
}
