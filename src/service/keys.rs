//! Expected outputs. The reference runs once on each input, and its output and time are stored.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use tokio::sync::OnceCell;

use super::{Error, Result, Service, off_thread};
use crate::compare::{Comparison, Tokens};
use crate::grade::answers::{AnswerKey, Bearing, Slot, Versions};
use crate::model::{ContentHash, RevisionId, micros};
use crate::problem::{Problem, Test};
use crate::store::{Cohort, ReferenceRun};

/// Each holds a problem's expected outputs, so few are kept.
const CACHED_KEYS: usize = 16;

type SharedKey = Arc<OnceCell<Arc<AnswerKey>>>;

#[derive(Default)]
pub struct Cache(Mutex<HashMap<(Cohort, RevisionId), SharedKey>>);

impl Service {
    /// The runs that have been made for a problem's tests, by input.
    pub(super) async fn reference_runs(&self, problem: &Problem) -> Result<HashMap<ContentHash, ReferenceRun>> {
        let Some(solver) = &problem.reference else { return Ok(HashMap::new()) };
        let inputs = problem.tests.iter().map(|test| test.input).collect();
        Ok(self.store.reference_runs(&solver.key(), inputs).await?)
    }

    /// The expected output of a test, for which the reference is run if it has not been.
    pub(super) async fn expected(&self, problem: &Problem, test: &Test) -> Result<Vec<u8>> {
        let failed = |cause: String| Error::Reference { test: test.name.clone(), cause };
        let Some(solver) = &problem.reference else {
            let answer = test.answer.ok_or_else(|| failed("it has no answer".into()))?;
            return Ok(self.store.content(answer).await?);
        };
        let key = solver.key();
        let output = if let Some(run) = self.store.reference_runs(&key, vec![test.input]).await?.get(&test.input) {
            self.store.content(run.output).await?
        } else {
            let code = solver.built_in().ok_or_else(|| failed(format!("this release has no solver {key}")))?;
            let input = self.store.content(test.input).await?;
            let (output, took) = off_thread(move || {
                let started = Instant::now();
                (code.solve(&mut &input[..]), started.elapsed())
            })
            .await;
            let output = output.map_err(|error| failed(error.to_string()))?;
            self.store.put_reference_run(&key, test.input, output.clone(), micros(took)).await?;
            output
        };
        if let Some(answer) = test.answer.filter(|&answer| answer != ContentHash::of(&output)) {
            let compare = Comparison { space_change_sensitive: false, ..problem.compare };
            if compare.check(&output, &self.store.content(answer).await?).is_err() {
                return Err(failed("its output disagrees with the test's answer file".into()));
            }
        }
        Ok(output)
    }

    pub(super) async fn build_answer_key(&self, versions: Versions<'_>) -> Result<AnswerKey> {
        let Versions { seen, current, .. } = versions;
        let mut counts = vec![None; seen.tests.len()];
        let mut slots = Vec::new();
        for (test, bearing) in current.tests.iter().zip(versions.bearings()) {
            slots.push(match bearing {
                Bearing::NotHeld => Slot::NotHeld,
                Bearing::Demanded => Slot::Demanded,
                Bearing::Seen(seen) => {
                    let expected = self.expected(current, test).await?;
                    counts[seen] = Some(Tokens::new(&expected).count());
                    Slot::Compare { seen, expected }
                }
            });
        }
        // One file for all tests still holds the answers to those that have been removed.
        let mut token_counts = Vec::new();
        for (test, count) in seen.tests.iter().zip(counts) {
            token_counts.push(match (count, test.answer) {
                (Some(count), _) => count,
                (None, Some(answer)) => Tokens::new(&self.store.content(answer).await?).count(),
                (None, None) => Tokens::new(&self.expected(seen, test).await?).count(),
            });
        }
        Ok(AnswerKey { compare: current.compare, slots, token_counts })
    }

    /// What a cohort's answer files are graded against under the `current` revision.
    pub async fn answer_key(&self, cohort: Cohort, current: RevisionId) -> Result<Arc<AnswerKey>> {
        let cell = {
            let mut cache = self.keys.0.lock().expect("nothing panics while holding the cache");
            if cache.len() >= CACHED_KEYS && !cache.contains_key(&(cohort, current)) {
                cache.clear();
            }
            cache.entry((cohort, current)).or_default().clone()
        };
        let build = || async {
            let seen = self.store.revision(cohort.seen).await?;
            let held_to = self.store.revision(cohort.held_to).await?;
            let current = self.store.revision(current).await?;
            let versions = Versions { seen: &seen.problem, held_to: &held_to.problem, current: &current.problem };
            self.build_answer_key(versions).await.map(Arc::new)
        };
        cell.get_or_try_init(build).await.cloned()
    }
}
