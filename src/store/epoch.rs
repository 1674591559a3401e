//! Two counters that tell a server when what it remembers has gone stale.

use super::db::driver::{Fetch, Tx};
use super::db::sql::{row, sql};
use super::{Result, Store};

row! {
    #[derive(Debug, Clone, Copy, Default)]
    pub struct Epoch {
        /// It rises when a credential or its user changes, and when a revision comes into force.
        pub number: i64,
        /// It rises when a user is renamed or merged.
        pub renames: i64,
    }
}

pub(super) fn advance(tx: &mut Tx) {
    tx.push(sql!(
        "INSERT INTO epoch (only_row, number) VALUES (1, 1) ON CONFLICT (only_row) DO UPDATE SET number = epoch.number + 1"
    ));
}

pub(super) fn advance_for_rename(tx: &mut Tx) {
    advance(tx);
    tx.push(sql!("UPDATE epoch SET renames = renames + 1"));
}

impl Store {
    pub async fn epoch(&self) -> Result<Epoch> {
        let query = sql!("SELECT number, renames FROM epoch WHERE only_row = 1");
        Ok(self.db.optional(query).await?.unwrap_or_default())
    }
}
