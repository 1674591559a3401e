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

/// What judged calls each of its migrations. Other programs that use sqlx keep theirs in the same table.
const DESCRIPTION: &str = "judged";

pub const TABLE: &str = "_sqlx_migrations";
/// It gives each [`Applied`].
pub const APPLIED_QUERY: &str = "SELECT version, description FROM _sqlx_migrations";

/// A migration's version and description.
pub type Applied = (i64, String);

/// Whether a database with these tables needs no migrating. A newer one is refused, and so is another program's.
pub fn is_current(tables: &[String], applied: &[Applied]) -> Result<bool> {
    let known = STEPS.len() as i64;
    let found = applied.iter().map(|(version, _)| *version).max();
    let has_foreign_tables = found.is_none() && tables.iter().any(|table| table != TABLE);
    if has_foreign_tables || applied.iter().any(|(_, description)| description != DESCRIPTION) {
        return Err(StoreError::Foreign);
    }
    match found {
        Some(found) if found > known => Err(StoreError::Newer { found, known }),
        _ => Ok(found == Some(known)),
    }
}

pub fn migrator(script: impl Fn(&Step) -> String) -> Migrator {
    let migration = |(version, step)| {
        let script = AssertSqlSafe(script(step)).into_sql_str();
        Migration::new(version, DESCRIPTION.into(), MigrationType::Simple, script, false)
    };
    Migrator::with_migrations((1..).zip(STEPS).map(migration).collect())
}
