//! `apalis-peer drain|latency DATABASE COUNT` times tuned apalis on empty jobs, and prints seconds:
//! for the whole drain, or for each job from enqueueing until its result is stored.
//! DATABASE is a SQLite file or a `postgres://` URL.

use std::time::{Duration, Instant};

use apalis::prelude::*;
use apalis_postgres::{PgPool, PostgresStorage};
use apalis_sqlite::{SqlitePool, SqliteStorage};
use futures::StreamExt;

const BATCH: usize = 1000;
const POLL: Duration = Duration::from_millis(100);

async fn nothing(_: u64) -> Result<(), BoxDynError> {
    Ok(())
}

/// The two back ends have the same methods, and few traits in common.
macro_rules! race {
    ($mode:expr, $count:expr, $storage:expr, $backend:expr, $observer:expr, $table:literal) => {{
        let worker = WorkerBuilder::new("peer").backend($backend).build(nothing);
        let until_done = async |jobs: u64, pause: Duration| {
            let query = concat!("SELECT count(*) FROM ", $table, " WHERE status = 'Done'");
            while sqlx::query_scalar::<_, i64>(query).fetch_one(&$observer).await? < jobs as i64 {
                // The runtime's timer ticks only once a millisecond.
                std::thread::sleep(pause);
            }
            Ok::<_, BoxDynError>(())
        };
        if $mode == "drain" {
            $storage.push_bulk((0..$count).collect()).await?;
            let started = Instant::now();
            tokio::spawn(worker.run());
            until_done($count, Duration::from_millis(10)).await?;
            println!("{}", started.elapsed().as_secs_f64());
        } else {
            tokio::spawn(worker.run());
            for job in 1..=$count {
                tokio::time::sleep(Duration::from_millis(15 + job % 11)).await;
                let started = Instant::now();
                $storage.push(job).await?;
                until_done(job, Duration::from_micros(100)).await?;
                println!("{}", started.elapsed().as_secs_f64());
            }
        }
        Ok(())
    }};
}

async fn on_sqlite(mode: &str, file: &str, count: u64) -> Result<(), BoxDynError> {
    let url = format!("sqlite://{file}?mode=rwc");
    let (hooked, listener) = SqliteStorage::connect_with_callback(&url)?;
    let pool = hooked.options().clone().max_connections(1).connect(&url).await?;
    SqliteStorage::setup(&pool).await?;
    // Its set-up turns durability off, and acknowledging scans through this index.
    sqlx::raw_sql("PRAGMA synchronous = FULL; DROP INDEX LIdx")
        .execute(&pool)
        .await?;
    let observer = SqlitePool::connect(&url).await?;
    let config = apalis_sqlite::Config::default()
        .queue("jobs")
        .batch_size(BATCH)
        .lock_tasks(false);
    let mut storage = SqliteStorage::<u64>::new(&pool).with_config(config);
    let strategy = Strategy::new().stream(listener.ready_chunks(BATCH)).interval(POLL);
    race!(
        mode,
        count,
        storage,
        storage.clone().poll_with_strategy(strategy),
        observer,
        "Jobs"
    )
}

async fn on_postgres(mode: &str, url: &str, count: u64) -> Result<(), BoxDynError> {
    let (pool, observer) = (PgPool::connect(url).await?, PgPool::connect(url).await?);
    PostgresStorage::setup(&pool).await?;
    let config = apalis_postgres::Config::default()
        .queue("jobs")
        .batch_size(BATCH)
        .lock_tasks(false);
    let mut storage = PostgresStorage::<u64>::new(&pool).with_config(config);
    let backend = storage
        .clone()
        .with_pubsub()
        .poll_with_strategy(Strategy::new().interval(POLL));
    race!(mode, count, storage, backend, observer, "apalis.jobs")
}

#[tokio::main]
async fn main() -> Result<(), BoxDynError> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [mode, url, count] if url.starts_with("postgres") => on_postgres(mode, url, count.parse()?).await,
        [mode, file, count] => on_sqlite(mode, file, count.parse()?).await,
        _ => Err("usage: drain|latency DATABASE COUNT".into()),
    }
}
