//! What staff decide by hand: overrides and voids. No judging touches either.

use super::attempts::Whose;
use super::db::driver::{Access, Column, Fetch};
use super::db::sql::{FromRow, row, sql};
use super::{Result, Store, epoch};
use crate::model::{Decision, RoundId, Serial, Timestamp, UserId};

row! {
    struct DecisionRow {
        why: String,
        author: String,
        decided_at: Timestamp,
    }
}

impl FromRow for Decision {
    fn from_column(column: Column) -> Result<Self> {
        let row = DecisionRow::from_column(column)?;
        Ok(Self {
            why: row.why,
            author: row.author,
            at: row.decided_at,
        })
    }
}

row! {
    #[derive(Debug, Clone)]
    pub struct Override {
        pub user_id: UserId,
        pub round_id: RoundId,
        pub problem: String,
        pub points: f64,
        pub decision: Decision,
    }
}

impl Store {
    pub async fn overrides(&self, whose: Whose<'_>) -> Result<Vec<Override>> {
        self.db
            .all(sql!("SELECT * FROM overrides s WHERE").then(whose.condition()))
            .await
    }

    /// Sets a mark, or without one takes the override away. Says whether there was one before.
    pub async fn set_override(
        &self,
        round: RoundId,
        problem: &str,
        user: UserId,
        mark: Option<(f64, Decision)>,
    ) -> Result<bool> {
        let mut tx = self.db.write(Access::Intake).await?;
        let delete = sql!(
            "DELETE FROM overrides WHERE user_id = ? AND round_id = ? AND problem = ?",
            user,
            round,
            problem
        );
        let had_one = tx.run(delete).await? > 0;
        if let Some((points, Decision { why, author, at })) = mark {
            tx.push(sql!(
                "INSERT INTO overrides (user_id, round_id, problem, points, why, author, decided_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
                user, round, problem, points, why, author, at
            ));
        }
        epoch::touch_one(&mut tx, round, user);
        tx.commit().await?;
        Ok(had_one)
    }

    /// Voids a submission, or without a decision lets it count again. Says whether it was void before.
    pub async fn set_void(&self, serial: Serial, decision: Option<Decision>) -> Result<bool> {
        let mut tx = self.db.write(Access::Intake).await?;
        let was_void = tx.run(sql!("DELETE FROM voids WHERE submission = ?", serial)).await? > 0;
        if let Some(Decision { why, author, at }) = decision {
            tx.push(sql!(
                "INSERT INTO voids (submission, why, author, decided_at) VALUES (?, ?, ?, ?)",
                serial,
                why,
                author,
                at
            ));
        }
        epoch::advance_for_recount(&mut tx);
        epoch::touch(&mut tx, sql!("submissions s WHERE s.serial = ?", serial));
        tx.commit().await?;
        Ok(was_void)
    }
}
