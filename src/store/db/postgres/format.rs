//! Makes or migrates the tables, and refuses a database that this release must not touch.

use sqlx::PgConnection;

use crate::store::db::migrations::{self, Step};
use crate::store::{Result, StoreError};

/// SQLite's words for tables, and PostgreSQL's. Text is ordered by its bytes in both.
const WORDS: [(&str, &str); 6] = [
    (" INTEGER", " BIGINT"),
    (" REAL", " DOUBLE PRECISION"),
    (" BLOB", " BYTEA"),
    (" TEXT", " TEXT COLLATE \"C\""),
    (", WITHOUT ROWID", ""),
    (" STRICT", ""),
];

fn script(step: &Step) -> String {
    WORDS
        .iter()
        .fold(step.tables.to_owned(), |text, (from, to)| text.replace(from, to))
        + step.postgres
}

pub async fn bring_up_to_date(connection: &mut PgConnection) -> Result<()> {
    let (names, encoding): (Vec<String>, String) = sqlx::query_as(
        "SELECT ARRAY(SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()),
                current_setting('server_encoding')",
    )
    .fetch_one(&mut *connection)
    .await?;
    let has = |table: &str| names.iter().any(|name| name == table);
    if encoding != "UTF8" {
        return Err(StoreError::Encoding(encoding));
    } else if !has("judgings") && names.iter().any(|name| name != "_sqlx_migrations") {
        return Err(StoreError::Foreign);
    } else if has("_sqlx_migrations")
        && migrations::is_current(
            sqlx::query_scalar(migrations::VERSION_QUERY)
                .fetch_one(&mut *connection)
                .await?,
        )?
    {
        return Ok(());
    }
    // sqlx holds a lock meanwhile, so processes may start together.
    Ok(migrations::migrator(script).run_direct(None, connection, false).await?)
}
