//! Work that a server with no worker of its own asks of one, and waits for.
//!
//! An errand's row names its contents before they are stored, so `prune` never takes them.

use std::time::Duration;

use super::db::driver::{Access, Fetch};
use super::db::sql::{json, row, sql};
use super::queue::{JobId, Lane};
use super::{Claim, Result, Store};
use crate::model::{ErrandId, Timestamp};
use crate::package::Contents;
use crate::problem::{Problem, spec};

/// How long an errand may take.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// How long a reply is kept for an asker that has gone.
const FETCHING: Duration = Duration::from_secs(3600);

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
    pub(super) async fn forget_expired_errands(&self) -> Result<()> {
        let expired = sql!("SELECT id FROM errands WHERE expires_at < ?", Timestamp::now());
        for id in self.db.all(expired).await? {
            self.forget_errand(id).await?;
        }
        Ok(())
    }

    /// No worker sees it until [`Self::queue_errand`].
    pub async fn open_errand(&self, problem: &Problem, request: String) -> Result<ErrandId> {
        self.forget_expired_errands().await?;
        let insert = sql!(
            "INSERT INTO errands (version, definition, request, expires_at) VALUES (?, ?, ?, ?) RETURNING id",
            spec::VERSION,
            problem.to_spec(),
            request,
            Timestamp::now().plus(LIFETIME)
        );
        let mut tx = self.db.write(Access::Verdicts).await?;
        let id = tx.one(insert).await?;
        tx.commit().await.map(|_| id)
    }

    pub async fn queue_errand(&self, id: ErrandId) -> Result<()> {
        let mut tx = self.db.write(Access::Verdicts).await?;
        tx.push(sql!(
            "INSERT INTO queue (job, number, reason, lane, priority, turn, enqueued_at) VALUES (?, 0, '', ?, 0, 0, ?)",
            JobId::Errand(id),
            Lane::Errand,
            Timestamp::now()
        ));
        self.commit_new_work(tx, &[Lane::Errand]).await
    }

    /// Stores contents that the errand's reply will name.
    pub async fn put_for_errand(&self, id: ErrandId, contents: Contents) -> Result<()> {
        let hashes = json(&Vec::from_iter(contents.keys()));
        let pin = sql!("UPDATE errands SET pins = pins || ? WHERE id = ?", hashes, id);
        self.db.run(Access::Verdicts, pin).await?;
        self.put_contents(contents).await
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
            "UPDATE errands SET reply = ?, expires_at = ? WHERE id = ? AND reply IS NULL",
            reply,
            Timestamp::now().plus(FETCHING),
            id
        ));
        tx.commit().await.map(drop)
    }
}
