//! Publishes problems whose folders change.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use tracing::{error, info, warn};

use crate::service::{Published, Service, Watch};

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// Looks at every folder once, and returns the work of watching them until `stop`.
pub async fn start(service: Arc<Service>, stop: CancellationToken) -> impl Future<Output = ()> {
    let mut watch = Watch::default();
    look(&service, &mut watch).await;
    async move {
        let mut pause = SHORTEST_PAUSE;
        while stop.run_until_cancelled(tokio::time::sleep(pause)).await.is_some() {
            let started = Instant::now();
            // Many files are looked at less often, so that an idle worker stays idle.
            pause = match look(&service, &mut watch).await {
                0 => (started.elapsed() * 400).clamp(SHORTEST_PAUSE, 20 * SHORTEST_PAUSE),
                _ => SHORTEST_PAUSE,
            };
        }
    }
}

/// Returns how many folders had changed.
async fn look(service: &Service, watch: &mut Watch) -> usize {
    let outcomes = service.look_for_changes(watch).await;
    let outcomes = outcomes
        .inspect_err(|error| error!(%error, "cannot look at the problems"))
        .unwrap_or_default();
    for (problem, outcome) in &outcomes {
        match outcome {
            Ok(Published {
                revision,
                fault: None,
                requeued,
            }) => {
                info!(
                    problem,
                    revision = revision.hash.short(),
                    tests = revision.problem.tests.len(),
                    rejudging = requeued,
                    "in force"
                );
            }
            Ok(Published {
                revision,
                fault: Some(fault),
                ..
            }) => {
                warn!(
                    problem,
                    revision = revision.hash.short(),
                    fault,
                    "the folder cannot be used, so the last good revision stays in force"
                );
            }
            Err(error) => warn!(problem, fault = error.to_string(), "cannot publish"),
        }
    }
    outcomes.len()
}
