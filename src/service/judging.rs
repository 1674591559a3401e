//! Gathers what it takes to judge a stored submission, and has it judged.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::materials::Bench;
use super::{Result, Service};
use crate::compare::Tokens;
use crate::grade::answers::{AnswerKey, Bearing, Slot, Versions};
use crate::grade::program::{Earlier, Entrant, Plan};
use crate::language::SourceFile;
use crate::model::{Judging, Layout, RevisionId, Serial};
use crate::problem::{Problem, Revision};
use crate::store::Cohort;

/// Each holds a problem's expected outputs, so few are kept.
const CACHED_KEYS: usize = 16;

#[derive(Default)]
pub struct Keys(Mutex<HashMap<(Cohort, RevisionId), SharedKey>>);
type SharedKey = Arc<OnceCell<Arc<AnswerKey>>>;

impl Service {
    /// For the problem of `bench`.
    pub(super) async fn build_answer_key(
        &self,
        seen: &Arc<Problem>,
        held_to: &Problem,
        bench: &Bench,
    ) -> Result<AnswerKey> {
        let current = &*bench.problem;
        let mut counts = vec![None; seen.tests.len()];
        let mut slots = Vec::new();
        for (test, bearing) in current.tests.iter().zip(Versions { seen, held_to, current }.bearings()) {
            slots.push(match bearing {
                Bearing::NotHeld => Slot::NotHeld,
                Bearing::Demanded => Slot::Demanded,
                Bearing::Seen(seen) => {
                    let expected = self.expected(bench, test).await?;
                    counts[seen] = Some(Tokens::new(&expected).count());
                    Slot::Compare { seen, expected, compare: current.comparison(test) }
                }
            });
        }
        // One file for all tests still holds the answers to those that have been removed.
        let then = Bench { problem: seen.clone(), ..bench.clone() };
        let mut token_counts = Vec::new();
        for (test, count) in seen.tests.iter().zip(counts) {
            token_counts.push(match (count, test.answer) {
                (Some(count), _) => count,
                (None, Some(answer)) => Tokens::new(&self.content(answer).await?).count(),
                (None, None) => Tokens::new(&self.expected(&then, test).await?).count(),
            });
        }
        Ok(AnswerKey { is_plain: current.is_plainly_compared(), slots, token_counts })
    }

    /// What a cohort's answer files are graded against under the `current` revision, which `bench` holds.
    pub async fn answer_key(&self, cohort: Cohort, current: RevisionId, bench: &Bench) -> Result<Arc<AnswerKey>> {
        let cell = {
            let mut cache = self.keys.0.lock().expect("nothing panics while holding the cache");
            if cache.len() >= CACHED_KEYS && !cache.contains_key(&(cohort, current)) {
                cache.clear();
            }
            cache.entry((cohort, current)).or_default().clone()
        };
        let build = || async {
            let (seen, held_to) = (self.store.revision(cohort.seen).await?, self.store.revision(cohort.held_to).await?);
            self.build_answer_key(&seen.problem, &held_to.problem, bench).await.map(Arc::new)
        };
        cell.get_or_try_init(build).await.cloned()
    }

    pub async fn judge_answers(
        &self,
        bench: &Bench,
        key: Arc<AnswerKey>,
        layout: Layout,
        contents: Vec<u8>,
    ) -> Result<Judging> {
        self.with_grader(bench, move |grader| Ok(grader.judge_answers(&key, &layout, &contents)?)).await
    }

    /// The stated time limit, or else the one derived for the revision, which is done once.
    pub async fn time_ms(&self, revision: &Revision, bench: &Bench) -> Result<u64> {
        let Some(derivation) = revision.problem.derivation.clone() else {
            return Ok(revision.problem.limits.time_ms.unwrap_or_default());
        };
        if let Some(time_ms) = self.store.derived_time_ms(revision.id).await? {
            return Ok(time_ms);
        }
        let slots = self.config.worker.slots();
        let time_ms = self.with_grader(bench, move |grader| Ok(grader.derive_time_ms(&derivation, slots)?)).await?;
        Ok(self.store.settle_time_ms(revision.id, time_ms).await?)
    }

    pub(super) async fn entrant(&self, serial: Serial) -> Result<Entrant> {
        let hand_in = self.store.hand_in(serial).await?;
        let files =
            hand_in.files().map(|(path, bytes)| SourceFile { path: path.clone(), bytes: bytes.into() }).collect();
        Ok(Entrant { language: hand_in.language.unwrap_or_default(), files, entry: None })
    }

    /// With `reuse`, only the tests on which the latest judging does not still hold are run.
    pub async fn judge_program(&self, serial: Serial, bench: &Bench, time_ms: u64, reuse: bool) -> Result<Judging> {
        let mut plan = Plan { time_ms, ..Plan::default() };
        if reuse && let Some(latest) = self.store.submission(serial).await?.latest {
            let (results, _) = self.store.results(serial, latest.number).await?;
            let revision = self.store.revision(latest.revision).await?;
            plan.earlier = Earlier::of(&revision.problem, results.tests, results.time_ms.unwrap_or_default());
        }
        let entrant = self.entrant(serial).await?;
        self.with_grader(bench, move |grader| Ok(grader.judge_program(&entrant, plan)?)).await
    }
}
