//! `serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use tokio::net::TcpSocket;

use super::args::Serve;
use super::daemon::stop_on_signal;
use super::output::Output;
use super::{Exit, Outcome, usage};
use crate::app::App;
use crate::{http, worker};

pub async fn serve(app: &Arc<App>, args: &Serve, out: &mut Output) -> Outcome {
    let wanted = args.listen.unwrap_or(app.config.server.listen).0;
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
    let mut address = listener.local_addr()?;
    let stop = stop_on_signal()?;
    if address.ip().is_unspecified() {
        address = SocketAddr::new(Ipv4Addr::LOCALHOST.into(), address.port());
    }
    let watcher = tokio::spawn(worker::watch::start(app.clone(), worker::watch::PATIENCE, stop.clone()).await);
    let worker =
        (!args.no_worker).then(|| tokio::spawn(worker::run(app.clone(), worker::Options::default(), stop.clone())));
    if worker.is_some() {
        stop.run_until_cancelled(app.catalog.await_first_checks())
            .await
            .transpose()?;
    }
    let link = app
        .accounts
        .first_link()
        .await?
        .map(|secret| format!("http://{address}/login?link={}", secret.0));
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
    let server = tokio::spawn(http::serve(app.clone(), listener, stop));
    // If one part fails, the process ends rather than go on without it.
    let parts = futures_util::future::try_join_all([server, watcher].into_iter().chain(worker));
    parts
        .await
        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
    Ok(Exit::Done)
}
