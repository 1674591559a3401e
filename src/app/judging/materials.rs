//! A problem's contents and expected outputs, and lending them to a [`Grader`].
//!
//! The reference runs once on each input, and its output and time are stored.

use std::collections::HashMap;
use std::io::BufReader;
use std::sync::Arc;
use std::time::Instant;

use tokio::runtime::Handle;

use super::context::UnstoredRun;
use super::{Errand, GradingContext, Judge, JudgingError, Result};
use crate::app::off_thread;
use crate::compare::Comparison;
use crate::content::{Content, with_bytes};
use crate::grade::{self, AnswerMaker, GradeError, Grader, Materials};
use crate::model::{ContentHash, micros};
use crate::problem::{Expected, Test};
use crate::reference::InputError;
use crate::store::{ReferenceRun, StoreError};

const SOLVER_BUFFER: usize = 64 << 10;

struct Lender {
    judge: Arc<Judge>,
    context: GradingContext,
    runtime: Handle,
}

impl Lender {
    fn lend(&self, fetch: impl Future<Output = Result<Content>>) -> grade::Result<Content> {
        self.runtime.block_on(fetch).map_err(|error| match error {
            JudgingError::Grade(error) => error,
            JudgingError::Store(error) => GradeError::Materials(Box::new(error)),
            error @ JudgingError::NoWorker => GradeError::Materials(Box::new(error)),
        })
    }
}

impl Materials for Lender {
    fn content(&self, hash: ContentHash) -> grade::Result<Content> {
        self.lend(self.judge.content(&self.context, hash))
    }

    fn expected(&self, test: &Test) -> grade::Result<Content> {
        self.lend(self.judge.expected(&self.context, test))
    }
}

fn reference_fault(test: &Test, cause: impl std::fmt::Display) -> JudgingError {
    grade::fault("the reference", format!("failed on {}: {cause}", test.name)).into()
}

/// Where `found` first departs from `expected`, if it does.
pub async fn mismatch(compare: Comparison, expected: &Content, found: &Content) -> Result<Option<String>> {
    let contents = [expected.clone(), found.clone()];
    let describe = move |[expected, found]: [&[u8]; 2]| Some(compare.check(expected, found).err()?.describe(found));
    Ok(off_thread(move || with_bytes(contents.each_ref(), describe)).await?)
}

impl Judge {
    pub async fn content(&self, context: &GradingContext, hash: ContentHash) -> Result<Content> {
        if let Some(content) = context.unstored_content(hash) {
            return Ok(content);
        }
        self.contents
            .get_or_insert_async(&hash, async { Ok(self.store.content(hash).await?) })
            .await
    }

    /// For what will not be needed again, and would only crowd the cache.
    pub async fn content_once(&self, context: &GradingContext, hash: ContentHash) -> Result<Content> {
        match context.unstored_content(hash) {
            Some(content) => Ok(content),
            None => Ok(self.store.content(hash).await?),
        }
    }

    /// The size of each of these contents.
    pub async fn sizes(&self, context: &GradingContext, hashes: Vec<ContentHash>) -> Result<Vec<u64>> {
        let stored = self.store.content_sizes(hashes.clone()).await?;
        let size = |hash| match context.unstored_content(hash) {
            Some(content) => content.len(),
            None => stored.get(&hash).copied().unwrap_or_default(),
        };
        Ok(hashes.into_iter().map(size).collect())
    }

    /// Does `work` on a thread that may block.
    pub(in crate::app) async fn with_grader<T: Send + 'static>(
        self: &Arc<Self>,
        context: &GradingContext,
        work: impl FnOnce(&Grader) -> T + Send + 'static,
    ) -> T {
        let lender = Lender {
            judge: self.clone(),
            context: context.clone(),
            runtime: Handle::current(),
        };
        off_thread(move || {
            let must_stop = || lender.context.stop.is_cancelled();
            let mut grader = Grader::new(&lender.judge.toolbox, &lender.context.problem, &lender, &must_stop);
            grader.turn = lender.context.turn.as_deref();
            work(&grader)
        })
        .await
    }

    /// Stores what a draft has: its contents, and the runs of its reference.
    pub(in crate::app) async fn store_draft(&self, context: &GradingContext) -> Result<()> {
        let Some(unstored) = &context.unstored else {
            return Ok(());
        };
        let mut contents = unstored.contents.clone();
        let mut runs = Vec::new();
        for ((key, input), run) in unstored.runs().iter() {
            contents.insert(run.hash, run.output.clone());
            runs.push((
                key.clone(),
                ReferenceRun {
                    input: *input,
                    output: run.hash,
                    run_us: run.run_us,
                },
            ));
        }
        self.store.put_contents(contents).await?;
        Ok(self.store.put_reference_runs(runs).await?)
    }

    /// For each of the problem's tests that is wanted, how long the reference took on it.
    pub async fn reference_times(
        &self,
        context: &GradingContext,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Vec<Option<u64>>> {
        let problem = &context.problem;
        let mut tests_by_key: HashMap<_, Vec<_>> = HashMap::new();
        for (index, test) in problem.tests.iter().enumerate().filter(|(index, _)| is_wanted(*index)) {
            if let Some(key) = problem.reference_key(test) {
                tests_by_key.entry(key).or_default().push((index, test.input));
            }
        }
        let mut times = vec![None; problem.tests.len()];
        for (key, tests) in tests_by_key {
            let stored = self
                .store
                .reference_runs(&key, tests.iter().map(|&(_, input)| input).collect())
                .await?;
            for (index, input) in tests {
                let unstored = || Some(context.unstored.as_ref()?.runs().get(&(key.clone(), input))?.run_us);
                times[index] = stored.get(&input).map(|run| run.run_us).or_else(unstored);
            }
        }
        Ok(times)
    }

    /// The expected output of a test, for which the reference is run if it has not been.
    pub async fn expected(self: &Arc<Self>, context: &GradingContext, test: &Test) -> Result<Content> {
        let key = match context.problem.expected(test) {
            Expected::Answer(answer) => return self.content(context, answer).await,
            Expected::Nothing => return Ok(Content::default()),
            Expected::Reference(key) => key,
        };
        let compare = context.problem.comparison(test).by_tokens();
        let load = async {
            let (hash, output) = self.reference_output(context, &key, test).await?;
            let Some(answer) = test.answer.filter(|&answer| answer != hash) else {
                return Ok(output);
            };
            let answer = self.content_once(context, answer).await?;
            if let Some(place) = mismatch(compare, &output, &answer).await? {
                return Err(reference_fault(
                    test,
                    format!(
                        "its output disagrees with the test's answer file. Judged by that output, the file is wrong at {place}"
                    ),
                ));
            }
            Ok(output)
        };
        // The cache stands for stored runs only.
        if context.unstored.is_some() {
            return load.await;
        }
        let entry = ContentHash::of_facts(&(&key, test.input, test.answer, compare));
        self.contents.get_or_insert_async(&entry, load).await
    }

    pub(in crate::app) async fn store_reference_output(
        self: &Arc<Self>,
        context: &GradingContext,
        test: &Test,
    ) -> Result<()> {
        match context.problem.reference_key(test) {
            Some(key) => self.reference_output(context, &key, test).await.map(drop),
            None => Ok(()),
        }
    }

    async fn stored_output(&self, key: &str, test: &Test) -> Result<Option<(ContentHash, Content)>> {
        match self.store.reference_runs(key, vec![test.input]).await?.get(&test.input) {
            Some(run) => Ok(Some((run.output, self.store.content(run.output).await?))),
            None => Ok(None),
        }
    }

    /// A reference with several right outputs must give everyone the same one, so the first run stands.
    async fn reference_output(
        self: &Arc<Self>,
        context: &GradingContext,
        key: &str,
        test: &Test,
    ) -> Result<(ContentHash, Content)> {
        let run_key = (key.to_owned(), test.input);
        let unstored = context.unstored.clone();
        if let Some(run) = unstored
            .as_ref()
            .and_then(|unstored| unstored.runs().get(&run_key).cloned())
        {
            return Ok((run.hash, run.output));
        }
        if let Some(stored) = self.stored_output(key, test).await? {
            return Ok(stored);
        }
        if self.delegates() && context.problem.reference_program().is_some() {
            self.delegate::<()>(context, &Errand::Solve(test.clone().into()))
                .await?;
            return Ok(self.stored_output(key, test).await?.ok_or(StoreError::Pruned)?);
        }
        let (output, run_us) = self.run_reference(context, test).await?;
        if let Some(unstored) = unstored {
            let keep = move || {
                let run = UnstoredRun {
                    hash: output.hash()?,
                    output: unstored.spool.copy(output.reader()?)?,
                    run_us,
                };
                let first = unstored.runs().entry(run_key).or_insert(run).clone();
                Ok((first.hash, first.output))
            };
            return off_thread(keep).await;
        }
        let (hash, output) = off_thread(move || output.hash().map(|hash| (hash, output))).await?;
        self.store.put_contents([(hash, output)].into()).await?;
        let run = ReferenceRun {
            input: test.input,
            output: hash,
            run_us,
        };
        self.store.put_reference_runs(vec![(key.into(), run)]).await?;
        Ok(self.stored_output(key, test).await?.ok_or(StoreError::Pruned)?)
    }

    async fn run_reference(self: &Arc<Self>, context: &GradingContext, test: &Test) -> Result<(Content, u64)> {
        let problem = &context.problem;
        let input = self.content_once(context, test.input).await?;
        let (output, took) = if let Some(program) = problem.reference_program().cloned() {
            let setup = test.setup.clone();
            let answer = move |grader: &Grader| {
                let maker = AnswerMaker {
                    name: &program.name,
                    built: grader.tool(&program)?,
                };
                grader.answer(&maker, &setup, &input)
            };
            self.with_grader(context, answer).await?
        } else {
            let solver = problem.built_in_solver();
            let solver =
                solver.ok_or_else(|| reference_fault(test, "this release does not have that version of it"))?;
            let mut input = BufReader::with_capacity(SOLVER_BUFFER, input.reader()?);
            let solve = move || {
                let started = Instant::now();
                solver
                    .solve(&mut input)
                    .map(|output| (output.into(), started.elapsed()))
            };
            off_thread(solve).await.map_err(|error| match error {
                InputError::Unreadable(error) => error.into(),
                error => reference_fault(test, error),
            })?
        };
        Ok((output, micros(took)))
    }
}
