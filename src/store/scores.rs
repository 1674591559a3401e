//! Reads results in bulk: all that stand, or those recorded since some moment.

use super::cohorts::Cohort;
use super::db::driver::Fetch;
use super::db::sql::{Json, row, sql};
use super::submissions::conditions;
use super::{Result, Store};
use crate::model::{Filter, JudgingId, Part, RevisionId, RoundId, Serial, SubmissionId, Timestamp, UserId, Verdict};

row! {
    /// The first of a user's submissions that have the same result.
    #[derive(Debug, Clone)]
    pub struct ScoreRow {
        pub count: u64,
        pub current: RevisionId,
        /// The revision that it was judged against.
        pub revision: RevisionId,
        pub serial: Serial,
        pub id: SubmissionId,
        pub problem: String,
        pub user_id: UserId,
        pub user: String,
        pub cohort: Cohort,
        pub submitted_at: Timestamp,
        pub verdict: Verdict,
        pub score: Option<f64>,
        pub max_score: Option<f64>,
        pub parts: Option<Json<Vec<Part>>>,
    }
}

row! {
    /// One judging.
    #[derive(Debug)]
    pub struct Landed {
        pub judging: JudgingId,
        pub number: u64,
        pub judged_at: Timestamp,
        pub round_id: Option<RoundId>,
        pub is_void: bool,
        pub result: ScoreRow,
    }
}

impl Store {
    /// The newest judging. None will ever appear before it that is not there now.
    pub async fn last_judging(&self) -> Result<JudgingId> {
        let last = self.db.one(sql!("SELECT coalesce(max(id), 0) FROM judgings")).await?;
        self.db.outlast_recorders().await?;
        Ok(last)
    }

    /// The judgings that were the latest when `until` was recorded, but for those of void submissions.
    pub async fn score_rows(&self, filter: &Filter, until: JudgingId) -> Result<Vec<ScoreRow>> {
        let alike = sql!(
            "SELECT a.count, a.revision, a.verdict, a.score, a.max_score, a.parts, p.revision AS current, s.serial, s.id,
                    s.problem, s.user_id, u.name AS user, s.kind, s.seen, s.held_to, s.history_until, s.spare_files, s.submitted_at
             FROM (SELECT min(s.serial) AS first, count(*) AS count, j.revision, j.verdict, j.score, j.max_score, j.parts
                   FROM submissions s CROSS JOIN judgings j WHERE j.submission = s.serial AND j.id + 0 <= ?
                   AND s.serial NOT IN (SELECT submission FROM voids)
                   AND (j.latest = 1 OR (SELECT id FROM judgings WHERE submission = j.submission AND number = j.number + 1) > ?)",
            until,
            until
        );
        // Without `+ 0`, SQLite reads the whole table in the order of the user's index, which is several times as slow.
        let grouping = sql!(
            "GROUP BY s.user_id + 0, s.seen, s.kind, s.held_to, s.history_until, s.spare_files,
                      j.revision, j.verdict, j.score, j.max_score, j.parts) a
             JOIN submissions s ON s.serial = a.first JOIN users u ON u.id = s.user_id JOIN problems p ON p.name = s.problem"
        );
        let mut rows: Vec<ScoreRow> = self.db.all(alike.then(conditions(filter)).then(grouping)).await?;
        for row in &mut rows {
            self.fill_max_score(&mut row.max_score, row.parts.is_some(), row.revision)
                .await?;
        }
        Ok(rows)
    }

    /// The judgings after `after` and up to `until`, in order.
    pub async fn landed(&self, after: JudgingId, until: JudgingId, filter: &Filter) -> Result<Vec<Landed>> {
        let query = sql!(
            "SELECT j.id AS judging, j.number, j.judged_at, CAST(1 AS BIGINT) AS count, s.round_id,
                    (SELECT count(*) FROM voids WHERE submission = s.serial) AS is_void,
                    j.revision, j.verdict, j.score, j.max_score, j.parts, p.revision AS current, s.serial, s.id,
                    s.problem, s.user_id, u.name AS user, s.kind, s.seen, s.held_to, s.history_until, s.spare_files, s.submitted_at
             FROM judgings j CROSS JOIN submissions s CROSS JOIN problems p CROSS JOIN users u
             WHERE s.serial = j.submission AND p.name = s.problem AND u.id = s.user_id AND j.id > ? AND j.id <= ?",
            after,
            until
        );
        self.db
            .all(query.then(conditions(filter)).then(sql!("ORDER BY j.id")))
            .await
    }
}
