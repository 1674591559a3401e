use super::mark::{Attempt, Attempts, Outcome};
use crate::api::Standing;
use crate::model::{ContentHash, Part, Serial, SubmissionId, Timestamp, Verdict};
use crate::problem::scoring::tidy;
use crate::problem::{Group, Problem, ScoreRule, Scoring, Test};

/// Its tests share 100 points.
fn problem(tests: usize) -> Problem {
    let test = |number| Test {
        name: format!("secret/{number}"),
        input: ContentHash::of(b""),
        answer: None,
        setup: Default::default(),
    };
    let secret = Group {
        name: "secret".into(),
        score: ScoreRule::Sum,
        max_score: Some(100.0),
        ..Group::default()
    };
    Problem {
        scoring: Scoring::Modern,
        groups: vec![secret],
        tests: (0..tests).map(test).collect(),
        ..Problem::default()
    }
}

/// Each hand-in has `A` or `W` for every test that it is held to.
fn standing(tests: usize, hand_ins: &[&str]) -> Standing {
    let mut attempts = Attempts::new(problem(tests).into());
    // The order of adding must not matter.
    for (serial, letters) in hand_ins.iter().enumerate().rev() {
        let share = 100.0 / letters.len() as f64;
        let part = |(number, letter)| Part {
            name: format!("secret/{number}"),
            verdict: if letter == 'A' {
                Verdict::Accepted
            } else {
                Verdict::WrongAnswer
            },
            score: if letter == 'A' { tidy(share) } else { 0.0 },
            max_score: Some(tidy(share)),
        };
        let result = Outcome {
            is_answers: true,
            verdict: if letters.contains('W') {
                Verdict::WrongAnswer
            } else {
                Verdict::Accepted
            },
            score: Some(tidy(share * letters.matches('A').count() as f64)),
            max_score: Some(100.0),
            parts: letters.chars().enumerate().map(part).collect(),
            outdated: letters.len() < tests,
        };
        let submitted_at = Timestamp(serial as i64);
        attempts.add(Attempt {
            serial: Serial(serial as i64),
            id: SubmissionId::fresh(),
            submitted_at,
            count: 1,
            result,
        });
    }
    attempts.standing("ada", "p").unwrap()
}

#[test]
fn the_earliest_of_equal_results_is_the_best() {
    let best = standing(2, &["WW", "AW", "AW"]);
    assert_eq!(
        (best.score, best.submitted_at, best.submissions, best.parts.len()),
        (Some(50.0), Timestamp(1), 3, 0)
    );
}

#[test]
fn the_best_on_each_test_adds_up() {
    let best = standing(3, &["AWW", "WAA"]);
    assert_eq!(
        (best.score, best.verdict, best.solved),
        (Some(100.0), Verdict::Accepted, true)
    );
    let best = standing(4, &["AWWW", "WAWW"]);
    assert_eq!((best.score, best.solved), (Some(50.0), false));
}

#[test]
fn hand_ins_from_before_and_after_a_new_test_never_add_up_to_more_than_all() {
    let best = standing(4, &["AAW", "WWAA"]);
    assert_eq!((best.score, best.outdated), (Some(100.0), false));
    assert_eq!(standing(4, &["AWW", "WWWA"]).score, Some(50.0));
}

#[test]
fn a_later_hand_in_never_lowers_a_mark() {
    let best = standing(3, &["AW", "WA", "WWW"]);
    assert_eq!((best.score, best.solved, best.outdated), (Some(100.0), true, true));
}
