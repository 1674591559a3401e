//! What is particular to SQLite.
//!
//! Every call is a round trip to a connection's thread, and a pool adds another on each return.
//! So the writer and the first reader are plain connections, and a pool serves only the overflow.

mod files;
mod format;
mod session;

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::sqlite::{SqliteConnectOptions, SqliteError, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Either, Executor, SqliteConnection, SqlitePool};
use tokio::sync::Mutex;

use super::driver::{Reply, Row};
use super::sql::{FromRow, Sql, Value, sql};
use crate::store::Result;

use files::OpenFiles;
pub use session::Session;

const WORDS: [(&str, &str); 4] = [
    ("{now}", "CAST(unixepoch('subsec') * 1000 AS INTEGER)"),
    ("{among}", "IN ("),
    ("{/among}", ")"),
    ("{skip_locked}", ""),
];

/// How long to wait for another process's write.
const PATIENCE: Duration = Duration::from_secs(120);

// https://sqlite.org/pragma.html#pragma_auto_vacuum
const INCREMENTAL: i64 = 2;
const VACUUM_PAGES: usize = 2048;
const VACUUM_STEP: &str = "PRAGMA incremental_vacuum(2048)";

// https://sqlite.org/rescode.html
const BUSY: i32 = 5;
const NOMEM: i32 = 7;
const IOERR: i32 = 10;
const FULL: i32 = 13;
const CANTOPEN: i32 = 14;

fn primary_code(error: &sqlx::Error) -> Option<i32> {
    let error = error
        .as_database_error()
        .filter(|error| error.try_downcast_ref::<SqliteError>().is_some())?;
    let code: i32 = error.code()?.parse().ok()?;
    Some(code & 0xFF)
}

pub fn is_disk_failure(error: &sqlx::Error) -> bool {
    matches!(primary_code(error), Some(IOERR | FULL))
}

/// Once the database has been opened, these come of a shortage of memory or descriptors.
pub fn is_passing(error: &sqlx::Error) -> bool {
    matches!(primary_code(error), Some(NOMEM | CANTOPEN))
}

pub struct Db {
    files: Arc<OpenFiles>,
    options: SqliteConnectOptions,
    /// Made on first use. There is one, so this process's writers wait in line and not on the lock.
    writer: Arc<Mutex<Option<SqliteConnection>>>,
    reader: Mutex<Option<SqliteConnection>>,
    more_readers: SqlitePool,
}

fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."))
}

/// Runs one statement, or several that are separated by semicolons, stopping at the first failure.
async fn execute<T: FromRow>(connection: &mut SqliteConnection, sql: Sql, reply: &mut Reply<T>) -> Result<()> {
    // SQLite would quietly take a missing value for NULL.
    debug_assert_eq!(sql.text.matches('?').count(), sql.values.len(), "{}", sql.text);
    let query = sqlx::query(AssertSqlSafe(sql.spelled_with(&WORDS)));
    let query = sql.values.into_iter().fold(query, |query, value| match value {
        Value::Integer(value) => query.bind(value),
        Value::Real(value) => query.bind(value),
        Value::Text(value) => query.bind(value),
        Value::Bytes(value) => query.bind(value),
    });
    let mut steps = connection.fetch_many(query);
    while let Some(step) = steps.try_next().await? {
        match step {
            Either::Left(done) => reply.changed.push(done.rows_affected()),
            Either::Right(row) => reply.rows.push(T::from_row(&Row::Sqlite(row))?),
        }
    }
    Ok(())
}

/// SQLite counts every allocation under one lock, which the reading and writing threads then contend for.
fn stop_counting_memory() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: the option takes one int. No connection of this crate exists before `ONCE` has run,
    // and if SQLite has been started by other code, the call is refused and changes nothing.
    ONCE.call_once(|| unsafe {
        libsqlite3_sys::sqlite3_config(libsqlite3_sys::SQLITE_CONFIG_MEMSTATUS, 0);
    });
}

impl Db {
    pub async fn open(file: &Path) -> Result<Self> {
        stop_counting_memory();
        // Whoever can open the database sees every answer.
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o770)
            .create(folder_of(file))?;
        let options = SqliteConnectOptions::new()
            // SQLite would read a relative name that starts with `file:` as a URL.
            .filename(std::path::absolute(file)?)
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(PATIENCE)
            .pragma("journal_size_limit", "67108864")
            // Where `fsync` alone stops at the drive's cache, as on macOS.
            .pragma("fullfsync", "ON")
            .row_buffer_size(256)
            .statement_cache_capacity(512)
            .disable_statement_logging();
        let reader = format::connect_up_to_date(file, &options.clone().create_if_missing(true)).await?;
        let pool = SqlitePoolOptions::new()
            .max_connections(4)
            .acquire_timeout(PATIENCE)
            .acquire_slow_threshold(PATIENCE);
        Ok(Self {
            files: OpenFiles::note(options.get_filename())?.into(),
            more_readers: pool.test_before_acquire(false).connect_lazy_with(options.clone()),
            reader: Mutex::new(Some(reader)),
            writer: Arc::default(),
            options,
        })
    }

    pub async fn read<T: FromRow>(&self, sql: Sql) -> Result<Vec<T>> {
        self.files.must_be_in_place()?;
        let mut reply = Reply::default();
        let mut reader = self.reader.try_lock().ok();
        match reader.as_mut().and_then(|reader| reader.as_mut()) {
            Some(connection) => execute(connection, sql, &mut reply).await?,
            None => execute(&mut *self.more_readers.acquire().await?, sql, &mut reply).await?,
        }
        Ok(reply.rows)
    }

    pub async fn session(&self) -> Result<Session> {
        let mut writer = self.writer.clone().lock_owned().await;
        self.files.must_be_in_place()?;
        if writer.is_none() {
            // SQLite's own waiting backs off to 100 ms, and then rarely wins against a busy worker.
            *writer = Some(self.options.clone().pragma("busy_timeout", "3").connect().await?);
        }
        Ok(Session::new(writer, self.files.clone()))
    }

    /// Whether the log has been left alone for a while, which is far cheaper to learn than any row.
    pub fn seems_unchanged(&self) -> bool {
        let written = fs::metadata(&self.files.log.path).and_then(|log| log.modified());
        written.is_ok_and(|written| written.elapsed().is_ok_and(|age| age > Duration::from_millis(100)))
    }

    /// A connection that keeps every writer out for as long as it lasts.
    pub async fn hold_still(&self) -> Result<SqliteConnection> {
        let mut connection = self.options.clone().row_buffer_size(4).connect().await?;
        connection.execute("BEGIN IMMEDIATE").await?;
        Ok(connection)
    }

    pub async fn backup(&self, file: &Path) -> Result<()> {
        let folder = folder_of(file);
        let copy = tempfile::NamedTempFile::new_in(folder)?;
        let name = std::path::absolute(copy.path())?.to_string_lossy().into_owned();
        sqlx::query("VACUUM INTO ?")
            .bind(name)
            .execute(&self.more_readers)
            .await?;
        copy.as_file().sync_all()?;
        copy.persist_noclobber(file).map_err(std::io::Error::from)?;
        Ok(fs::File::open(folder)?.sync_all()?)
    }

    /// Gives free pages back to the disk, a few at a time with a `pause` between. A file that format 1 made has
    /// to be written anew for that, once, which keeps writers out. Says whether it could.
    pub async fn shrink(&self, may_rewrite: bool, pause: Duration) -> Result<bool> {
        let number = async |pragma| Result::Ok(self.read::<i64>(sql!(pragma)).await?.pop().unwrap_or(0));
        let free_pages = number("PRAGMA freelist_count").await?;
        if number("PRAGMA auto_vacuum").await? == INCREMENTAL {
            for _ in (0..free_pages).step_by(VACUUM_PAGES) {
                let session = self.session().await?;
                session.commit(vec![sql!(VACUUM_STEP)]).await?;
                tokio::time::sleep(pause).await;
            }
        } else if free_pages > 0 && may_rewrite {
            self.more_readers
                .execute("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
                .await?;
        } else {
            return Ok(free_pages == 0);
        }
        // The file shrinks once the log has been written back. What readers hold up now, a later commit does.
        self.more_readers.execute("PRAGMA wal_checkpoint(PASSIVE)").await?;
        Ok(true)
    }

    pub async fn close(&self) {
        self.more_readers.close().await;
        for connection in [&self.reader, &self.writer] {
            if let Some(connection) = connection.lock().await.take() {
                // All is committed already, and the next process tidies up whatever this cannot.
                let _ = connection.close().await;
            }
        }
    }
}
