//! Figures in Prometheus's text format.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::http::StatusCode;
use axum::response::IntoResponse;

use super::guard::MaySeeEverything;
use super::{Result, State};

/// How many responses there have been of each class, from 1xx to 5xx.
#[derive(Default)]
pub struct Responses([AtomicU64; 5]);

impl Responses {
    pub fn count(&self, status: StatusCode) {
        self.0[usize::from(status.as_u16() / 100).min(5) - 1].fetch_add(1, Ordering::Relaxed);
    }
}

/// Figures for Prometheus (staff and admins)
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "The figures", content_type = "text/plain", body = String)))]
pub async fn metrics(site: State, _: MaySeeEverything) -> Result<impl IntoResponse> {
    let queue = site.app.operations.queue().await?;
    let mut text = String::new();
    for (name, help, value) in [
        ("queued", "Submissions that wait for a worker", queue.queued as f64),
        ("running", "Submissions that are being graded", queue.running as f64),
        (
            "oldest_wait_seconds",
            "The longest wait in the queue",
            queue.oldest_wait_us.unwrap_or(0) as f64 / 1e6,
        ),
        (
            "judged_last_minute",
            "Judgings in the last minute",
            queue.judged_last_minute as f64,
        ),
        ("workers", "Workers that are alive", queue.workers.len() as f64),
        (
            "slots",
            "Slots of those workers",
            queue
                .workers
                .iter()
                .map(|worker| worker.slots as f64)
                .fold(0.0, |a, b| a + b),
        ),
    ] {
        let _ = writeln!(
            text,
            "# HELP judged_{name} {help}\n# TYPE judged_{name} gauge\njudged_{name} {value}"
        );
    }
    text +=
        "# HELP judged_http_responses_total Responses of this process\n# TYPE judged_http_responses_total counter\n";
    for (class, count) in (1..).zip(&site.responses.0) {
        let _ = writeln!(
            text,
            "judged_http_responses_total{{class=\"{class}xx\"}} {}",
            count.load(Ordering::Relaxed)
        );
    }
    Ok(([("content-type", "text/plain; version=0.0.4; charset=utf-8")], text))
}
