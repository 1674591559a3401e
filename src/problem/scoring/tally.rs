//! Goes through a problem's groups, asks for the results that bear on the verdict, and adds them up.

use std::collections::HashMap;

use super::{Group, ScoreRule, Scoring, ScoringFault, VerdictRule, tidy};
use crate::model::{Award, Judging, Part, TestResult, Verdict};
use crate::problem::Problem;

const WORST_FIRST: [Verdict; 7] = [
    Verdict::RunTimeError,
    Verdict::MemoryLimitExceeded,
    Verdict::TimeLimitExceeded,
    Verdict::OutputLimitExceeded,
    Verdict::WrongAnswer,
    Verdict::Missing,
    Verdict::Accepted,
];

/// Where results come from. Scoring itself runs nothing.
pub trait ResultSource {
    type Error: From<ScoringFault>;

    /// The result of the test with this index. A skipped one does not count.
    fn result(&mut self, test: usize) -> Result<TestResult, Self::Error>;

    /// What the problem's own grader makes of a group's parts.
    fn grade_group(&mut self, arguments: &[String], parts: &[Part]) -> Result<(Verdict, f64), Self::Error>;
}

#[derive(Clone, Copy)]
enum Member<'a> {
    Test(usize),
    Group(&'a Group),
}

struct Tally<'a, S> {
    problem: &'a Problem,
    held: &'a [bool],
    source: &'a mut S,
    every_test: bool,
    /// What lies directly in each group, in the order of the tests.
    members: HashMap<&'a str, Vec<Member<'a>>>,
    results: Vec<TestResult>,
    /// The groups that others may count on.
    passed: Vec<&'a str>,
    /// The results directly under `secret`.
    parts: Vec<Part>,
}

/// Judges a submission on the tests that it is `held` to. Without `every_test`, those that can no
/// longer bear on the result are not asked for.
pub fn add_up<S: ResultSource>(
    problem: &Problem,
    held: &[bool],
    every_test: bool,
    source: &mut S,
) -> Result<Judging, S::Error> {
    let mut judging = Tally::new(problem, held, every_test, source).judging()?;
    judging.max_score = problem.max_score(held);
    Ok(judging)
}

/// Passes every test with all its points.
struct Flawless<'a>(&'a Problem);

impl ResultSource for Flawless<'_> {
    type Error = ScoringFault;

    fn result(&mut self, test: usize) -> Result<TestResult, ScoringFault> {
        let group = self.0.group_of(&self.0.tests[test].name);
        let takes_award =
            self.0.scoring == Scoring::Modern && group.is_some_and(|group| group.score != ScoreRule::PassFail);
        Ok(TestResult {
            award: takes_award.then_some(Award::Share(1.0)),
            ..TestResult::bare(Verdict::Accepted)
        })
    }

    fn grade_group(&mut self, _: &[String], _: &[Part]) -> Result<(Verdict, f64), ScoringFault> {
        unreachable!("no score is foreseen where the problem has a grader of its own")
    }
}

impl Problem {
    /// In a scored problem, the most that a submission which is `held` to these tests can score, where that is known.
    pub fn max_score(&self, held: &[bool]) -> Option<f64> {
        self.attainable_score(held).ok().flatten().or(self.stated_max_score())
    }

    /// What a flawless submission scores on the `held` tests, where the rules alone tell.
    pub fn attainable_score(&self, held: &[bool]) -> Result<Option<f64>, ScoringFault> {
        let is_foreseeable = match self.scoring {
            Scoring::Modern => {
                let mut groups = self.tests.iter().filter_map(|test| self.group_of(&test.name));
                groups.all(|group| self.points_per_test(group, 1).is_some())
            }
            Scoring::Legacy => self.groups.iter().all(|group| group.grader_arguments.is_none()),
            Scoring::LegacyChecker | Scoring::PassFail => false,
        };
        if !is_foreseeable {
            return Ok(None);
        }
        Ok(Tally::new(self, held, false, &mut Flawless(self)).judging()?.score)
    }
}

fn members_of(problem: &Problem) -> HashMap<&str, Vec<Member<'_>>> {
    let mut members: HashMap<_, Vec<_>> = HashMap::new();
    for (index, test) in problem.tests.iter().enumerate() {
        let mut parent = "";
        for group in problem.groups.iter().skip(1).filter(|group| group.holds(&test.name)) {
            if !members.contains_key(group.name.as_str()) {
                members.entry(parent).or_default().push(Member::Group(group));
            }
            parent = &group.name;
        }
        members.entry(parent).or_default().push(Member::Test(index));
    }
    members
}

impl<'a, S: ResultSource> Tally<'a, S> {
    fn new(problem: &'a Problem, held: &'a [bool], every_test: bool, source: &'a mut S) -> Self {
        Self {
            problem,
            held,
            source,
            every_test,
            members: members_of(problem),
            results: vec![TestResult::bare(Verdict::Skipped); problem.tests.len()],
            passed: Vec::new(),
            parts: Vec::new(),
        }
    }

    fn judging(mut self) -> Result<Judging, S::Error> {
        static FLAT: Group = Group {
            name: String::new(),
            stops_at_failure: true,
            verdict: VerdictRule::FirstError,
            accepts_if_any: false,
            ignores_sample: false,
            score: ScoreRule::Sum,
            accept_score: None,
            reject_score: 0.0,
            max_score: None,
            min_score: None,
            requires: Vec::new(),
            grader_arguments: None,
        };
        let whole = self.group(self.problem.groups.first().unwrap_or(&FLAT))?;
        let verdict = match whole.as_ref().map(|whole| whole.verdict) {
            None | Some(Verdict::Missing) => Verdict::Incomplete,
            Some(verdict) => verdict,
        };
        let score = match self.problem.scoring {
            Scoring::PassFail if verdict == Verdict::Accepted => 100.0,
            Scoring::PassFail => 0.0,
            _ => whole.map_or(0.0, |whole| tidy(whole.score)),
        };
        let parts = if self.problem.scoring == Scoring::PassFail {
            Vec::new()
        } else {
            self.parts
        };
        Ok(Judging {
            verdict,
            score: Some(score),
            max_score: None,
            message: None,
            tests: self.results,
            parts,
            time_ms: None,
        })
    }

    /// Nothing, if the test does not count.
    fn test(&mut self, group: &Group, index: usize, most: Option<f64>) -> Result<Option<Part>, S::Error> {
        if !self.held[index] {
            return Ok(None);
        }
        let test = &self.problem.tests[index];
        let mut result = self.source.result(index)?;
        result.score = self.problem.awarded_points(test, &result, most)?;
        let usual = if result.verdict == Verdict::Accepted {
            most.unwrap_or(0.0)
        } else {
            group.reject_score
        };
        let part = Part {
            name: test.name.clone(),
            verdict: result.verdict,
            score: result.score.unwrap_or(usual),
            max_score: most,
        };
        self.results[index] = result;
        Ok(Some(part).filter(|part| part.verdict != Verdict::Skipped))
    }

    /// The verdict of a group that is not run because one that it requires has failed.
    fn unmet_requirement(&self, group: &Group) -> Option<Verdict> {
        let has_failed = |name: &str| self.members.contains_key(name) && !self.passed.contains(&name);
        let prefix = format!("{}/", group.requires.iter().find(|name| has_failed(name))?);
        let results = self.problem.tests.iter().zip(&self.results);
        let mut verdicts = results
            .filter(|(test, _)| test.name.starts_with(&prefix))
            .map(|(_, result)| result.verdict);
        let failure = verdicts.find(|verdict| !matches!(verdict, Verdict::Accepted | Verdict::Skipped));
        Some(failure.unwrap_or(Verdict::WrongAnswer))
    }

    fn parts_of(&mut self, group: &'a Group, held_tests: usize) -> Result<Vec<Part>, S::Error> {
        let most = self.problem.points_per_test(group, held_tests);
        let mut parts = Vec::new();
        let mut has_stopped = false;
        for member in self.members.get(group.name.as_str()).cloned().unwrap_or_default() {
            if has_stopped && !self.every_test {
                break;
            }
            let part = match member {
                Member::Group(inner) => self.group(inner)?,
                Member::Test(index) => self.test(group, index, most)?,
            };
            if let Some(part) = part.filter(|_| !has_stopped) {
                has_stopped = group.stops_at_failure && part.verdict != Verdict::Accepted;
                parts.push(part);
            }
        }
        if group.ignores_sample && parts.len() > 1 {
            parts.retain(|part| part.name != "sample");
        }
        Ok(parts)
    }

    /// Nothing, if no test of the group counts.
    fn group(&mut self, group: &'a Group) -> Result<Option<Part>, S::Error> {
        let whole = |verdict, score| Part {
            name: group.name.clone(),
            verdict,
            score,
            max_score: group.max_score,
        };
        let tests = self.problem.tests.iter().zip(self.held);
        let held_tests = tests
            .filter(|(test, is_held)| **is_held && group.holds(&test.name))
            .count();
        if let Some(verdict) = self.unmet_requirement(group).filter(|_| held_tests > 0) {
            return Ok(Some(whole(verdict, 0.0)));
        }
        let parts = self.parts_of(group, held_tests)?;
        if parts.is_empty() {
            self.passed.push(&group.name);
            return Ok(None);
        }
        let (verdict, score) = match &group.grader_arguments {
            Some(arguments) => self.source.grade_group(arguments, &parts)?,
            None => by_default_rules(group, &parts),
        };
        // By the legacy rules, only what is accepted has a score.
        let has_score = verdict == Verdict::Accepted || self.problem.scoring == Scoring::Modern;
        if has_score && self.problem.scoring != Scoring::PassFail {
            must_be_in_range(group, tidy(score))?;
        }
        if group.name == "secret" {
            let tidied = |part: Part| Part {
                score: tidy(part.score),
                max_score: part.max_score.map(tidy),
                ..part
            };
            self.parts = parts.into_iter().map(tidied).collect();
        }
        if verdict == Verdict::Accepted {
            self.passed.push(&group.name);
        }
        Ok(Some(whole(verdict, if has_score { score } else { 0.0 })))
    }
}

fn must_be_in_range(group: &Group, score: f64) -> Result<(), ScoringFault> {
    let cause = match (group.min_score, group.max_score) {
        (_, Some(most)) if score > tidy(most) => format!("scores {score}, which is more than its maximum of {most}"),
        (Some(least), _) if score < tidy(least) => format!("scores {score}, which is less than its minimum of {least}"),
        _ => return Ok(()),
    };
    let subject = if group.name.is_empty() { "data" } else { &group.name };
    Err(ScoringFault {
        subject: subject.into(),
        cause,
    })
}

fn by_default_rules(group: &Group, parts: &[Part]) -> (Verdict, f64) {
    let verdicts = parts.iter().map(|part| part.verdict);
    let mut failures = verdicts.clone().filter(|&verdict| verdict != Verdict::Accepted);
    let failure = match group.verdict {
        _ if group.accepts_if_any && verdicts.clone().any(|verdict| verdict == Verdict::Accepted) => None,
        VerdictRule::AlwaysAccept => None,
        VerdictRule::WorstError => failures.min_by_key(|verdict| WORST_FIRST.iter().position(|known| known == verdict)),
        // A wrong answer says more than one that was not handed in.
        VerdictRule::FirstError => failures
            .clone()
            .find(|&verdict| verdict != Verdict::Missing)
            .or(failures.next()),
    };
    let scores = parts.iter().map(|part| part.score);
    let score = match group.score {
        ScoreRule::Sum => scores.sum(),
        ScoreRule::Avg => scores.sum::<f64>() / parts.len() as f64,
        ScoreRule::Min => scores.fold(f64::INFINITY, f64::min),
        ScoreRule::Max => scores.fold(f64::NEG_INFINITY, f64::max),
        ScoreRule::PassFail => group.max_score.filter(|_| failure.is_none()).unwrap_or(0.0),
    };
    (failure.unwrap_or(Verdict::Accepted), score)
}
