use super::*;
use crate::model::ContentHash;
use crate::problem::{Checker, Program, Task};

/// A letter for each test: a verdict's, `h` for an accepted half, or a space where it is not held.
struct Letters(&'static str);

impl ResultSource for Letters {
    type Error = ScoringFault;

    fn result(&mut self, test: usize) -> Result<TestResult, ScoringFault> {
        Ok(match self.0.as_bytes()[test] as char {
            'h' => TestResult {
                award: Some(Award::Share(0.5)),
                ..TestResult::bare(Verdict::Accepted)
            },
            letter => TestResult::bare(Verdict::from_letter(letter).unwrap()),
        })
    }

    fn grade_group(&mut self, _: &[String], _: &[Part]) -> Result<(Verdict, f64), ScoringFault> {
        unreachable!()
    }
}

fn problem(scoring: Scoring, groups: Vec<Group>, tests: &[&str]) -> Problem {
    let test = |name: &&str| Test {
        name: name.to_string(),
        input: ContentHash::of(name.as_bytes()),
        answer: None,
        setup: Default::default(),
    };
    let checker = Checker {
        programs: vec![Program::default()],
        ..Checker::default()
    };
    Problem {
        scoring,
        groups,
        task: Task::OutputOnly { checker },
        tests: tests.iter().map(test).collect(),
        ..Problem::default()
    }
}

fn group(name: &str, score: ScoreRule, max_score: Option<f64>) -> Group {
    Group {
        name: name.into(),
        score,
        max_score,
        verdict: VerdictRule::FirstError,
        ..Group::default()
    }
}

fn modern(groups: &[Group], tests: &[&str]) -> Problem {
    let outer = [
        group("", ScoreRule::Sum, None),
        group("secret", ScoreRule::Sum, Some(100.0)),
    ];
    problem(Scoring::Modern, [&outer, groups].concat(), tests)
}

fn try_judge(problem: &Problem, letters: &'static str) -> Result<Judging, ScoringFault> {
    let held: Vec<_> = letters.chars().map(|letter| letter != ' ').collect();
    add_up(problem, &held, false, &mut Letters(letters))
}

fn mark(problem: &Problem, letters: &'static str) -> (Verdict, f64) {
    let judging = with_failure_named(try_judge(problem, letters).unwrap());
    (judging.verdict, judging.score.unwrap())
}

#[test]
fn the_tests_that_a_submission_is_held_to_share_the_points() {
    let problem = modern(&[], &["secret/1", "secret/2", "secret/3"]);
    assert_eq!(mark(&problem, "AAA"), (Verdict::Accepted, 100.0));
    assert_eq!(mark(&problem, "AA "), (Verdict::Accepted, 100.0));
    assert_eq!(mark(&problem, "Ah "), (Verdict::Accepted, 75.0));
    assert_eq!(mark(&problem, "AA?"), (Verdict::Incomplete, 66.666667));
    assert_eq!(mark(&problem, "?WA"), (Verdict::WrongAnswer, 33.333333));
    assert_eq!(mark(&problem, "   "), (Verdict::Incomplete, 0.0));
}

#[test]
fn a_group_is_not_run_when_one_that_it_requires_has_failed() {
    let first = group("secret/a", ScoreRule::PassFail, Some(30.0));
    let second = Group {
        requires: vec!["secret/a".into()],
        ..group("secret/b", ScoreRule::Min, Some(70.0))
    };
    let problem = modern(&[first, second], &["secret/a/1", "secret/b/2", "secret/b/3"]);
    assert_eq!(mark(&problem, "AAh"), (Verdict::Accepted, 65.0));
    assert_eq!(mark(&problem, "AAW"), (Verdict::WrongAnswer, 30.0));
    assert_eq!(mark(&problem, "TAA"), (Verdict::TimeLimitExceeded, 0.0));
    assert_eq!(mark(&problem, " AA"), (Verdict::Accepted, 70.0));
    assert!(
        try_judge(&problem, "hAA")
            .unwrap_err()
            .cause
            .contains("in a pass-fail group")
    );
}

#[test]
fn groups_that_are_worth_more_than_their_whole_are_a_fault_before_anyone_submits() {
    let groups = ["secret/a", "secret/b"].map(|name| group(name, ScoreRule::Sum, Some(60.0)));
    let fault = modern(&groups, &["secret/a/1", "secret/b/2"])
        .attainable_score(&[true; 2])
        .unwrap_err();
    assert_eq!(
        fault.to_string(),
        "secret scores 120, which is more than its maximum of 100"
    );
}

#[test]
fn a_package_that_accepts_anything_shows_a_partial_score_or_the_failure() {
    let lenient = |name| Group {
        verdict: VerdictRule::AlwaysAccept,
        accept_score: Some(25.0),
        ..group(name, ScoreRule::Sum, None)
    };
    let problem = problem(
        Scoring::Legacy,
        vec![lenient(""), lenient("secret")],
        &["secret/1", "secret/2"],
    );
    for (letters, score, is_short) in [("AA", 50.0, false), ("AW", 25.0, true)] {
        let judging = try_judge(&problem, letters).unwrap();
        assert_eq!([judging.score, judging.max_score], [Some(score), Some(50.0)]);
        for max_score in [judging.max_score, None] {
            assert_eq!(
                is_partial(judging.verdict, judging.score, max_score, &judging.parts),
                is_short
            );
        }
    }
    assert_eq!(mark(&problem, "TW"), (Verdict::TimeLimitExceeded, 0.0));
}

#[test]
fn a_pass_fail_problem_stops_at_the_first_failure() {
    let problem = problem(Scoring::PassFail, Vec::new(), &["sample/1", "secret/2", "secret/3"]);
    assert_eq!(mark(&problem, "AAA"), (Verdict::Accepted, 100.0));
    let judging = try_judge(&problem, "AWT").unwrap();
    assert_eq!((judging.verdict, judging.score), (Verdict::WrongAnswer, Some(0.0)));
    assert_eq!(judging.tests[2].verdict, Verdict::Skipped);
}

#[test]
fn a_percentage_is_100_only_when_nothing_is_lacking() {
    let mut tests = vec![TestResult::bare(Verdict::Accepted); 5000];
    tests[0] = TestResult::bare(Verdict::Skipped);
    assert_eq!(by_percentage(tests.clone()).score, Some(100.0));
    tests[0] = TestResult::bare(Verdict::Missing);
    assert_eq!(by_percentage(tests).score, Some(99.9));
}
