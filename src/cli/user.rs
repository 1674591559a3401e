//! `user add`, `list`, `set`, `revoke`, `rename` and `merge`.

use std::path::Path;

use serde_json::json;

use super::args::{UserAdd, UserCommand, UserSet};
use super::output::{self, Output};
use super::sheet;
use super::table::table;
use super::{Exit, Outcome};
use crate::api::UserWithRoom;
use crate::app::App;
use crate::app::accounts::{EnrolOptions, ProfileChange, look_alikes};
use crate::app::export;
use crate::model::Role;
use crate::text::{bytes, counted};
use crate::upload::sheet::Roster;

pub async fn run(app: &App, command: UserCommand, out: &mut Output) -> Outcome {
    match command {
        UserCommand::Add(args) => return add(app, args, out).await,
        UserCommand::List => return list(app, out).await,
        UserCommand::Set(UserSet {
            name,
            full_name,
            number,
            email,
            group,
            other_ids,
        }) => {
            let person = app
                .accounts
                .change_profile(
                    &name,
                    &ProfileChange {
                        full_name,
                        number,
                        email,
                        group,
                        other_ids,
                    },
                )
                .await?;
            out.report(&person.profile, |out, _| out.line(format_args!("changed {person}")))?;
        }
        UserCommand::Revoke { name } => {
            let name = app.accounts.revoke(&name).await?.name;
            out.report(&json!({ "revoked": name }), |out, _| {
                out.line(format_args!("revoked {name}"))
            })?;
        }
        UserCommand::Rename { old, new } => {
            let old = app.accounts.rename(&old, &new).await?.name;
            out.report(&json!({ "old": old, "new": new }), |out, _| {
                out.line(format_args!("renamed {old} to {new}"))
            })?;
        }
        UserCommand::Merge { from, into } => {
            let merge = app.accounts.merge(&from, &into).await?;
            out.report(&merge, |out, merge| out.line(merge))?;
        }
    }
    Ok(Exit::Done)
}

async fn list(app: &App, out: &mut Output) -> Outcome {
    let users = app.accounts.list_with_room().await?;
    let row = |UserWithRoom { user, stored_bytes }: &UserWithRoom| {
        [
            user.name.as_str().into(),
            user.profile.full_name.as_deref().unwrap_or_default().into(),
            user.profile.email.as_deref().unwrap_or_default().into(),
            user.profile.group.as_deref().unwrap_or_default().into(),
            user.role.as_str().into(),
            user.access().into(),
            user.created_at.local().into(),
            bytes(*stored_bytes).into(),
        ]
    };
    out.report(&users, |out, users| {
        table(
            out,
            [
                "USER",
                "FULL NAME",
                "E-MAIL",
                "GROUP",
                "ROLE",
                "ACCESS",
                "ADDED",
                "STORED",
            ],
            users.iter().map(row),
        )
    })?;
    out.finish()?;
    let users: Vec<_> = users.into_iter().map(|listed| listed.user).collect();
    look_alikes(&users).iter().for_each(output::warning);
    if users.is_empty() {
        output::note("there are no users; `judged user add NAME` adds one");
    }
    Ok(Exit::Done)
}

async fn add(app: &App, args: UserAdd, out: &mut Output) -> Outcome {
    let role = if args.admin { Some(Role::Admin) } else { args.role };
    let change = ProfileChange {
        group: args.group,
        ..ProfileChange::default()
    };
    change.validate()?;
    if let Some(file) = &args.from {
        let options = EnrolOptions {
            role,
            again: false,
            update: args.update,
        };
        return enrol(app, file, change.group.as_deref(), options, out).await;
    }
    let name = args.name.expect("a name is required without --from");
    for issued in app.accounts.add(name, role).await? {
        if change.group.is_some() {
            app.accounts.change_profile(&issued.name, &change).await?;
        }
        out.report(&issued, |out, issued| out.line(&issued.token.0))?;
        out.finish()?;
        output::note(format_args!(
            "this token is for {}, whose role is {}",
            issued.name, issued.role
        ));
    }
    Ok(Exit::Done)
}

async fn enrol(app: &App, file: &Path, group: Option<&str>, options: EnrolOptions, out: &mut Output) -> Outcome {
    let mut roster = Roster::parse(&sheet::read(file)?).map_err(sheet::fault_in(file))?;
    if let Some(group) = group.filter(|group| !group.trim().is_empty()) {
        roster.put_into(group);
    }
    let enrolment = app.accounts.enrol(roster, options).await?;
    out.report(&enrolment.issued, |out, _| export::roster(out.raw(), &enrolment))?;
    out.finish()?;
    enrolment.warnings.iter().for_each(output::warning);
    output::note(format_args!(
        "made {} with the role {}; {} already had access",
        counted(enrolment.issued.len(), "token"),
        options.role.unwrap_or(Role::Student),
        enrolment.had_access
    ));
    Ok(Exit::Done)
}
