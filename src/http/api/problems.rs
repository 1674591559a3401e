//! Problems, their statements and their inputs.

use axum::extract::Path;
use axum::response::IntoResponse;
use axum::{Extension, Json};

use super::Binary;
use crate::api::{ProblemDetail, ProblemSummary};
use crate::app::policy::Viewer;
use crate::http::connections::Connection;
use crate::http::download::attachment;
use crate::http::{Result, State};

/// List the problems
///
/// A submitter gets those of the rounds that have opened for them.
#[utoipa::path(get, path = "/api/v1/problems", responses((status = 200, description = "In order of name", body = [ProblemSummary])))]
pub async fn problems(site: State, viewer: Viewer) -> Result<Json<Vec<ProblemSummary>>> {
    Ok(Json(site.app.catalog.summaries_for(&viewer).await?))
}

/// Read a problem's statement and limits
#[utoipa::path(
    get, path = "/api/v1/problems/{problem}", params(("problem" = String, Path, example = "hdu2612")),
    responses((status = 200, description = "The problem", body = ProblemDetail)),
)]
pub async fn problem(site: State, viewer: Viewer, Path(problem): Path<String>) -> Result<Json<ProblemDetail>> {
    Ok(Json(
        site.app
            .catalog
            .detail_for(&viewer, &site.app.catalog.in_force_for(&viewer, &problem).await?)
            .await?,
    ))
}

/// Download the inputs
///
/// A submitter gets secret inputs only if the problem takes answer files.
#[utoipa::path(
    get, path = "/api/v1/problems/{problem}/inputs", params(("problem" = String, Path, example = "hdu2612")),
    responses((status = 200, description = "A file for each test", content_type = "application/zip", body = Binary)),
)]
pub async fn inputs(
    site: State,
    viewer: Viewer,
    Extension(connection): Extension<Connection>,
    Path(problem): Path<String>,
) -> Result<impl IntoResponse> {
    let revision = site.app.catalog.in_force_for(&viewer, &problem).await?.revision;
    let file = site.app.catalog.inputs_for(&viewer, &revision).await?;
    site.download_zip(viewer, connection, file, attachment(&revision.name, "inputs.zip"))
}
