//! A problem's contents and expected outputs, and lending them to a [`Grader`].
//!
//! The reference runs once on each input, and its output and time are stored.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{Error, Result, Service, off_thread};
use crate::cache::WeightedCache;
use crate::grade::{self, GradeError, Grader, Materials};
use crate::model::{ContentHash, micros};
use crate::package::Contents;
use crate::problem::{Problem, Solver, Test};
use crate::store::ReferenceRun;

const CACHE_BYTES: usize = 256 << 20;
/// What an entry costs beyond its contents.
const ENTRY_BYTES: usize = 256;

type Bytes = Arc<Vec<u8>>;

pub type Cache = WeightedCache<ContentHash, Bytes>;

pub fn cache() -> Cache {
    crate::cache::weighted(CACHE_BYTES as u64, |bytes| (bytes.len() + ENTRY_BYTES) as u64)
}

/// A problem to grade against, which need not be stored.
#[derive(Clone)]
pub struct GradingContext {
    pub problem: Arc<Problem>,
    /// Contents that the database may not have.
    pub unstored: Arc<Contents>,
    pub stop: CancellationToken,
}

impl GradingContext {
    pub fn new(problem: Arc<Problem>) -> Self {
        Self {
            problem,
            unstored: Arc::default(),
            stop: CancellationToken::new(),
        }
    }
}

struct Lender {
    service: Arc<Service>,
    context: GradingContext,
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
        match self.context.unstored.get(&hash) {
            Some(bytes) => Ok(Arc::new(bytes.clone())),
            None => lent(self.runtime.block_on(self.service.content(hash))),
        }
    }

    fn expected(&self, test: &Test) -> grade::Result<Bytes> {
        match test.answer {
            Some(answer) if self.context.unstored.contains_key(&test.input) => self.content(answer),
            _ => lent(self.runtime.block_on(self.service.expected(&self.context, test))),
        }
    }
}

impl Service {
    pub async fn content(&self, hash: ContentHash) -> Result<Bytes> {
        self.contents
            .get_or_insert_async(&hash, async { Ok(self.store.content(hash).await?.into()) })
            .await
    }

    /// Does `work` on a thread that may block.
    pub(super) async fn with_grader<T: Send + 'static>(
        &self,
        context: &GradingContext,
        work: impl FnOnce(&Grader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lender = Lender {
            service: self.shared(),
            context: context.clone(),
            runtime: Handle::current(),
        };
        off_thread(move || {
            work(&Grader::new(
                &lender.service.toolbox,
                &lender.context.problem,
                &lender,
                &|| lender.context.stop.is_cancelled(),
            ))
        })
        .await
    }

    /// The runs that have been made for some of a problem's tests, by input.
    pub(super) async fn reference_runs(
        &self,
        problem: &Problem,
        tests: Vec<&Test>,
    ) -> Result<HashMap<ContentHash, ReferenceRun>> {
        let Some(solver) = &problem.reference else {
            return Ok(HashMap::new());
        };
        let inputs = tests.iter().map(|test| test.input).collect();
        Ok(self.store.reference_runs(&solver.key(), inputs).await?)
    }

    /// The expected output of a test, for which the reference is run if it has not been.
    pub(super) async fn expected(&self, context: &GradingContext, test: &Test) -> Result<Bytes> {
        let problem = &context.problem;
        let (Some(solver), crate::problem::Expected::Reference(key)) = (&problem.reference, problem.expected(test))
        else {
            return self
                .content(test.answer.ok_or_else(|| Error::Reference {
                    test: test.name.clone(),
                    cause: "it has no answer".into(),
                })?)
                .await;
        };
        let compare = problem.comparison(test).by_tokens();
        let load = async {
            let output = match self
                .store
                .reference_runs(&key, vec![test.input])
                .await?
                .get(&test.input)
            {
                Some(run) => self.store.content(run.output).await?,
                None => self.run_reference(context, solver, test).await?,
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
            Ok(output.into())
        };
        self.contents
            .get_or_insert_async(
                &crate::language::DiskCache::key(&(&key, test.input, test.answer, compare)),
                load,
            )
            .await
    }

    async fn run_reference(&self, context: &GradingContext, solver: &Solver, test: &Test) -> Result<Vec<u8>> {
        let failed = |cause: String| Error::Reference {
            test: test.name.clone(),
            cause,
        };
        let input = self.store.content(test.input).await?;
        let (output, took) = if let Solver::Program { program, .. } = solver.clone() {
            let arguments = test.setup.arguments.clone();
            self.with_grader(
                context,
                move |grader| Ok(grader.output_of(&program, arguments, &input)?),
            )
            .await?
        } else {
            let code = solver
                .built_in()
                .ok_or_else(|| failed(format!("this release has no solver {}", solver.key())))?;
            let solve = move || {
                let started = Instant::now();
                code.solve(&mut &input[..]).map(|output| (output, started.elapsed()))
            };
            off_thread(solve).await.map_err(|error| failed(error.to_string()))?
        };
        // A reference with several right outputs must give every worker the same one.
        Ok(self
            .store
            .put_reference_run(
                &context.problem.reference_key(test).unwrap_or_default(),
                test.input,
                output,
                micros(took),
            )
            .await?)
    }
}
