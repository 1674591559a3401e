//! The HTTP API and the web pages: parses a request, calls a use case, and shows the result.
//!
//! A route is closed to strangers by the router that it is added to: see [`api::routes`] and
//! [`pages::routes`].

mod api;
mod ccs;
mod connections;
mod course;
mod download;
mod events;
mod failure;
mod guard;
mod intake;
mod metrics;
mod pages;
mod throttle;
mod upload;

use std::sync::Arc;
use std::time::Duration;

use axum::routing::get;
use axum::{Router, middleware};
use rustix::process::{Resource, getrlimit};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_http::timeout::RequestBodyTimeoutLayer;

use crate::app::App;

/// How long a client may be silent in the middle of a request, or leave a response unread.
const PATIENCE: Duration = Duration::from_secs(30);

type Result<T> = std::result::Result<T, failure::Failure>;
type State = axum::extract::State<Arc<Site>>;

/// What every request shares.
struct Site {
    app: Arc<App>,
    throttle: throttle::Throttle,
    responses: metrics::Responses,
    replies: pages::Replies,
    checks: pages::Checks,
    stop: CancellationToken,
}

fn router(site: &Arc<Site>) -> Router {
    let (api, description) = api::routes(site);
    let description = axum::body::Bytes::from(description.to_pretty_json().expect("the description is plain data"));
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route(
            "/openapi.json",
            get(async || ([("content-type", "application/json")], description)),
        )
        .merge(api)
        .merge(ccs::routes())
        .merge(pages::routes(site))
        .layer(RequestBodyTimeoutLayer::new(PATIENCE))
        .layer(middleware::from_fn_with_state(site.clone(), guard::finish))
        .with_state(site.clone())
}

/// Serves until `stop`, and then lets the requests that are under way finish.
pub async fn serve(app: Arc<App>, listener: TcpListener, stop: CancellationToken) {
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let capacity = connections::capacity(descriptors, app.config.worker.slots());
    tracing::info!(connections = capacity, "serving");
    let site = Arc::new(Site {
        throttle: throttle::Throttle::new(&app.config),
        app,
        responses: Default::default(),
        replies: Default::default(),
        checks: Default::default(),
        stop,
    });
    let background = async {
        // The first scoreboard is the dear one, so no visitor is left to wait for it.
        let standings = &site.app.standings;
        let (_, never, _) = tokio::join!(
            async { tokio::join!(standings.board(), standings.warm_up()) },
            site.app.submissions.feed.follow_verdicts(),
            site.throttle.forget_the_idle()
        );
        never
    };
    tokio::select! {
        () = connections::accept(listener, router(&site), capacity, &site.stop) => {}
        never = background => match never {},
    }
}
