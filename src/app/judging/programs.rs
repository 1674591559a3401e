//! Judges stored programs.

use std::sync::Arc;

use super::{GradingContext, Judge, Result};
use crate::grade::fault;
use crate::grade::program::{EarlierResults, Plan, Solution};
use crate::model::{Judging, Serial};
use crate::problem::scoring::with_failure_named;
use crate::problem::{Problem, Revision, TimeLimit};

impl Judge {
    /// A revision's time limit. One of format 1 may have none stored, and then it is derived, once.
    pub async fn time_ms(self: &Arc<Self>, revision: &Revision, context: &GradingContext) -> Result<u64> {
        let problem = &revision.problem;
        if let Some(time_ms) = problem.time_ms(None) {
            return Ok(time_ms);
        }
        if let Some(time_ms) = self.store.measurements(revision.id).await?.derived_time_ms {
            return Ok(time_ms);
        }
        let TimeLimit::Derived(derivation) = problem.time_limit.clone() else {
            return Err(fault(
                &revision.name,
                "has no time limit for programs: set `limits.time_ms` in its problem.toml",
            )
            .into());
        };
        let threads = self.config.worker.slots();
        let time_ms = self
            .with_grader(context, move |grader| grader.derive_time_ms(&derivation, threads))
            .await?;
        Ok(self.store.settle_time_ms(revision.id, time_ms).await?)
    }

    pub(in crate::app) async fn solution(&self, serial: Serial, problem: &Problem) -> Result<Solution> {
        let hand_in = self.store.hand_in(serial).await?;
        let files = hand_in.code();
        let language = hand_in.language.unwrap_or_default();
        let languages = &self.toolbox.languages;
        let entry = match hand_in.entry {
            None if !languages.has_driver(&language, &problem.includes) => languages.former_entry(&language, &files),
            entry => entry,
        };
        Ok(Solution { language, files, entry })
    }

    /// With `reuse`, only the tests on which the latest judging does not still hold are run.
    pub async fn judge_program(
        self: &Arc<Self>,
        serial: Serial,
        context: &GradingContext,
        time_ms: u64,
        reuse: bool,
    ) -> Result<Judging> {
        let mut plan = Plan {
            time_ms,
            ..Plan::default()
        };
        if reuse && let Some(latest) = self.store.submission(serial).await?.latest {
            let results = self.store.results(serial, latest.number).await?;
            let revision = self.store.revision(latest.revision).await?;
            plan.earlier = EarlierResults::of(&revision.problem, results.tests, results.time_ms.unwrap_or_default());
        }
        let solution = self.solution(serial, &context.problem).await?;
        let judging = self
            .with_grader(context, move |grader| grader.judge_program(&solution, plan))
            .await?;
        Ok(with_failure_named(judging))
    }
}
