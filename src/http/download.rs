//! A long response. A user may have only so many under way, and revoking the user ends them.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use axum::BoxError;
use axum::body::{Body, Bytes};
use axum::http::{HeaderName, header};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio_util::io::ReaderStream;
use tokio_util::sync::CancellationToken;

use super::connections::Connection;
use super::throttle::Holding;
use super::{Result, Site};
use crate::app::policy::Viewer;
use crate::app::{CacheError, off_thread};
use crate::content::Content;

/// How often a download's user is looked up again.
const CHECK: Duration = Duration::from_secs(1);

const CHUNK_BYTES: usize = 256 << 10;
/// An SVG that is opened by itself is a document. This gives it an origin of its own, and no script.
const INERT: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; \
                     form-action 'none'; frame-ancestors 'none'; base-uri 'none'";

/// The header that has a response saved under a name, of which only what is safe there is kept.
pub fn attachment(stem: &str, ending: &str) -> (HeaderName, String) {
    let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    (
        header::CONTENT_DISPOSITION,
        format!("attachment; filename=\"{stem}-{ending}\""),
    )
}

/// The type and the policy of a response that holds a user's file.
fn inert(kind: &str, length: u64) -> [(HeaderName, String); 3] {
    [
        (header::CONTENT_TYPE, kind.into()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_SECURITY_POLICY, INERT.into()),
    ]
}

impl Site {
    /// What is small goes at once, and so counts against no limit.
    fn body_of(
        self: &Arc<Self>,
        viewer: Viewer,
        connection: Connection,
        content: &Content,
        holding: Holding,
    ) -> Result<Body> {
        if let Some(bytes) = content.in_memory().filter(|bytes| bytes.len() <= CHUNK_BYTES) {
            return Ok(bytes.to_vec().into());
        }
        let content = content.clone();
        let starts = (0..content.len()).step_by(CHUNK_BYTES);
        let read = move |start: u64| {
            let chunk = content.part(start..content.len().min(start + CHUNK_BYTES as u64));
            off_thread(move || chunk.to_vec())
        };
        self.download(holding, viewer, connection, stream::iter(starts).then(read))
    }

    /// A browser saves it under `name`, and never shows or runs it.
    pub fn send_file(
        self: &Arc<Self>,
        viewer: Viewer,
        connection: Connection,
        content: &Content,
        name: &str,
    ) -> Result<Response> {
        let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        let exact = utf8_percent_encode(name, NON_ALPHANUMERIC);
        let disposition = format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{exact}");
        let headers = inert("application/octet-stream", content.len());
        Ok((
            headers,
            [(header::CONTENT_DISPOSITION, disposition)],
            self.body_of(viewer, connection, content, Holding::Download)?,
        )
            .into_response())
    }

    /// `name` ends in the picture's format.
    pub fn send_picture(
        self: &Arc<Self>,
        viewer: Viewer,
        connection: Connection,
        content: &Content,
        name: &str,
    ) -> Result<Response> {
        let kind = match name.rsplit('.').next().unwrap_or_default() {
            "svg" => "image/svg+xml".into(),
            "jpg" => "image/jpeg".into(),
            format => format!("image/{format}"),
        };
        Ok((
            inert(&kind, content.len()),
            self.body_of(viewer, connection, content, Holding::Picture)?,
        )
            .into_response())
    }

    pub fn download_zip(
        self: &Arc<Self>,
        viewer: Viewer,
        connection: Connection,
        file: File,
        attachment: (HeaderName, String),
    ) -> Result<Response> {
        let headers = [
            (header::CONTENT_TYPE, "application/zip".into()),
            (
                header::CONTENT_LENGTH,
                file.metadata().map_err(CacheError)?.len().to_string(),
            ),
            attachment,
        ];
        let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 17);
        Ok((headers, self.download(Holding::Download, viewer, connection, chunks)?).into_response())
    }

    pub fn download<B: Into<Bytes>, E: Into<BoxError>>(
        self: &Arc<Self>,
        holding: Holding,
        viewer: Viewer,
        connection: Connection,
        chunks: impl Stream<Item = std::result::Result<B, E>> + Send + 'static,
    ) -> Result<Body> {
        let share = self.throttle.hold(&viewer, holding)?;
        let site = self.clone();
        // The body is not polled while its reader stalls, so this has to be a task of its own.
        let watch = async move {
            let _share = share;
            tokio::time::sleep(CHECK).await;
            while site.app.accounts.is_still_valid(&viewer).await.unwrap_or(true) {
                tokio::time::sleep(CHECK).await;
            }
            connection.cut();
        };
        let ended = CancellationToken::new();
        tokio::spawn(ended.clone().run_until_cancelled_owned(watch));
        let until_dropped = ended.drop_guard();
        Ok(Body::from_stream(chunks.inspect(move |_| {
            let _held = &until_dropped;
        })))
    }
}
