//! Holds an example's judging to what its folder, or `submissions.yaml`, promises.

use crate::model::{Judging, Verdict};
use crate::package::{Demand, Example, Expectation};
use crate::problem::{Problem, Scoring};
use crate::text::{duration, listed};

fn broken_demand(demand: &Demand, problem: &Problem, judging: &Judging) -> Option<String> {
    let results = problem
        .tests
        .iter()
        .zip(&judging.tests)
        .filter(|(test, result)| result.verdict != Verdict::Skipped && demand.covers(&test.name));
    let is_forbidden = |verdict| {
        demand
            .permitted
            .as_ref()
            .is_some_and(|permitted| !permitted.contains(verdict))
    };
    if let Some((test, result)) = results.clone().find(|(_, result)| is_forbidden(&result.verdict)) {
        return Some(format!(
            "gets {} on {}, which is not permitted",
            result.verdict, test.name
        ));
    }
    if let Some(required) = demand
        .required
        .as_ref()
        .filter(|required| !results.clone().any(|(_, result)| required.contains(&result.verdict)))
    {
        return Some(format!("gets {} on no test", listed(required.first())));
    }
    let mut messages = results.filter_map(|(_, result)| result.judge_message.as_ref());
    if let Some(words) = demand
        .message
        .as_ref()
        .filter(|words| !messages.any(|message| message.contains(*words)))
    {
        return Some(format!("is never told `{words}`"));
    }
    let (least, most) = demand.score?;
    let part = judging.parts.iter().find(|part| part.name == demand.scope);
    let score = part
        .map(|part| part.score)
        .or(judging.score.filter(|_| matches!(&*demand.scope, "" | "secret")))?;
    (!(least - 1e-6..=most + 1e-6).contains(&score)).then(|| format!("scores {score}, not {least} to {most}"))
}

/// How a judging departs from what the example's folder promises.
pub fn disappointment(expectation: &Expectation, problem: &Problem, judging: &Judging) -> Option<String> {
    let failed = problem
        .tests
        .iter()
        .zip(&judging.tests)
        .find(|(_, result)| result.verdict == judging.verdict && result.verdict != Verdict::Accepted);
    let detail = match failed {
        Some((test, result)) => format!(
            " on {}: {}",
            test.name,
            result
                .message
                .as_ref()
                .or(result.judge_message.as_ref())
                .map_or("", String::as_str)
        ),
        None if judging.verdict == Verdict::Incomplete => ": it lacks answers, as it will after a test is added".into(),
        None => judging
            .message
            .as_ref()
            .map(|message| format!(": {message}"))
            .unwrap_or_default(),
    };
    let is_met = match expectation {
        Expectation::Tests(demands) if !judging.tests.is_empty() => {
            return demands
                .iter()
                .find_map(|demand| broken_demand(demand, problem, judging));
        }
        Expectation::Tests(_) => false,
        Expectation::Verdict(verdicts) => verdicts.is_empty() || verdicts.contains(&judging.verdict),
        Expectation::Partial if problem.scoring == Scoring::Modern => judging.score > Some(0.0),
        Expectation::Partial => judging.verdict == Verdict::Accepted,
    };
    (!is_met).then(|| format!("gets {}{}", judging.verdict, detail.trim_end_matches([':', ' '])))
}

/// How an example that keeps its promise comes too close to the time limit, where a slower or a faster machine would break it.
pub fn near_limit(example: &Example, problem: &Problem, judging: &Judging) -> Option<String> {
    let limit_us = judging.time_ms? * 1000;
    let margins = example.margins;
    let slowest = |demand: &Demand| {
        let results = problem.tests.iter().zip(&judging.tests);
        let timed = results.filter_map(|(test, result)| Some((result.usage?.cpu_us, &test.name)));
        timed.filter(|(_, name)| demand.covers(name)).max()
    };
    let describe = |(cpu_us, test), factor: f64, side| {
        let (took, limit) = (duration(cpu_us), duration(limit_us));
        format!("takes {took} on {test}, and should be {factor} times {side} the time limit of {limit}")
    };
    let barely_too_slow = |demand: &Demand| {
        let is_close = |&(cpu_us, _): &(u64, _)| cpu_us > limit_us && (cpu_us as f64) < limit_us as f64 * margins.above;
        Some(describe(slowest(demand).filter(is_close)?, margins.above, "over"))
    };
    let barely_in_time = |demand: &Demand| {
        let is_close = |&(cpu_us, _): &(u64, _)| cpu_us as f64 * margins.below > limit_us as f64;
        Some(describe(slowest(demand).filter(is_close)?, margins.below, "under"))
    };
    let Expectation::Tests(demands) = &example.expectation else {
        return barely_too_slow(&Demand::default());
    };
    let mut in_time = demands.iter().filter(|demand| demand.must_be_in_time());
    let mut too_slow = demands.iter().filter(|demand| demand.must_time_out());
    in_time
        .find_map(barely_in_time)
        .or_else(|| too_slow.find_map(barely_too_slow))
}
