//! The web pages. They work without script, which adds dropping files and live updates.

mod account;
mod admin;
mod board_stream;
mod board_table;
mod confirm;
mod errors;
mod grid;
mod home;
mod marks;
mod once;
mod packages;
mod problem_package;
mod problem_tests;
mod problems;
mod questions;
mod reveal;
mod rounds;
mod scoreboard;
mod show;
mod source;
mod statement;
mod submission;
mod submissions;
mod subtasks;
mod users;
mod wording;

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Request};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};

use super::connections::Connection;
use super::failure::Failure;
use super::{Result, Site, State, api, events, guard};
use errors::WayOn;

pub use once::Replies;
pub use problem_package::Checks;

pub fn routes(site: &Arc<Site>) -> Router<Arc<Site>> {
    let asset = |kind: &'static str, text: &'static str| {
        get(async move || {
            (
                [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=600")],
                text,
            )
        })
    };
    let signed_in = middleware::from_fn_with_state(site.clone(), signed_in);
    let maybe_public = Router::new()
        .route("/rounds/{round}/scoreboard", get(scoreboard::of_round))
        .route("/rounds/{round}/scoreboard/events", get(board_stream::follow))
        .route_layer(middleware::from_fn_with_state(site.clone(), signed_in_or_public));
    Router::new()
        .route("/", get(home::home))
        .route("/rounds", get(rounds::list).post(rounds::add))
        .route("/rounds/{round}", get(home::round))
        .route("/rounds/{round}/settings", get(rounds::settings).post(rounds::change))
        .route("/rounds/{round}/remove", post(rounds::remove))
        .route("/rounds/{round}/restore", post(rounds::restore))
        .route("/rounds/{round}/questions", get(questions::list).post(questions::send))
        .route("/rounds/{round}/reveal", get(reveal::reveal))
        .route("/rounds/{round}/thaw", post(rounds::thaw))
        .route("/rounds/{round}/student", get(marks::student))
        .route("/rounds/{round}/extend", post(marks::extend))
        .route("/rounds/{round}/mark", post(marks::mark))
        .route(
            "/rounds/{round}/hand-ins",
            get(marks::hand_ins).post(marks::take_hand_ins),
        )
        .route("/rounds/{round}/export", get(marks::export).post(marks::fill))
        .route("/rounds/{round}/marks.csv", get(marks::csv))
        .route("/rounds/{round}/sources.zip", get(marks::sources))
        .route("/rounds/{round}/package.zip", get(packages::download))
        .route("/contest-package", post(packages::import))
        .route("/problems/{problem}", get(problems::problem).post(problems::submit))
        .route("/problems/{problem}/inputs", get(api::problems::inputs))
        .route("/problems/{problem}/files/{*path}", get(statement::file))
        .route(
            "/problems/{problem}/tests",
            get(problem_tests::list).post(problem_tests::add),
        )
        .route(
            "/problems/{problem}/test",
            get(problem_tests::open).post(problem_tests::replace),
        )
        .route("/problems/{problem}/test/download", get(problem_tests::download))
        .route("/problems/{problem}/test/remove", post(problem_tests::remove))
        .route("/problems/{problem}/publish", post(problem_tests::publish))
        .route(
            "/problems/{problem}/package",
            get(problem_package::download).post(problem_package::replace),
        )
        .route(
            "/problems/{problem}/check",
            get(problem_package::check).post(problem_package::start_check),
        )
        .route("/problem-package", post(problem_package::upload))
        .route("/submissions", get(submissions::list))
        .route("/submissions/{id}", get(submission::submission))
        .route("/submissions/{id}/changes", get(submission::changes))
        .route("/submissions/{id}/download", get(submission::download))
        .route("/submissions/{id}/void", post(marks::void))
        .route("/scoreboard", get(scoreboard::overall))
        .route("/queue", get(admin::queue))
        .route("/rejudge", post(admin::rejudge))
        .route("/users", get(users::list).post(users::enrol))
        .route("/users/roster", post(users::roster))
        .route("/users/set", post(users::set))
        .route("/users/token", post(users::token))
        .route("/users/rename", post(users::rename))
        .route("/users/merge", post(users::merge))
        .route("/users/revoke", post(users::revoke))
        .route("/submissions.csv", get(admin::submissions_csv))
        .route("/scores.csv", get(admin::scores_csv))
        .route("/events", get(events::follow))
        .route("/logout", post(account::sign_out))
        .route("/welcome", get(account::welcome))
        .route_layer(middleware::from_fn_with_state(site.clone(), once::once))
        .route_layer(signed_in)
        .merge(maybe_public)
        // What follows is the sign-in page and what public pages need, and is open to strangers.
        .route("/login", get(account::sign_in_page).post(account::sign_in))
        .route(
            "/script.js",
            asset("text/javascript; charset=utf-8", include_str!("assets/script.js")),
        )
        .route(
            "/style.css",
            asset(
                "text/css; charset=utf-8",
                concat!(include_str!("assets/style.css"), include_str!("assets/statement.css")),
            ),
        )
        .fallback(async || Failure::new(StatusCode::NOT_FOUND, "there is nothing at this address"))
        .layer(middleware::from_fn(errors::for_browsers))
}

/// The path and the query of the page on which a link was followed or a form was sent, if that is one of ours.
fn previous_page(headers: &HeaderMap) -> Option<String> {
    let mut url = url::Url::parse(guard::text(headers, "referer")?).ok()?;
    let host = guard::text(headers, "host")?;
    // Behind a proxy, the port may differ.
    let is_ours = host.starts_with(url.host_str()?) && !url.path().starts_with("//");
    let query: Vec<_> = url
        .query_pairs()
        .into_owned()
        .filter(|(name, _)| name != "once")
        .collect();
    url.set_query(
        serde_urlencoded::to_string(&query)
            .ok()
            .filter(|query| !query.is_empty())
            .as_deref(),
    );
    is_ours.then(|| url[url::Position::BeforePath..url::Position::AfterQuery].into())
}

/// Where someone who is not signed in is sent. After a form, they are told that it did nothing.
fn to_sign_in(parts: &axum::http::request::Parts) -> Redirect {
    let is_form = !parts.method.is_safe() && parts.uri.path() != "/logout";
    let next = match parts.method.is_safe() {
        true => parts.uri.path_and_query().map(ToString::to_string),
        false => previous_page(&parts.headers).filter(|_| is_form),
    };
    let next = next
        .filter(|path| path != "/")
        .map(|path| format!("next={}", show::escaped(path)));
    let query: Vec<_> = next.into_iter().chain(is_form.then(|| "unsent=true".into())).collect();
    Redirect::to(format!("/login?{}", query.join("&")).trim_end_matches('?'))
}

/// Sends a stranger to sign in, refuses forms from other sites, and shows any failure as a page.
async fn signed_in(site: State, request: Request, next: Next) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let token = guard::bearer(&parts.headers);
    let viewer = match site
        .admit(&parts, token.or_else(|| guard::session(&parts.headers)))
        .await
    {
        Err(failure) if failure.status() == StatusCode::UNAUTHORIZED && token.is_none() => {
            return Ok(to_sign_in(&parts).into_response());
        }
        viewer => viewer?,
    };
    let is_allowed = if parts.method.is_safe() || token.is_some() {
        Ok(())
    } else {
        guard::must_be_from_here(&parts.headers)
    };
    parts.extensions.insert(viewer.clone());
    let way_on = WayOn::of(&parts.headers, !parts.method.is_safe());
    let response = match is_allowed {
        Ok(()) => next.run(Request::from_parts(parts, body)).await,
        Err(failure) => failure.into_response(),
    };
    Ok(way_on.show_failure(response, Some(&viewer)).await)
}

/// Lets in anyone who is not signed in if the round's board is public. Its handlers then get no viewer.
async fn signed_in_or_public(
    site: State,
    Path(name): Path<String>,
    connection: Extension<Connection>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let headers = request.headers();
    let has_access = match guard::session(headers) {
        _ if guard::bearer(headers).is_some() => true,
        Some((secret, kind)) => site.app.accounts.authenticate(secret, kind).await?.is_some(),
        None => false,
    };
    if !has_access {
        site.throttle.count_spectator(&connection, headers)?;
        if site.app.standings.public_round(&name).await?.is_some() {
            return Ok(next.run(request).await);
        }
    }
    signed_in(site, request, next).await
}

fn page(template: &impl Template) -> Html<String> {
    Html(template.render().expect("a page is made of plain data"))
}
