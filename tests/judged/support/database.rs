//! Looks into a judge's database, and fills it faster than the command line can.
//!
//! With `JUDGED_TEST_POSTGRES` set to a server's URL, each judge gets a new database there.

use std::sync::Arc;

use judged::app::App;
use judged::app::submissions::{Receipt, Repeat, SubmitRequest};
use judged::config::Config;
use judged::model::{PublishReason, Timestamp};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection, Row};

use super::Judge;

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(work)
}

/// The first column of each row, as text.
pub fn postgres_sql(url: &str, statement: &str) -> sqlx::Result<Vec<String>> {
    block_on(async {
        let mut connection = PgConnection::connect(url).await?;
        let rows = sqlx::raw_sql(AssertSqlSafe(statement)).fetch_all(&mut connection).await;
        connection.close().await?;
        rows?.iter().map(|row| row.try_get_unchecked(0)).collect()
    })
}

/// A database that is dropped with this value.
pub struct Scratch {
    server: String,
    name: String,
}

impl Scratch {
    pub fn if_asked() -> Option<Self> {
        let scratch = Self {
            server: std::env::var("JUDGED_TEST_POSTGRES").ok()?,
            name: format!("t{}", fastrand::u64(..)),
        };
        postgres_sql(&scratch.server, &format!("CREATE DATABASE {}", scratch.name)).unwrap();
        Some(scratch)
    }

    pub fn url(&self) -> String {
        format!("{}?dbname={}", self.server, self.name)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = postgres_sql(&self.server, &format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}

impl Judge {
    /// For a test of what is particular to SQLite.
    pub fn on_sqlite(self) -> Self {
        Self { postgres: None, ..self }
    }

    pub fn on_postgres(self, url: &str) -> Self {
        Self {
            postgres: Some(url.into()),
            ..self
        }
    }

    /// The first column of each row, as text.
    pub fn try_sql(&self, statement: &str) -> sqlx::Result<Vec<String>> {
        if let Some(url) = &self.postgres {
            return postgres_sql(url, statement);
        }
        block_on(async {
            let options = SqliteConnectOptions::new().filename(self.path("data/judged.db"));
            let mut connection = options
                .busy_timeout(std::time::Duration::from_secs(2))
                .connect()
                .await?;
            let rows = sqlx::query(AssertSqlSafe(statement)).fetch_all(&mut connection).await;
            connection.close().await?;
            rows?.iter().map(|row| row.try_get_unchecked(0)).collect()
        })
    }

    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<String> {
        self.try_sql(statement).unwrap()
    }

    #[track_caller]
    pub fn count(&self, from: &str) -> usize {
        self.sql(&format!("SELECT count(*) FROM {from}"))[0].parse().unwrap()
    }

    pub async fn app(&self) -> Arc<App> {
        let mut config = Config::read(&self.path("config.toml")).unwrap();
        if let Some(url) = self.postgres.clone() {
            config.database = url.try_into().unwrap();
        }
        App::open(config).await.unwrap()
    }

    /// Enqueues the same answers to `small` many times, and returns the ids.
    pub fn flood(&self, user: &str, answers: &str, count: usize) -> Vec<String> {
        block_on(async {
            let app = self.app().await;
            let problem = app
                .catalog
                .settle("small", PublishReason::Noticed)
                .await
                .unwrap()
                .usable()
                .unwrap();
            let user = app.accounts.find_or_add_one(&user.parse().unwrap()).await.unwrap();
            let mut intake = app.submissions.intake(&problem.revision);
            intake.add_content(&answers.as_bytes().into(), "all.txt").unwrap();
            let hand_in = app
                .submissions
                .hand_in(intake, &problem.revision, &Default::default())
                .unwrap();
            let submit = |_| {
                app.submissions.submit(SubmitRequest {
                    user: &user,
                    problem: &problem,
                    round: None,
                    hand_in: hand_in.clone(),
                    received_at: Timestamp::now(),
                    repeat: Repeat::Never,
                    is_limited: false,
                })
            };
            let mut ids = Vec::new();
            for receipt in futures_util::future::join_all((0..count).map(submit)).await {
                let Ok(Receipt::New { summary, .. }) = receipt else {
                    panic!("{receipt:?}")
                };
                ids.push(summary.id.to_string());
            }
            app.operations.close().await;
            ids
        })
    }
}
