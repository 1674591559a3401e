//! The list of users, and the roster.

use axum::Json;
use axum::extract::Request;
use serde::Serialize;
use utoipa::ToSchema;

use super::Binary;
use crate::api::{Issued, UserSummary};
use crate::http::guard::{MayChangeUsers, MaySeeEverything};
use crate::http::{Result, State};
use crate::model::Role;

/// List the users (staff and admins)
#[utoipa::path(get, path = "/api/v1/users", responses((status = 200, description = "In order of name", body = [UserSummary])))]
pub async fn users(site: State, _: MaySeeEverything) -> Result<Json<Vec<UserSummary>>> {
    Ok(Json(site.app.accounts.list().await?))
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes")]
struct RosterForm {
    /// CSV with headings, or a name on each line
    file: Binary,
    /// For those who are given a token
    role: Option<Role>,
    /// Take over the names, numbers, e-mails and groups that have changed
    update: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct Enrolled {
    /// This is the only time that these tokens are shown
    issued: Vec<Issued>,
    had_access: usize,
    warnings: Vec<String>,
}

/// Import a roster, and give a token to each who has no access (admins only)
#[utoipa::path(
    post, path = "/api/v1/users", request_body(content = RosterForm, content_type = "multipart/form-data"),
    responses((status = 200, description = "The new tokens", body = Enrolled)),
)]
pub async fn enrol(site: State, MayChangeUsers(viewer): MayChangeUsers, request: Request) -> Result<Json<Enrolled>> {
    let enrolment = site.take_roster(&viewer, request).await?;
    Ok(Json(Enrolled {
        issued: enrolment.issued,
        had_access: enrolment.had_access,
        warnings: enrolment.warnings,
    }))
}
