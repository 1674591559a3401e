//! What every request passes: who is asking, and from which site.

use std::time::Instant;

use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use super::connections::Connection;
use super::failure::{Failure, reshape};
use super::{Result, Site, State};
use crate::app::policy::{Permission, Viewer};
use crate::model::CredentialKind;

pub const COOKIE: &str = "judged_session";

const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; style-src-attr 'unsafe-inline'; script-src 'self'; connect-src 'self'; \
         img-src 'self' data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub fn bearer(headers: &HeaderMap) -> Option<(&str, CredentialKind)> {
    let (scheme, token) = text(headers, "authorization")?.split_once(' ')?;
    scheme
        .eq_ignore_ascii_case("bearer")
        .then_some((token, CredentialKind::Token))
}

pub fn session(headers: &HeaderMap) -> Option<(&str, CredentialKind)> {
    // Another program on the same host may have set a cookie that is not ASCII.
    let pairs = headers
        .get_all(header::COOKIE)
        .iter()
        .flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    pairs
        .find(|(name, _)| *name == COOKIE)
        .map(|(_, secret)| (secret, CredentialKind::Session))
}

/// A browser says where a request comes from, and no page can make it lie.
pub fn must_be_from_here(headers: &HeaderMap) -> Result<()> {
    let origin = || Some(text(headers, "origin")?.split_once("://")?.1);
    let is_from_here = match text(headers, "sec-fetch-site") {
        Some(site) => site == "same-origin" || site == "none",
        None => origin().is_some() && origin() == text(headers, "host"),
    };
    is_from_here
        .then_some(())
        .ok_or_else(|| Failure::new(StatusCode::FORBIDDEN, "this form was sent from another site"))
}

impl Site {
    /// Whoever `credential` lets in, once the request has been counted.
    pub async fn admit(&self, parts: &Parts, credential: Option<(&str, CredentialKind)>) -> Result<Viewer> {
        let viewer = match credential {
            Some((secret, kind)) => self.app.accounts.authenticate(secret, kind).await?,
            None => None,
        };
        let connection: &Connection = parts.extensions.get().expect("every request has its connection");
        let Some(viewer) = viewer else {
            self.throttle.count_stranger(connection, &parts.headers)?;
            return Err(Failure::new(
                StatusCode::UNAUTHORIZED,
                "this needs `Authorization: Bearer TOKEN` with a valid token",
            ));
        };
        connection.vouch();
        self.throttle.count_user(&viewer).map(|()| viewer)
    }

    /// For a request that has gone on for a while.
    pub async fn must_still_be_valid(&self, viewer: &Viewer) -> Result<()> {
        let is_valid = self.app.accounts.is_still_valid(viewer).await?;
        is_valid
            .then_some(())
            .ok_or_else(|| Failure::new(StatusCode::UNAUTHORIZED, "your access has ended"))
    }
}

/// The API takes no cookies, so no other site can borrow a user's access to it.
pub async fn by_token(site: State, request: Request, next: Next) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let viewer = site.admit(&parts, bearer(&parts.headers)).await?;
    parts.extensions.insert(viewer);
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// When a request's head had been read.
#[derive(Clone, Copy)]
pub struct Arrival(pub Instant);

pub async fn finish(site: State, mut request: Request, next: Next) -> Response {
    request.extensions_mut().insert(Arrival(Instant::now()));
    let mut response = reshape(next.run(request).await).await;
    site.responses.count(response.status());
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .entry(name)
            .or_insert_with(|| HeaderValue::from_static(value));
    }
    response
}

impl<S: Sync> FromRequestParts<S> for Viewer {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> std::result::Result<Self, StatusCode> {
        parts.extensions.get().cloned().ok_or(StatusCode::UNAUTHORIZED)
    }
}

/// Declares an extractor that refuses anyone without a permission, before the body is read.
macro_rules! permitted {
    ($($name:ident: $permission:ident,)*) => {$(
        pub struct $name(pub Viewer);

        impl<S: Sync> FromRequestParts<S> for $name {
            type Rejection = Failure;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
                let viewer = Viewer::from_request_parts(parts, state).await.map_err(|status| Failure::new(status, ""))?;
                viewer.must_have(Permission::$permission)?;
                Ok(Self(viewer))
            }
        }
    )*};
}

permitted! {
    MaySeeEverything: SeeEverything,
    MayMark: Mark,
    MayChangeRounds: ChangeRounds,
    MayChangeTests: ChangeTests,
    MayChangeUsers: ChangeUsers,
}
