//! What is particular to PostgreSQL.
//!
//! Writers run side by side here. Advisory locks keep apart those that must be: see [`Access`].

mod connections;
pub mod copy;
mod format;
mod listen;

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Either, Executor, PgConnection};

use super::driver::{Access, Reply, Row};
use super::sql::{FromRow, Sql, Value, sql};
use crate::store::{Lane, Result};
use connections::{Connections, Loan};

const WORDS: [(&str, &str); 4] = [
    (
        "{now}",
        "CAST(date_part('epoch', statement_timestamp()) * 1000 AS BIGINT)",
    ),
    // An array is worked out once, before the rest. With `IN`, a `LIMIT` may be applied again for each row.
    ("{among}", "= ANY (ARRAY("),
    ("{/among}", "))"),
    ("{skip_locked}", "FOR UPDATE SKIP LOCKED"),
];

/// Sending more than this may take longer than a transaction is allowed to stand idle.
const SLOW_BYTES: usize = 1 << 20;

/// The class of its error, from https://www.postgresql.org/docs/current/errcodes-appendix.html
fn has_code(error: &sqlx::Error, starts: &[&str]) -> bool {
    let code = error
        .as_database_error()
        .and_then(|error| error.try_downcast_ref::<sqlx::postgres::PgDatabaseError>());
    code.is_some_and(|error| starts.iter().any(|start| error.code().starts_with(start)))
}

pub fn is_disk_failure(error: &sqlx::Error) -> bool {
    has_code(error, &["53100", "58030"])
}

/// The connection, a deadlock, resources, a shutdown, a standby, or a login that may be mended.
pub fn is_passing(error: &sqlx::Error) -> bool {
    has_code(error, &["08", "40", "53", "57", "25006", "25P03", "55P03", "28"])
}

/// PostgreSQL's text cannot hold a NUL, which a compiler's message may.
fn without_nul(text: String) -> String {
    if text.contains('\0') {
        text.replace('\0', "\u{fffd}")
    } else {
        text
    }
}

fn spell(sql: &Sql) -> String {
    let text = sql.spelled_with(&WORDS);
    let mut parts = text.split('?');
    let mut numbered = parts.next().unwrap_or_default().to_owned();
    for (number, part) in (1..).zip(parts) {
        let _ = write!(numbered, "${number}{part}");
    }
    numbered
}

async fn execute<T: FromRow>(connection: &mut PgConnection, sql: Sql, reply: &mut Reply<T>) -> Result<()> {
    let query = sqlx::query(AssertSqlSafe(spell(&sql)));
    let query = sql.values.into_iter().fold(query, |query, value| match value {
        Value::Integer(value) => query.bind(value),
        Value::Real(value) => query.bind(value),
        Value::Text(value) => query.bind(value.map(without_nul)),
        Value::Bytes(value) => query.bind(value),
    });
    let mut steps = connection.fetch_many(query);
    while let Some(step) = steps.try_next().await? {
        match step {
            Either::Left(done) => reply.changed.push(done.rows_affected()),
            Either::Right(row) => reply.rows.push(T::from_row(&Row::Postgres(row))?),
        }
    }
    Ok(())
}

/// Runs statements that have no values, in one round trip.
async fn script(connection: &mut PgConnection, text: String) -> Result<()> {
    Ok(connection.execute(AssertSqlSafe(text)).await.map(drop)?)
}

pub struct Db(Arc<Connections>);

impl Db {
    pub async fn open(options: &PgConnectOptions) -> Result<Self> {
        let name = options.get_application_name().unwrap_or("judged").to_owned();
        let options = options.clone().application_name(&name).statement_cache_capacity(256);
        let connections = Connections::new(options.disable_statement_logging());
        let mut loan = connections.borrow(Access::Rows).await?;
        loan.attend(format::bring_up_to_date).await?;
        loan.give_back();
        Ok(Self(connections))
    }

    pub async fn read<T: FromRow>(&self, sql: Sql, access: Access) -> Result<Vec<T>> {
        let mut loan = self.0.borrow(access).await?;
        let mut reply = Reply::default();
        loan.attend(|connection| execute(connection, sql, &mut reply)).await?;
        loan.give_back();
        Ok(reply.rows)
    }

    pub async fn session(&self, access: Access) -> Result<Session> {
        Ok(Session {
            loan: self.0.borrow(access).await?,
            access,
            is_open: false,
        })
    }

    /// Waits until the transactions that may be recording judgings at this moment have ended.
    pub async fn outlast_recorders(&self) -> Result<()> {
        let holders = || {
            self.read::<String>(
                sql!(
                    "SELECT virtualtransaction FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid = 2612
                 AND objid = 1 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
                ),
                Access::Rows,
            )
        };
        let mut left = holders().await?;
        let mut pause = Duration::from_millis(1);
        while !left.is_empty() {
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(200));
            let now = holders().await?;
            left.retain(|holder| now.contains(holder));
        }
        Ok(())
    }

    pub async fn close(&self) {
        self.0.close().await;
    }
}

pub struct Session {
    loan: Loan,
    access: Access,
    is_open: bool,
}

impl Session {
    pub async fn send<T: FromRow>(&mut self, statements: Vec<Sql>) -> Result<Reply<T>> {
        let mut preamble = match self.access {
            _ if self.is_open => "",
            Access::Rows | Access::Queue | Access::Heartbeat => "BEGIN;",
            Access::Verdicts => "BEGIN; SELECT pg_advisory_xact_lock_shared(2612, 1);",
            Access::Intake => "BEGIN; SELECT pg_advisory_xact_lock_shared(2612, 1), pg_advisory_xact_lock(2612, 2);",
            Access::Alone => "BEGIN; SELECT pg_advisory_xact_lock(2612, 1);",
        }
        .to_owned();
        self.is_open = true;
        if statements.iter().any(|sql| sql.bytes() > SLOW_BYTES) {
            preamble += "SET LOCAL idle_in_transaction_session_timeout = '10min'";
        }
        let mut reply = Reply::default();
        let replies = &mut reply;
        let run = |connection| async move {
            let connection: &mut PgConnection = connection;
            if !preamble.is_empty() {
                script(connection, preamble).await?;
            }
            for sql in statements {
                execute(connection, sql, replies).await?;
            }
            Ok(())
        };
        self.loan.attend(run).await?;
        Ok(reply)
    }

    pub async fn commit(mut self, statements: Vec<Sql>, news: &[Lane]) -> Result<u64> {
        // A lone statement is a transaction as it stands.
        let is_lone = !self.is_open
            && matches!(self.access, Access::Rows | Access::Queue)
            && matches!(&statements[..], [only] if only.bytes() <= SLOW_BYTES);
        self.is_open |= is_lone;
        let mut ending = if is_lone { "" } else { "COMMIT;" }.to_owned();
        let reply = self.send::<i64>(statements).await?;
        // A transaction that notifies commits under a lock that all others share, so this comes after.
        ending.extend(news.iter().map(|&lane| listen::announcement(lane)));
        if !ending.is_empty() {
            self.loan.attend(|connection| script(connection, ending)).await?;
        }
        self.loan.give_back();
        Ok(reply.changed.last().copied().unwrap_or(0))
    }
}
