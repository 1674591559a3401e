//! Keeps any one user or stranger from taking more than their share of the server.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::HeaderMap;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Result;
use super::connections::Connection;
use super::failure::Failure;
use crate::app::policy::{Permission, Viewer};
use crate::config::Config;
use crate::model::UserId;

/// Large hand-ins are unpacked in memory, so only this many at a time.
const UNPACKED_AT_ONCE: usize = 2;

/// A whole hall may follow a public board from one address, so it gets the rate of this many users.
const HALL: NonZeroU32 = NonZeroU32::new(10).expect("10 is not zero");

#[derive(Clone, PartialEq, Eq, Hash)]
enum Asker {
    User(UserId),
    Stranger(IpAddr),
}

/// Requests that hold something for long.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holding {
    /// While it arrives.
    Upload,
    LargeUpload,
    Unpacking,
    Download,
    /// Behind a proxy, a browser asks for all of a page's at once.
    Picture,
    Stream,
    ContestFeed,
}

impl Holding {
    /// How many a user may have at once, and what they are called.
    fn limit(self) -> (usize, &'static str) {
        match self {
            Self::Upload => (64, "unfinished uploads"),
            Self::LargeUpload => (4, "large uploads and archives"),
            Self::Unpacking => (1, "upload being unpacked"),
            Self::Download => (16, "downloads"),
            Self::Picture => (64, "large pictures"),
            Self::Stream => (64, "event streams and waits"),
            Self::ContestFeed => (8, "event feeds of contests"),
        }
    }
}

/// The right to unpack an upload, until it is dropped.
pub struct UnpackingTurn {
    _own: OwnedSemaphorePermit,
    _shared: OwnedSemaphorePermit,
}

pub struct Throttle {
    rate: DefaultKeyedRateLimiter<Asker>,
    per_minute: u32,
    spectators: DefaultKeyedRateLimiter<IpAddr>,
    trusted_proxies: Vec<IpAddr>,
    holdings: Mutex<HashMap<(UserId, Holding), Arc<Semaphore>>>,
    unpacking: Arc<Semaphore>,
}

impl Throttle {
    pub fn new(config: &Config) -> Self {
        let per_minute = config.limits.requests_per_minute;
        Self {
            rate: DefaultKeyedRateLimiter::keyed(Quota::per_minute(per_minute)),
            per_minute: per_minute.get(),
            spectators: DefaultKeyedRateLimiter::keyed(Quota::per_minute(per_minute.saturating_mul(HALL))),
            trusted_proxies: config.server.trusted_proxies.iter().map(IpAddr::to_canonical).collect(),
            holdings: Mutex::default(),
            unpacking: Semaphore::new(UNPACKED_AT_ONCE).into(),
        }
    }

    fn count(&self, asker: &Asker) -> Result<()> {
        self.rate.check_key(asker).map_err(|until| {
            let detail = format!(
                "the limit is {} requests a minute (`limits.requests_per_minute`)",
                self.per_minute
            );
            Failure::too_many(detail, until.wait_time_from(self.rate.clock().now()).as_secs() + 1)
        })
    }

    pub fn count_user(&self, viewer: &Viewer) -> Result<()> {
        if viewer.may(Permission::ExceedLimits) {
            Ok(())
        } else {
            self.count(&Asker::User(viewer.user.id))
        }
    }

    /// Each proxy appends the address that it was reached from. Whatever stands before the last one that a
    /// trusted proxy wrote may be the client's invention.
    fn client_address(&self, connection: &Connection, headers: &HeaderMap) -> IpAddr {
        let lines = headers.get_all("x-forwarded-for").iter();
        let entries = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
        let mut earlier = entries
            .rev()
            .map(|entry| str::from_utf8(entry).ok()?.trim().parse::<IpAddr>().ok());
        let mut address = connection.peer.ip().to_canonical();
        while self.trusted_proxies.contains(&address)
            && let Some(Some(forwarded)) = earlier.next()
        {
            address = forwarded.to_canonical();
        }
        address
    }

    /// Only failures count against an address, since a whole class may share one.
    pub fn count_stranger(&self, connection: &Connection, headers: &HeaderMap) -> Result<()> {
        let address = self.client_address(connection, headers);
        self.count(&Asker::Stranger(address)).map_err(|mut refusal| {
            refusal.detail = format!("too many failed sign-ins from {address}: {}", refusal.detail);
            refusal
        })
    }

    /// Counts a request for the page of a public board.
    pub fn count_spectator(&self, connection: &Connection, headers: &HeaderMap) -> Result<()> {
        let address = self.client_address(connection, headers);
        let detail =
            || format!("too many requests from {address}: the limit is {HALL} times `limits.requests_per_minute`");
        self.spectators
            .check_key(&address)
            .map_err(|_| Failure::too_many(detail(), 1))
    }

    fn share(&self, user: UserId, what: Holding) -> Arc<Semaphore> {
        let mut holdings = self.holdings.lock().expect("nothing panics while holding the list");
        let share = holdings.entry((user, what));
        share.or_insert_with(|| Semaphore::new(what.limit().0).into()).clone()
    }

    pub fn hold(&self, viewer: &Viewer, what: Holding) -> Result<Option<OwnedSemaphorePermit>> {
        if viewer.may(Permission::ExceedLimits) {
            return Ok(None);
        }
        self.hold_for(viewer.user.id, what)
    }

    /// All who have not signed in have one user's share between them.
    pub fn hold_for_public(&self, what: Holding) -> Result<Option<OwnedSemaphorePermit>> {
        self.hold_for(UserId::NOBODY, what)
    }

    fn hold_for(&self, user: UserId, what: Holding) -> Result<Option<OwnedSemaphorePermit>> {
        let (most, noun) = what.limit();
        let refusal = |_| {
            Failure::too_many(
                format!("the limit is {most} {noun} at once: try again when one has ended"),
                5,
            )
        };
        self.share(user, what).try_acquire_owned().map(Some).map_err(refusal)
    }

    /// Only one of a user's uploads stands in the common line at a time, so users take turns.
    pub async fn turn_to_unpack(&self, viewer: &Viewer) -> UnpackingTurn {
        let never_closed = "the semaphore is never closed";
        let own = self.share(viewer.user.id, Holding::Unpacking).acquire_owned();
        UnpackingTurn {
            _own: own.await.expect(never_closed),
            _shared: self.unpacking.clone().acquire_owned().await.expect(never_closed),
        }
    }

    pub async fn forget_the_idle(&self) -> Infallible {
        loop {
            tokio::time::sleep(Duration::from_secs(60)).await;
            self.rate.retain_recent();
            self.spectators.retain_recent();
        }
    }
}
