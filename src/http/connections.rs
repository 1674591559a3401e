//! Accepts connections, and keeps their number and their idle time bounded. `axum::serve` does neither.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::serve::Listener;
use futures_util::TryFutureExt;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::PATIENCE;

/// How long requests may take to finish once the server is stopping.
const GRACE: Duration = Duration::from_secs(10);
/// However full the server is, a new connection has this long to send its first request.
const FIRST_REQUEST: Duration = Duration::from_secs(1);
/// An idle connection closes within this time of being asked to.
const CLOSING: Duration = Duration::from_millis(2);
/// How long the rest of a refused upload is read and thrown away.
const LINGER: Duration = Duration::from_secs(5);
const FEWEST_CONNECTIONS: u64 = 16;
const MOST_CONNECTIONS: u64 = 20_000;

/// The connection that a request came by.
#[derive(Clone)]
pub struct Connection {
    pub peer: SocketAddr,
    cut: CancellationToken,
    serves_user: Arc<AtomicBool>,
}

/// It lives for as long as a response does.
struct UntilAnswered(Connection);

impl Drop for UntilAnswered {
    fn drop(&mut self) {
        self.0.serves_user.store(false, Ordering::Relaxed);
    }
}

impl Connection {
    /// Says that the request under way is a known user's, and so may take its time even if the server is full.
    pub fn vouch(&self) {
        self.serves_user.store(true, Ordering::Relaxed);
    }

    /// Closes it at once, with whatever has not been sent.
    pub fn cut(&self) {
        self.cut.cancel();
    }
}

/// How many connections fit beside the descriptors that the rest of the process needs. Each may also hold a file.
pub fn capacity(descriptors: u64, slots: usize) -> u32 {
    let reserved = 384 + 32 * slots as u64;
    (descriptors.saturating_sub(reserved) / 2).clamp(FEWEST_CONNECTIONS, MOST_CONNECTIONS) as u32
}

/// A connection that may go on to further requests.
struct KeptAlive {
    since: Instant,
    /// Closes it as soon as it has no user's request under way.
    retire: CancellationToken,
}

struct Pool {
    room: Arc<Semaphore>,
    /// In order of arrival.
    kept_alive: Mutex<BTreeMap<u64, KeptAlive>>,
}

impl Pool {
    fn kept_alive(&self) -> MutexGuard<'_, BTreeMap<u64, KeptAlive>> {
        self.kept_alive.lock().expect("nothing panics while holding the list")
    }

    /// When the server is full, the oldest connections give way, so that idle or dawdling ones lock nobody out.
    async fn make_room(&self) -> OwnedSemaphorePermit {
        loop {
            if let Ok(permit) = timeout(CLOSING, self.room.clone().acquire_owned()).await {
                return permit.expect("the semaphore is never closed");
            }
            let mut kept_alive = self.kept_alive();
            let oldest = kept_alive.first_entry();
            if let Some(oldest) = oldest.filter(|oldest| oldest.get().since.elapsed() > FIRST_REQUEST) {
                oldest.remove().retire.cancel();
            }
        }
    }
}

async fn serve(stream: TcpStream, peer: SocketAddr, router: Router, retire: CancellationToken) {
    // These fail only on a connection that has ended already.
    let _ = stream.set_nodelay(true);
    // The kernel drops a client that has read nothing for this long, also after the last byte was handed to it.
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, PATIENCE.as_millis() as u32);

    let cut = CancellationToken::new();
    let serves_user = Arc::new(AtomicBool::new(false));
    let connection = Connection {
        peer,
        cut: cut.clone(),
        serves_user: serves_user.clone(),
    };
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(connection.clone());
        let guard = UntilAnswered(connection.clone());
        // Of the ways to tie something to a body, this one keeps its length known.
        let hold_guard = move |error| {
            let _held = &guard;
            error
        };
        router
            .call(request)
            .map_ok(|response| response.map(|body| body.map_err(hold_guard)))
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    let mut http = builder.serve_connection(TokioIo::new(stream), service);
    // Says whether the last response is out, and the server can spare the connection a little longer.
    let until_closed = async {
        if let Some(ended) = retire.run_until_cancelled(&mut http).await {
            return ended.is_ok();
        }
        Pin::new(&mut http).graceful_shutdown();
        while timeout(FIRST_REQUEST, &mut http).await.is_err() && serves_user.load(Ordering::Relaxed) {}
        false
    };
    let may_linger = cut.run_until_cancelled(until_closed).await;
    let stream = http.into_parts().io.into_inner();
    match may_linger {
        None => _ = stream.set_zero_linger(),
        Some(true) => _ = retire.run_until_cancelled(linger(stream)).await,
        Some(false) => {}
    }
}

/// Closing with unread data resets the connection, and a client that is still sending then never sees the response.
async fn linger(mut stream: TcpStream) {
    let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}

pub async fn accept(mut listener: TcpListener, router: Router, capacity: u32, stop: &CancellationToken) {
    let pool = Arc::new(Pool {
        room: Semaphore::new(capacity as usize).into(),
        kept_alive: Mutex::default(),
    });
    let accept_all = async {
        for number in 0..=u64::MAX {
            let (stream, peer) = Listener::accept(&mut listener).await;
            let permit = pool.make_room().await;
            let retire = stop.child_token();
            let entry = KeptAlive {
                since: Instant::now(),
                retire: retire.clone(),
            };
            pool.kept_alive().insert(number, entry);
            let served = serve(stream, peer, router.clone(), retire);
            let pool = pool.clone();
            tokio::spawn(async move {
                served.await;
                pool.kept_alive().remove(&number);
                drop(permit);
            });
        }
    };
    stop.run_until_cancelled(accept_all).await;
    drop(listener);
    let _ = timeout(GRACE, pool.room.acquire_many(capacity)).await;
}
