//! Each user's best result for each problem.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

use super::reports::Outdated;
use super::{Result, Service};
use crate::model::{Filter, JudgingId, Kind, Serial, SubmissionId, Timestamp, Verdict};
use crate::store::ScoreRow;
use crate::text::{by_name, rounded};

#[derive(Debug, Clone, Serialize)]
pub struct Standing {
    pub user: String,
    pub problem: String,
    pub verdict: Verdict,
    /// For scored answer files, the sum of the user's best on each group, across submissions.
    pub score: Option<f64>,
    pub outdated: bool,
    /// How many of the user's submissions to the problem have been judged.
    pub submissions: u64,
    /// The best one.
    pub id: SubmissionId,
    pub submitted_at: Timestamp,
    /// It is accepted, with the full score where that is known.
    #[serde(skip)]
    pub is_solved: bool,
    #[serde(skip)]
    serial: Serial,
}

impl Standing {
    /// By score, then acceptance, then being up to date, then being early.
    fn merit(&self) -> impl PartialOrd {
        (
            self.score,
            self.verdict == Verdict::Accepted,
            !self.outdated,
            Reverse(self.serial),
        )
    }
}

/// One user's results for one problem.
pub(super) struct Best {
    standing: Standing,
    parts: HashMap<String, f64>,
}

impl Best {
    pub fn standing(&self) -> Standing {
        let combined = rounded(self.parts.values().sum());
        let score = self
            .standing
            .score
            .map(|score| if combined > score + 1e-3 { combined } else { score });
        Standing {
            score,
            ..self.standing.clone()
        }
    }
}

/// The best results so far, by user and problem. Results may be added in any order.
#[derive(Default)]
pub(super) struct Tally {
    pub users: HashMap<crate::model::UserId, HashMap<String, Best>>,
    outdated: Outdated,
}

impl Tally {
    pub async fn add(&mut self, service: &Service, row: ScoreRow) -> Result<()> {
        let problem = service.store.revision(row.current).await?.problem.clone();
        let standing = Standing {
            is_solved: row.verdict == Verdict::Accepted
                && row
                    .score
                    .zip(problem.stated_max_score())
                    .is_none_or(|(score, best)| score >= best),
            outdated: self.outdated.check(service, row.cohort, row.current).await?,
            user: row.user.clone(),
            problem: row.problem.clone(),
            verdict: row.verdict,
            score: row.score,
            submissions: 0,
            id: row.id,
            submitted_at: row.submitted_at,
            serial: row.serial,
        };
        let best = self.users.entry(row.user_id).or_default().entry(row.problem);
        let best = best.or_insert_with(|| Best {
            standing: standing.clone(),
            parts: HashMap::new(),
        });
        best.standing.submissions += row.count;
        if standing.merit() > best.standing.merit() {
            best.standing = Standing {
                submissions: best.standing.submissions,
                ..standing
            };
        }
        if let Some(parts) = row
            .parts
            .filter(|_| row.cohort.kind == Kind::Answers && problem.sums_parts())
        {
            for part in parts.0 {
                best.parts
                    .entry(part.name)
                    .and_modify(|score| *score = score.max(part.score))
                    .or_insert(part.score);
            }
        }
        Ok(())
    }

    /// Adds the results that pass the filter, but for any recorded after `until`.
    pub async fn load(&mut self, service: &Service, filter: &Filter, until: JudgingId) -> Result<()> {
        for row in service.store.score_rows(filter, until).await? {
            self.add(service, row).await?;
        }
        Ok(())
    }
}

pub(super) fn in_order(mut standings: Vec<Standing>) -> Vec<Standing> {
    standings.sort_by(|a, b| a.problem.cmp(&b.problem).then_with(|| by_name(&a.user, &b.user)));
    standings
}

impl Service {
    /// In order of problem, then user.
    pub async fn scores(&self, filter: &Filter) -> Result<Vec<Standing>> {
        let mut tally = Tally::default();
        tally.load(self, filter, JudgingId(i64::MAX)).await?;
        Ok(in_order(
            tally
                .users
                .values()
                .flat_map(HashMap::values)
                .map(Best::standing)
                .collect(),
        ))
    }
}
