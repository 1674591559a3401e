//! A write transaction on SQLite, in as few round trips as it can be.

use std::sync::Arc;
use std::time::Instant;

use sqlx::SqliteConnection;
use tokio::sync::OwnedMutexGuard;

use super::{BUSY, OpenFiles, PATIENCE, execute, primary_code};
use crate::store::db::driver::Reply;
use crate::store::db::sql::{FromRow, Sql, sql};
use crate::store::{Result, StoreError};

pub struct Session {
    writer: Option<OwnedMutexGuard<Option<SqliteConnection>>>,
    files: Arc<OpenFiles>,
    is_open: bool,
}

/// Small statements are sent together. Large ones go alone, or else every mixture of their
/// shapes would have to be prepared.
fn is_small(sql: &Sql) -> bool {
    sql.values.len() <= 15 && sql.bytes() <= 16 << 10
}

impl Session {
    pub(super) fn new(writer: OwnedMutexGuard<Option<SqliteConnection>>, files: Arc<OpenFiles>) -> Self {
        Self {
            writer: Some(writer),
            files,
            is_open: false,
        }
    }

    pub async fn send<T: FromRow>(&mut self, statements: Vec<Sql>) -> Result<Reply<T>> {
        let connection = self
            .writer
            .as_mut()
            .and_then(|writer| writer.as_mut())
            .expect("a session has a connection");
        let mut must_begin = !std::mem::replace(&mut self.is_open, true);
        let mut statements = must_begin
            .then(|| sql!("BEGIN IMMEDIATE"))
            .into_iter()
            .chain(statements)
            .peekable();
        let mut reply = Reply::default();
        while let Some(mut group) = statements.next() {
            let can_grow = is_small(&group);
            while let Some(next) = statements.next_if(|next| can_grow && is_small(next)) {
                group = group.then(sql!(";")).then(next);
            }
            if !std::mem::take(&mut must_begin) {
                execute(connection, group, &mut reply).await?;
                continue;
            }
            // Only the BEGIN can find the database busy, and then nothing after it has run.
            let started = Instant::now();
            while let Err(error) = execute(connection, group.clone(), &mut reply).await {
                if !reply.changed.is_empty()
                    || !matches!(&error, StoreError::Sql(error) if primary_code(error) == Some(BUSY))
                {
                    return Err(error);
                } else if started.elapsed() > PATIENCE {
                    return Err(StoreError::Stuck(PATIENCE.as_secs()));
                }
            }
        }
        Ok(reply)
    }

    pub async fn commit(mut self, mut statements: Vec<Sql>) -> Result<u64> {
        statements.push(sql!("COMMIT"));
        let reply = self.send::<()>(statements).await?;
        self.is_open = false;
        self.files.must_be_in_place()?;
        Ok(reply.changed.iter().rev().nth(1).copied().unwrap_or(0))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(mut writer) = self.writer.take().filter(|_| self.is_open) {
            // The guard goes along, so no other transaction starts before this is undone.
            tokio::spawn(async move {
                // It fails when SQLite has rolled back by itself, as it may on a full disk.
                let _ = sqlx::query("ROLLBACK")
                    .execute(writer.as_mut().expect("a session has a connection"))
                    .await;
            });
        }
    }
}
