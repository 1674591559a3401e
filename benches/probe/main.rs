//! The parts of the benchmarks that must run inside a process. `benches/run.py` drives this.

mod http;
mod queue;

use std::hint::black_box;
use std::io::Write;
use std::time::Instant;

use judged::compare::Comparison;
use judged::reference::{Recipe, Reference, hdu2612::FindAWay};
use tokio::runtime::{Builder, Runtime};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Result {
    judged::statement::become_renderer_if_asked();
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let one_thread = || Builder::new_current_thread().enable_all().build();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["maps", shape, size, count, seed] => maps(shape, size, count.parse()?, seed.parse()?),
        ["compare", expected, found, flags] => {
            compare(&std::fs::read(expected)?, &std::fs::read(found)?, flags.parse()?)
        }
        ["fill", problem, count] => Runtime::new()?.block_on(queue::fill(problem, count.parse()?)),
        ["fill-round", problem, round, count, share, seed] => Runtime::new()?.block_on(queue::fill_round(
            problem,
            round,
            count.parse()?,
            share.parse()?,
            seed.parse()?,
        )),
        ["latency", problem, count] => Runtime::new()?.block_on(queue::latency(problem, count.parse()?)),
        ["busy", problem, workers, ms] => Runtime::new()?.block_on(queue::busy(problem, workers.parse()?, ms.parse()?)),
        ["post", address, tokens, count] => one_thread()?.block_on(http::post(address, tokens, count.parse()?)),
        ["listen", address, tokens] => one_thread()?.block_on(http::listen(address, tokens)),
        ["watch", address, tokens, round, label] => one_thread()?.block_on(http::watch(address, tokens, round, label)),
        _ => Err("this is a part of `python3 benches/run.py`; see docs/performance.md".into()),
    }
}

fn maps(shape: &str, size: &str, count: u64, seed: u64) -> Result {
    let recipe = Recipe {
        shape: Some(shape.into()),
        size: Some(size.into()),
    };
    let mut out = std::io::BufWriter::new(std::io::stdout());
    (seed..seed + count).try_for_each(|seed| Ok(out.write_all(&FindAWay.generate(&recipe, seed)?.input)?))
}

/// Prints the seconds that each of five comparisons takes.
fn compare(expected: &[u8], found: &[u8], comparison: Comparison) -> Result {
    for _ in 0..5 {
        let started = Instant::now();
        assert!(comparison.check(black_box(expected), black_box(found)).is_ok());
        println!("{}", started.elapsed().as_secs_f64());
    }
    Ok(())
}
