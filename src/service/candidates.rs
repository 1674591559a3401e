//! Makes tests of inputs: generates them, validates them and finds their answers.

use std::sync::Arc;

use super::materials::GradingContext;
use super::{Error, Result, Service, off_thread};
use crate::grade::program::Texts;
use crate::grade::{GradeError, Grader, in_parallel};
use crate::model::{ContentHash, Verdict};
use crate::package::{Faults, FolderFault, Validator};
use crate::problem::{Problem, Program, Revision, Setup, Solver, Test};
use crate::reference::{Generated, Recipe};
use crate::upload::File;
use crate::upload::pairing::Pair;

/// A valid test that has no name yet.
pub(super) struct Candidate {
    pub file: String,
    pub stem: String,
    pub test: Test,
    /// The input and the expected output.
    pub texts: [Vec<u8>; 2],
}

/// A problem's programs that have a say in a new test.
pub(super) struct Examiners<'a> {
    grader: &'a Grader<'a>,
    validators: Vec<&'a Program>,
    maker: Option<&'a Program>,
    setup: Setup,
    pub warnings: Vec<String>,
}

fn built_in(problem: &Problem) -> Option<&'static dyn crate::reference::Reference> {
    problem.reference.as_ref().and_then(Solver::built_in)
}

impl<'a> Examiners<'a> {
    pub fn new(grader: &'a Grader<'a>, setup: Setup) -> Result<Self> {
        let (validators, warnings) = grader.validators()?;
        let maker = if grader.problem.task.is_interactive() {
            None
        } else {
            grader.answer_maker()?
        };
        Ok(Self {
            grader,
            validators,
            maker,
            setup,
            warnings,
        })
    }

    /// The inner error is the input's fault.
    pub fn examine(&self, pair: Pair) -> Result<std::result::Result<Candidate, FolderFault>> {
        let (grader, problem) = (self.grader, self.grader.problem);
        let (file, answer_name) = (
            pair.input.name.clone(),
            pair.answer.as_ref().map(|answer| answer.name.clone()),
        );
        let validator = if self.maker.is_some() {
            Validator::of(problem).without_answers()
        } else {
            Validator::of(problem)
        };
        let mut texts = match validator.check(pair.input, pair.answer) {
            Ok(texts) => texts,
            Err(fault) => return Ok(Err(fault)),
        };
        for text in texts
            .iter_mut()
            .filter(|text| !text.is_empty() && !text.ends_with(b"\n") && str::from_utf8(text).is_ok())
        {
            text.push(b'\n');
        }
        let mut test = Test {
            name: file.clone(),
            input: ContentHash::of(&texts[0]),
            answer: None,
            setup: self.setup.clone(),
        };
        let invalid = |cause| {
            Ok(Err(FolderFault::Invalid {
                path: file.clone(),
                cause,
            }))
        };
        if let Some(objection) = grader.objection(&self.validators, &self.setup, test.input, || {
            Ok(Arc::new(texts[0].clone()))
        })? {
            return invalid(objection);
        }
        if let Some(maker) = self.maker {
            let output = match grader.output_of(maker, self.setup.arguments.clone(), &texts[0]) {
                Ok((output, _)) => output,
                Err(failure @ GradeError::Problem { .. }) => return invalid(failure.to_string()),
                Err(error) => return Err(error.into()),
            };
            if let Some(path) = answer_name {
                let result = grader.check(
                    &test,
                    Texts {
                        input: &texts[0],
                        expected: &texts[1],
                    },
                    &output,
                )?;
                if result.verdict != Verdict::Accepted {
                    let mismatch = format!(
                        "taking this file as expected, {} fails: {}",
                        maker.name,
                        result.judge_message.or(result.message).unwrap_or_default()
                    );
                    return Ok(Err(FolderFault::Disagrees { path, mismatch }));
                }
            } else {
                texts[1] = output;
            }
        }
        test.answer = Some(ContentHash::of(&texts[1]));
        Ok(Ok(Candidate {
            file,
            stem: pair.stem,
            test,
            texts,
        }))
    }
}

/// An input from the problem's generator, which is called as `generator SEED SIZE SHAPE`.
pub(super) fn generate(grader: &Grader, name: &str, recipe: &Recipe, seed: u64) -> Result<Generated> {
    if let Some(generator) = &grader.problem.generator {
        let [size, shape] = [&recipe.size, &recipe.shape].map(|word| word.clone().unwrap_or_default());
        let label = format!("{} {size}", recipe.shape.as_deref().unwrap_or("generated"));
        return Ok(Generated {
            label,
            input: grader.output_of(generator, vec![seed.to_string(), size, shape], b"")?.0,
        });
    }
    let lacks = || Error::Lacks {
        problem: name.into(),
        lacks: "generator: name one in problem.toml",
    };
    Ok(built_in(grader.problem).ok_or_else(lacks)?.generate(recipe, seed)?)
}

impl Service {
    /// All of them or none, and warnings about validators that could not be run.
    pub(super) async fn examine(
        &self,
        context: &GradingContext,
        setup: Setup,
        pairs: Vec<Pair>,
    ) -> Result<(Vec<Candidate>, Vec<String>)> {
        let slots = self.config.worker.slots();
        let pairs: Vec<_> = pairs
            .into_iter()
            .map(|pair| std::sync::Mutex::new(Some(pair)))
            .collect();
        self.with_grader(context, move |grader| {
            let examiners = Examiners::new(grader, setup)?;
            let examine = |pair: &std::sync::Mutex<Option<Pair>>| {
                examiners.examine(
                    pair.lock()
                        .ok()
                        .and_then(|mut pair| pair.take())
                        .expect("each is taken once"),
                )
            };
            let outcomes = in_parallel(slots, &pairs, examine)
                .into_iter()
                .collect::<Result<Vec<_>>>()?;
            Ok((Faults::collect(outcomes)?, examiners.warnings))
        })
        .await
    }

    /// The problem as its folder has it now, though it may have no tests yet, and its examples.
    pub(super) async fn draft(&self, name: &str) -> Result<(GradingContext, Vec<crate::package::Example>)> {
        let (folder, known) = (self.config.problems.join(name), self.store.known_files(name).await?);
        let (reading, examples) =
            off_thread(move || crate::package::Listing::settled(&folder)?.read_draft(&known)).await?;
        Ok((
            GradingContext {
                unstored: Arc::new(reading.contents),
                ..GradingContext::new(Arc::new(reading.problem))
            },
            examples,
        ))
    }

    /// What the problem's reference program, or its model solution, prints for a valid input.
    pub async fn solve(&self, revision: &Revision, input: File) -> Result<Vec<u8>> {
        if revision.problem.reference.is_none() && revision.problem.model_solutions.is_empty() {
            return Err(Error::Lacks {
                problem: revision.name.clone(),
                lacks: "reference solver",
            });
        }
        let (pair, setup) = (
            Pair {
                stem: String::new(),
                input,
                answer: None,
            },
            revision.problem.tests.last().map(|test| test.setup.clone()),
        );
        let (mut candidates, _) = self
            .examine(
                &GradingContext::new(revision.problem.clone()),
                setup.unwrap_or_default(),
                vec![pair],
            )
            .await?;
        Ok(std::mem::take(&mut candidates[0].texts[1]))
    }

    /// Makes `count` inputs, from `seed` and the seeds after it.
    pub async fn generate_inputs(&self, typed: &str, recipe: Recipe, count: u32, seed: u64) -> Result<Vec<Pair>> {
        let name = self.problem_name(typed).await?;
        let (context, _) = {
            let _lock = self.lock_folder(&name).await?;
            self.draft(&name).await?
        };
        let mut intake = self.test_intake();
        self.with_grader(&context, move |grader| {
            let mut stems = Vec::new();
            for seed in (0..count).map(|offset| seed.wrapping_add(offset.into())) {
                let generated = generate(grader, &name, &recipe, seed)?;
                intake.add_bytes(&generated.input, &format!("seed {seed}"))?;
                stems.push(generated.label);
            }
            let pair = |(input, stem): (File, String)| Pair {
                stem,
                input,
                answer: None,
            };
            Ok(intake.files.into_iter().zip(stems).map(pair).collect())
        })
        .await
    }
}
