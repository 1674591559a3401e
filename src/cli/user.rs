//! `user add`, `list`, `revoke`, `rename` and `merge`.

use std::path::PathBuf;

use serde_json::json;

use super::args::{UserAdd, UserCommand};
use super::output::{self, Output};
use super::submit::gather;
use super::table::table;
use super::{Exit, Outcome, usage};
use crate::api::UserWithRoom;
use crate::app::App;
use crate::app::accounts::{ClassList, look_alikes};
use crate::app::export;
use crate::model::Role;
use crate::text::{bytes, counted};
use crate::upload::Intake;

pub async fn run(app: &App, command: UserCommand, out: &mut Output) -> Outcome {
    match command {
        UserCommand::Add(args) => return add(app, args, out).await,
        UserCommand::List => return list(app, out).await,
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
            user.role.as_str().into(),
            user.access().into(),
            user.created_at.local().into(),
            bytes(*stored_bytes).into(),
        ]
    };
    out.report(&users, |out, users| {
        table(
            out,
            ["USER", "ROLE", "ACCESS", "ADDED", "STORED"],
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
    if let Some(file) = args.from {
        return enrol(app, file, role, out).await;
    }
    let name = args.name.expect("a name is required without --from");
    for issued in app.accounts.add(name, role).await? {
        out.report(&issued, |out, issued| out.line(&issued.token.0))?;
        out.finish()?;
        output::note(format_args!(
            "this token is for {}, whose role is {}",
            issued.name, issued.role
        ));
    }
    Ok(Exit::Done)
}

async fn enrol(app: &App, file: PathBuf, role: Option<Role>, out: &mut Output) -> Outcome {
    let mut intake = Intake::for_hand_in(app.config.limits.of_submission(), None);
    gather(&mut intake, &[file])?;
    let [file] = &intake.files[..] else {
        return Err(usage("--from takes one file, with a name on each line"));
    };
    let enrolment = app.accounts.enrol(ClassList::parse(&file.bytes)?, role, false).await?;
    out.report(&enrolment.issued, |out, issued| export::tokens(out.raw(), issued))?;
    out.finish()?;
    enrolment.warnings.iter().for_each(output::warning);
    output::note(format_args!(
        "made {} with the role {}; {} already had access",
        counted(enrolment.issued.len(), "token"),
        role.unwrap_or(Role::Student),
        enrolment.had_access
    ));
    Ok(Exit::Done)
}
