//! Makes or migrates a database file, and refuses one that this release must not touch.

use std::fs;
use std::path::Path;

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, SqlStr, SqliteConnection};

use super::folder_of;
use crate::store::{Result, StoreError};

/// The format version of a database is how many of these it has had.
const MIGRATIONS: &[&str] = &[include_str!("../../../migrations/0001_initial.sql")];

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
        return if tables == 0 { Ok(false) } else { Err(StoreError::Foreign) };
    }
    let newest = sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM _sqlx_migrations");
    let (found, known) = (newest.fetch_one(connection).await?, MIGRATIONS.len() as i64);
    if found > known { Err(StoreError::Newer { found, known }) } else { Ok(found == known && is_wal) }
}

async fn bring_up_to_date(file: &Path, connection: &mut SqliteConnection, shared_lock: fs::File) -> Result<()> {
    if is_up_to_date(connection).await? {
        return Ok(());
    }
    drop(shared_lock);
    let folder = lock_folder(file, fs::File::lock).await?;
    if !is_up_to_date(connection).await? {
        sqlx::query("PRAGMA journal_mode = WAL").execute(&mut *connection).await?;
        let migrations = (1..).zip(MIGRATIONS).map(|(version, text)| {
            Migration::new(version, "judged".into(), MigrationType::Simple, SqlStr::from_static(text), false)
        });
        Migrator::with_migrations(migrations.collect()).run_direct(None, connection, false).await?;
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
