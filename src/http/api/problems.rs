//! Problems, their statements and their inputs.

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use tokio_util::io::ReaderStream;

use super::Binary;
use crate::api::{ProblemDetail, ProblemSummary};
use crate::app::CacheError;
use crate::app::policy::Viewer;
use crate::http::connections::Connection;
use crate::http::{Result, State};

/// List the problems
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
    let name = revision.name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let headers = [
        (header::CONTENT_TYPE, "application/zip".into()),
        (
            header::CONTENT_LENGTH,
            file.metadata().map_err(CacheError)?.len().to_string(),
        ),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename=\"{name}-inputs.zip\""),
        ),
    ];
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 17);
    Ok((headers, site.download(viewer, connection, chunks)?))
}
