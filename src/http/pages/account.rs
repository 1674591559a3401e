//! Signing in and out, and an admin's list of users.

use std::net::SocketAddr;

use askama::Template;
use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;

use super::{page, show};
use crate::http::guard::{self, Admin, COOKIE};
use crate::http::{App, Result, State};
use crate::model::CredentialKind;
use crate::service::portal::Viewer;
use crate::service::{Issued, SESSION_LIFETIME, class_list, export};
use crate::store::UserRow;

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "sign_in.html")]
struct SignInPage<'a> {
    next: &'a str,
    refusal: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SignIn {
    token: String,
    link: Option<String>,
    /// Where the user wanted to go.
    next: String,
}

fn set_cookie(headers: &HeaderMap, secret: &str, seconds: u64) -> [(header::HeaderName, String); 1] {
    let is_https = ["x-forwarded-proto", "origin"]
        .iter()
        .any(|name| guard::text(headers, name).is_some_and(|text| text.starts_with("https")));
    let secure = if is_https { "; Secure" } else { "" };
    [(
        header::SET_COOKIE,
        format!("{COOKIE}={secret}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"),
    )]
}

async fn open_session(app: &App, peer: SocketAddr, headers: &HeaderMap, form: &SignIn) -> Result<Response> {
    let (secret, kind, refusal) = match &form.link {
        Some(link) => (
            link,
            CredentialKind::Link,
            "This link has been used, or has expired. Run: judged user add NAME --admin",
        ),
        None => (
            &form.token,
            CredentialKind::Token,
            "This token is not valid. Check that you copied all of it.",
        ),
    };
    let mut session = None;
    if let Some(viewer) = app.portal.authenticate(secret, kind).await? {
        app.throttle.count_user(&viewer)?;
        session = app.portal.sign_in(&viewer).await?;
    }
    let Some(session) = session else {
        app.throttle.count_stranger(Some(&peer))?;
        return Ok((
            StatusCode::FORBIDDEN,
            page(&SignInPage {
                next: &form.next,
                refusal: Some(refusal),
            }),
        )
            .into_response());
    };
    // A browser would take `//host` or `/\host` for another site.
    let is_plain = form.next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let next = if is_plain && form.next.starts_with('/') && !form.next.starts_with("//") {
        &form.next
    } else {
        "/"
    };
    Ok((
        set_cookie(headers, &session, SESSION_LIFETIME.as_secs()),
        Redirect::to(next),
    )
        .into_response())
}

pub async fn sign_in_page(
    app: State,
    peer: Extension<SocketAddr>,
    headers: HeaderMap,
    form: Query<SignIn>,
) -> Result<Response> {
    match form.link {
        Some(_) => open_session(&app, *peer, &headers, &form).await,
        None => Ok(page(&SignInPage {
            next: &form.next,
            refusal: None,
        })
        .into_response()),
    }
}

pub async fn sign_in(
    app: State,
    peer: Extension<SocketAddr>,
    headers: HeaderMap,
    form: Form<SignIn>,
) -> Result<Response> {
    guard::must_be_from_here(&headers)?;
    open_session(&app, *peer, &headers, &form).await
}

pub async fn sign_out(app: State, viewer: Viewer, headers: HeaderMap) -> Result<impl IntoResponse> {
    app.portal.sign_out(&viewer).await?;
    Ok((set_cookie(&headers, "", 0), Redirect::to("/login")))
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "users.html")]
struct UsersPage {
    viewer: Viewer,
    users: Vec<UserRow>,
    /// The new tokens, and the same as CSV.
    issued: Option<(Vec<Issued>, String)>,
}

pub async fn users(app: State, Admin(viewer): Admin) -> Result<Html<String>> {
    Ok(page(&UsersPage {
        viewer,
        users: app.service.store.users().await?,
        issued: None,
    }))
}

#[derive(Deserialize)]
pub struct NewUsers {
    names: String,
    #[serde(default)]
    admin: bool,
    #[serde(default)]
    again: bool,
}

pub async fn add_users(app: State, Admin(viewer): Admin, form: Form<NewUsers>) -> Result<Html<String>> {
    let issued = app
        .service
        .add_users(class_list(form.names.as_bytes())?, form.admin, !form.again)
        .await?;
    let mut csv = Vec::new();
    export::tokens(&mut csv, &issued).expect("a Vec takes every write");
    let issued = Some((issued, String::from_utf8_lossy(&csv).into()));
    Ok(page(&UsersPage {
        viewer,
        users: app.service.store.users().await?,
        issued,
    }))
}

#[derive(Deserialize)]
pub struct Revoke {
    name: String,
}

pub async fn revoke(app: State, _: Admin, form: Form<Revoke>) -> Result<Redirect> {
    app.service.revoke_user(&form.name).await?;
    Ok(Redirect::to("/users"))
}
