//! Each user's best result for each problem.

use std::collections::HashMap;

use serde::Serialize;

use super::reports::Outdated;
use super::{Result, Service};
use crate::model::{Filter, Serial, SubmissionId, Timestamp, Verdict};

const PAGE: usize = 4096;

#[derive(Debug, Clone, Serialize)]
pub struct Standing {
    pub user: String,
    pub problem: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub outdated: bool,
    /// How many of the user's submissions to the problem have been judged.
    pub submissions: u64,
    /// The best one.
    pub id: SubmissionId,
    pub submitted_at: Timestamp,
}

impl Standing {
    /// By score, then acceptance, then being up to date. Of equals, the earlier stays the best.
    fn merit(&self) -> (Option<f64>, bool, bool) {
        (self.score, self.verdict == Verdict::Accepted, !self.outdated)
    }
}

impl Service {
    /// In order of problem, then user.
    pub async fn scores(&self, filter: &Filter) -> Result<Vec<Standing>> {
        let current: HashMap<_, _> =
            (self.store.problems().await?.into_iter()).map(|row| (row.name, row.revision)).collect();
        let mut outdated = Outdated::default();
        let mut best: HashMap<(String, String), Standing> = HashMap::new();
        let mut after = Some(Serial(0));
        while let Some(serial) = after {
            let rows = self.store.score_rows(filter, serial, PAGE).await?;
            after = rows.last().filter(|_| rows.len() == PAGE).map(|row| row.serial);
            for row in rows {
                let held_to = row.cohort.held_to;
                let standing = Standing {
                    outdated: outdated
                        .check(self, held_to, current.get(&row.problem).copied().unwrap_or(held_to))
                        .await?,
                    user: row.user.clone(),
                    problem: row.problem.clone(),
                    verdict: row.verdict,
                    score: row.score,
                    submissions: 0,
                    id: row.id,
                    submitted_at: row.submitted_at,
                };
                let best = best.entry((row.problem, row.user)).or_insert_with(|| standing.clone());
                best.submissions += 1;
                if standing.merit() > best.merit() {
                    *best = Standing { submissions: best.submissions, ..standing };
                }
            }
        }
        let mut standings: Vec<_> = best.into_values().collect();
        standings.sort_by(|a, b| {
            a.problem
                .cmp(&b.problem)
                .then_with(|| natord::compare_ignore_case(&a.user, &b.user))
                .then_with(|| a.user.cmp(&b.user))
        });
        Ok(standings)
    }
}
