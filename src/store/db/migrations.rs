//! The stored format. The tables are written once, and each database adds what is its own.

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, SqlSafeStr};

use crate::store::{Result, StoreError};

pub struct Step {
    /// In SQLite's words.
    pub tables: &'static str,
    pub sqlite: &'static str,
    pub postgres: &'static str,
}

/// The format version of a database is how many of these it has had.
const STEPS: &[Step] = &[
    Step {
        tables: include_str!("../../../migrations/0001_tables.sql"),
        sqlite: include_str!("../../../migrations/0001_sqlite.sql"),
        postgres: include_str!("../../../migrations/0001_postgres.sql"),
    },
    Step {
        tables: include_str!("../../../migrations/0002_tables.sql"),
        sqlite: include_str!("../../../migrations/0002_sqlite.sql"),
        postgres: include_str!("../../../migrations/0002_postgres.sql"),
    },
];

pub const VERSION_QUERY: &str = "SELECT coalesce(max(version), 0) FROM _sqlx_migrations";

/// Whether a database of format `found` needs no migrating. One that is newer is refused.
pub fn is_current(found: i64) -> Result<bool> {
    let known = STEPS.len() as i64;
    if found > known {
        Err(StoreError::Newer { found, known })
    } else {
        Ok(found == known)
    }
}

pub fn migrator(script: impl Fn(&Step) -> String) -> Migrator {
    let migration = |(version, step)| {
        let script = AssertSqlSafe(script(step)).into_sql_str();
        Migration::new(version, "judged".into(), MigrationType::Simple, script, false)
    };
    Migrator::with_migrations((1..).zip(STEPS).map(migration).collect())
}
