//! The counters that tell a server when what it remembers has gone stale.

use super::db::driver::{Fetch, Tx};
use super::db::sql::{Sql, row, sql};
use super::{Result, Store};
use crate::model::{RoundId, UserId};

row! {
    #[derive(Debug, Clone, Copy, Default)]
    pub struct Epoch {
        /// It rises when a credential, a user, a round or a mark is changed, and when a revision comes into force.
        pub number: i64,
        /// It rises when a user is renamed or merged, or a submission voided.
        pub recounts: i64,
        /// It rises when a user is added or changed.
        pub people: i64,
    }
}

pub(super) fn advance(tx: &mut Tx) {
    tx.push(sql!(
        "INSERT INTO epoch (only_row, number) VALUES (1, 1) ON CONFLICT (only_row) DO UPDATE SET number = epoch.number + 1"
    ));
}

pub(super) fn advance_for_recount(tx: &mut Tx) {
    advance(tx);
    tx.push(sql!("UPDATE epoch SET recounts = recounts + 1"));
}

pub(super) fn advance_for_people(tx: &mut Tx) {
    advance(tx);
    tx.push(sql!("UPDATE epoch SET people = people + 1"));
}

/// Notes whose marks may have changed. `rows` gives a table `s` with a round and a user, and ends in a condition.
pub(super) fn touch(tx: &mut Tx, rows: Sql) {
    advance(tx);
    let insert =
        sql!("INSERT INTO touches SELECT DISTINCT s.round_id, s.user_id, (SELECT number FROM epoch) FROM").then(rows);
    tx.push(insert.then(sql!(
        "AND s.round_id + 0 > 0 ON CONFLICT (round_id, user_id) DO UPDATE SET epoch = excluded.epoch"
    )));
}

pub(super) fn touch_one(tx: &mut Tx, round: RoundId, user: UserId) {
    touch(
        tx,
        sql!("(SELECT ? AS round_id, ? AS user_id) s WHERE TRUE", round, user),
    );
}

impl Store {
    pub async fn epoch(&self) -> Result<Epoch> {
        let query = sql!("SELECT number, recounts, people FROM epoch WHERE only_row = 1");
        Ok(self.db.optional(query).await?.unwrap_or_default())
    }
}
