//! Holds each user's submissions to the room that they may take in the database.

use std::collections::HashMap;

use crate::model::UserId;
use crate::store::{Result, Stock, Store};

/// Other servers store submissions too, so a user's are counted again when this one has added so much.
const RECOUNT_BYTES: u64 = 1 << 20;

#[derive(Default)]
struct Account {
    counted: Stock,
    /// What has been let in since then.
    added: u64,
}

pub struct OverQuota {
    pub used: u64,
    pub needed: u64,
}

pub struct Quotas {
    limit: u64,
    by_user: HashMap<UserId, Account>,
}

impl Quotas {
    pub fn new(limit: u64) -> Self {
        Self {
            limit,
            by_user: HashMap::new(),
        }
    }

    /// Counts `bytes` more for the user if there is room. `unstored` bytes of theirs are ahead in the batch.
    pub async fn charge(
        &mut self,
        store: &Store,
        user: UserId,
        bytes: u64,
        unstored: u64,
    ) -> Result<Option<OverQuota>> {
        let never_counted = || Account {
            added: RECOUNT_BYTES,
            ..Account::default()
        };
        let account = self.by_user.entry(user).or_insert_with(never_counted);
        let fits = |account: &Account| account.counted.bytes + account.added + bytes <= self.limit;
        if account.added + bytes > RECOUNT_BYTES || !fits(account) {
            account.counted = store.stock(user, account.counted).await?;
            account.added = unstored;
        }
        if !fits(account) {
            return Ok(Some(OverQuota {
                used: account.counted.bytes + account.added,
                needed: bytes,
            }));
        }
        account.added += bytes;
        Ok(None)
    }
}
