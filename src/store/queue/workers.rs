//! Which workers are alive, the leases that they keep up, and the state of the queue as a whole.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::{Lane, hold_for, milliseconds};
use crate::model::{Timestamp, micros};
use crate::store::db::driver::{Access, Fetch};
use crate::store::db::sql::{Json, Sql, json, row, sql};
use crate::store::{Result, Store};

/// How many attempts a job may have side by side with others before a crash makes it a suspect.
const SHARED_ATTEMPTS: u64 = 2;
/// A statement may see what another wrote a moment after it read the clock.
const CLOCK_SLACK_MS: u64 = 1000;

row! {
    #[derive(Debug, Clone, Serialize)]
    pub struct WorkerRow {
        pub name: String,
        pub slots: u64,
        pub started_at: Timestamp,
        /// The languages that it cannot run, and why.
        pub lacks: Json<BTreeMap<String, String>>,
    }
}

row! {
    struct Depth {
        queued: u64,
        running: u64,
        oldest: Option<Timestamp>,
    }
}

#[derive(Debug, Serialize)]
pub struct QueueFigures {
    pub queued: u64,
    pub running: u64,
    pub oldest_wait_us: Option<u64>,
    pub judged_last_minute: u64,
    pub workers: Vec<WorkerRow>,
}

/// A sign of life that lies in the future was given before the clock was set back, and proves nothing.
fn is_alive() -> Sql {
    sql!("(alive_until BETWEEN {now} AND {now} + lease_ms + ?)", CLOCK_SLACK_MS)
}

/// Why none of these workers can run a language, if that is so.
pub fn nobody_can(workers: &[WorkerRow], language: &str) -> Option<String> {
    let causes: Option<Vec<_>> = workers.iter().map(|worker| worker.lacks.0.get(language)).collect();
    Some(causes?.first().map_or("no worker is alive", |cause| cause).into())
}

impl Store {
    /// Renews a worker's registration and its claims, then frees whatever others have let lapse.
    /// Returns how many jobs were taken from dead workers.
    pub async fn heartbeat(
        &self,
        worker: &WorkerRow,
        tokens: Vec<i64>,
        lease: Duration,
        max_attempts: u64,
    ) -> Result<u64> {
        let lease_ms = milliseconds(lease);
        let mut tx = self.db.write(Access::Heartbeat).await?;
        tx.push(sql!(
            "INSERT INTO workers (name, slots, started_at, lacks, lease_ms, alive_until) VALUES (?, ?, ?, ?, ?, {now} + ?)
             ON CONFLICT (name) DO UPDATE SET lacks = excluded.lacks, alive_until = excluded.alive_until",
            worker.name.as_str(),
            worker.slots,
            worker.started_at,
            json(&worker.lacks),
            lease_ms,
            lease_ms
        ));
        // A row that is locked is being dealt with, and a heartbeat must never wait.
        let dead = sql!("DELETE FROM workers WHERE name {among} SELECT name FROM workers WHERE NOT");
        tx.push(dead.then(is_alive()).then(sql!("{skip_locked} {/among}")));
        let change_held = |change: Sql, condition: Sql| {
            let held = sql!("WHERE job {among} SELECT job FROM queue WHERE held_until IS NOT NULL AND");
            sql!("UPDATE queue SET")
                .then(change)
                .then(held)
                .then(condition)
                .then(sql!("{skip_locked} {/among}"))
        };
        if !tokens.is_empty() {
            tx.push(change_held(hold_for(lease), sql!("token IN").list(tokens)));
        }
        // No hold lasts longer than it was meant to, even if the clock has been set back.
        tx.push(change_held(
            sql!("held_until = {now} + hold_ms"),
            sql!("held_until > {now} + hold_ms + ?", CLOCK_SLACK_MS),
        ));
        let lapsed = sql!("held_until < {now} AND token IS NOT NULL");
        // Most deaths have nothing to do with the work, so at first it goes back to its own lane. The
        // last attempt is always made alone, where the cheapest lane's jobs go first.
        let shared_attempts = SHARED_ATTEMPTS.min(max_attempts - 1);
        let take_over = sql!(
            "token = NULL, held_until = NULL,
             turn = CASE WHEN attempts < ? THEN turn ELSE lane END, lane = CASE WHEN attempts < ? THEN lane ELSE ? END",
            shared_attempts,
            shared_attempts,
            Lane::Suspect
        );
        let taken_over = tx.run(change_held(take_over, lapsed)).await?;
        tx.push(change_held(
            sql!("held_until = NULL"),
            sql!("held_until < {now} AND token IS NULL"),
        ));
        tx.commit().await?;
        Ok(taken_over)
    }

    pub async fn retire(&self, worker: &str) -> Result<()> {
        self.db
            .run(Access::Rows, sql!("DELETE FROM workers WHERE name = ?", worker))
            .await
            .map(drop)
    }

    pub async fn live_workers(&self) -> Result<Vec<WorkerRow>> {
        let select = sql!("SELECT name, slots, started_at, lacks FROM workers WHERE");
        self.db
            .all(select.then(is_alive()).then(sql!("ORDER BY started_at")))
            .await
    }

    pub async fn queue_figures(&self) -> Result<QueueFigures> {
        let query = sql!(
            "SELECT count(*) - count(token) AS queued, count(token) AS running,
                    min(CASE WHEN token IS NULL THEN enqueued_at END) AS oldest
             FROM queue"
        );
        let Depth {
            queued,
            running,
            oldest,
        } = self.db.one(query).await?;
        let now = Timestamp::now();
        Ok(QueueFigures {
            queued,
            running,
            oldest_wait_us: oldest.map(|oldest| micros(now.since(oldest))),
            judged_last_minute: self.judged_since(now.minus(Duration::from_secs(60))).await?,
            workers: self.live_workers().await?,
        })
    }

    /// Judgings are numbered in the order of their times, so a binary search spares them an index.
    async fn judged_since(&self, moment: Timestamp) -> Result<u64> {
        self.db
            .one(sql!(
                "WITH RECURSIVE bounds (low, high) AS (
                 SELECT CAST(0 AS BIGINT), (SELECT coalesce(max(id), 0) FROM judgings)
                 UNION ALL
                 SELECT CASE WHEN j.judged_at < ? THEN j.id ELSE low END,
                        CASE WHEN j.judged_at < ? THEN high ELSE (low + high + 1) / 2 - 1 END
                 FROM bounds JOIN judgings j ON j.id = (SELECT min(id) FROM judgings WHERE id >= (low + high + 1) / 2)
                 WHERE low < high)
             SELECT max(high) - max(low) FROM bounds",
                moment,
                moment
            ))
            .await
    }
}
