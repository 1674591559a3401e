//! Runs [`Sql`] on the database in use.

use std::path::Path;

use sqlx::sqlite::SqliteRow;
use sqlx::{Row as _, ValueRef};

use super::sql::{FromColumns, Sql};
use super::{Result, StoreError, sqlite};
use crate::config::Database;

pub struct Db(sqlite::Db);

/// A transaction that writes. Dropping it undoes it.
///
/// Statements are sent only when a result is needed, so that several can share a round trip.
pub struct Tx {
    session: sqlite::Session,
    unsent: Vec<Sql>,
}

pub struct Row(pub(super) SqliteRow);

/// What some statements gave: their rows, and for each statement how many rows it changed.
pub struct Reply<T> {
    pub rows: Vec<T>,
    pub changed: Vec<u64>,
}

/// Something that can be asked for rows.
pub trait Fetch: Sized + Send {
    fn all<T: FromColumns + Send>(self, sql: Sql) -> impl Future<Output = Result<Vec<T>>> + Send;

    fn optional<T: FromColumns + Send>(self, sql: Sql) -> impl Future<Output = Result<Option<T>>> + Send {
        async { Ok(self.all(sql).await?.pop()) }
    }

    fn one<T: FromColumns + Send>(self, sql: Sql) -> impl Future<Output = Result<T>> + Send {
        async { self.optional(sql).await?.ok_or_else(|| StoreError::damaged("a row is missing")) }
    }
}

impl Fetch for &Db {
    async fn all<T: FromColumns + Send>(self, sql: Sql) -> Result<Vec<T>> {
        self.0.read(sql).await
    }
}

impl Fetch for &mut Tx {
    async fn all<T: FromColumns + Send>(self, sql: Sql) -> Result<Vec<T>> {
        self.push(sql);
        Ok(self.session.send(std::mem::take(&mut self.unsent)).await?.rows)
    }
}

impl Db {
    pub async fn open(database: &Database) -> Result<Self> {
        let Database::Sqlite(path) = database;
        let opened = sqlite::Db::open(path).await;
        opened.map(Self).map_err(|error| StoreError::Open { place: database.to_string(), source: Box::new(error) })
    }

    /// Begins a transaction. No other writes between its first statement and its end.
    pub async fn write(&self) -> Result<Tx> {
        Ok(Tx { session: self.0.session().await?, unsent: Vec::new() })
    }

    /// Runs one statement as a transaction of its own, and says how many rows it changed.
    pub async fn run(&self, sql: Sql) -> Result<u64> {
        let mut tx = self.write().await?;
        tx.push(sql);
        tx.commit().await
    }

    pub async fn backup(&self, file: &Path) -> Result<()> {
        self.0.backup(file).await
    }

    pub async fn close(&self) {
        self.0.close().await;
    }
}

impl Tx {
    /// Adds a statement that returns no rows. If it fails, the next call that waits says so.
    pub fn push(&mut self, sql: Sql) {
        self.unsent.push(sql);
    }

    /// Says how many rows the statement changed.
    pub async fn run(&mut self, sql: Sql) -> Result<u64> {
        self.push(sql);
        let reply: Reply<i64> = self.session.send(std::mem::take(&mut self.unsent)).await?;
        Ok(reply.changed.last().copied().unwrap_or(0))
    }

    /// Says how many rows the last statement that was pushed changed.
    pub async fn commit(self) -> Result<u64> {
        self.session.commit(self.unsent).await
    }
}

impl Row {
    pub fn is_null(&self, index: usize) -> Result<bool> {
        Ok(self.0.try_get_raw(index)?.is_null())
    }

    pub fn integer(&self, index: usize) -> Result<i64> {
        Ok(self.0.try_get_unchecked(index)?)
    }

    pub fn real(&self, index: usize) -> Result<f64> {
        Ok(self.0.try_get_unchecked(index)?)
    }

    pub fn text(&self, index: usize) -> Result<&str> {
        Ok(self.0.try_get_unchecked(index)?)
    }

    pub fn bytes(&self, index: usize) -> Result<&[u8]> {
        Ok(self.0.try_get_unchecked(index)?)
    }
}
