//! Finds a small input on which a program is wrong.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::new_tests::{Examiners, generate};
use super::{Authoring, AuthoringError, Result, usage};
use crate::api::{Counterexample, Search};
use crate::app::judging::GradingContext;
use crate::grade::Grader;
use crate::language::Built;
use crate::model::{ContentHash, Kind, PublishReason, Serial, Verdict};
use crate::package::TestTexts;
use crate::reference::Recipe;
use crate::upload::pairing::{Pair, TestFile};

/// How many inputs of each size a generator program is asked for.
const PER_SIZE: u64 = 10;
const MOST_ATTEMPTS: u64 = 3000;

struct Trial<'a> {
    grader: &'a Grader<'a>,
    examiners: Examiners<'a>,
    program: Arc<Built>,
    time_ms: u64,
    seen: HashSet<ContentHash>,
    tried: usize,
}

impl Trial<'_> {
    /// Inputs that are invalid, or have been tried, are passed over.
    fn fails_on(&mut self, bytes: Vec<u8>) -> Result<Option<Counterexample>> {
        if !self.seen.insert(ContentHash::of(&bytes)) {
            return Ok(None);
        }
        let pair = Pair {
            stem: String::new(),
            input: TestFile {
                name: "an input".into(),
                content: bytes.into(),
            },
            answer: None,
        };
        let Ok(new) = self.examiners.examine(pair)? else {
            return Ok(None);
        };
        let TestTexts {
            input,
            answer: expected,
        } = new.texts;
        self.tried += 1;
        let result = self.grader.run(
            &self.program,
            &new.test,
            &input,
            || Ok(expected.clone()),
            self.time_ms,
            self.grader.must_stop,
        )?;
        let [input, expected] =
            [input.to_vec()?, expected.to_vec()?].map(|bytes| String::from_utf8_lossy(&bytes).into());
        let message = result.message.or(result.judge_message);
        Ok((result.verdict != Verdict::Accepted).then_some(Counterexample {
            input,
            expected,
            verdict: result.verdict,
            message,
            picture: None,
        }))
    }

    fn search(&mut self, name: &str, failed: Option<ContentHash>, budget: Duration) -> Result<Option<Counterexample>> {
        let problem = self.grader.problem;
        let built_in = problem.built_in_solver();
        let started = Instant::now();
        let mut found = None;
        for attempt in (0..MOST_ATTEMPTS).take_while(|_| started.elapsed() < budget) {
            let recipe = Recipe {
                size: Some((1 + attempt / PER_SIZE).to_string()),
                shape: None,
            };
            found = self.fails_on(match built_in {
                Some(solver) => solver.trial_input(attempt),
                None => generate(self.grader, name, &recipe, attempt)?.input,
            })?;
            if found.is_some() {
                break;
            }
        }
        // Some mistakes show only on inputs that no generator is likely to make.
        if let (None, Some(input)) = (&found, failed) {
            found = self.fails_on(self.grader.materials.content(input)?.to_vec()?)?;
        }
        let (Some(solver), Some(mut smallest)) = (built_in, found.take_if(|_| built_in.is_some())) else {
            return Ok(found);
        };
        let started = Instant::now();
        'shrinking: loop {
            for smaller in solver
                .smaller_inputs(smallest.input.clone().into())
                .take_while(|_| started.elapsed() < budget)
            {
                if let Some(found) = self.fails_on(smaller)? {
                    smallest = found;
                    continue 'shrinking;
                }
            }
            return Ok(Some(Counterexample {
                picture: solver.explain(&mut smallest.input.as_bytes()).ok(),
                ..smallest
            }));
        }
    }
}

impl Authoring {
    /// Searches for up to `budget`, and shrinks what it finds for as long again.
    pub async fn counterexample(&self, serial: Serial, budget: Duration) -> Result<Search> {
        let row = self.store.submission(serial).await?;
        if row.cohort.kind != Kind::Program {
            return Err(usage(format!(
                "{} is answer files, and only a program can be run on new inputs",
                row.id
            )));
        }
        let revision = self
            .catalog
            .settle(&row.problem, PublishReason::Noticed)
            .await?
            .usable()?
            .revision;
        let mut failed = None;
        if let Some(latest) = row.latest {
            let results = self.store.results(serial, latest.number).await?;
            let then = self.store.revision(latest.revision).await?;
            let failure = results
                .tests
                .iter()
                .position(|test| !matches!(test.verdict, Verdict::Accepted | Verdict::Skipped));
            failed = failure.map(|index| then.problem.tests[index].input);
        }
        let context = GradingContext::of(&revision);
        let solution = self.judge.solution(serial, &revision.problem).await?;
        let time_ms = self.judge.time_ms(&revision, &context).await?;
        let spool = self.judge.spool();
        self.judge
            .with_grader(&context, move |grader| {
                let program = grader
                    .compile(&solution, false)?
                    .map_err(|message| usage(format!("the program does not compile:\n{message}")))?;
                let time_ms = grader.time_ms_for(&solution.language, time_ms);
                let setup = grader.problem.usual_setup();
                let mut trial = Trial {
                    grader,
                    examiners: Examiners::new(grader, setup, spool)?,
                    program,
                    time_ms,
                    seen: HashSet::new(),
                    tried: 0,
                };
                let found = trial.search(&row.problem, failed, budget)?;
                if trial.tried == 0 {
                    return Err(AuthoringError::Lacks {
                        problem: row.problem,
                        lacks: "generator whose inputs are valid, or no reference to answer them",
                    });
                }
                Ok(Search {
                    problem: row.problem,
                    tried: trial.tried,
                    found,
                })
            })
            .await
    }
}
