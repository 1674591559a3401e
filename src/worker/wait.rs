//! Waits for verdicts, and works the queue whenever nobody else does.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Options;
use crate::app::App;
use crate::model::Serial;
use crate::store::{Result, StoreError, nobody_can};

const POLL: Duration = Duration::from_millis(5);
const SLOWEST_POLL: Duration = Duration::from_millis(100);

#[derive(Debug, PartialEq)]
pub enum Waited {
    Judged,
    Interrupted,
    /// What is left needs a language that neither this machine nor any live worker can run.
    Blocked {
        language: String,
        cause: String,
    },
}

/// Waits until no judging is owed to any of `serials`. `progress` is told how many are left.
pub async fn until_judged(
    app: &Arc<App>,
    mut serials: Vec<Serial>,
    stop: &CancellationToken,
    progress: impl Fn(usize),
) -> Result<Waited> {
    let done = stop.child_token();
    let mut stand_in = None;
    let waited = async {
        let mut recorded = app.store().recorded();
        let mut pause = POLL;
        while !stop.is_cancelled() {
            let state = async {
                Ok((
                    app.store().still_queued(serials.clone()).await?,
                    app.store().live_workers().await?,
                ))
            };
            let (left, workers) = match state.await {
                Err::<_, StoreError>(error) if error.is_outage() => {
                    tracing::warn!(%error, "cannot read the queue, and will try again");
                    stop.run_until_cancelled(tokio::time::sleep(4 * super::OUTAGE_PAUSE))
                        .await;
                    continue;
                }
                state => state?,
            };
            serials = left.iter().map(|owed| owed.serial).collect();
            progress(serials.len());
            if serials.is_empty() {
                return Ok(Waited::Judged);
            }
            let blocked: Vec<_> = left
                .iter()
                .filter_map(|owed| Some((&owed.needs, nobody_can(&workers, &owed.needs)?)))
                .collect();
            if blocked.len() == left.len()
                && workers
                    .iter()
                    .any(|worker| worker.name.starts_with(&super::name_prefix()))
            {
                return Ok(Waited::Blocked {
                    language: blocked[0].0.clone(),
                    cause: blocked[0].1.clone(),
                });
            } else if stand_in.is_none() && !blocked.is_empty() {
                stand_in = Some(tokio::spawn(super::run(app.clone(), Options::default(), done.clone())));
            }
            let _ = tokio::time::timeout(pause, recorded.changed()).await;
            pause = pause.mul_f32(1.1).min(SLOWEST_POLL);
        }
        Ok(Waited::Interrupted)
    }
    .await;
    done.cancel();
    if let Some(worker) = stand_in {
        worker
            .await
            .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
    }
    waited
}
