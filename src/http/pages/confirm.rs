//! A form that destroys something is answered with a page that says what it would do, and sends it again if asked to.

use askama::Template;
use axum::Form;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;

use super::{once, page, previous_page};
use crate::app::policy::Viewer;
use crate::http::failure::Failure;

const CONFIRMED: &str = "confirmed";

/// A form, and whether its sender has been asked.
pub struct Confirmable<T> {
    pub form: T,
    pub is_confirmed: bool,
    path: String,
    fields: Vec<(String, String)>,
    back: String,
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Confirmable<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let path = request.uri().path().into();
        let back = previous_page(request.headers()).unwrap_or("/".into());
        let sent = Form::<Vec<(String, String)>>::from_request(request, state).await;
        let Form(mut fields) = sent.map_err(IntoResponse::into_response)?;
        let is_confirmed = fields.extract_if(.., |(name, _)| name == CONFIRMED).count() > 0;
        let encoded = serde_urlencoded::to_string(&fields).unwrap_or_default();
        let refuse = |error| Failure::new(StatusCode::UNPROCESSABLE_ENTITY, error).into_response();
        Ok(Self {
            form: serde_urlencoded::from_str(&encoded).map_err(refuse)?,
            is_confirmed,
            path,
            fields,
            back,
        })
    }
}

pub struct Question<'a> {
    pub heading: String,
    /// What would happen, in whole sentences.
    pub consequences: String,
    pub button: &'a str,
    /// HTML with the particulars.
    pub details: String,
}

impl<'a> Question<'a> {
    pub fn new(heading: String, consequences: impl Into<String>, button: &'a str) -> Self {
        Self {
            heading,
            consequences: consequences.into(),
            button,
            details: String::new(),
        }
    }
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "confirm.html")]
struct ConfirmPage<'a> {
    viewer: &'a Viewer,
    question: Question<'a>,
    path: &'a str,
    fields: &'a [(String, String)],
    back: &'a str,
}

impl<T> Confirmable<T> {
    /// Has a field sent again as what it was taken to mean, so that the answer is to the question that was asked.
    pub fn settle(&mut self, field: &str, meant: &str) {
        for (_, value) in self.fields.iter_mut().filter(|(name, _)| name == field) {
            *value = meant.into();
        }
    }

    pub fn ask(&self, viewer: &Viewer, question: Question) -> Response {
        let confirm = ConfirmPage {
            viewer,
            question,
            path: &self.path,
            fields: &self.fields,
            back: &self.back,
        };
        page(&confirm).into_response()
    }
}
