//! What lets someone in over HTTP. Only the hashes of secrets are stored.

use serde::Serialize;

use super::db::driver::{Access, Fetch, Tx};
use super::db::sql::{Sql, in_runs, row, sql};
use super::{Result, Store};
use crate::model::{ContentHash, CredentialKind, Timestamp};

row! {
    #[derive(Debug, Clone)]
    pub struct Credential {
        pub hash: ContentHash,
        pub user: String,
        pub admin: bool,
        pub kind: CredentialKind,
        pub expires_at: Option<Timestamp>,
    }
}

row! {
    #[derive(Debug, Serialize)]
    pub struct UserRow {
        pub name: String,
        pub admin: bool,
        /// Whether anything of theirs still lets them in.
        pub active: bool,
        pub created_at: Timestamp,
    }
}

const IS_VALID: &str = "(expires_at IS NULL OR expires_at > {now} * 1000)";

pub(super) const NEXT_EPOCH: &str =
    "INSERT INTO epoch (only_row, number) VALUES (1, 1) ON CONFLICT (only_row) DO UPDATE SET number = epoch.number + 1";

fn insert(tx: &mut Tx, credentials: Vec<Credential>) {
    for run in in_runs(credentials) {
        let rows = run.into_iter().map(
            |Credential {
                 hash,
                 user,
                 admin,
                 kind,
                 expires_at,
             }| {
                [
                    hash.into(),
                    user.into(),
                    admin.into(),
                    kind.as_str().into(),
                    Timestamp::now().into(),
                    expires_at.into(),
                ]
            },
        );
        tx.push(
            sql!("INSERT INTO credentials (hash, user_name, admin, kind, created_at, expires_at) VALUES").rows(rows),
        );
    }
}

impl Store {
    pub async fn add_credentials(&self, credentials: Vec<Credential>) -> Result<()> {
        let mut tx = self.db.write(Access::Rows).await?;
        insert(&mut tx, credentials);
        tx.commit().await.map(drop)
    }

    /// If it is valid now.
    pub async fn credential(&self, hash: ContentHash) -> Result<Option<Credential>> {
        let select = sql!(
            "SELECT hash, user_name AS user, admin, kind, expires_at FROM credentials WHERE hash = ? AND",
            hash
        );
        self.db.optional(select.then(sql!(IS_VALID))).await
    }

    /// Changes when a credential ends early, or a revision comes into force.
    pub async fn epoch(&self) -> Result<i64> {
        Ok(self
            .db
            .optional(sql!("SELECT number FROM epoch WHERE only_row = 1"))
            .await?
            .unwrap_or(0))
    }

    /// Stores `session` if `proof` is still valid, which a link then no longer is. Says whether it was.
    pub async fn open_session(&self, proof: ContentHash, session: Credential) -> Result<bool> {
        // Taking turns keeps a session from slipping past a revocation.
        let mut tx = self.db.write(Access::Intake).await?;
        let spend = sql!(
            "UPDATE credentials SET expires_at = CASE WHEN kind = 'link' THEN 0 ELSE expires_at END WHERE hash = ? AND",
            proof
        );
        if tx.run(spend.then(sql!(IS_VALID))).await? == 0 {
            return Ok(false);
        }
        let ended = sql!(
            "DELETE FROM credentials WHERE user_name = ? AND kind = 'session' AND NOT",
            &*session.user
        );
        tx.push(ended.then(sql!(IS_VALID)));
        insert(&mut tx, vec![session]);
        tx.commit().await.map(|_| true)
    }

    pub async fn end_session(&self, hash: ContentHash) -> Result<()> {
        self.end_credentials(sql!("hash = ? AND kind = 'session'", hash)).await
    }

    /// Ends all of a user's tokens, sessions and links.
    pub async fn revoke(&self, user: &str) -> Result<()> {
        self.end_credentials(sql!("user_name = ?", user)).await
    }

    async fn end_credentials(&self, condition: Sql) -> Result<()> {
        let mut tx = self.db.write(Access::Intake).await?;
        tx.push(sql!("UPDATE credentials SET expires_at = 0 WHERE").then(condition));
        tx.push(sql!(NEXT_EPOCH));
        tx.commit().await.map(drop)
    }

    pub async fn users(&self) -> Result<Vec<UserRow>> {
        let select = sql!(
            "SELECT user_name AS name, max(admin * valid) AS admin, max(valid) AS active, min(created_at) AS created_at
             FROM (SELECT user_name, admin, created_at, CAST(CASE WHEN"
        );
        let rest =
            sql!("THEN 1 ELSE 0 END AS BIGINT) AS valid FROM credentials) c GROUP BY user_name ORDER BY user_name");
        self.db.all(select.then(sql!(IS_VALID)).then(rest)).await
    }

    /// Whether an admin has a token. A session ends, and a link may have been lost.
    pub async fn has_admin_token(&self) -> Result<bool> {
        let query =
            sql!("SELECT count(*) FROM credentials WHERE admin = 1 AND kind = 'token' AND").then(sql!(IS_VALID));
        self.db.one(query).await
    }
}
