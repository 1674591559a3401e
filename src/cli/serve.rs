//! `serve`, and the `user` commands that give access to it.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use tokio::net::TcpSocket;

use super::args::{Serve, UserAdd, UserCommand};
use super::daemon::stop_on_signal;
use super::output::{self, Output};
use super::table::table;
use super::{Exit, Outcome, submit, usage};
use crate::service::{Service, class_list, export};
use crate::store::UserRow;
use crate::text::{counted, printable};
use crate::{http, worker};

pub async fn serve(service: &Arc<Service>, args: &Serve, out: &mut Output) -> Outcome {
    let wanted = args.listen.unwrap_or(service.config.server.listen).0;
    let listen = || {
        let socket = if wanted.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        socket.set_reuseaddr(true)?;
        socket.bind(wanted)?;
        socket.listen(4096)
    };
    let listener = listen().map_err(|error| {
        usage(format!(
            "cannot listen on {wanted}: {error}; choose another address with --listen"
        ))
    })?;
    let (mut address, stop) = (listener.local_addr()?, stop_on_signal()?);
    if address.ip().is_unspecified() {
        address = SocketAddr::new(Ipv4Addr::LOCALHOST.into(), address.port());
    }
    let watcher = tokio::spawn(worker::watch::start(service.clone(), stop.clone()).await);
    let link = service
        .first_link()
        .await?
        .map(|secret| format!("http://{address}/login?link={secret}"));
    out.report(
        &serde_json::json!({ "url": format!("http://{address}"), "link": link }),
        |out, _| {
            out.line(format_args!("Listening on http://{address}"))?;
            link.iter().try_for_each(|link| {
                out.line(format_args!(
                    "Sign in as admin with this link, which works once: {link}"
                ))
            })
        },
    )?;
    out.finish()?;
    let worker =
        (!args.no_worker).then(|| tokio::spawn(worker::run(service.clone(), worker::Options::default(), stop.clone())));
    let server = tokio::spawn(http::serve(service.clone(), listener, stop));
    // If one part fails, the process ends rather than go on without it.
    let parts = futures_util::future::try_join_all([server, watcher].into_iter().chain(worker));
    parts
        .await
        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
    Ok(Exit::Done)
}

pub async fn user(service: &Service, command: UserCommand, out: &mut Output) -> Outcome {
    match command {
        UserCommand::Add(args) => return add(service, args, out).await,
        UserCommand::Revoke { name } => {
            let name = service.revoke_user(&name).await?;
            out.report(&serde_json::json!({ "revoked": name }), |out, _| {
                out.line(format_args!("revoked {}", printable(&name)))
            })?;
        }
        UserCommand::List => {
            let row = |user: &UserRow| {
                let role = if user.admin {
                    "admin"
                } else if user.active {
                    "submitter"
                } else {
                    "no access"
                };
                [(&user.name).into(), role.into(), user.created_at.local().into()]
            };
            let users = service.store.users().await?;
            out.report(&users, |out, users| {
                table(out, ["USER", "ROLE", "ADDED"], users.iter().map(row))
            })?;
            if users.is_empty() {
                output::note("there are no users; `judged user add NAME` adds one");
            }
        }
    }
    Ok(Exit::Done)
}

async fn add(service: &Service, args: UserAdd, out: &mut Output) -> Outcome {
    let Some(list) = args.from else {
        let issued = service
            .add_users(args.name.into_iter().collect(), args.admin, false)
            .await?;
        out.report(&issued[0], |out, user| out.line(&user.token))?;
        return Ok(Exit::Done);
    };
    let mut intake = service.test_intake();
    submit::gather(&mut intake, &[list])?;
    let [file] = &intake.files[..] else {
        return Err(usage("--from takes one file, with a name on each line"));
    };
    let names = class_list(&file.bytes)?;
    let (count, issued) = (names.len(), service.add_users(names, args.admin, true).await?);
    out.report(&issued, |out, issued| export::tokens(out.raw(), issued))?;
    output::note(format_args!(
        "added {}; {} already had access",
        counted(issued.len(), "user"),
        count - issued.len()
    ));
    Ok(Exit::Done)
}
