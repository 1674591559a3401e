//! The list of users, on which an admin makes tokens, revokes, renames and merges.

use askama::Template;
use axum::Form;
use axum::response::{Html, Redirect};
use serde::Deserialize;

use super::{page, show};
use crate::api::{Issued, UserSummary};
use crate::app::accounts::{ClassList, look_alikes};
use crate::app::export;
use crate::app::policy::{Permission, Viewer};
use crate::http::guard::{MayChangeUsers, MaySeeEverything};
use crate::http::{Result, Site, State};

/// What came of the form that was sent.
#[derive(Default)]
struct Change {
    done: Option<String>,
    issued: Vec<Issued>,
    warnings: Vec<String>,
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "users.html")]
struct UsersPage {
    viewer: Viewer,
    users: Vec<UserSummary>,
    change: Change,
}

impl UsersPage {
    fn tokens_as_csv(&self) -> String {
        let mut csv = Vec::new();
        export::tokens(&mut csv, &self.change.issued).expect("a Vec takes every write");
        String::from_utf8_lossy(&csv).into()
    }
}

async fn users_page(site: &Site, viewer: Viewer, mut change: Change) -> Result<Html<String>> {
    let users = site.app.accounts.list().await?;
    change.warnings.extend(look_alikes(&users));
    Ok(page(&UsersPage { viewer, users, change }))
}

pub async fn list(site: State, MaySeeEverything(viewer): MaySeeEverything) -> Result<Html<String>> {
    users_page(&site, viewer, Change::default()).await
}

#[derive(Deserialize)]
pub struct NewUsers {
    names: String,
    /// Blank leaves the role of those who have access, and makes students of the rest.
    #[serde(default)]
    role: String,
    #[serde(default)]
    again: bool,
}

pub async fn enrol(site: State, MayChangeUsers(viewer): MayChangeUsers, form: Form<NewUsers>) -> Result<Html<String>> {
    let role = if form.role.is_empty() {
        None
    } else {
        Some(form.role.parse()?)
    };
    let list = ClassList::parse(form.names.as_bytes())?;
    let enrolment = site.app.accounts.enrol(list, role, form.again).await?;
    let done = (enrolment.had_access > 0).then(|| format!("{} already had access", enrolment.had_access));
    users_page(
        &site,
        viewer,
        Change {
            done,
            issued: enrolment.issued,
            warnings: enrolment.warnings,
        },
    )
    .await
}

#[derive(Deserialize)]
pub struct OneUser {
    name: String,
}

pub async fn token(site: State, MayChangeUsers(viewer): MayChangeUsers, form: Form<OneUser>) -> Result<Html<String>> {
    let issued = site.app.accounts.add(form.name.parse()?, None).await?;
    users_page(
        &site,
        viewer,
        Change {
            issued,
            ..Change::default()
        },
    )
    .await
}

pub async fn revoke(site: State, MayChangeUsers(_viewer): MayChangeUsers, form: Form<OneUser>) -> Result<Redirect> {
    site.app.accounts.revoke(&form.name.parse()?).await?;
    Ok(Redirect::to("/users"))
}

#[derive(Deserialize)]
pub struct TwoNames {
    from: String,
    to: String,
}

pub async fn rename(site: State, MayChangeUsers(viewer): MayChangeUsers, form: Form<TwoNames>) -> Result<Html<String>> {
    let new = form.to.parse()?;
    let old = site.app.accounts.rename(&form.from.parse()?, &new).await?.name;
    users_page(
        &site,
        viewer,
        Change {
            done: Some(format!("renamed {old} to {new}")),
            ..Change::default()
        },
    )
    .await
}

pub async fn merge(site: State, MayChangeUsers(viewer): MayChangeUsers, form: Form<TwoNames>) -> Result<Html<String>> {
    let merge = site.app.accounts.merge(&form.from.parse()?, &form.to.parse()?).await?;
    users_page(
        &site,
        viewer,
        Change {
            done: Some(merge.to_string()),
            ..Change::default()
        },
    )
    .await
}
