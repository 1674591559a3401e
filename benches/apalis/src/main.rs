//! `apalis-peer drain|latency DATABASE COUNT` times tuned apalis on empty jobs, and prints seconds:
//! for the whole drain, or for each job from enqueueing until its result is stored.

use std::time::{Duration, Instant};

use apalis::prelude::*;
use apalis_sqlite::{Config, SqlitePool, SqliteStorage};
use futures::StreamExt;

const BATCH: usize = 1000;

async fn nothing(_: u64) -> Result<(), BoxDynError> {
    Ok(())
}

async fn until_done(observer: &SqlitePool, jobs: u64, pause: Duration) -> Result<(), BoxDynError> {
    let done = || sqlx::query_scalar::<_, u64>("SELECT count(*) FROM Jobs WHERE status = 'Done'").fetch_one(observer);
    while done().await? < jobs {
        // The runtime's timer ticks only once a millisecond.
        std::thread::sleep(pause);
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), BoxDynError> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [mode, file, count] = &arguments[..] else { return Err("usage: drain|latency DATABASE COUNT".into()) };
    let (url, count) = (format!("sqlite://{file}?mode=rwc"), count.parse()?);

    let (hooked, listener) = SqliteStorage::connect_with_callback(&url)?;
    let pool = hooked.options().clone().max_connections(1).connect(&url).await?;
    SqliteStorage::setup(&pool).await?;
    // Its set-up turns durability off, and acknowledging scans through this index.
    sqlx::raw_sql("PRAGMA synchronous = FULL; DROP INDEX LIdx").execute(&pool).await?;
    let observer = SqlitePool::connect(&url).await?;

    let config = Config::default().queue("jobs").batch_size(BATCH).lock_tasks(false);
    let mut storage = SqliteStorage::<u64>::new(&pool).with_config(config);
    let strategy = Strategy::new().stream(listener.ready_chunks(BATCH)).interval(Duration::from_millis(100));
    let worker = WorkerBuilder::new("peer").backend(storage.clone().poll_with_strategy(strategy)).build(nothing);

    if mode == "drain" {
        storage.push_bulk((0..count).collect()).await?;
        let started = Instant::now();
        tokio::spawn(worker.run());
        until_done(&observer, count, Duration::from_millis(10)).await?;
        println!("{}", started.elapsed().as_secs_f64());
    } else {
        tokio::spawn(worker.run());
        for job in 1..=count {
            tokio::time::sleep(Duration::from_millis(15 + job % 11)).await;
            let started = Instant::now();
            storage.push(job).await?;
            until_done(&observer, job, Duration::from_micros(100)).await?;
            println!("{}", started.elapsed().as_secs_f64());
        }
    }
    Ok(())
}
