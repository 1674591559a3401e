//! Decides which tests are run, and adds their results up to a verdict and a score.

use std::collections::HashMap;

use super::{Grader, Result, fault};
use crate::model::{Judging, Part, TestResult, Verdict};
use crate::problem::{Group, ScoreRule, Scoring, VerdictRule};

/// From the worst to the best, with the codes that a custom grader knows them by.
const ORDER: [(Verdict, &str); 7] = [
    (Verdict::RunTimeError, "RTE"),
    (Verdict::MemoryLimitExceeded, "RTE"),
    (Verdict::TimeLimitExceeded, "TLE"),
    (Verdict::OutputLimitExceeded, "RTE"),
    (Verdict::WrongAnswer, "WA"),
    (Verdict::Missing, "WA"),
    (Verdict::Accepted, "AC"),
];

fn rank(verdict: Verdict) -> usize {
    ORDER.iter().position(|(known, _)| *known == verdict).unwrap_or(0)
}

/// Sums of shares such as 100/3 must come out whole.
fn tidy(score: f64) -> f64 {
    (score * 1e6).round() / 1e6
}

struct Walk<'a> {
    grader: &'a Grader<'a>,
    run: &'a mut dyn FnMut(usize) -> Result<TestResult>,
    every_test: bool,
    results: Vec<TestResult>,
    /// For each group, the indices of its tests and of one test from each group within.
    children: HashMap<&'a str, Vec<(Option<&'a Group>, usize)>>,
    accepted: Vec<&'a str>,
    /// The results directly under `secret`.
    parts: Vec<Part>,
}

impl Grader<'_> {
    /// Calls `run` for the tests that bear on the result, or for `every_test`. A test that it
    /// calls skipped does not count.
    pub(super) fn walk(&self, every_test: bool, run: &mut dyn FnMut(usize) -> Result<TestResult>) -> Result<Judging> {
        let problem = self.problem;
        let flat = Group {
            stops_at_failure: true,
            verdict: VerdictRule::FirstError,
            ..Group::default()
        };
        let root = problem.groups.first().unwrap_or(&flat);
        let mut children: HashMap<_, Vec<(Option<&Group>, _)>> = HashMap::new();
        for (index, test) in problem.tests.iter().enumerate() {
            let mut parent = "";
            for group in problem.groups.iter().skip(1).filter(|group| group.holds(&test.name)) {
                let siblings = children.entry(std::mem::replace(&mut parent, &group.name)).or_default();
                if !siblings
                    .iter()
                    .rev()
                    .any(|(sibling, _)| sibling.is_some_and(|sibling| sibling.name == group.name))
                {
                    siblings.push((Some(group), index));
                }
            }
            children.entry(parent).or_default().push((None, index));
        }
        let results = vec![TestResult::bare(Verdict::Skipped); problem.tests.len()];
        let mut walk = Walk {
            grader: self,
            run,
            every_test,
            results,
            children,
            accepted: Vec::new(),
            parts: Vec::new(),
        };
        let (verdict, score) = walk
            .group(root)?
            .map_or((Verdict::Missing, 0.0), |part| (part.verdict, part.score));
        let verdict = if verdict == Verdict::Missing {
            Verdict::Incomplete
        } else {
            verdict
        };
        let (score, parts) = match problem.scoring {
            Scoring::PassFail => (if verdict == Verdict::Accepted { 100.0 } else { 0.0 }, Vec::new()),
            _ => (tidy(score), walk.parts),
        };
        Ok(Judging {
            verdict,
            score: Some(score),
            message: None,
            tests: walk.results,
            parts,
            time_ms: None,
        })
    }
}

impl<'a> Walk<'a> {
    fn test(&mut self, group: &Group, index: usize) -> Result<Option<Part>> {
        let result = (self.run)(index)?;
        let default = if result.verdict == Verdict::Accepted {
            group.accept_score.unwrap_or(0.0)
        } else {
            group.reject_score
        };
        let name = self.grader.problem.tests[index].name.clone();
        let part = Part {
            name,
            verdict: result.verdict,
            score: result.score.unwrap_or(default),
            max_score: group.accept_score,
        };
        self.results[index] = result;
        Ok(Some(part).filter(|part| part.verdict != Verdict::Skipped))
    }

    /// Nothing, if no test of the group counts.
    fn group(&mut self, group: &'a Group) -> Result<Option<Part>> {
        let problem = self.grader.problem;
        let whole = |verdict, score| Part {
            name: group.name.clone(),
            verdict,
            score,
            max_score: group.max_score,
        };
        let is_unmet =
            |needed: &&String| self.children.contains_key(needed.as_str()) && !self.accepted.contains(&needed.as_str());
        if let Some(needed) = group.requires.iter().find(is_unmet) {
            let tests = problem
                .tests
                .iter()
                .zip(&self.results)
                .filter(|(test, _)| test.name.starts_with(&format!("{needed}/")));
            let mut failures = tests
                .map(|(_, result)| result.verdict)
                .filter(|verdict| !matches!(verdict, Verdict::Accepted | Verdict::Skipped));
            return Ok(Some(whole(failures.next().unwrap_or(Verdict::WrongAnswer), 0.0)));
        }
        let (mut parts, mut has_stopped) = (Vec::new(), false);
        for (child, index) in self.children.get(group.name.as_str()).cloned().unwrap_or_default() {
            if has_stopped && !self.every_test {
                break;
            }
            let part = match child {
                Some(child) => self.group(child)?,
                None => self.test(group, index)?,
            };
            if let Some(part) = part.filter(|_| !has_stopped) {
                has_stopped = group.stops_at_failure && part.verdict != Verdict::Accepted;
                parts.push(part);
            }
        }
        if group.ignores_sample && parts.len() > 1 {
            parts.retain(|part| part.name != "sample");
        }
        if parts.is_empty() {
            self.accepted.push(&group.name);
            return Ok(None);
        }
        let (verdict, score) = match &group.grader_arguments {
            Some(arguments) => self.ask_grader(arguments, &parts)?,
            None => add_up(group, &parts),
        };
        if problem.scoring == Scoring::Modern && group.max_score.is_some_and(|most| tidy(score) > most) {
            return Err(fault(
                &group.name,
                format!("scores {score}, which is more than its `max_score`"),
            ));
        }
        if group.name == "secret" {
            self.parts = parts
                .into_iter()
                .map(|part| Part {
                    score: tidy(part.score),
                    max_score: part.max_score.map(tidy),
                    ..part
                })
                .collect();
        }
        self.accepted
            .extend((verdict == Verdict::Accepted).then_some(&*group.name));
        // By the legacy rules, only what is accepted has a score.
        Ok(Some(whole(
            verdict,
            if verdict == Verdict::Accepted || problem.scoring == Scoring::Modern {
                score
            } else {
                0.0
            },
        )))
    }

    fn ask_grader(&self, arguments: &[String], parts: &[Part]) -> Result<(Verdict, f64)> {
        let grader = self
            .grader
            .problem
            .grader
            .as_ref()
            .ok_or_else(|| fault("graders/", "is empty"))?;
        let lines: String = parts
            .iter()
            .map(|part| format!("{} {}\n", ORDER[rank(part.verdict)].1, part.score))
            .collect();
        let (output, _) = self.grader.output_of(grader, arguments.to_vec(), lines.as_bytes())?;
        let read = |output: &str| {
            let (code, score) = output.trim().split_once(char::is_whitespace)?;
            let (verdict, _) = ORDER.iter().find(|(_, known)| *known == code)?;
            Some((
                *verdict,
                score.trim().parse().ok().filter(|score: &f64| score.is_finite())?,
            ))
        };
        read(&String::from_utf8_lossy(&output)).ok_or_else(|| {
            fault(
                &grader.name,
                format!("printed `{}`, not a verdict and a score", crate::text::excerpt(&output)),
            )
        })
    }
}

fn add_up(group: &Group, parts: &[Part]) -> (Verdict, f64) {
    let (verdicts, scores) = (
        parts.iter().map(|part| part.verdict),
        parts.iter().map(|part| part.score),
    );
    let mut failures = verdicts.clone().filter(|&verdict| verdict != Verdict::Accepted);
    let failure = match group.verdict {
        _ if group.accepts_if_any && verdicts.clone().any(|verdict| verdict == Verdict::Accepted) => None,
        VerdictRule::AlwaysAccept => None,
        VerdictRule::WorstError => failures.min_by_key(|&verdict| rank(verdict)),
        // A wrong answer says more than one that was not handed in.
        VerdictRule::FirstError => failures
            .clone()
            .find(|&verdict| verdict != Verdict::Missing)
            .or(failures.next()),
    };
    let score = match group.score {
        ScoreRule::Sum => scores.sum(),
        ScoreRule::Avg => scores.sum::<f64>() / parts.len() as f64,
        ScoreRule::Min => scores.fold(f64::INFINITY, f64::min),
        ScoreRule::Max => scores.fold(f64::NEG_INFINITY, f64::max),
        ScoreRule::PassFail => group.max_score.filter(|_| failure.is_none()).unwrap_or(0.0),
    };
    (failure.unwrap_or(Verdict::Accepted), score)
}
