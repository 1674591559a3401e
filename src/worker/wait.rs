//! Waits for verdicts, and works the queue whenever nobody else does.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Options;
use crate::model::Serial;
use crate::service::{Result, Service};

const POLL: Duration = Duration::from_millis(5);
const SLOWEST_POLL: Duration = Duration::from_millis(100);

/// Returns `true` once no judging is owed to any of `serials`, or `false` if `stop` comes first.
/// `progress` is told how many are left.
pub async fn until_judged(
    service: &Arc<Service>,
    mut serials: Vec<Serial>,
    stop: &CancellationToken,
    progress: impl Fn(usize),
) -> Result<bool> {
    let done = stop.child_token();
    let mut stand_in = None;
    let waited = async {
        let mut recorded = service.store.recorded();
        let mut pause = POLL;
        while !stop.is_cancelled() {
            serials = service.store.still_queued(serials).await?;
            progress(serials.len());
            if serials.is_empty() {
                return Ok(true);
            }
            if stand_in.is_none() && service.store.live_workers().await?.is_empty() {
                stand_in = Some(tokio::spawn(super::run(service.clone(), Options::default(), done.clone())));
            }
            let _ = tokio::time::timeout(pause, recorded.changed()).await;
            pause = pause.mul_f32(1.1).min(SLOWEST_POLL);
        }
        Ok(false)
    }
    .await;
    done.cancel();
    if let Some(worker) = stand_in {
        worker.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
    }
    waited
}
