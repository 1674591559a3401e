//! Makes tests of inputs: generates them, validates them and finds their answers.

use std::io;
use std::sync::Mutex;

use super::{Authoring, AuthoringError, Result};
use crate::app::judging::GradingContext;
use crate::content::{Content, Spool};
use crate::grade::{AnswerMaker, Evidence, GradeError, Grader, in_parallel};
use crate::model::Verdict;
use crate::package::{Faults, FolderFault, TestTexts, Validator};
use crate::problem::{Program, Setup, Test};
use crate::reference::{Generated, Recipe};
use crate::upload::pairing::{Pair, TestFile};

/// A valid test that has no name yet.
pub(super) struct NewTest {
    pub file: String,
    pub stem: String,
    pub test: Test,
    pub texts: TestTexts,
    /// Otherwise the problem's own programs made the answer.
    pub has_own_answer: bool,
}

/// A problem's programs that have a say in a new test.
pub(super) struct Examiners<'a> {
    grader: &'a Grader<'a>,
    validators: Vec<&'a Program>,
    maker: Option<AnswerMaker<'a>>,
    setup: Setup,
    /// For what is made of the new tests.
    spool: Spool,
    pub warnings: Vec<String>,
}

fn with_last_line_ended(text: Content, spool: &Spool) -> io::Result<Content> {
    let last_byte = text.part(text.len().saturating_sub(1)..text.len()).to_vec()?;
    if matches!(last_byte[..], [] | [b'\n']) {
        return Ok(text);
    }
    spool.changed(text, |bytes| {
        str::from_utf8(bytes).is_ok().then(|| [bytes, b"\n"].concat())
    })
}

impl<'a> Examiners<'a> {
    pub fn new(grader: &'a Grader<'a>, setup: Setup, spool: Spool) -> Result<Self> {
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
            spool,
            warnings,
        })
    }

    /// The inner error is the input's fault.
    pub fn examine(&self, pair: Pair) -> Result<std::result::Result<NewTest, FolderFault>> {
        let grader = self.grader;
        let problem = grader.problem;
        let file = pair.input.name.clone();
        let answer_name = pair.answer.as_ref().map(|answer| answer.name.clone());
        let has_own_answer = answer_name.is_some();
        let validator = if self.maker.is_some() {
            Validator::of(problem).without_answers()
        } else {
            Validator::of(problem)
        };
        let mut texts = match validator.check(pair.input, pair.answer, &self.spool) {
            Ok(texts) => texts,
            Err(fault) => return Ok(Err(fault)),
        };
        texts.input = with_last_line_ended(texts.input, &self.spool)?;
        texts.answer = with_last_line_ended(texts.answer, &self.spool)?;
        let mut test = Test {
            name: file.clone(),
            input: texts.input.hash()?,
            answer: None,
            setup: self.setup.clone(),
        };
        let invalid = |cause| {
            Ok(Err(FolderFault::Invalid {
                path: file.clone(),
                cause,
            }))
        };
        if let Some(objection) =
            grader.objection(&self.validators, &self.setup, test.input, || Ok(texts.input.clone()))?
        {
            return invalid(objection);
        }
        if let Some(maker) = &self.maker {
            let output = match grader.answer(maker, &self.setup, &texts.input) {
                Ok((output, _)) => output,
                Err(failure @ GradeError::Problem { .. }) => return invalid(failure.to_string()),
                Err(error) => return Err(error.into()),
            };
            if let Some(path) = answer_name {
                let evidence = Evidence {
                    input: &texts.input,
                    expected: &texts.answer,
                    program: Some(&maker.built),
                };
                let result = grader.check(&test, evidence, &output)?;
                if result.verdict != Verdict::Accepted {
                    let mismatch = format!(
                        "taking this file as expected, {} fails: {}",
                        maker.name,
                        result.judge_message.or(result.message).unwrap_or_default()
                    );
                    return Ok(Err(FolderFault::Disagrees { path, mismatch }));
                }
            } else {
                texts.answer = self.spool.copy(output.reader()?)?;
            }
        }
        test.answer = Some(texts.answer.hash()?);
        Ok(Ok(NewTest {
            file,
            stem: pair.stem,
            test,
            texts,
            has_own_answer,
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
            input: grader
                .output_of(generator, vec![seed.to_string(), size, shape], &Content::default())?
                .to_vec()?,
        });
    }
    let lacks = || AuthoringError::Lacks {
        problem: name.into(),
        lacks: "generator: name one in problem.toml",
    };
    Ok(grader
        .problem
        .built_in_solver()
        .ok_or_else(lacks)?
        .generate(recipe, seed)?)
}

impl Authoring {
    /// All of them or none, and warnings about validators that could not be run.
    pub(super) async fn examine(
        &self,
        context: &GradingContext,
        setup: Setup,
        pairs: Vec<Pair>,
    ) -> Result<(Vec<NewTest>, Vec<String>)> {
        if self.judge.delegates() && context.problem.has_programs() {
            return self.have_examined(context, setup, pairs).await;
        }
        let threads = self.config.worker.slots();
        let pairs: Vec<_> = pairs.into_iter().map(|pair| Mutex::new(Some(pair))).collect();
        let spool = self.judge.spool();
        let examine_all = move |grader: &Grader| {
            let examiners = Examiners::new(grader, setup, spool)?;
            let outcomes = in_parallel(threads, &pairs, |pair| {
                let pair = pair.lock().ok().and_then(|mut pair| pair.take());
                examiners.examine(pair.expect("each is taken once"))
            });
            let outcomes = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
            Ok((Faults::collect(outcomes)?, examiners.warnings))
        };
        self.judge.with_grader(context, examine_all).await
    }

    /// What the problem's reference program, or its model solution, prints for a valid input.
    pub async fn solve(&self, name: &str, context: &GradingContext, input: TestFile) -> Result<Vec<u8>> {
        let problem = &context.problem;
        if problem.reference.is_none() && problem.model_solutions.is_empty() {
            return Err(AuthoringError::Lacks {
                problem: name.into(),
                lacks: "reference solver",
            });
        }
        let pair = Pair {
            stem: String::new(),
            input,
            answer: None,
        };
        let (mut solved, _) = self.examine(context, problem.usual_setup(), vec![pair]).await?;
        Ok(solved.swap_remove(0).texts.answer.to_vec()?)
    }

    /// Makes `count` inputs, from `seed` and the seeds after it.
    pub async fn generate_inputs(&self, typed: &str, recipe: Recipe, count: u32, seed: u64) -> Result<Vec<Pair>> {
        let name = self.catalog.name(typed).await?;
        let folder = self.catalog.lock(&name).await?;
        let draft = self
            .catalog
            .read_unfinished(&name, self.catalog.list_files(&folder).await?)
            .await?;
        drop(folder);
        let mut intake = self.intake();
        let generate_all = move |grader: &Grader| {
            let mut stems = Vec::new();
            for seed in (0..count).map(|offset| seed.wrapping_add(offset.into())) {
                let generated = generate(grader, &name, &recipe, seed)?;
                intake.add_content(&generated.input.into(), &format!("seed {seed}"))?;
                stems.push(generated.label);
            }
            let pair = |(input, stem)| Pair {
                stem,
                input: TestFile::from(input),
                answer: None,
            };
            Ok(intake.files.into_iter().zip(stems).map(pair).collect())
        };
        self.judge.with_grader(&draft.context, generate_all).await
    }
}
