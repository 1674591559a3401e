//! A long response. A user may have only so many under way, and revoking the user ends them.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use axum::BoxError;
use axum::body::{Body, Bytes};
use axum::http::{HeaderName, header};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt};
use tokio_util::io::ReaderStream;
use tokio_util::sync::CancellationToken;

use super::connections::Connection;
use super::throttle::Holding;
use super::{Result, Site};
use crate::app::CacheError;
use crate::app::policy::Viewer;

/// How often a download's user is looked up again.
const CHECK: Duration = Duration::from_secs(1);

/// The header that has a response saved under a name, of which only what is safe there is kept.
pub fn attachment(stem: &str, ending: &str) -> (HeaderName, String) {
    let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    (
        header::CONTENT_DISPOSITION,
        format!("attachment; filename=\"{stem}-{ending}\""),
    )
}

impl Site {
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
        Ok((headers, self.download(viewer, connection, chunks)?).into_response())
    }

    pub fn download<B: Into<Bytes>, E: Into<BoxError>>(
        self: &Arc<Self>,
        viewer: Viewer,
        connection: Connection,
        chunks: impl Stream<Item = std::result::Result<B, E>> + Send + 'static,
    ) -> Result<Body> {
        let share = self.throttle.hold(&viewer, Holding::Download)?;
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
