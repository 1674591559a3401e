//! Hears of work that other processes enqueue. Whatever is missed here is found by polling.
//!
//! Verdicts are not announced. A notification wakes every listener's backend, whatever its
//! channel, so their cost would grow with the square of the number of workers.

use std::convert::Infallible;

use sqlx::Executor;
use sqlx::postgres::{PgListener, PgPoolOptions};
use tokio::time::{sleep, timeout};

use super::Db;
use super::connections::SILENCE;
use crate::store::{Lane, Result, StoreError};

/// The statement that tells of work in a lane.
pub fn announcement(lane: Lane) -> String {
    format!("NOTIFY judged, '{}';", lane as usize)
}

impl Db {
    pub async fn listen(&self, hear: impl Fn(Lane)) -> Infallible {
        loop {
            let Err(error) = self.listen_until_cut(&hear).await;
            tracing::debug!(%error, "cannot listen, so polling stands in");
            sleep(SILENCE / 5).await;
        }
    }

    async fn listen_until_cut(&self, hear: &impl Fn(Lane)) -> Result<Infallible> {
        let pool = PgPoolOptions::new().max_connections(1).acquire_timeout(SILENCE);
        let mut listener = PgListener::connect_with(&pool.connect_lazy_with(self.0.options.clone())).await?;
        listener.eager_reconnect(false);
        timeout(SILENCE, listener.listen("judged"))
            .await
            .map_err(|_| StoreError::Silent)??;
        // Anything may have happened while nobody listened.
        Lane::ALL.into_iter().for_each(hear);
        loop {
            if let Ok(heard) = timeout(3 * SILENCE, listener.try_recv()).await {
                let index = heard?
                    .ok_or(StoreError::Silent)?
                    .payload()
                    .parse()
                    .unwrap_or(usize::MAX);
                Lane::ALL.get(index).copied().into_iter().for_each(hear);
            } else {
                timeout(SILENCE, listener.execute("SELECT"))
                    .await
                    .map_err(|_| StoreError::Silent)??;
            }
        }
    }
}
