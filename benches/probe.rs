//! The parts of the benchmarks that must run inside a process. `benches/run.py` drives this.

use std::hint::black_box;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use judged::compare::Comparison;
use judged::config::Config;
use judged::problem::Revision;
use judged::reference::{Recipe, Reference, hdu2612::FindAWay};
use judged::service::{HandIn, Service};
use judged::store::NewSubmission;
use judged::worker;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["maps", shape, size, count, seed] => maps(shape, size, count.parse()?, seed.parse()?),
        ["compare", expected, found, flags] => {
            compare(&std::fs::read(expected)?, &std::fs::read(found)?, flags.parse()?)
        }
        ["fill", problem, count] => tokio::runtime::Runtime::new()?.block_on(fill(problem, count.parse()?)),
        ["latency", problem, count] => tokio::runtime::Runtime::new()?.block_on(latency(problem, count.parse()?)),
        _ => Err("this is a part of `python3 benches/run.py`; see docs/performance.md".into()),
    }
}

fn maps(shape: &str, size: &str, count: u64, seed: u64) -> Result {
    let recipe = Recipe { shape: Some(shape.into()), size: Some(size.into()) };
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

/// Makes submissions with a file for each test. No two have the same contents, and one in five is wrong.
struct Class {
    service: Arc<Service>,
    revision: Arc<Revision>,
    right: NewSubmission,
}

impl Class {
    async fn open(problem: &str) -> Result<Self> {
        let service = Service::open(Config::load(None)?).await?;
        let revision = service.problem(problem).await?.revision;
        let mut hand_in = HandIn::new(&service.config, "student".parse()?);
        for test in &revision.problem.tests {
            let (_, data) = service.test_data(&revision, &test.name).await?;
            hand_in.intake.add_bytes(&data.expected, &format!("{}.out", test.name))?;
        }
        Ok(Self { right: hand_in.prepare(&revision)?.submission, service, revision })
    }

    fn submission(&self, number: usize) -> Result<NewSubmission> {
        let mut submission = self.right.clone();
        submission.id = judged::model::SubmissionId::fresh();
        submission.user = format!("student{}", number % 1000).parse()?;
        let mut ending: Vec<_> = (0..21).map(|bit| if number >> bit & 1 == 0 { b' ' } else { b'\n' }).collect();
        ending.extend(number.is_multiple_of(5).then_some(b'7'));
        submission.layout[self.revision.problem.tests.len() - 1].1 += ending.len();
        submission.contents.extend(ending);
        Ok(submission)
    }
}

async fn fill(problem: &str, count: usize) -> Result {
    let class = Class::open(problem).await?;
    for first in (0..count).step_by(5000) {
        let batch = (first..count.min(first + 5000)).map(|number| class.submission(number));
        class.service.store.enqueue(batch.collect::<Result<_>>()?).await?;
    }
    class.service.store.close().await;
    Ok(())
}

/// Prints the seconds from enqueueing until the verdict is stored, with an idle worker in this process.
async fn latency(problem: &str, count: usize) -> Result {
    let class = Class::open(problem).await?;
    tokio::spawn(worker::run(class.service.clone(), worker::Options::default(), Default::default()));
    let mut recorded = class.service.store.recorded();
    for number in 0..count {
        tokio::time::sleep(Duration::from_millis(15 + number as u64 % 11)).await;
        let submission = class.submission(number)?;
        let started = Instant::now();
        class.service.store.enqueue(vec![submission]).await?;
        recorded.changed().await?;
        println!("{}", started.elapsed().as_secs_f64());
    }
    Ok(())
}
