//! Hears what other processes commit. Whatever is missed here is found by polling.

use std::convert::Infallible;

use sqlx::Executor;
use sqlx::postgres::{PgListener, PgPoolOptions};
use tokio::time::{sleep, timeout};

use super::Db;
use super::connections::SILENCE;
use crate::store::driver::News;
use crate::store::{Result, StoreError};

pub fn channel(news: News) -> String {
    match news {
        News::Work(lane) => format!("judged_work_{}", lane as usize),
        News::Verdicts => "judged_verdicts".into(),
    }
}

impl Db {
    pub async fn listen(&self, wanted: &[News], hear: impl Fn(News)) -> Infallible {
        loop {
            let Err(error) = self.listen_until_cut(wanted, &hear).await;
            tracing::debug!(%error, "cannot listen, so polling stands in");
            sleep(SILENCE / 5).await;
        }
    }

    async fn listen_until_cut(&self, wanted: &[News], hear: &impl Fn(News)) -> Result<Infallible> {
        let channels: Vec<_> = wanted.iter().map(|&news| channel(news)).collect();
        let pool = PgPoolOptions::new().max_connections(1).acquire_timeout(SILENCE);
        let mut listener = PgListener::connect_with(&pool.connect_lazy_with(self.0.options.clone())).await?;
        listener.eager_reconnect(false);
        let subscribe = listener.listen_all(channels.iter().map(String::as_str));
        timeout(SILENCE, subscribe).await.map_err(|_| StoreError::Silent)??;
        // Anything may have happened while nobody listened.
        wanted.iter().copied().for_each(hear);
        loop {
            match timeout(3 * SILENCE, listener.try_recv()).await {
                Ok(heard) => {
                    let heard = heard?.ok_or(StoreError::Silent)?;
                    channels
                        .iter()
                        .position(|name| name == heard.channel())
                        .into_iter()
                        .for_each(|at| hear(wanted[at]));
                }
                Err(_) => {
                    timeout(SILENCE, listener.execute("SELECT")).await.map_err(|_| StoreError::Silent)??;
                }
            }
        }
    }
}
