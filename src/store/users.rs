//! People. Writers here take turns, which keeps two spellings of one name from becoming two users.

use std::collections::{HashMap, HashSet};

use super::db::driver::{Access, Fetch};
use super::db::sql::{Sql, in_runs, row, sql};
use super::{Result, Store, epoch};
use crate::model::{Role, Timestamp, User, UserId, UserName};

row! {
    struct UserRow {
        id: UserId,
        name: UserName,
        role: Role,
    }
}

row! {
    /// A user, and whether they can get in.
    #[derive(Debug, Clone)]
    pub struct Account {
        pub id: UserId,
        pub name: UserName,
        pub role: Role,
        pub revoked: bool,
        /// Whether a token or a session of theirs is valid.
        pub has_access: bool,
        pub created_at: Timestamp,
    }
}

row! {
    struct RoomRow {
        name: String,
        bytes: u64,
    }
}

/// What a merge moved.
#[derive(Debug)]
pub struct Merged {
    pub submissions: u64,
    pub ended_tokens: u64,
}

fn with_folded_names(names: Vec<String>) -> Sql {
    sql!("SELECT id, name, role FROM users WHERE folded IN").list(names)
}

impl Store {
    /// Folds the names that a migration brought in, which SQL cannot do.
    pub(super) async fn fold_names(&self) -> Result<()> {
        let unfolded: Vec<UserRow> = self
            .db
            .all(sql!("SELECT id, name, role FROM users WHERE folded IS NULL"))
            .await?;
        if unfolded.is_empty() {
            return Ok(());
        }
        let mut tx = self.db.write(Access::Intake).await?;
        for run in in_runs(unfolded) {
            let rows = run.into_iter().map(|user| [user.id.into(), user.name.folded().into()]);
            let update = sql!("UPDATE users SET folded = given.column2 FROM (VALUES").rows(rows);
            tx.push(update.then(sql!(") given WHERE id = given.column1 AND folded IS NULL")));
        }
        tx.commit().await.map(drop)
    }

    /// The users who have any of these names, however it is spelled.
    pub async fn users_named(&self, names: &[UserName]) -> Result<Vec<User>> {
        let folded: HashSet<_> = names.iter().map(UserName::folded).collect();
        let mut users = Vec::new();
        for run in in_runs(Vec::from_iter(folded)) {
            let rows: Vec<UserRow> = self.db.all(with_folded_names(run)).await?;
            users.extend(
                rows.into_iter()
                    .map(|UserRow { id, name, role }| User { id, name, role }),
            );
        }
        Ok(users)
    }

    /// Adds a student for each name that no user has in any spelling.
    pub async fn add_users(&self, names: &[UserName]) -> Result<()> {
        let mut tx = self.db.write(Access::Intake).await?;
        let mut taken = HashSet::new();
        for run in in_runs(names.iter().map(UserName::folded).collect()) {
            let rows: Vec<UserRow> = tx.all(with_folded_names(run)).await?;
            taken.extend(rows.iter().map(|user| user.name.folded()));
        }
        let new_names = names.iter().filter(|name| taken.insert(name.folded())).collect();
        let now = Timestamp::now();
        for run in in_runs(new_names) {
            let row = |name: &UserName| {
                [
                    name.as_str().into(),
                    name.folded().into(),
                    Role::Student.as_str().into(),
                    now.into(),
                ]
            };
            tx.push(sql!("INSERT INTO users (name, folded, role, created_at) VALUES").rows(run.into_iter().map(row)));
        }
        tx.commit().await.map(drop)
    }

    /// What each user's submissions take of their quota. It reads them all.
    pub async fn room_taken(&self) -> Result<HashMap<String, u64>> {
        let query = sql!(
            "SELECT u.name, taken.bytes FROM users u
             JOIN (SELECT user_id, CAST(sum(stored_bytes) AS BIGINT) AS bytes FROM submissions GROUP BY user_id) taken
               ON taken.user_id = u.id"
        );
        let rows: Vec<RoomRow> = self.db.all(query).await?;
        Ok(rows.into_iter().map(|row| (row.name, row.bytes)).collect())
    }

    pub async fn accounts(&self) -> Result<Vec<Account>> {
        let query = sql!(
            "SELECT id, name, role, revoked, created_at,
                    CAST(CASE WHEN id IN (SELECT user_id FROM credentials
                                          WHERE kind <> 'link' AND (expires_at IS NULL OR expires_at > {now} * 1000))
                              THEN 1 ELSE 0 END AS BIGINT) AS has_access
             FROM users"
        );
        self.db.all(query).await
    }

    /// Changes nothing, and returns the other user's name, if someone else has the new one.
    pub async fn rename_user(&self, user: UserId, name: &UserName) -> Result<Option<UserName>> {
        let mut tx = self.db.write(Access::Intake).await?;
        let namesake = sql!(
            "SELECT name FROM users WHERE folded = ? AND id <> ?",
            name.folded(),
            user
        );
        if let Some(other) = tx.optional(namesake).await? {
            return Ok(Some(other));
        }
        tx.push(sql!(
            "UPDATE users SET name = ?, folded = ? WHERE id = ?",
            name.as_str(),
            name.folded(),
            user
        ));
        epoch::advance_for_rename(&mut tx);
        tx.commit().await?;
        Ok(None)
    }

    /// Gives all that `from` has to `into`, and deletes `from`. A credential that would come to
    /// have another role, or let a revoked user in, is ended.
    pub async fn merge_users(&self, from: UserId, into: UserId) -> Result<Merged> {
        let mut tx = self.db.write(Access::Alone).await?;
        let submissions = tx
            .run(sql!("UPDATE submissions SET user_id = ? WHERE user_id = ?", into, from))
            .await?;
        let tokens = sql!(
            "SELECT count(*) FROM credentials WHERE user_id = ? AND kind = 'token' AND expires_at IS NULL",
            from
        );
        let tokens: u64 = tx.one(tokens).await?;
        let end = sql!(
            "UPDATE credentials SET expires_at = 0
             WHERE user_id = ? AND NOT EXISTS (SELECT 1 FROM users a, users b
                                               WHERE a.id = user_id AND b.id = ? AND a.role = b.role AND b.revoked = 0)",
            from,
            into
        );
        let ended_tokens = if tx.run(end).await? > 0 { tokens } else { 0 };
        tx.push(sql!("UPDATE credentials SET user_id = ? WHERE user_id = ?", into, from));
        tx.push(sql!("DELETE FROM users WHERE id = ?", from));
        epoch::advance_for_rename(&mut tx);
        tx.commit().await?;
        Ok(Merged {
            submissions,
            ended_tokens,
        })
    }
}
