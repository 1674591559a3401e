//! What is particular to SQLite: opening, migrating, taking the write lock, and backing up.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::{Duration, Instant};

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqlStr, Sqlite, SqliteConnection, SqlitePool, Transaction};

use super::{Result, StoreError};

pub const NOW: &str = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";

/// The format version of a database is how many of these it has had.
const MIGRATIONS: &[&str] = &[include_str!("../../migrations/0001_initial.sql")];

/// How long to wait for another process's write.
const PATIENCE: Duration = Duration::from_secs(120);

// https://sqlite.org/rescode.html
const BUSY: i32 = 5;
const IOERR: i32 = 10;
const FULL: i32 = 13;

fn primary_code(error: &sqlx::Error) -> Option<i32> {
    let code: i32 = error.as_database_error()?.code()?.parse().ok()?;
    Some(code & 0xFF)
}

pub fn is_disk_failure(error: &sqlx::Error) -> bool {
    matches!(primary_code(error), Some(IOERR | FULL))
}

/// One connection writes, so that this process's own writers wait in line and not on the lock.
pub struct Pools {
    writer: SqlitePool,
    pub readers: SqlitePool,
}

fn pool(connections: u32, options: SqliteConnectOptions) -> SqlitePool {
    SqlitePoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(2 * PATIENCE)
        .acquire_slow_threshold(2 * PATIENCE)
        .test_before_acquire(false)
        .idle_timeout(None)
        .max_lifetime(None)
        .connect_lazy_with(options)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

async fn format_of(connection: &mut SqliteConnection) -> Result<i64> {
    let tables: Vec<String> =
        sqlx::query_scalar("SELECT name FROM sqlite_schema WHERE type = 'table'").fetch_all(&mut *connection).await?;
    if !tables.iter().any(|table| table == "_sqlx_migrations") {
        return if tables.is_empty() { Ok(0) } else { Err(StoreError::Foreign) };
    }
    let newest = sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM _sqlx_migrations");
    let (found, known) = (newest.fetch_one(&mut *connection).await?, MIGRATIONS.len() as i64);
    if found > known { Err(StoreError::Newer { found, known }) } else { Ok(found) }
}

async fn lock_folder(file: &Path, lock: fn(&fs::File) -> std::io::Result<()>) -> Result<fs::File> {
    let folder = fs::File::open(folder_of(file))?;
    let locked = tokio::task::spawn_blocking(move || lock(&folder).map(|()| folder));
    Ok(locked.await.map_err(std::io::Error::other)??)
}

impl Pools {
    pub async fn open(file: &Path) -> Result<Self> {
        // Whoever can open the database sees every answer.
        fs::DirBuilder::new().recursive(true).mode(0o770).create(folder_of(file))?;
        let options = SqliteConnectOptions::new()
            // SQLite would read a relative name that starts with `file:` as a URL.
            .filename(std::path::absolute(file)?)
            .create_if_missing(true)
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(PATIENCE)
            .pragma("journal_size_limit", "67108864")
            // Where `fsync` alone stops at the drive's cache, as on macOS.
            .pragma("fullfsync", "ON")
            .row_buffer_size(256)
            .disable_statement_logging();
        let pools = Self {
            // SQLite's own waiting backs off to 100 ms, and then rarely wins against a busy worker.
            writer: pool(1, options.clone().pragma("busy_timeout", "3")),
            readers: pool(4, options.clone()),
        };
        if let Err(error) = pools.bring_up_to_date(file, &options).await {
            pools.close().await;
            return Err(error);
        }
        Ok(pools)
    }

    async fn is_up_to_date(&self) -> Result<bool> {
        let mut connection = self.readers.acquire().await?;
        let is_current = format_of(&mut connection).await? == MIGRATIONS.len() as i64;
        let mode: String = sqlx::query_scalar("PRAGMA journal_mode").fetch_one(&mut *connection).await?;
        // Dropping would return it in the background, and the next query would open another.
        connection.return_to_pool().await;
        Ok(is_current && mode == "wal")
    }

    async fn bring_up_to_date(&self, file: &Path, options: &SqliteConnectOptions) -> Result<()> {
        // sqlx's migration lock does nothing on SQLite, and changing to WAL does not wait for
        // readers. The folder is locked, since closing any handle on the file drops SQLite's locks.
        let shared = lock_folder(file, fs::File::lock_shared).await?;
        if self.is_up_to_date().await? {
            return Ok(());
        }
        drop(shared);
        let lock = lock_folder(file, fs::File::lock).await?;
        if self.is_up_to_date().await? {
            return Ok(());
        }
        let mut connection = options.connect().await?;
        sqlx::query("PRAGMA journal_mode = WAL").execute(&mut connection).await?;
        let migrations = (1..).zip(MIGRATIONS).map(|(version, text)| {
            Migration::new(version, "judged".into(), MigrationType::Simple, SqlStr::from_static(text), false)
        });
        Migrator::with_migrations(migrations.collect()).run_direct(None, &mut connection, false).await?;
        connection.close().await?;
        Ok(lock.sync_all()?)
    }

    pub async fn begin(&self) -> Result<Transaction<'static, Sqlite>> {
        let started = Instant::now();
        loop {
            match self.writer.begin_with("BEGIN IMMEDIATE").await {
                Err(error) if primary_code(&error) == Some(BUSY) => {
                    if started.elapsed() > PATIENCE {
                        return Err(StoreError::Stuck(PATIENCE.as_secs()));
                    }
                }
                begun => return Ok(begun?),
            }
        }
    }

    pub async fn backup(&self, file: &Path) -> Result<()> {
        let folder = folder_of(file);
        let copy = tempfile::NamedTempFile::new_in(folder)?;
        let name = std::path::absolute(copy.path())?.to_string_lossy().into_owned();
        sqlx::query("VACUUM INTO ?").bind(name).execute(&self.readers).await?;
        copy.as_file().sync_all()?;
        copy.persist_noclobber(file).map_err(std::io::Error::from)?;
        Ok(fs::File::open(folder)?.sync_all()?)
    }

    pub async fn close(&self) {
        self.writer.close().await;
        self.readers.close().await;
    }
}
