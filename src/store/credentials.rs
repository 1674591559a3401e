//! What lets someone in over HTTP. Only the hashes of secrets are stored.
//!
//! Writers here take turns, so that no session slips past a revocation and no link past an admin's token.

use super::db::driver::{Access, Fetch, Tx};
use super::db::sql::{in_runs, row, sql};
use super::{Result, Store, epoch};
use crate::model::{ContentHash, CredentialKind, Role, Timestamp, UserId, UserName};

row! {
    /// A credential that is valid, with its user.
    #[derive(Debug, Clone)]
    pub struct Credential {
        pub kind: CredentialKind,
        pub expires_at: Option<Timestamp>,
        pub user_id: UserId,
        pub name: UserName,
        pub group_name: Option<String>,
        user_role: Role,
        role_limit: Option<Role>,
    }
}

impl Credential {
    pub fn role(&self) -> Role {
        self.role_limit
            .map_or(self.user_role, |limit| limit.min(self.user_role))
    }
}

/// A new secret for a user, who has this role from then on.
pub struct Grant {
    pub user: UserId,
    pub role: Role,
    pub hash: ContentHash,
}

const ADMIN_TOKENS: &str = "SELECT count(*) FROM credentials c JOIN users u ON u.id = c.user_id
     WHERE u.role = 'admin' AND c.kind = 'token' AND c.role_limit IS NULL AND c.expires_at IS NULL";

fn grant(tx: &mut Tx, grants: &[Grant], kind: CredentialKind, expires_at: Option<Timestamp>) {
    for &role in Role::ALL {
        let users = grants.iter().filter(|grant| grant.role == role).map(|grant| grant.user);
        for run in in_runs(users.collect()) {
            tx.push(sql!("UPDATE users SET role = ?, revoked = 0 WHERE id IN", role.as_str()).list(run));
        }
    }
    let now = Timestamp::now();
    for run in in_runs(grants.iter().collect()) {
        let row = |grant: &Grant| {
            [
                grant.hash.into(),
                grant.user.into(),
                kind.as_str().into(),
                now.into(),
                expires_at.into(),
            ]
        };
        let insert = sql!("INSERT INTO credentials (hash, user_id, kind, created_at, expires_at) VALUES");
        tx.push(insert.rows(run.into_iter().map(row)));
    }
    epoch::advance_for_people(tx);
}

impl Store {
    /// Stores tokens, all or none. Once an admin has one, every sign-in link ends.
    pub async fn add_tokens(&self, grants: &[Grant]) -> Result<()> {
        let mut tx = self.db.write(Access::Intake).await?;
        grant(&mut tx, grants, CredentialKind::Token, None);
        if grants.iter().any(|grant| grant.role == Role::Admin) {
            tx.push(sql!("UPDATE credentials SET expires_at = 0 WHERE kind = 'link'"));
        }
        tx.commit().await.map(drop)
    }

    /// Stores a sign-in link unless an admin has a token, and says whether it did.
    pub async fn add_link(&self, link: Grant, expires_at: Timestamp) -> Result<bool> {
        let mut tx = self.db.write(Access::Intake).await?;
        if tx.one::<u64>(sql!(ADMIN_TOKENS)).await? > 0 {
            return Ok(false);
        }
        grant(&mut tx, &[link], CredentialKind::Link, Some(expires_at));
        tx.commit().await?;
        Ok(true)
    }

    /// Whether an admin has a token. A session ends, and a link may have been lost.
    pub async fn has_admin_token(&self) -> Result<bool> {
        self.db.one(sql!(ADMIN_TOKENS)).await
    }

    pub async fn has_token(&self, user: UserId) -> Result<bool> {
        let query = sql!(
            "SELECT count(*) FROM credentials WHERE kind = 'token' AND expires_at IS NULL AND user_id = ?",
            user
        );
        self.db.one(query).await
    }

    /// Whether a token with this hash has ever been issued, even if it has ended since.
    pub async fn knows_token(&self, hash: ContentHash) -> Result<bool> {
        self.db
            .one(sql!(
                "SELECT count(*) FROM credentials WHERE kind = 'token' AND hash = ?",
                hash
            ))
            .await
    }

    /// The credential with this hash, if it is valid now.
    pub async fn credential(&self, hash: ContentHash) -> Result<Option<Credential>> {
        let query = sql!(
            "SELECT c.kind, c.expires_at, c.role_limit, c.user_id, u.name, u.group_name, u.role AS user_role
             FROM credentials c JOIN users u ON u.id = c.user_id
             WHERE c.hash = ? AND (c.expires_at IS NULL OR c.expires_at > {now} * 1000)",
            hash
        );
        self.db.optional(query).await
    }

    /// Opens a session for the user of `proof` if that is still valid, which a link then no longer is.
    /// Says whether it did.
    pub async fn open_session(&self, proof: ContentHash, session: ContentHash, expires_at: Timestamp) -> Result<bool> {
        let mut tx = self.db.write(Access::Intake).await?;
        let insert = sql!(
            "INSERT INTO credentials (hash, user_id, kind, role_limit, created_at, expires_at)
             SELECT ?, user_id, 'session', role_limit, ?, ? FROM credentials
             WHERE hash = ? AND (expires_at IS NULL OR expires_at > {now} * 1000)",
            session,
            Timestamp::now(),
            expires_at,
            proof
        );
        if tx.run(insert).await? == 0 {
            return Ok(false);
        }
        tx.push(sql!(
            "UPDATE credentials SET expires_at = 0 WHERE hash = ? AND kind = 'link'",
            proof
        ));
        tx.push(sql!(
            "DELETE FROM credentials WHERE kind = 'session' AND expires_at <= {now} * 1000
             AND user_id = (SELECT user_id FROM credentials WHERE hash = ?)",
            proof
        ));
        tx.commit().await?;
        Ok(true)
    }

    pub async fn end_session(&self, hash: ContentHash) -> Result<()> {
        let mut tx = self.db.write(Access::Intake).await?;
        tx.push(sql!(
            "UPDATE credentials SET expires_at = 0 WHERE hash = ? AND kind = 'session'",
            hash
        ));
        epoch::advance(&mut tx);
        tx.commit().await.map(drop)
    }

    /// Ends all of a user's tokens, sessions and links.
    pub async fn revoke(&self, user: UserId) -> Result<()> {
        let mut tx = self.db.write(Access::Intake).await?;
        tx.push(sql!("UPDATE credentials SET expires_at = 0 WHERE user_id = ?", user));
        tx.push(sql!("UPDATE users SET revoked = 1 WHERE id = ?", user));
        epoch::advance(&mut tx);
        tx.commit().await.map(drop)
    }
}
