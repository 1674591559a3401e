//! A failure as a page, which says what went wrong and where to go on.

use askama::Template;
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{once, page, previous_page, show};
use crate::app::policy::Viewer;
use crate::http::failure::{Failure, reshape};
use crate::http::guard;

/// What programs ask for, even if someone has typed it into a browser.
const FOR_PROGRAMS: [&str; 3] = ["/api/", "/ccs/", "/metrics"];

/// What a request tells of the ways on from its failure.
pub struct WayOn {
    back: Option<String>,
    was_form: bool,
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "failure_notice.html")]
struct Notice<'a> {
    failure: &'a Failure,
    way_on: &'a WayOn,
}

impl Notice<'_> {
    fn heading(&self) -> &'static str {
        match self.failure.status() {
            StatusCode::NOT_FOUND if !self.way_on.was_form => "There is no such page",
            StatusCode::UNAUTHORIZED => "You are not signed in",
            StatusCode::FORBIDDEN => "This is not open to you",
            StatusCode::TOO_MANY_REQUESTS => "Please wait a moment",
            StatusCode::SERVICE_UNAVAILABLE => "The judge is not available just now",
            status if status.is_server_error() => "Something went wrong in the judge",
            _ if self.way_on.was_form => "That was not done",
            _ => "This page cannot be shown",
        }
    }

    fn detail(&self) -> String {
        match self.failure.status() {
            StatusCode::METHOD_NOT_ALLOWED => "This address is where a form is sent to, and is no page.".into(),
            _ => show::sentence(&self.failure.detail),
        }
    }

    fn may_pass(&self) -> bool {
        self.failure.status().is_server_error() || self.failure.status() == StatusCode::TOO_MANY_REQUESTS
    }
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "failure.html")]
struct FailurePage<'a> {
    viewer: &'a Viewer,
    notice: Notice<'a>,
}

/// For someone who is not signed in, or could not be looked up.
#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "public_failure.html")]
struct PublicFailurePage<'a> {
    notice: Notice<'a>,
}

impl WayOn {
    pub fn of(headers: &HeaderMap, was_form: bool) -> Self {
        Self {
            back: previous_page(headers),
            was_form,
        }
    }

    /// Any other response is left as it is.
    pub async fn show_failure(&self, response: Response, viewer: Option<&Viewer>) -> Response {
        let response = reshape(response).await;
        let Some(failure) = response.extensions().get::<Failure>() else {
            return response;
        };
        let notice = Notice { failure, way_on: self };
        let html = match viewer {
            Some(viewer) => page(&FailurePage { viewer, notice }),
            None => page(&PublicFailurePage { notice }),
        };
        let mut headers = response.headers().clone();
        headers.remove(header::CONTENT_TYPE);
        headers.remove(header::CONTENT_LENGTH);
        (failure.status(), headers, html).into_response()
    }
}

/// Shows a browser the failures that come before a route knows its viewer, or where there is no route.
pub async fn for_browsers(request: Request, next: Next) -> Response {
    let wants_page = guard::text(request.headers(), "accept").is_some_and(|kinds| kinds.contains("text/html"));
    if !wants_page || FOR_PROGRAMS.iter().any(|start| request.uri().path().starts_with(start)) {
        return next.run(request).await;
    }
    let way_on = WayOn::of(request.headers(), !request.method().is_safe());
    way_on.show_failure(next.run(request).await, None).await
}
