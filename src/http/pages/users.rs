//! The list of users, on which an admin imports a roster, makes tokens, revokes, changes, renames and merges.

use askama::Template;
use axum::Form;
use axum::extract::Request;
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;

use super::confirm::{Confirmable, Question};
use super::{once, page, show};
use crate::api::{Issued, UserSummary};
use crate::app::accounts::{EnrolOptions, Enrolment, ProfileChange, look_alikes};
use crate::app::export;
use crate::app::policy::{Permission, Viewer};
use crate::http::guard::{MayChangeUsers, MaySeeEverything};
use crate::http::{Result, Site, State};
use crate::upload::sheet::Roster;

/// What came of the form that was sent.
#[derive(Default)]
struct Change {
    done: Option<String>,
    issued: Vec<Issued>,
    /// The same as CSV.
    csv: Vec<u8>,
    warnings: Vec<String>,
}

impl Change {
    fn done(what: String) -> Self {
        Self {
            done: Some(what),
            ..Self::default()
        }
    }
}

impl From<Enrolment> for Change {
    fn from(enrolment: Enrolment) -> Self {
        let mut csv = Vec::new();
        export::roster(&mut csv, &enrolment).expect("a Vec takes every write");
        Self {
            done: (enrolment.had_access > 0).then(|| format!("{} already had access", enrolment.had_access)),
            issued: enrolment.issued,
            csv,
            warnings: enrolment.warnings,
        }
    }
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "users.html")]
struct UsersPage {
    viewer: Viewer,
    users: Vec<UserSummary>,
    change: Change,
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
    let options = EnrolOptions {
        role,
        again: form.again,
        update: false,
    };
    let enrolment = site
        .app
        .accounts
        .enrol(Roster::parse(form.names.as_bytes())?, options)
        .await?;
    users_page(&site, viewer, enrolment.into()).await
}

pub async fn roster(site: State, MayChangeUsers(viewer): MayChangeUsers, request: Request) -> Result<Html<String>> {
    let enrolment = site.take_roster(&viewer, request).await?;
    users_page(&site, viewer, enrolment.into()).await
}

#[derive(Deserialize)]
pub struct OneDetail {
    name: String,
    detail: Detail,
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Detail {
    Group,
    FullName,
    Number,
    Email,
    OtherIds,
}

pub async fn set(
    site: State,
    MayChangeUsers(viewer): MayChangeUsers,
    Form(form): Form<OneDetail>,
) -> Result<Html<String>> {
    let mut change = ProfileChange::default();
    let detail = match form.detail {
        Detail::Group => &mut change.group,
        Detail::FullName => &mut change.full_name,
        Detail::Number => &mut change.number,
        Detail::OtherIds => &mut change.other_ids,
        Detail::Email => &mut change.email,
    };
    *detail = Some(form.value);
    let person = site.app.accounts.change_profile(&form.name.parse()?, &change).await?;
    users_page(&site, viewer, Change::done(format!("changed {person}"))).await
}

#[derive(Deserialize)]
pub struct OneUser {
    name: String,
}

pub async fn token(site: State, MayChangeUsers(viewer): MayChangeUsers, form: Form<OneUser>) -> Result<Html<String>> {
    let issued = site.app.accounts.add(form.name.parse()?, None).await?;
    let mut csv = Vec::new();
    export::tokens(&mut csv, &issued).expect("a Vec takes every write");
    users_page(
        &site,
        viewer,
        Change {
            issued,
            csv,
            ..Change::default()
        },
    )
    .await
}

pub async fn revoke(
    site: State,
    MayChangeUsers(viewer): MayChangeUsers,
    sent: Confirmable<OneUser>,
) -> Result<Response> {
    let name = site.user_called(&sent.form.name).await?.name;
    if !sent.is_confirmed {
        let consequences = "They are signed out at once, and their tokens stop working for good. Their submissions and marks stay, and a new token lets them in again.";
        return Ok(sent.ask(
            &viewer,
            Question::new(format!("Revoke the access of {name}?"), consequences, "Revoke it"),
        ));
    }
    site.app.accounts.revoke(&name).await?;
    let done = Change::done(format!("revoked the access of {name}"));
    Ok(users_page(&site, viewer, done).await?.into_response())
}

#[derive(Deserialize)]
pub struct TwoNames {
    from: String,
    to: String,
}

pub async fn rename(site: State, MayChangeUsers(viewer): MayChangeUsers, form: Form<TwoNames>) -> Result<Html<String>> {
    let new = form.to.parse()?;
    let old = site.app.accounts.rename(&form.from.parse()?, &new).await?.name;
    users_page(&site, viewer, Change::done(format!("renamed {old} to {new}"))).await
}

pub async fn merge(
    site: State,
    MayChangeUsers(viewer): MayChangeUsers,
    sent: Confirmable<TwoNames>,
) -> Result<Response> {
    let from = site.user_called(&sent.form.from).await?.name;
    let into = site.user_called(&sent.form.to).await?.name;
    if !sent.is_confirmed {
        let consequences =
            format!("All submissions of {from} go to {into}, and {from} is deleted. This cannot be undone.");
        return Ok(sent.ask(
            &viewer,
            Question::new(format!("Merge {from} into {into}?"), consequences, "Merge them"),
        ));
    }
    let merge = site.app.accounts.merge(&from, &into).await?;
    Ok(users_page(&site, viewer, Change::done(merge.to_string()))
        .await?
        .into_response())
}
