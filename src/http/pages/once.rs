//! Makes every form safe to send twice, as a double click or a reload does.
//!
//! Each copy of a form has a key of its own in its address. What comes of it is kept for a while, and the same form
//! sent again gets that reply and does nothing. So new tokens are on whichever reply the browser ends up showing.

use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, TryStreamExt};

use crate::app::BatchError;
use crate::app::policy::Viewer;
use crate::cache::{WeightedCache, weighted};
use crate::http::failure::Failure;
use crate::http::{Result, Site, State, guard};
use crate::model::ContentHash;

const KEPT_BYTES: u64 = 16 << 20;
/// What a kept reply costs beyond its body.
const ENTRY_BYTES: u64 = 1024;
/// The boundaries of a multipart form differ each time, and so may their lengths.
const MOST_GROWTH: usize = 1 << 20;

/// The query for a form's address.
pub fn key() -> String {
    format!("once={:032x}", fastrand::u128(..))
}

/// The hash of a form's body, without the boundaries between its parts.
struct Digest {
    hasher: blake3::Hasher,
    boundary: Vec<u8>,
    /// What may be the start of a boundary.
    held: Vec<u8>,
    length: usize,
}

impl Digest {
    fn for_form(headers: &HeaderMap) -> Self {
        let boundary = guard::text(headers, "content-type").and_then(|kind| kind.split_once("boundary="));
        Self {
            hasher: blake3::Hasher::new(),
            boundary: boundary.map_or("--", |(_, boundary)| boundary).into(),
            held: Vec::new(),
            length: 0,
        }
    }

    fn add(&mut self, chunk: &[u8]) {
        self.length += chunk.len();
        self.held.extend(chunk);
        let mut done = 0;
        for start in memchr::memmem::find_iter(&self.held, &self.boundary) {
            self.hasher.update(&self.held[done..start]);
            done = start + self.boundary.len();
        }
        let certain = self.held.len().saturating_sub(self.boundary.len()).max(done);
        self.hasher.update(&self.held[done..certain]);
        self.held.drain(..certain);
    }

    fn hash(&self) -> blake3::Hash {
        self.hasher.clone().update(self.held.trim_ascii_end()).finalize()
    }
}

struct Reply {
    form: blake3::Hash,
    form_length: usize,
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
}

impl Reply {
    fn response(&self) -> Response {
        (self.status, self.headers.clone(), self.body.clone()).into_response()
    }

    /// For a request with the same key.
    async fn repeat(&self, request: Request) -> Result<Response> {
        let mut digest = Digest::for_form(request.headers());
        let mut chunks = request.into_body().into_data_stream();
        while let Some(Ok(chunk)) = chunks.next().await
            && digest.length < self.form_length + MOST_GROWTH
        {
            digest.add(&chunk);
        }
        match digest.hash() == self.form {
            true => Ok(self.response()),
            false => Err(Failure::new(
                StatusCode::CONFLICT,
                "this form has been sent before with something else in it, so nothing was done now: load its page again",
            )),
        }
    }
}

/// By a hash of the user and the form's address.
pub struct Replies(WeightedCache<ContentHash, Arc<Reply>>);

impl Default for Replies {
    fn default() -> Self {
        Self(weighted(KEPT_BYTES, |reply| ENTRY_BYTES + reply.body.len() as u64))
    }
}

async fn run_once(site: Arc<Site>, key: ContentHash, request: Request, next: Next) -> Result<Response> {
    let slot = match site.replies.0.get_value_or_guard_async(&key).await {
        Ok(reply) => return reply.repeat(request).await,
        Err(slot) => slot,
    };
    let digest = Arc::new(Mutex::new(Digest::for_form(request.headers())));
    let shared = digest.clone();
    let add = move |chunk: &Bytes| shared.lock().expect("hashing does not panic").add(chunk);
    let response = next
        .run(request.map(|body| Body::from_stream(body.into_data_stream().inspect_ok(add))))
        .await;
    // A refusal has done nothing, and the form may be mended and sent again.
    if response.status().is_client_error() || response.status().is_server_error() {
        return Ok(response);
    }
    let (parts, body) = response.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX)
        .await
        .expect("a page is in memory");
    let digest = digest.lock().expect("hashing does not panic");
    let reply = Arc::new(Reply {
        form: digest.hash(),
        form_length: digest.length,
        status: parts.status,
        headers: parts.headers,
        body,
    });
    drop(slot.insert(reply.clone()));
    Ok(reply.response())
}

pub async fn once(site: State, viewer: Viewer, request: Request, next: Next) -> Result<Response> {
    let has_key = request.uri().query().is_some_and(|query| query.contains("once="));
    if request.method().is_safe() || !has_key {
        return Ok(next.run(request).await);
    }
    let key = ContentHash::of_facts(&(viewer.user.id.0, request.uri().to_string()));
    // A browser drops the first request when it sends the second, and the work must go on.
    let work = tokio::spawn(run_once(site.0, key, request, next));
    work.await.map_err(|_| BatchError::Panicked)?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_depends_on_neither_boundaries_nor_chunks() {
        let hash = |boundary: &str, text: &str, chunk_bytes: usize| {
            let kind = format!("multipart/form-data; boundary={boundary}");
            let headers = HeaderMap::from_iter([(axum::http::header::CONTENT_TYPE, kind.parse().unwrap())]);
            let mut digest = Digest::for_form(&headers);
            let body = format!("--{boundary}\r\n{text}\r\n--{boundary}--\r\n");
            body.as_bytes().chunks(chunk_bytes).for_each(|chunk| digest.add(chunk));
            digest.hash()
        };
        for chunk_bytes in 1..40 {
            assert_eq!(hash("one", "some text", 100), hash("another", "some text", chunk_bytes));
            assert_ne!(hash("one", "some text", 100), hash("one", "some test", chunk_bytes));
        }
    }
}
