//! Makes or migrates a database file, and refuses one that this release must not touch.

use std::fs;
use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, SqliteConnection};

use super::folder_of;
use crate::store::Result;
use crate::store::db::migrations;

/// sqlx's migration lock does nothing on SQLite, and changing to WAL does not wait for readers.
/// It is the folder that is locked, since closing any handle on the file drops SQLite's own locks.
async fn lock_folder(file: &Path, lock: fn(&fs::File) -> std::io::Result<()>) -> Result<fs::File> {
    let folder = fs::File::open(folder_of(file))?;
    let locked = tokio::task::spawn_blocking(move || lock(&folder).map(|()| folder));
    Ok(locked.await.map_err(std::io::Error::other)??)
}

async fn is_up_to_date(connection: &mut SqliteConnection) -> Result<bool> {
    let tables = sqlx::query_scalar("SELECT name FROM sqlite_schema WHERE type = 'table'");
    let tables: Vec<String> = tables.fetch_all(&mut *connection).await?;
    let mut applied = Vec::new();
    if tables.iter().any(|table| table == migrations::TABLE) {
        applied = sqlx::query_as(migrations::APPLIED_QUERY)
            .fetch_all(&mut *connection)
            .await?;
    }
    let mode: String = sqlx::query_scalar("PRAGMA journal_mode").fetch_one(connection).await?;
    Ok(migrations::is_current(&tables, &applied)? && mode == "wal")
}

async fn bring_up_to_date(file: &Path, connection: &mut SqliteConnection, shared_lock: fs::File) -> Result<()> {
    if is_up_to_date(connection).await? {
        return Ok(());
    }
    drop(shared_lock);
    let folder = lock_folder(file, fs::File::lock).await?;
    if !is_up_to_date(connection).await? {
        // The first takes effect only in a new file.
        sqlx::query("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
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
