//! Looks into a judge's database, and fills it faster than the command line can.

use std::sync::Arc;

use judged::config::Config;
use judged::service::{HandIn, Service};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection};

use super::Judge;

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

impl Judge {
    /// The first column of each row, as text.
    pub fn try_sql(&self, statement: &str) -> sqlx::Result<Vec<String>> {
        block_on(async {
            let options = SqliteConnectOptions::new().filename(self.path("data/judged.db"));
            let mut connection = options.busy_timeout(std::time::Duration::from_secs(2)).connect().await?;
            let rows = sqlx::query(AssertSqlSafe(statement)).fetch_all(&mut connection).await;
            connection.close().await?;
            rows?.iter().map(|row| sqlx::Row::try_get_unchecked(row, 0)).collect()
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

    pub async fn service(&self) -> Arc<Service> {
        Service::open(Config::read(&self.path("config.toml")).unwrap()).await.unwrap()
    }

    /// Enqueues the same answers to `small` many times, and returns the ids.
    pub fn flood(&self, user: &str, answers: &str, count: usize) -> Vec<String> {
        block_on(async {
            let service = self.service().await;
            let revision = service.problem("small").await.unwrap().revision;
            let prepare = |_| {
                let mut hand_in = HandIn::new(&service.config, user.parse().unwrap());
                hand_in.intake.add_bytes(answers.as_bytes(), "all.txt").unwrap();
                hand_in.prepare(&revision).unwrap().submission
            };
            let submissions: Vec<_> = (0..count).map(prepare).collect();
            let ids = submissions.iter().map(|submission| submission.id.to_string()).collect();
            service.store.enqueue(submissions).await.unwrap();
            service.store.close().await;
            ids
        })
    }
}
