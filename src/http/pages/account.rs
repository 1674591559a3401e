//! Signing in and out.

use askama::Template;
use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;

use super::{once, page};
use crate::app::accounts::SESSION_LIFETIME;
use crate::app::policy::Viewer;
use crate::http::connections::Connection;
use crate::http::guard::{self, COOKIE};
use crate::http::{Result, Site, State};
use crate::model::CredentialKind;

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "sign_in.html")]
struct SignInPage<'a> {
    next: &'a str,
    /// The secret of a sign-in link, which takes a button to use.
    link: Option<&'a str>,
    refusal: Option<&'a str>,
    is_unsent: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SignIn {
    token: String,
    link: Option<String>,
    /// Where the user wanted to go.
    next: String,
    /// They have sent a form after their session had ended.
    unsent: bool,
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

async fn open_session(site: &Site, connection: &Connection, headers: &HeaderMap, form: &SignIn) -> Result<Response> {
    let (secret, kind) = match &form.link {
        Some(link) => (link, CredentialKind::Link),
        None => (&form.token, CredentialKind::Token),
    };
    let mut session = None;
    if let Some(viewer) = site.app.accounts.authenticate(secret, kind).await? {
        site.throttle.count_user(&viewer)?;
        session = site.app.accounts.sign_in(&viewer).await?;
    }
    let Some(session) = session else {
        site.throttle.count_stranger(connection, headers)?;
        let refusal = match kind {
            CredentialKind::Link => {
                "This link has been used or has expired. Sign in with a token. While no admin has one, the server prints a new link each time that it starts."
            }
            _ if site.app.accounts.was_token(secret).await? => {
                "This token has been revoked. Ask your teacher or the contest's host for a new one."
            }
            _ => "This token is not valid. Check that you copied all of it.",
        };
        return Ok((
            StatusCode::FORBIDDEN,
            page(&SignInPage {
                next: &form.next,
                link: None,
                refusal: Some(refusal),
                is_unsent: false,
            }),
        )
            .into_response());
    };
    // A browser would take `//host` or `/\host` for another site.
    let is_plain = form.next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let next = if kind == CredentialKind::Link {
        "/welcome"
    } else if is_plain && form.next.starts_with('/') && !form.next.starts_with("//") {
        &form.next
    } else {
        "/"
    };
    Ok((
        set_cookie(headers, &session.0, SESSION_LIFETIME.as_secs()),
        Redirect::to(next),
    )
        .into_response())
}

/// Opening a link does not use it up, since mail programs and browsers fetch links unasked.
pub async fn sign_in_page(form: Query<SignIn>) -> Response {
    page(&SignInPage {
        next: &form.next,
        link: form.link.as_deref(),
        refusal: None,
        is_unsent: form.unsent,
    })
    .into_response()
}

pub async fn sign_in(
    site: State,
    connection: Extension<Connection>,
    headers: HeaderMap,
    form: Form<SignIn>,
) -> Result<Response> {
    guard::must_be_from_here(&headers)?;
    open_session(&site, &connection, &headers, &form).await
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "own_token.html")]
struct OwnTokenPage {
    viewer: Viewer,
    is_leaving: bool,
}

/// Where the first link leads.
pub async fn welcome(site: State, viewer: Viewer) -> Result<Response> {
    Ok(match site.app.accounts.has_token(&viewer).await? {
        true => Redirect::to("/").into_response(),
        false => page(&OwnTokenPage {
            viewer,
            is_leaving: false,
        })
        .into_response(),
    })
}

/// Someone with no token would have no way back in, and is asked first.
pub async fn sign_out(site: State, viewer: Viewer, headers: HeaderMap, form: String) -> Result<Response> {
    if form != "anyway=true" && !site.app.accounts.has_token(&viewer).await? {
        return Ok(page(&OwnTokenPage {
            viewer,
            is_leaving: true,
        })
        .into_response());
    }
    site.app.accounts.sign_out(&viewer).await?;
    Ok((set_cookie(&headers, "", 0), Redirect::to("/login")).into_response())
}
