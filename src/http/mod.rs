//! The HTTP API and the web pages: parses a request, calls the [`Portal`], and shows the result.
//!
//! A route is closed to strangers by the router that it is added to: see [`api::routes`] and
//! [`pages::routes`].

mod api;
mod connections;
mod events;
mod failure;
mod guard;
mod intake;
mod metrics;
mod pages;
mod upload;

use std::sync::Arc;
use std::time::Duration;

use axum::routing::get;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_http::timeout::RequestBodyTimeoutLayer;

use crate::service::Service;
use crate::service::portal::Portal;

/// How long a client may be silent in the middle of a request.
const PATIENCE: Duration = Duration::from_secs(30);

type Result<T> = std::result::Result<T, failure::Failure>;
type State = axum::extract::State<Arc<App>>;

struct App {
    service: Arc<Service>,
    portal: Arc<Portal>,
    throttle: guard::Throttle,
    responses: metrics::Responses,
    stop: CancellationToken,
}

fn router(app: &Arc<App>) -> Router {
    let (api, description) = api::routes(app);
    let description = axum::body::Bytes::from(description.to_pretty_json().expect("the description is plain data"));
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route(
            "/openapi.json",
            get(async || ([("content-type", "application/json")], description)),
        )
        .merge(api)
        .merge(pages::routes(app))
        .fallback(async || failure::Failure::new(axum::http::StatusCode::NOT_FOUND, "there is nothing at this address"))
        .layer(RequestBodyTimeoutLayer::new(PATIENCE))
        .layer(middleware::from_fn_with_state(app.clone(), guard::finish))
        .with_state(app.clone())
}

/// Serves until `stop`, and then lets the requests that are under way finish.
pub async fn serve(service: Arc<Service>, listener: TcpListener, stop: CancellationToken) {
    let (portal, throttle) = (Portal::new(&service), guard::Throttle::new(&service.config));
    let app = Arc::new(App {
        service,
        portal,
        throttle,
        responses: Default::default(),
        stop,
    });
    let background = async {
        // The first scoreboard is the dear one, so no visitor is left to wait for it.
        let (_, never, _) = tokio::join!(
            app.portal.board(),
            app.portal.follow_verdicts(),
            app.throttle.forget_the_idle()
        );
        never
    };
    tokio::select! {
        () = connections::accept(listener, router(&app), &app.stop) => {}
        never = background => match never {},
    }
}
