//! Samples as a statement shows them, and any test's files for staff.

use std::collections::BTreeMap;

use super::{Catalog, Result};
use crate::app::judging::{GradingContext, JudgingError};
use crate::content::Content;
use crate::model::ContentHash;
use crate::problem::{Revision, Test};
use crate::text::NameError;

const MOST_SAMPLES: usize = 50;
const SHOWN_BYTES: usize = 16 << 10;

/// As much of a file as a page shows.
pub struct Start {
    pub text: String,
    /// Of the whole file.
    pub bytes: u64,
}

impl Start {
    pub fn of(content: &Content) -> Result<Self> {
        let start = content.start(SHOWN_BYTES).map_err(JudgingError::from)?;
        Ok(Self {
            text: String::from_utf8_lossy(&start).into(),
            bytes: content.len(),
        })
    }

    pub fn is_cut(&self) -> bool {
        self.bytes > SHOWN_BYTES as u64
    }
}

pub enum Sample {
    Files {
        input: Start,
        output: Start,
    },
    /// As the package format writes it.
    Dialogue(Start),
}

pub struct Samples {
    pub shown: Vec<Sample>,
    /// How many more there are.
    pub others: usize,
}

pub struct TestFiles {
    pub input: Content,
    /// Absent where the reference has to make it, and cannot.
    pub answer: Option<Content>,
}

enum Source<'a> {
    Test(&'a Test),
    Interaction(ContentHash),
}

impl Catalog {
    async fn sample(&self, context: &GradingContext, source: Source<'_>) -> Result<Sample> {
        let start = async |hash: ContentHash| Start::of(&self.judge.content(context, hash).await?);
        let test = match source {
            Source::Interaction(hash) => return Ok(Sample::Dialogue(start(hash).await?)),
            Source::Test(test) => test,
        };
        let stand_ins = context.problem.statement.stand_ins_for(&test.name);
        let output = match stand_ins.shown_output.or(test.answer) {
            Some(output) => start(output).await?,
            // A statement is worth showing even where the reference cannot run.
            None => Start::of(&self.judge.expected(context, test).await.unwrap_or_default())?,
        };
        let input = start(stand_ins.shown_input.unwrap_or(test.input)).await?;
        Ok(Sample::Files { input, output })
    }

    /// An interactive problem's own files are the interactor's, so only what stands in for them is shown.
    pub async fn samples(&self, revision: &Revision) -> Result<Samples> {
        let problem = &revision.problem;
        let is_shown = |test: &&Test| {
            let stand_ins = problem.statement.stand_ins_for(&test.name);
            let is_replaced = stand_ins.shown_input.and(stand_ins.shown_output).is_some();
            test.is_sample() && (is_replaced || !problem.task.is_interactive())
        };
        let tests: Vec<_> = problem.tests.iter().filter(is_shown).collect();
        let mut interactions: BTreeMap<_, _> = problem.statement.interactions.iter().collect();
        let mut sources = Vec::new();
        for test in tests {
            let interaction = interactions.remove(&test.name);
            sources.push(interaction.map_or(Source::Test(test), |&hash| Source::Interaction(hash)));
        }
        sources.extend(interactions.into_values().map(|&hash| Source::Interaction(hash)));
        let others = sources.len().saturating_sub(MOST_SAMPLES);
        sources.truncate(MOST_SAMPLES);
        let context = GradingContext::of(revision);
        let mut shown = Vec::new();
        for source in sources {
            shown.push(self.sample(&context, source).await?);
        }
        Ok(Samples { shown, others })
    }

    pub async fn test_files(&self, revision: &Revision, name: &str) -> Result<TestFiles> {
        let context = GradingContext::of(revision);
        let test = revision.problem.tests.iter().find(|test| test.name == name);
        let test = test.ok_or_else(|| NameError::unknown("test", name, String::new()))?;
        Ok(TestFiles {
            input: self.judge.content(&context, test.input).await?,
            answer: match test.answer {
                Some(answer) => Some(self.judge.content(&context, answer).await?),
                None => self.judge.expected(&context, test).await.ok(),
            },
        })
    }
}
