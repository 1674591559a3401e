//! The list of submissions.

use askama::Template;
use axum::extract::Query;
use axum::response::Html;

use super::{once, page, show};
use crate::api::RoundView;
use crate::app::policy::Viewer;
use crate::http::api::submissions::{self as api, Choice, Page, Paging};
use crate::http::{Result, State};
use crate::model::{Person, Verdict};

/// How many users are offered where a name fits several.
const OFFERED: usize = 50;

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "submissions.html")]
struct ListPage {
    viewer: Viewer,
    choice: Choice,
    problems: Vec<String>,
    rounds: Vec<RoundView>,
    page: Page,
    /// Those whom the name in the filter fits, unless that is exactly one.
    namesakes: Option<Vec<Person>>,
}

impl ListPage {
    fn query(&self) -> String {
        self.query_for(&self.choice.user)
    }

    fn query_for(&self, user: &str) -> String {
        let choice = &self.choice;
        let [problem, user, verdict, round] =
            [&choice.problem, user, &choice.verdict, &choice.round].map(show::escaped);
        format!("problem={problem}&user={user}&verdict={verdict}&round={round}")
    }
}

/// Those that a whole submission can have.
fn verdicts() -> impl Iterator<Item = &'static str> {
    Verdict::ALL
        .iter()
        .filter(|verdict| !matches!(verdict, Verdict::Missing | Verdict::Skipped))
        .map(|verdict| verdict.as_str())
}

pub async fn list(
    site: State,
    viewer: Viewer,
    Query(mut choice): Query<Choice>,
    paging: Query<Paging>,
) -> Result<Html<String>> {
    let problems = site
        .app
        .catalog
        .summaries_for(&viewer)
        .await?
        .into_iter()
        .map(|problem| problem.name)
        .collect();
    let mut namesakes = None;
    if viewer.sees_everything() && !choice.user.trim().is_empty() {
        match site.app.accounts.search(&choice.user.parse()?).await? {
            people if people.len() == 1 => choice.user = people[0].user.name.to_string(),
            people => namesakes = Some(people),
        }
    }
    Ok(page(&ListPage {
        page: match namesakes {
            Some(_) => Page::default(),
            None => api::page(&site, &viewer, &choice, &paging).await?,
        },
        namesakes,
        rounds: site.app.rounds.list_for(&viewer).await?,
        viewer,
        choice,
        problems,
    }))
}
