//! Work that a server with no worker of its own asks of one, and waits for.

use std::time::Duration;

use super::db::driver::{Access, Fetch};
use super::db::sql::{row, sql};
use super::queue::{JobId, Lane};
use super::{Claim, Result, Store};
use crate::model::{ErrandId, Timestamp};
use crate::problem::{Problem, spec};

/// Whoever asked for an errand this long ago has left.
const FORGOTTEN: Duration = Duration::from_secs(24 * 3600);

row! {
    /// A claimed errand.
    pub struct ErrandJob {
        pub id: ErrandId,
        version: u64,
        definition: String,
        pub request: String,
        /// This one included.
        pub attempts: u64,
    }
}

row! {
    pub struct ErrandState {
        pub reply: Option<String>,
        /// The language that it has been found to need, if any.
        pub needs: String,
    }
}

impl ErrandJob {
    pub fn problem(&self) -> Result<Problem> {
        Ok(Problem::from_spec(self.version, &self.definition)?)
    }
}

impl Store {
    /// The contents of `problem` must be stored.
    pub async fn send_errand(&self, problem: &Problem, request: String) -> Result<ErrandId> {
        let now = Timestamp::now();
        let mut tx = self.db.write(Access::Verdicts).await?;
        tx.push(sql!(
            "DELETE FROM errands WHERE reply IS NOT NULL AND created_at < ?",
            now.minus(FORGOTTEN)
        ));
        let insert = sql!(
            "INSERT INTO errands (version, definition, request, created_at) VALUES (?, ?, ?, ?) RETURNING id",
            spec::VERSION,
            problem.to_spec(),
            request,
            now
        );
        let id = tx.one(insert).await?;
        tx.push(sql!(
            "INSERT INTO queue (job, number, reason, lane, priority, turn, enqueued_at) VALUES (?, 0, '', ?, 0, 0, ?)",
            JobId::Errand(id),
            Lane::Errand,
            now
        ));
        self.commit_new_work(tx, &[Lane::Errand]).await?;
        Ok(id)
    }

    pub async fn errand_state(&self, id: ErrandId) -> Result<ErrandState> {
        let query = sql!(
            "SELECT reply, coalesce((SELECT needs FROM queue WHERE job = ?), '') AS needs FROM errands WHERE id = ?",
            JobId::Errand(id),
            id
        );
        self.db.one(query).await
    }

    pub async fn forget_errand(&self, id: ErrandId) -> Result<()> {
        let mut tx = self.db.write(Access::Verdicts).await?;
        tx.push(sql!("DELETE FROM queue WHERE job = ?", JobId::Errand(id)));
        tx.push(sql!("DELETE FROM errands WHERE id = ?", id));
        tx.commit().await.map(drop)
    }

    /// The errand that a claim holds, if it holds one.
    pub async fn load_errand(&self, claim: &Claim) -> Result<Option<ErrandJob>> {
        let query = sql!(
            "SELECT e.id, e.version, e.definition, e.request, q.attempts FROM queue q JOIN errands e ON e.id = q.job - ?
             WHERE q.held_until IS NOT NULL AND q.token = ?",
            JobId::Errand(ErrandId(0)),
            claim.token
        );
        self.db.queue().optional(query).await
    }

    /// Ends an errand's job. The first reply stands.
    pub async fn reply_to_errand(&self, id: ErrandId, reply: String) -> Result<()> {
        let mut tx = self.db.write(Access::Verdicts).await?;
        tx.push(sql!("DELETE FROM queue WHERE job = ?", JobId::Errand(id)));
        tx.push(sql!(
            "UPDATE errands SET reply = ? WHERE id = ? AND reply IS NULL",
            reply,
            id
        ));
        tx.commit().await.map(drop)
    }
}
