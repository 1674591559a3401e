//! Enqueueing submissions and checking verdicts.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, Query, Request};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Binary;
use crate::api::{SubmissionSummary, SubmissionView};
use crate::app::Usage;
use crate::app::policy::Viewer;
use crate::app::submissions::Detail;
use crate::http::course::VoidRequest;
use crate::http::guard::MayMark;
use crate::http::throttle::Holding;
use crate::http::{Result, Site, State};
use crate::model::{Filter, Serial, Verdict};

const LONGEST_WAIT: Duration = Duration::from_secs(300);
const USUAL_PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wait {
    /// Answer once it is judged, or else after five minutes
    #[serde(default)]
    #[param(required = false)]
    wait: bool,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes")]
struct HandInForm {
    /// A source file, or answers: files, a .zip or a .tar.gz
    file: Vec<Binary>,
    /// It is a program in this language, whatever the file is called
    language: Option<String>,
    /// The file, or the Java class, that the program starts from, where it could be several
    entry: Option<String>,
    /// The test that the one file answers, whatever the file is called
    test: Option<String>,
    /// The round, if it is not simply the one that is open
    round: Option<String>,
    /// For staff: whose submission it is
    user: Option<String>,
    /// For staff: when it counts as handed in
    at: Option<String>,
}

async fn once_judged(site: &Site, viewer: &Viewer, serial: Serial) -> Result<SubmissionView> {
    let judged = tokio::time::timeout(LONGEST_WAIT, site.app.submissions.until_judged(serial));
    site.stop
        .run_until_cancelled(judged)
        .await
        .and_then(std::result::Result::ok)
        .transpose()?;
    site.must_still_be_valid(viewer).await?;
    Ok(site.app.submissions.view(viewer, serial, Detail::Tests).await?.0)
}

/// Enqueue a submission
#[utoipa::path(
    post, path = "/api/v1/problems/{problem}/submissions",
    params(
        ("problem" = String, Path, example = "hdu2612"), Wait,
        ("Idempotency-Key" = Option<String>, Header, description = "Sending the same key and files again gives the same submission"),
    ),
    request_body(content = HandInForm, content_type = "multipart/form-data"),
    responses((status = 201, description = "It is stored durably", body = SubmissionView)),
)]
pub async fn submit(
    site: State,
    viewer: Viewer,
    Path(problem): Path<String>,
    Query(Wait { wait }): Query<Wait>,
    request: Request,
) -> Result<impl IntoResponse> {
    let _share = wait.then(|| site.throttle.hold(&viewer, Holding::Stream)).transpose()?;
    let (serial, mut submission) = site.take_submission(&viewer, &problem, request).await?;
    // It is stored, so its id is told even if the wait fails.
    if wait && let Ok(mut judged) = once_judged(&site, &viewer, serial).await {
        std::mem::swap(judged.warnings(), submission.warnings());
        submission = judged;
    }
    Ok((
        StatusCode::CREATED,
        [(
            header::LOCATION,
            format!("/api/v1/submissions/{}", submission.summary().id),
        )],
        Json(submission),
    ))
}

/// Check a verdict
#[utoipa::path(
    get, path = "/api/v1/submissions/{id}",
    params(("id" = String, Path, description = "The id, or its last 12 digits"), Wait),
    responses((status = 200, description = "The submission", body = SubmissionView)),
)]
pub async fn submission(
    site: State,
    viewer: Viewer,
    Path(id): Path<String>,
    Query(Wait { wait }): Query<Wait>,
) -> Result<Json<SubmissionView>> {
    let serial = site.app.submissions.find_for(&viewer, &id).await?;
    let _share = wait.then(|| site.throttle.hold(&viewer, Holding::Stream)).transpose()?;
    Ok(Json(if wait {
        once_judged(&site, &viewer, serial).await?
    } else {
        site.app.submissions.view(&viewer, serial, Detail::Tests).await?.0
    }))
}

/// Let a submission count for nothing, or count again (staff and admins)
#[utoipa::path(
    post, path = "/api/v1/submissions/{id}/void", params(("id" = String, Path, description = "The id, or its last 12 digits")),
    request_body = VoidRequest, responses((status = 200, description = "The submission", body = SubmissionView)),
)]
pub async fn void(
    site: State,
    MayMark(viewer): MayMark,
    Path(id): Path<String>,
    request: Json<VoidRequest>,
) -> Result<Json<SubmissionView>> {
    let serial = site.void(&viewer, &id, &request).await?;
    Ok(Json(site.app.submissions.view(&viewer, serial, Detail::Tests).await?.0))
}

/// Which submissions are meant. A form sends what it leaves blank as empty text.
#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Choice {
    #[param(required = false)]
    pub problem: String,
    #[param(required = false)]
    pub user: String,
    /// Such as `accepted` or `wrong_answer`, in any letter case
    #[param(required = false, example = "accepted")]
    pub verdict: String,
    #[param(required = false)]
    pub round: String,
}

impl Choice {
    pub fn is_empty(&self) -> bool {
        [&self.problem, &self.user, &self.verdict, &self.round]
            .iter()
            .all(|text| text.is_empty())
    }

    pub async fn filter(&self, site: &Site, viewer: &Viewer) -> Result<Filter> {
        let [problem, user, verdict, round] = [&self.problem, &self.user, &self.verdict, &self.round]
            .map(|text| Some(text.trim()).filter(|text| !text.is_empty()));
        Ok(Filter {
            problem: problem.map(String::from),
            user: match user {
                Some(name) => Some(site.app.accounts.id_for(viewer, &name.parse()?).await?),
                None => None,
            },
            verdict: verdict.map(str::parse::<Verdict>).transpose()?,
            round: match round {
                Some(name) => Some(site.app.rounds.find_for(viewer, name).await?.id),
                None => None,
            },
            scope: None,
        })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before
    cursor: Option<i64>,
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<usize>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Page {
    /// Newest first, without their tests
    pub submissions: Vec<SubmissionSummary>,
    /// The cursor of the next page, if there is one
    pub next: Option<i64>,
}

pub async fn page(site: &Site, viewer: &Viewer, choice: &Choice, paging: &Paging) -> Result<Page> {
    let limit = paging.limit.unwrap_or(USUAL_PAGE);
    if !(1..=LARGEST_PAGE).contains(&limit) {
        return Err(Usage(format!("`limit` is from 1 to {LARGEST_PAGE}")).into());
    }
    let (submissions, next) = site
        .app
        .submissions
        .list_for(
            viewer,
            choice.filter(site, viewer).await?,
            paging.cursor.map(Serial),
            limit,
        )
        .await?;
    Ok(Page {
        submissions,
        next: next.map(|serial| serial.0),
    })
}

/// List submissions
///
/// A submitter gets their own, and staff all.
#[utoipa::path(get, path = "/api/v1/submissions", params(Choice, Paging), responses((status = 200, description = "A page", body = Page)))]
pub async fn list(site: State, viewer: Viewer, choice: Query<Choice>, paging: Query<Paging>) -> Result<Json<Page>> {
    page(&site, &viewer, &choice, &paging).await.map(Json)
}
