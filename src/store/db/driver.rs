//! Runs [`Sql`] on the database in use.

use std::convert::Infallible;

use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row as _, ValueRef};

use super::sql::{FromRow, Sql};
use super::{postgres, sqlite};
use crate::config::Database;
use crate::store::queue::Lane;
use crate::store::{Result, StoreError};

pub enum Db {
    Sqlite(Box<sqlite::Db>),
    Postgres(postgres::Db),
}

enum Session {
    Sqlite(sqlite::Session),
    Postgres(postgres::Session),
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

/// The same body for either variant.
macro_rules! either {
    ($kind:ident, $value:expr, $inner:ident => $body:expr) => {
        match $value {
            $kind::Sqlite($inner) => $body,
            $kind::Postgres($inner) => $body,
        }
    };
}

/// Which other writers a transaction must be kept from. On SQLite it is always all of them.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// None: the locks on its own rows will do.
    Rows,
    /// None, and it works on the queue, as all that follow do.
    Queue,
    /// None, and it must not wait behind this process's other work either.
    Heartbeat,
    /// It ends claims, which must not happen while they are being queued again.
    Verdicts,
    /// It may end claims, and it gives out serials and turns, which one transaction does at a time.
    Intake,
    /// It queues submissions again, and must see every one as it is.
    Alone,
}

/// A transaction that writes. Dropping it undoes it.
///
/// Statements are sent only when a result is needed, so that several can share a round trip.
pub struct Tx {
    session: Session,
    unsent: Vec<Sql>,
    news: Vec<Lane>,
}

/// What some statements gave: their rows, and for each statement how many rows it changed.
pub struct Reply<T> {
    pub rows: Vec<T>,
    pub changed: Vec<u64>,
}

impl<T> Default for Reply<T> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            changed: Vec::new(),
        }
    }
}

/// Something that can be asked for rows.
pub trait Fetch: Sized + Send {
    fn all<T: FromRow + Send>(self, sql: Sql) -> impl Future<Output = Result<Vec<T>>> + Send;

    fn optional<T: FromRow + Send>(self, sql: Sql) -> impl Future<Output = Result<Option<T>>> + Send {
        async { Ok(self.all(sql).await?.pop()) }
    }

    fn one<T: FromRow + Send>(self, sql: Sql) -> impl Future<Output = Result<T>> + Send {
        async {
            self.optional(sql)
                .await?
                .ok_or_else(|| StoreError::damaged("a row is missing"))
        }
    }
}

impl Fetch for &Db {
    async fn all<T: FromRow + Send>(self, sql: Sql) -> Result<Vec<T>> {
        self.read(sql, Access::Rows).await
    }
}

/// Reads the queue.
pub struct QueueReader<'a>(&'a Db);

impl Fetch for QueueReader<'_> {
    async fn all<T: FromRow + Send>(self, sql: Sql) -> Result<Vec<T>> {
        self.0.read(sql, Access::Queue).await
    }
}

impl Fetch for &mut Tx {
    async fn all<T: FromRow + Send>(self, sql: Sql) -> Result<Vec<T>> {
        Ok(self.send(sql).await?.rows)
    }
}

impl Db {
    pub async fn open(database: &Database) -> Result<Self> {
        let opened = match database {
            Database::Sqlite(path) => sqlite::Db::open(path).await.map(|db| Self::Sqlite(db.into())),
            Database::Postgres(options) => postgres::Db::open(options).await.map(Self::Postgres),
        };
        opened.map_err(|error| StoreError::Open {
            place: database.to_string(),
            source: Box::new(error),
        })
    }

    async fn read<T: FromRow>(&self, sql: Sql, access: Access) -> Result<Vec<T>> {
        match self {
            Self::Sqlite(db) => Box::pin(db.read(sql)).await,
            Self::Postgres(db) => Box::pin(db.read(sql, access)).await,
        }
    }

    pub fn queue(&self) -> QueueReader<'_> {
        QueueReader(self)
    }

    pub async fn write(&self, access: Access) -> Result<Tx> {
        let session = match self {
            Self::Sqlite(db) => Session::Sqlite(Box::pin(db.session()).await?),
            Self::Postgres(db) => Session::Postgres(Box::pin(db.session(access)).await?),
        };
        Ok(Tx {
            session,
            unsent: Vec::new(),
            news: Vec::new(),
        })
    }

    /// Runs one statement as a transaction of its own, and says how many rows it changed.
    pub async fn run(&self, access: Access, sql: Sql) -> Result<u64> {
        let mut tx = self.write(access).await?;
        tx.push(sql);
        tx.commit().await
    }

    /// Passes on the work that other processes announce, where the database can tell.
    pub async fn listen(&self, hear: impl Fn(Lane)) -> Infallible {
        match self {
            Self::Sqlite(_) => std::future::pending().await,
            Self::Postgres(db) => db.listen(hear).await,
        }
    }

    /// After this, no judging can appear with a lower id than one that was seen before it.
    pub async fn outlast_recorders(&self) -> Result<()> {
        match self {
            Self::Sqlite(_) => Ok(()),
            Self::Postgres(db) => db.outlast_recorders().await,
        }
    }

    pub async fn close(&self) {
        either!(Db, self, db => db.close().await);
    }
}

impl Tx {
    /// Adds a statement that returns no rows. If it fails, the next call that waits says so.
    pub fn push(&mut self, sql: Sql) {
        self.unsent.push(sql);
    }

    /// Other processes are told of work in these lanes once this has committed.
    pub fn announce(&mut self, lanes: &[Lane]) {
        self.news.extend(lanes);
    }

    async fn send<T: FromRow>(&mut self, sql: Sql) -> Result<Reply<T>> {
        self.push(sql);
        let statements = std::mem::take(&mut self.unsent);
        either!(Session, &mut self.session, session => Box::pin(session.send(statements)).await)
    }

    /// Says how many rows the statement changed.
    pub async fn run(&mut self, sql: Sql) -> Result<u64> {
        Ok(self.send::<i64>(sql).await?.changed.last().copied().unwrap_or(0))
    }

    /// Says how many rows the last statement that was pushed changed.
    pub async fn commit(self) -> Result<u64> {
        match self.session {
            Session::Sqlite(session) => Box::pin(session.commit(self.unsent)).await,
            Session::Postgres(session) => Box::pin(session.commit(self.unsent, &self.news)).await,
        }
    }
}

/// A column of a row: by its name, or else the only one.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub row: &'a Row,
    pub name: Option<&'static str>,
}

macro_rules! read_column {
    ($column:expr, $row:ident, $index:ident => $body:expr) => {
        either!(Row, $column.row, $row => match $column.name {
            Some($index) => $body,
            None => {
                let $index = 0_usize;
                $body
            }
        })
    };
}

impl<'a> Column<'a> {
    pub fn is_null(self) -> Result<bool> {
        Ok(read_column!(self, row, index => row.try_get_raw(index)?.is_null()))
    }

    pub fn integer(self) -> Result<i64> {
        Ok(read_column!(self, row, index => row.try_get_unchecked(index)?))
    }

    pub fn real(self) -> Result<f64> {
        Ok(read_column!(self, row, index => row.try_get_unchecked(index)?))
    }

    pub fn text(self) -> Result<&'a str> {
        Ok(read_column!(self, row, index => row.try_get_unchecked(index)?))
    }

    pub fn bytes(self) -> Result<&'a [u8]> {
        Ok(read_column!(self, row, index => row.try_get_unchecked(index)?))
    }
}
