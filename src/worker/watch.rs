//! Offers problems whose folders change.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use tracing::{error, info, warn};

use crate::app::App;
use crate::app::catalog::{Catalog, CatalogError, FolderState, Offer};
use crate::model::PublishReason;
use crate::package::Stamp;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// A folder at the last look.
struct Sighting {
    stamp: Option<Stamp>,
    was_offered: bool,
}

#[derive(Default)]
struct Watch {
    /// Absent before the first look.
    sightings: Option<HashMap<String, Sighting>>,
}

impl Watch {
    /// Offers the folders that have changed and then stayed the same for two looks, which lets a
    /// slow copy finish. Says whether there were any.
    async fn try_look(&mut self, catalog: &Catalog) -> Result<bool, CatalogError> {
        let mut sightings = HashMap::new();
        let mut has_offered = false;
        for name in catalog.names().await? {
            let stamp = catalog.stamp(&name).await;
            let same = self
                .sightings
                .as_ref()
                .and_then(|before| before.get(&name))
                .filter(|before| before.stamp == stamp);
            let mut was_offered = same.is_some_and(|before| before.was_offered);
            if !was_offered && (same.is_some() || self.sightings.is_none()) {
                let offer = catalog.offer(&name, PublishReason::Noticed).await;
                was_offered = offer.is_ok();
                has_offered = true;
                log(&name, offer);
            }
            sightings.insert(name, Sighting { stamp, was_offered });
        }
        if self
            .sightings
            .as_ref()
            .is_none_or(|before| before.keys().any(|name| !sightings.contains_key(name)))
        {
            catalog.forget_vanished().await?;
        }
        self.sightings = Some(sightings);
        Ok(has_offered)
    }

    async fn look(&mut self, catalog: &Catalog) -> bool {
        self.try_look(catalog)
            .await
            .inspect_err(|error| error!(%error, "cannot look at the problems"))
            .unwrap_or(false)
    }
}

/// Looks at every folder once, and returns the work of watching them until `stop`.
pub async fn start(app: Arc<App>, stop: CancellationToken) -> impl Future<Output = ()> {
    let mut watch = Watch::default();
    watch.look(&app.catalog).await;
    async move {
        let mut pause = SHORTEST_PAUSE;
        while stop.run_until_cancelled(tokio::time::sleep(pause)).await.is_some() {
            let started = Instant::now();
            // Many files are looked at less often, so that an idle worker stays idle.
            pause = match watch.look(&app.catalog).await {
                false => (started.elapsed() * 400).clamp(SHORTEST_PAUSE, 20 * SHORTEST_PAUSE),
                true => SHORTEST_PAUSE,
            };
        }
    }
}

pub(super) fn log(problem: &str, offer: Result<Offer, CatalogError>) {
    let Offer {
        in_force,
        folder,
        requeued,
        ..
    } = match offer {
        Ok(offer) => offer,
        Err(error) => return warn!(problem, fault = error.to_string(), "cannot publish"),
    };
    match (in_force.map(|in_force| in_force.revision), folder.fault()) {
        _ if matches!(folder, FolderState::Checking { .. }) => info!(problem, "changed, and waits for its check"),
        (Some(revision), None) => {
            info!(
                problem,
                revision = revision.hash.short(),
                tests = revision.problem.tests.len(),
                rejudging = requeued,
                "in force"
            );
        }
        (Some(revision), Some(fault)) => {
            warn!(
                problem,
                revision = revision.hash.short(),
                fault,
                "the folder cannot be used, so the last good revision stays in force"
            );
        }
        (None, Some(fault)) => warn!(problem, fault, "cannot publish"),
        (None, None) => {}
    }
}
