//! A test's own texts and pictures, for those who may see them.

use super::{Portal, Viewer};
use crate::model::{Serial, TestReport};
use crate::problem::{Problem, Revision, Solver};
use crate::reference::Picture;
use crate::service::{GradingContext, Result, off_thread};

const MOST_SAMPLES: usize = 10;
const MOST_FILES: usize = 50;
const SHOWN_BYTES: usize = 16 << 10;

pub struct Sample {
    pub input: String,
    pub expected: String,
}

fn start_of(bytes: &[u8], most: usize) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(most)]).into_owned() + if bytes.len() > most { "…" } else { "" }
}

impl Portal {
    /// An interactive problem has dialogues instead, since its tests' files are the interactor's.
    pub async fn samples(&self, revision: &Revision) -> Result<Vec<Sample>> {
        let (problem, mut samples) = (&revision.problem, Vec::new());
        for &dialogue in problem.statement.dialogues.iter().take(MOST_SAMPLES) {
            samples.push(Sample {
                input: start_of(&self.service.content(dialogue).await?, SHOWN_BYTES),
                expected: String::new(),
            });
        }
        let context = GradingContext::new(problem.clone());
        for test in problem
            .tests
            .iter()
            .filter(|test| test.is_sample() && !problem.task.is_interactive())
            .take(MOST_SAMPLES)
        {
            // A statement is worth showing even where the reference cannot run.
            let expected = match test.answer {
                Some(answer) => self.service.content(answer).await?,
                None => self.service.expected(&context, test).await.unwrap_or_default(),
            };
            let input = start_of(&self.service.content(test.input).await?, SHOWN_BYTES);
            samples.push(Sample {
                input,
                expected: start_of(&expected, SHOWN_BYTES),
            });
        }
        Ok(samples)
    }

    /// The part of the input on which an output first went wrong, drawn with its solution.
    /// `report` has its difference only if the viewer may see that.
    pub async fn picture(&self, viewer: &Viewer, problem: &Problem, report: &TestReport) -> Result<Option<Picture>> {
        let test = problem
            .tests
            .iter()
            .find(|test| test.name == report.name && viewer.sees_input(problem, test));
        let solver = problem.reference.as_ref().and_then(Solver::built_in);
        let (Some(test), Some(solver), Some(difference)) = (test, solver, &report.difference) else {
            return Ok(None);
        };
        let (input, word) = (self.service.content(test.input).await?, difference.word);
        Ok(off_thread(move || solver.pictures(&input, word..word + 1).pop()).await)
    }

    /// The names and texts of a program that [`Self::find`] has found for the viewer.
    pub async fn sources(&self, serial: Serial) -> Result<Vec<(String, String)>> {
        let hand_in = self.service.store.hand_in(serial).await?;
        Ok(hand_in
            .files()
            .take(MOST_FILES)
            .map(|(name, bytes)| (name.clone(), start_of(bytes, 16 * SHOWN_BYTES)))
            .collect())
    }
}
