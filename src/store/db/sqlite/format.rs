//! Makes or migrates a database file, and refuses one that this release must not touch.

use std::fs;
use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, SqliteConnection};

use super::folder_of;
use crate::store::db::migrations;
use crate::store::{Result, StoreError};

/// sqlx's migration lock does nothing on SQLite, and changing to WAL does not wait for readers.
/// It is the folder that is locked, since closing any handle on the file drops SQLite's own locks.
async fn lock_folder(file: &Path, lock: fn(&fs::File) -> std::io::Result<()>) -> Result<fs::File> {
    let folder = fs::File::open(folder_of(file))?;
    let locked = tokio::task::spawn_blocking(move || lock(&folder).map(|()| folder));
    Ok(locked.await.map_err(std::io::Error::other)??)
}

async fn is_up_to_date(connection: &mut SqliteConnection) -> Result<bool> {
    let (tables, is_ours, is_wal): (i64, bool, bool) = sqlx::query_as(
        "SELECT count(*), total(name = '_sqlx_migrations') > 0, (SELECT journal_mode = 'wal' FROM pragma_journal_mode)
         FROM sqlite_schema",
    )
    .fetch_one(&mut *connection)
    .await?;
    if !is_ours {
        return if tables == 0 {
            Ok(false)
        } else {
            Err(StoreError::Foreign)
        };
    }
    Ok(migrations::is_current(
        sqlx::query_scalar(migrations::VERSION_QUERY)
            .fetch_one(connection)
            .await?,
    )? && is_wal)
}

async fn bring_up_to_date(file: &Path, connection: &mut SqliteConnection, shared_lock: fs::File) -> Result<()> {
    if is_up_to_date(connection).await? {
        return Ok(());
    }
    drop(shared_lock);
    let folder = lock_folder(file, fs::File::lock).await?;
    if !is_up_to_date(connection).await? {
        sqlx::query("PRAGMA journal_mode = WAL")
            .execute(&mut *connection)
            .await?;
        migrations::migrator(|step| [step.tables, step.sqlite].concat())
            .run_direct(None, connection, false)
            .await?;
        folder.sync_all()?;
    }
    Ok(())
}

pub async fn connect_up_to_date(file: &Path, options: &SqliteConnectOptions) -> Result<SqliteConnection> {
    let shared_lock = lock_folder(file, fs::File::lock_shared).await?;
    let mut connection = options.connect().await?;
    match bring_up_to_date(file, &mut connection, shared_lock).await {
        Ok(()) => Ok(connection),
        Err(error) => {
            // Closing removes the side files that opening made.
            let _ = connection.close().await;
            Err(error)
        }
    }
}
