//! How the database can fail.

use std::io;

use super::{postgres, sqlite};
use crate::shortage::is_shortage;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot open the database {place}: {source}")]
    Open { place: String, source: Box<Self> },
    #[error(
        "it has format {found}, from a newer release of judged; this one reads up to format {known}, and has left it untouched"
    )]
    Newer { found: i64, known: i64 },
    #[error("it belongs to some other program, and has been left untouched")]
    Foreign,
    #[error("its encoding is {0}: create it with `createdb --encoding UTF8 --template template0`")]
    Encoding(String),
    #[error("the database server does not answer")]
    Silent,
    #[error("the disk that holds the database is full or failing ({0})")]
    Disk(String),
    #[error(
        "another process has been writing to the database for {0} s: is one suspended, or is a transaction open in `sqlite3`?"
    )]
    Stuck(u64),
    #[error("{0} has been deleted, moved or replaced since this process opened it: put it back, or restart judged")]
    Gone(String),
    #[error("the data of a test is no longer stored, since `judged prune` has freed it")]
    Pruned,
    #[error("stored data is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Spec(#[from] crate::problem::spec::SpecError),
    #[error(transparent)]
    Obstacle(#[from] crate::store::Obstacle),
    #[error(transparent)]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error(transparent)]
    File(#[from] io::Error),
    #[error(transparent)]
    Sql(sqlx::Error),
}

impl StoreError {
    /// Whether the cause lies outside any one submission and can pass, so that waiting is the cure.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Disk(_) | Self::Stuck(_) | Self::Silent | Self::Gone(_) => true,
            Self::File(error) => is_shortage(error),
            Self::Sql(sqlx::Error::PoolTimedOut | sqlx::Error::Io(_) | sqlx::Error::Tls(_)) => true,
            Self::Sql(error) => postgres::is_passing(error) || sqlite::is_passing(error),
            _ => false,
        }
    }

    pub(in crate::store) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error() {
            Some(cause) if sqlite::is_disk_failure(&error) || postgres::is_disk_failure(&error) => {
                Self::Disk(cause.message().into())
            }
            _ => Self::Sql(error),
        }
    }
}
