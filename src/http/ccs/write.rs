//! What a team sends: submissions, in the specification's JSON or as DOMjudge's form, and questions.

use std::sync::Arc;

use axum::Json;
use axum::extract::{DefaultBodyLimit, FromRequest, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::api::NewClarification;
use crate::app::Usage;
use crate::app::ccs::{ContestView, Endpoint, Reader, identifier};
use crate::app::policy::Viewer;
use crate::http::failure::Failure;
use crate::http::intake::{Remarks, repeat_of};
use crate::http::throttle::Holding;
use crate::http::upload::{Upload, kept_waiting};
use crate::http::{Result, Site, guard};
use crate::model::{Role, Round};
use crate::text::excerpt;
use crate::upload::HandInOptions;

/// JSON is read whole, so it gets less room than a form.
const LARGEST_JSON_MIB: usize = 16;

/// What only the judge may set.
#[derive(Deserialize)]
struct Reserved {
    id: Option<IgnoredAny>,
    time: Option<IgnoredAny>,
    contest_time: Option<IgnoredAny>,
    to_team_id: Option<IgnoredAny>,
    #[serde(alias = "from_team_id")]
    team_id: Option<String>,
}

#[derive(Deserialize)]
struct NewSubmission {
    problem_id: String,
    language_id: String,
    entry_point: Option<String>,
    files: [Archive; 1],
    #[serde(flatten)]
    reserved: Reserved,
}

#[derive(Deserialize)]
struct Archive {
    data: String,
    mime: Option<String>,
}

#[derive(Deserialize)]
struct Question {
    text: String,
    problem_id: Option<String>,
    #[serde(flatten)]
    reserved: Reserved,
}

/// A submission, whichever way it came.
struct Sent {
    upload: Upload,
    problem: String,
    language: Option<String>,
    entry: Option<String>,
}

fn invalid(message: impl Into<String>) -> Failure {
    Usage(message.into()).into()
}

fn must_be_team(viewer: &Viewer) -> Result<()> {
    let refusal = || {
        Failure::new(
            StatusCode::FORBIDDEN,
            "only teams send through this API: staff use the pages or /api/v1",
        )
    };
    (viewer.user.role == Role::Student).then_some(()).ok_or_else(refusal)
}

impl Reserved {
    fn must_be_unset(&self, viewer: &Viewer) -> Result<()> {
        if self
            .id
            .or(self.time)
            .or(self.contest_time)
            .or(self.to_team_id)
            .is_some()
        {
            return Err(invalid(
                "a team may not set `id`, `time`, `contest_time` or `to_team_id`",
            ));
        }
        match &self.team_id {
            Some(team) if *team != viewer.user.id.0.to_string() => {
                Err(Failure::new(StatusCode::FORBIDDEN, "a team sends only as itself"))
            }
            _ => Ok(()),
        }
    }
}

async fn read_json<T: DeserializeOwned>(mut request: Request) -> Result<T> {
    DefaultBodyLimit::max(LARGEST_JSON_MIB << 20).apply(&mut request);
    match Json::from_request(request, &()).await {
        Ok(Json(value)) => Ok(value),
        Err(refusal) if refusal.status() == StatusCode::PAYLOAD_TOO_LARGE => Err(Failure::new(
            refusal.status(),
            format!("JSON may have {LARGEST_JSON_MIB} MiB"),
        )),
        Err(refusal) => Err(Failure::new(refusal.status(), refusal.body_text())),
    }
}

async fn read_object(site: &Site, viewer: &Viewer, request: Request) -> Result<Sent> {
    let share = site.throttle.hold(viewer, Holding::LargeUpload)?;
    let kept_waiting = kept_waiting(&request);
    let new: NewSubmission = read_json(request).await?;
    let received_at = site.app.config.clock.now_less(kept_waiting);
    site.must_still_be_valid(viewer).await?;
    new.reserved.must_be_unset(viewer)?;
    let [Archive { mut data, mime }] = new.files;
    if mime.is_some_and(|mime| mime != "application/zip") {
        return Err(invalid("a file's `mime` must be application/zip"));
    }
    // The `base64` command wraps its lines.
    data.retain(|c| !c.is_ascii_whitespace());
    let zip = BASE64_STANDARD
        .decode(data)
        .map_err(|error| invalid(format!("a file's `data` is not base64: {error}")))?;
    Ok(Sent {
        upload: Upload::of_file("files.zip", zip, received_at, share),
        problem: new.problem_id,
        language: Some(new.language_id),
        entry: new.entry_point.filter(|entry| !entry.is_empty()),
    })
}

async fn read_form(site: &Site, viewer: &Viewer, request: Request) -> Result<Sent> {
    // A browser adds the Basic credentials that it has cached to any site's form.
    if request.headers().contains_key(header::ORIGIN) {
        guard::must_be_from_here(request.headers())?;
    }
    let limits = site.app.config.limits.of_submission();
    let upload = Upload::read(site, viewer, request, limits, &["problem", "language", "entry_point"]).await?;
    Ok(Sent {
        problem: upload
            .field("problem")
            .ok_or_else(|| invalid("the part `problem` is missing"))?,
        language: upload.field("language"),
        entry: upload.field("entry_point"),
        upload,
    })
}

fn problem_in(view: &ContestView, typed: &str) -> Result<String> {
    let unknown = || {
        invalid(format!(
            "{} has no problem `{}` that is open",
            view.round().name,
            excerpt(typed.as_bytes())
        ))
    };
    view.problem_called(typed).map(String::from).ok_or_else(unknown)
}

async fn view_for(site: &Site, viewer: &Viewer, round: &Round) -> Result<ContestView> {
    Ok(site.app.ccs.view(&Reader::User(viewer.clone()), round.id).await?)
}

async fn created(site: &Site, viewer: &Viewer, round: &Round, endpoint: Endpoint, id: &str) -> Result<Response> {
    let object = site
        .app
        .ccs
        .object(&view_for(site, viewer, round).await?, endpoint, id)
        .await?;
    let location = format!("/ccs/api/contests/{}/{}/{id}", identifier(&round.name), endpoint.name());
    Ok((StatusCode::CREATED, [(header::LOCATION, location)], Json(object)).into_response())
}

pub async fn submit(site: &Arc<Site>, viewer: &Viewer, round: &Round, request: Request) -> Result<Response> {
    must_be_team(viewer)?;
    let repeat = repeat_of(&request);
    let is_form = guard::text(request.headers(), "content-type").is_some_and(|kind| kind.starts_with("multipart/"));
    let sent = match is_form {
        true => read_form(site, viewer, request).await?,
        false => read_object(site, viewer, request).await?,
    };
    let problem = problem_in(&view_for(site, viewer, round).await?, &sent.problem)?;
    let mut names = site.app.config.languages.all().keys();
    let named = sent
        .language
        .map(|id| names.find(|name| identifier(name) == id).cloned().unwrap_or(id));
    let remarks = Remarks {
        is_from_page: false,
        round: Some(round.name.clone()),
        options: HandInOptions {
            language: named,
            allows_dialect: true,
            entry: sent.entry,
            ..HandInOptions::default()
        },
        repeat,
    };
    let (_, submission) = site.enqueue(viewer, &problem, sent.upload, remarks).await?;
    created(
        site,
        viewer,
        round,
        Endpoint::Submissions,
        &submission.summary().id.to_string(),
    )
    .await
}

pub async fn ask(site: &Site, viewer: &Viewer, round: &Round, request: Request) -> Result<Response> {
    must_be_team(viewer)?;
    site.app.rounds.find_for(viewer, &round.name).await?;
    let share = site.throttle.hold(viewer, Holding::LargeUpload)?;
    let question: Question = read_json(request).await?;
    drop(share);
    question.reserved.must_be_unset(viewer)?;
    let view = view_for(site, viewer, round).await?;
    let new = NewClarification {
        text: question.text,
        problem: question.problem_id.map(|typed| problem_in(&view, &typed)).transpose()?,
        ..NewClarification::default()
    };
    let sent = site.app.clarifications.send_as(viewer, round, &new).await?;
    created(site, viewer, round, Endpoint::Clarifications, &sent.id.0.to_string()).await
}
