//! Verdicts as server-sent events.

use std::convert::Infallible;
use std::fmt::Write;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};

use super::guard;
use super::throttle::Holding;
use super::{Result, State};
use crate::api::Event;
use crate::app::policy::Viewer;
use crate::model::JudgingId;

/// A comment this often keeps proxies from closing a quiet stream.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

fn spell(events: &[Event]) -> String {
    let mut text = String::new();
    for event in events {
        let data = serde_json::to_string(event).expect("an event is plain data");
        let _ = write!(text, "id: {}\nevent: verdict\ndata: {data}\n\n", event.position.0);
    }
    text + ":\n"
}

/// Follow verdicts as they land
///
/// Each event is called `verdict`, and its data is an `Event`. A submitter gets their own, and staff all.
#[utoipa::path(
    get, path = "/api/v1/events",
    params(("Last-Event-ID" = Option<String>, Header, description = "Resume after this event, within the last 10,000 judgings")),
    responses((status = 200, description = "A stream that does not end", content_type = "text/event-stream", body = Event)),
)]
pub async fn follow(site: State, viewer: Viewer, headers: HeaderMap) -> Result<impl IntoResponse> {
    let share = site.throttle.hold(&viewer, Holding::Stream)?;
    let since = guard::text(&headers, "last-event-id")
        .and_then(|id| id.parse().ok())
        .map(JudgingId);
    let subscription = site.app.submissions.feed.subscribe(&viewer, since).await?;
    let greeting = format!("retry: 1000\nid: {}\n\n", subscription.position.0);
    let events = stream::unfold((site, viewer, subscription, share), async |mut state| {
        let (site, viewer, subscription, _) = &mut state;
        let events = site
            .stop
            .run_until_cancelled(tokio::time::timeout(KEEP_ALIVE, subscription.next()))
            .await?;
        let mut events = events.unwrap_or(Some(Vec::new()))?;
        if !site.app.accounts.is_still_valid(viewer).await.ok()? {
            return None;
        }
        if let Some(scope) = site.app.submissions.scope_of(viewer).await.ok()? {
            events.retain(|event| scope.covers(event.round_id, &event.problem));
        }
        Some((spell(&events), state))
    });
    let body = Body::from_stream(stream::iter([greeting]).chain(events).map(Ok::<_, Infallible>));
    // The second header tells nginx not to hold events back.
    Ok((
        [("content-type", "text/event-stream"), ("x-accel-buffering", "no")],
        body,
    ))
}
