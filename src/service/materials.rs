//! A problem's contents and expected outputs, and lending them to a [`Grader`].
//!
//! The reference runs once on each input, and its output and time are stored.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use hashlink::LruCache;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{Error, Result, Service, off_thread};
use crate::grade::{self, GradeError, Grader, Materials};
use crate::model::{ContentHash, micros};
use crate::problem::{Contents, Problem, Solver, Test};
use crate::store::ReferenceRun;

const CACHE_BYTES: usize = 256 << 20;
/// What an entry costs beyond its contents.
const ENTRY_BYTES: usize = 256;

type Bytes = Arc<Vec<u8>>;

pub struct Cache {
    /// The contents used last, up to [`CACHE_BYTES`], and their total cost.
    kept: Mutex<(LruCache<ContentHash, Bytes>, usize)>,
    /// Slots that want the same contents wait for one of them to load it.
    loading: Mutex<HashMap<ContentHash, Weak<tokio::sync::OnceCell<Bytes>>>>,
}

impl Default for Cache {
    fn default() -> Self {
        Self { kept: Mutex::new((LruCache::new_unbounded(), 0)), loading: Mutex::default() }
    }
}

impl Cache {
    async fn get(&self, key: ContentHash, load: impl Future<Output = Result<Vec<u8>>>) -> Result<Bytes> {
        let lock = || self.kept.lock().expect("nothing panics while holding the cache");
        if let Some(bytes) = lock().0.get(&key) {
            return Ok(bytes.clone());
        }
        let shared = {
            let mut loading = self.loading.lock().expect("nothing panics while holding the list");
            loading.retain(|_, load| load.strong_count() > 0);
            let shared = loading.get(&key).and_then(Weak::upgrade).unwrap_or_default();
            loading.insert(key, Arc::downgrade(&shared));
            shared
        };
        let bytes = shared.get_or_try_init(async || load.await.map(Arc::new)).await?.clone();
        let (entries, cost) = &mut *lock();
        if entries.insert(key, bytes.clone()).is_none() {
            *cost += bytes.len() + ENTRY_BYTES;
        }
        while *cost > CACHE_BYTES
            && let Some((_, oldest)) = entries.remove_lru()
        {
            *cost -= oldest.len() + ENTRY_BYTES;
        }
        Ok(bytes)
    }
}

/// A problem to grade against, which need not be stored.
#[derive(Clone)]
pub struct Bench {
    pub problem: Arc<Problem>,
    /// Contents that the database may not have.
    pub unstored: Arc<Contents>,
    pub stop: CancellationToken,
}

impl Bench {
    pub fn new(problem: Arc<Problem>) -> Self {
        Self { problem, unstored: Arc::default(), stop: CancellationToken::new() }
    }
}

struct Lender {
    service: Arc<Service>,
    bench: Bench,
    runtime: Handle,
}

fn lent<T>(result: Result<T>) -> grade::Result<T> {
    result.map_err(|error| match error {
        Error::Grade(error) => error,
        other => GradeError::Materials(Box::new(other)),
    })
}

impl Materials for Lender {
    fn content(&self, hash: ContentHash) -> grade::Result<Bytes> {
        match self.bench.unstored.get(&hash) {
            Some(bytes) => Ok(Arc::new(bytes.clone())),
            None => lent(self.runtime.block_on(self.service.content(hash))),
        }
    }

    fn expected(&self, test: &Test) -> grade::Result<Bytes> {
        match test.answer {
            Some(answer) if self.bench.unstored.contains_key(&test.input) => self.content(answer),
            _ => lent(self.runtime.block_on(self.service.expected(&self.bench, test))),
        }
    }
}

impl Service {
    pub async fn content(&self, hash: ContentHash) -> Result<Bytes> {
        self.contents.get(hash, async { Ok(self.store.content(hash).await?) }).await
    }

    /// Does `work` on a thread that may block.
    pub(super) async fn with_grader<T: Send + 'static>(
        &self,
        bench: &Bench,
        work: impl FnOnce(&Grader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lender = Lender { service: self.shared(), bench: bench.clone(), runtime: Handle::current() };
        off_thread(move || {
            work(&Grader::new(&lender.service.toolbox, &lender.bench.problem, &lender, &|| {
                lender.bench.stop.is_cancelled()
            }))
        })
        .await
    }

    /// The runs that have been made for some of a problem's tests, by input.
    pub(super) async fn reference_runs(
        &self,
        problem: &Problem,
        tests: Vec<&Test>,
    ) -> Result<HashMap<ContentHash, ReferenceRun>> {
        let Some(solver) = &problem.reference else { return Ok(HashMap::new()) };
        let inputs = tests.iter().map(|test| test.input).collect();
        Ok(self.store.reference_runs(&solver.key(), inputs).await?)
    }

    /// The expected output of a test, for which the reference is run if it has not been.
    pub(super) async fn expected(&self, bench: &Bench, test: &Test) -> Result<Bytes> {
        let problem = &bench.problem;
        let (Some(solver), (Some(key), _)) = (&problem.reference, problem.expectation(test)) else {
            return self
                .content(
                    test.answer.ok_or_else(|| Error::Reference {
                        test: test.name.clone(),
                        cause: "it has no answer".into(),
                    })?,
                )
                .await;
        };
        let compare = problem.comparison(test).by_tokens();
        let load = async {
            let output = match self.store.reference_runs(&key, vec![test.input]).await?.get(&test.input) {
                Some(run) => self.store.content(run.output).await?,
                None => self.run_reference(bench, solver, test).await?,
            };
            if let Some(answer) = test.answer.filter(|&answer| answer != ContentHash::of(&output))
                && let answer = self.store.content(answer).await?
                && let Err(mismatch) = compare.check(&output, &answer)
            {
                return Err(Error::Reference {
                    test: test.name.clone(),
                    cause: format!(
                        "its output disagrees with the test's answer file, at that file's {}",
                        mismatch.describe(&answer)
                    ),
                });
            }
            Ok(output)
        };
        self.contents.get(crate::language::Cache::key(&(&key, test.input, test.answer, compare)), load).await
    }

    async fn run_reference(&self, bench: &Bench, solver: &Solver, test: &Test) -> Result<Vec<u8>> {
        let failed = |cause: String| Error::Reference { test: test.name.clone(), cause };
        let input = self.store.content(test.input).await?;
        let (output, took) = if let Solver::Program { program, .. } = solver.clone() {
            let arguments = test.setup.arguments.clone();
            self.with_grader(bench, move |grader| Ok(grader.output_of(&program, arguments, &input)?)).await?
        } else {
            let code =
                solver.built_in().ok_or_else(|| failed(format!("this release has no solver {}", solver.key())))?;
            let solve = move || {
                let started = Instant::now();
                code.solve(&mut &input[..]).map(|output| (output, started.elapsed()))
            };
            off_thread(solve).await.map_err(|error| failed(error.to_string()))?
        };
        // A reference with several right outputs must give every worker the same one.
        Ok(self.store.put_reference_run(&solver.key(), test.input, output, micros(took)).await?)
    }
}
