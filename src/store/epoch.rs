//! Two counters that tell a server when what it remembers has gone stale.

use super::db::driver::{Fetch, Tx};
use super::db::sql::{Sql, row, sql};
use super::{Result, Store};

row! {
    #[derive(Debug, Clone, Copy, Default)]
    pub struct Epoch {
        /// It rises when a credential, a user, a round or a mark is changed, and when a revision comes into force.
        pub number: i64,
        /// It rises when a user is renamed or merged, or a submission voided.
        pub recounts: i64,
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

/// Notes that the marks of the users whom `users` selects may have changed.
pub(super) fn touch(tx: &mut Tx, users: Sql) {
    advance(tx);
    let update = sql!("UPDATE users SET touched = (SELECT number FROM epoch) WHERE id IN (");
    tx.push(update.then(users).then(sql!(")")));
}

impl Store {
    pub async fn epoch(&self) -> Result<Epoch> {
        let query = sql!("SELECT number, recounts FROM epoch WHERE only_row = 1");
        Ok(self.db.optional(query).await?.unwrap_or_default())
    }
}
