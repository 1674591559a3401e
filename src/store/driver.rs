//! Runs [`Sql`] on the database in use.

use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{AssertSqlSafe, Row as _, Sqlite, SqliteExecutor, ValueRef};

use super::sql::{Columns, FromColumns, Sql, Value};
use super::{Result, StoreError, sqlite};
use crate::config::Database;

pub struct Db(sqlite::Pools);

/// A transaction that writes. Dropping it undoes it.
pub struct Tx(sqlx::Transaction<'static, Sqlite>);

pub struct Row(SqliteRow);

fn prepared(sql: Sql) -> sqlx::query::Query<'static, Sqlite, SqliteArguments> {
    // SQLite would quietly take a missing value for NULL.
    debug_assert_eq!(sql.text.matches('?').count(), sql.values.len(), "{}", sql.text);
    let query = sqlx::query(AssertSqlSafe(sql.text.replace("{now}", sqlite::NOW)));
    sql.values.into_iter().fold(query, |query, value| match value {
        Value::Integer(value) => query.bind(value),
        Value::Real(value) => query.bind(value),
        Value::Text(value) => query.bind(value),
        Value::Bytes(value) => query.bind(value),
    })
}

async fn fetch<T: FromColumns>(executor: impl SqliteExecutor<'_>, sql: Sql) -> Result<Vec<T>> {
    let mut rows = prepared(sql).fetch(executor);
    let mut values = Vec::new();
    while let Some(row) = rows.try_next().await? {
        values.push(Columns { row: &Row(row), position: 0 }.take()?);
    }
    Ok(values)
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
        fetch(&self.0.readers, sql).await
    }
}

impl Fetch for &mut Tx {
    async fn all<T: FromColumns + Send>(self, sql: Sql) -> Result<Vec<T>> {
        fetch(&mut *self.0, sql).await
    }
}

impl Db {
    pub async fn open(database: &Database) -> Result<Self> {
        let Database::Sqlite(path) = database;
        let opened = sqlite::Pools::open(path).await;
        opened.map(Self).map_err(|error| StoreError::Open { place: database.to_string(), source: Box::new(error) })
    }

    /// Begins a transaction once no other is writing.
    pub async fn write(&self) -> Result<Tx> {
        self.0.begin().await.map(Tx)
    }

    /// Runs one statement as a transaction of its own, and says how many rows it changed.
    pub async fn run(&self, sql: Sql) -> Result<u64> {
        let mut tx = self.write().await?;
        let changed = tx.run(sql).await?;
        tx.commit().await?;
        Ok(changed)
    }

    pub async fn backup(&self, file: &Path) -> Result<()> {
        self.0.backup(file).await
    }

    pub async fn close(&self) {
        self.0.close().await;
    }
}

impl Tx {
    /// Says how many rows the statement changed.
    pub async fn run(&mut self, sql: Sql) -> Result<u64> {
        Ok(prepared(sql).execute(&mut *self.0).await?.rows_affected())
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.0.commit().await?)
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
