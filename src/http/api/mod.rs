//! The routes that take a token. Their OpenAPI description is made from the same handlers.

mod admin;
pub mod problems;
pub mod submissions;

use std::sync::Arc;

use axum::{Router, middleware};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::failure::Failure;
use super::{Site, events, guard, metrics};

#[derive(OpenApi)]
#[openapi(
    info(description = "Enqueue submissions, check verdicts and add tests."),
    security(("token" = [])),
    components(schemas(Failure))
)]
struct Description;

/// A file's bytes, to the description.
#[derive(utoipa::ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes")]
struct Binary(Vec<u8>);

pub fn routes(site: &Arc<Site>) -> (Router<Arc<Site>>, utoipa::openapi::OpenApi) {
    let (router, mut description) = OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(submissions::submit))
        .routes(routes!(submissions::submission))
        .routes(routes!(submissions::list))
        .routes(routes!(problems::problems))
        .routes(routes!(problems::problem))
        .routes(routes!(problems::inputs))
        .routes(routes!(admin::add_tests))
        .routes(routes!(admin::rejudge))
        .routes(routes!(events::follow))
        .routes(routes!(metrics::metrics))
        .route_layer(middleware::from_fn_with_state(site.clone(), guard::by_token))
        .split_for_parts();

    description.info.license = None;
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description
        .components
        .get_or_insert_default()
        .add_security_scheme("token", token);
    for operation in description
        .paths
        .paths
        .values_mut()
        .flat_map(|path| path.get.iter_mut().chain(&mut path.post))
    {
        for (class, meaning) in [
            ("4XX", "The request was refused, and changed nothing"),
            ("5XX", "The judge failed"),
        ] {
            let failure = Content::new(Some(Ref::from_schema_name("Failure")));
            let response = ResponseBuilder::new()
                .description(meaning)
                .content("application/problem+json", failure);
            operation
                .responses
                .responses
                .insert(class.into(), response.build().into());
        }
    }
    (router, description)
}
