//! Has submissions judged again.

use std::collections::BTreeSet;

use super::{HeldTo, Result, Submissions};
use crate::app::Usage;
use crate::model::{Filter, RoundId, Serial};
use crate::store::Selection;

#[derive(Debug, serde::Serialize, utoipa::ToSchema)]
pub struct Rejudged {
    pub queued: u64,
    /// The closed rounds whose submissions were left out, since the rejudge did not name them
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub closed_rounds: Vec<String>,
}

impl Submissions {
    async fn names_of(&self, rounds: BTreeSet<RoundId>) -> Result<Vec<String>> {
        let schedule = self.schedule.fresh().await?;
        Ok(rounds
            .into_iter()
            .filter_map(|id| Some(schedule.round(id)?.name.clone()))
            .collect())
    }

    /// Someone who lists submissions wants each of them judged, so none is left out in silence.
    async fn must_name_closed_rounds(&self, serials: &[Serial], named: Option<RoundId>) -> Result<()> {
        let schedule = self.schedule.fresh().await?;
        let now = self.config.clock.now();
        let rows = self.store.submissions_with(serials.into()).await?;
        let rounds = rows.iter().filter_map(|row| schedule.round(row.round_id?));
        let mut closed = rounds.filter(|round| round.is_over(now) && Some(round.id) != named);
        let Some(round) = closed.next() else { return Ok(()) };
        let first_step = if round.is_removed { "restore it, and " } else { "" };
        let name = &round.name;
        let cure = format!("{first_step}add `--round {name}`, which is `round` in the API");
        Err(Usage(format!(
            "{name} has closed, so its marks move only by a rejudge that names it: {cure}"
        ))
        .into())
    }

    /// How many submissions [`Self::rejudge`] would queue, given this filter and no ids.
    pub async fn count_for_rejudge(&self, filter: Filter) -> Result<u64> {
        let filter = self.spelled_right(filter).await?;
        let now = self.config.clock.now();
        let rounds = self.store.rounds().await?;
        let closed = rounds
            .iter()
            .filter(|round| round.is_over(now) && Some(round.id) != filter.round);
        let closed: Vec<_> = closed.map(|round| round.id).collect();
        Ok(self.store.count_for_rejudge(&filter, &closed).await?)
    }

    /// Queues the submissions with these ids, or else all that pass the filter.
    pub async fn rejudge(&self, ids: &[String], filter: Filter, held_to: HeldTo) -> Result<Rejudged> {
        let Filter {
            problem,
            user,
            verdict,
            round,
            ..
        } = &filter;
        if ids.is_empty() && problem.is_none() && user.is_none() && verdict.is_none() && round.is_none() {
            return Err(Usage("say what to rejudge: ids, a problem, a user, a verdict or a round".into()).into());
        }
        let mut serials = BTreeSet::new();
        for id in ids {
            serials.insert(self.find(id).await?);
        }
        let selection = Selection {
            serials: serials.into_iter().collect(),
            filter: self.spelled_right(filter).await?,
        };
        self.must_name_closed_rounds(&selection.serials, selection.filter.round)
            .await?;
        let requeued = self.store.rejudge(&selection, held_to).await?;
        let closed_rounds = self.names_of(requeued.spared.into_iter().collect()).await?;
        Ok(Rejudged {
            queued: requeued.count,
            closed_rounds,
        })
    }
}
