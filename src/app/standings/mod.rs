//! Each user's mark for each problem. Commands, pages and exports all take it from one tally.

mod board;
mod mark;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use super::judging::Judge;
use crate::api::Standing;
use crate::config::Config;
use crate::model::{Filter, JudgingId, Kind, UserId};
use crate::store::{Result, ScoreRow, Store};
use crate::text::by_name;
use mark::{Attempt, Attempts};

pub use board::{Board, BoardRow};

/// Where results come from.
#[derive(Clone)]
struct Source {
    store: Arc<Store>,
    judge: Arc<Judge>,
}

/// The results so far, by user and problem. They may be added in any order.
#[derive(Default)]
struct Tally(HashMap<UserId, HashMap<String, Attempts>>);

impl Tally {
    async fn add(&mut self, source: &Source, row: ScoreRow) -> Result<()> {
        let problem = source.store.revision(row.current).await?.problem.clone();
        let attempt = Attempt {
            serial: row.serial,
            id: row.id,
            submitted_at: row.submitted_at,
            count: row.count,
            result: mark::Outcome {
                is_answers: row.cohort.kind == Kind::Answers,
                verdict: row.verdict,
                score: row.score,
                max_score: row.max_score,
                parts: row.parts.map(|parts| parts.0).unwrap_or_default(),
                outdated: source.judge.is_outdated(&row.cohort, row.current).await?,
            },
        };
        let attempts = self.0.entry(row.user_id).or_default().entry(row.problem);
        attempts
            .or_insert_with_key(|name| Attempts::new(row.user, name.clone(), problem))
            .add(attempt);
        Ok(())
    }

    /// Adds the results that pass the filter, but for any recorded after `until`.
    async fn load(&mut self, source: &Source, filter: &Filter, until: JudgingId) -> Result<()> {
        for row in source.store.score_rows(filter, until).await? {
            self.add(source, row).await?;
        }
        Ok(())
    }
}

fn in_order(standings: impl Iterator<Item = Standing>) -> Vec<Standing> {
    let mut standings: Vec<_> = standings.collect();
    standings.sort_by(|a, b| a.problem.cmp(&b.problem).then_with(|| by_name(&a.user, &b.user)));
    standings
}

pub struct Standings {
    config: Arc<Config>,
    source: Source,
    scoreboard: board::Scoreboard,
}

impl Standings {
    pub(super) fn new(config: &Arc<Config>, store: &Arc<Store>, judge: &Arc<Judge>) -> Self {
        let source = Source {
            store: store.clone(),
            judge: judge.clone(),
        };
        Self {
            config: config.clone(),
            source,
            scoreboard: Default::default(),
        }
    }

    /// In order of problem, then user.
    pub async fn marks(&self, filter: &Filter) -> Result<Vec<Standing>> {
        let mut tally = Tally::default();
        tally.load(&self.source, filter, JudgingId(i64::MAX)).await?;
        Ok(in_order(
            tally
                .0
                .values()
                .flat_map(HashMap::values)
                .filter_map(Attempts::standing),
        ))
    }
}
