//! Each user's best result for each problem.

use std::collections::HashMap;

use serde::Serialize;

use super::reports::Outdated;
use super::{Result, Service};
use crate::model::{Filter, Kind, SubmissionId, Timestamp, Verdict};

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
        let mut outdated = Outdated::default();
        let mut best: HashMap<(String, String), (Standing, HashMap<String, f64>)> = HashMap::new();
        for row in self.store.score_rows(filter).await? {
            let standing = Standing {
                outdated: outdated.check(self, row.cohort, row.current).await?,
                user: row.user.clone(),
                problem: row.problem.clone(),
                verdict: row.verdict,
                score: row.score,
                submissions: 0,
                id: row.id,
                submitted_at: row.submitted_at,
            };
            let (best, best_parts) =
                best.entry((row.problem, row.user)).or_insert_with(|| (standing.clone(), HashMap::new()));
            best.submissions += row.count;
            if standing.merit() > best.merit() {
                *best = Standing { submissions: best.submissions, ..standing };
            }
            if let Some(parts) = row.parts.filter(|_| row.cohort.kind == Kind::Answers)
                && self.store.revision(row.current).await?.problem.sums_parts()
            {
                for part in parts.0 {
                    best_parts
                        .entry(part.name)
                        .and_modify(|score| *score = score.max(part.score))
                        .or_insert(part.score);
                }
            }
        }
        let combine = |(standing, parts): (Standing, HashMap<String, f64>)| {
            let combined = (parts.values().sum::<f64>() * 1e4).round() / 1e4;
            Standing {
                score: standing.score.map(|score| if combined > score + 1e-3 { combined } else { score }),
                ..standing
            }
        };
        let mut standings: Vec<_> = best.into_values().map(combine).collect();
        standings.sort_by(|a, b| {
            a.problem
                .cmp(&b.problem)
                .then_with(|| alphanumeric_sort::compare_str(a.user.to_lowercase(), b.user.to_lowercase()))
                .then_with(|| a.user.cmp(&b.user))
        });
        Ok(standings)
    }
}
