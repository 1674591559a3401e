use std::sync::Arc;
use std::time::Duration;

use super::assignment::{Mark, Terms, Try};
use super::mark::Outcome;
use crate::model::{Counts, Decision, RoundRules, Serial, SubmissionId, Timestamp, Verdict};

const DUE: i64 = 1_000_000_000_000;
const DAY: i64 = 86_400_000_000;

fn rules(counts: Counts) -> RoundRules {
    RoundRules {
        due: Some(Timestamp(DUE)),
        closes: Some(Timestamp(DUE + 20 * DAY)),
        late_per_day: 10.0,
        counts,
        tries: Some(5),
        ..RoundRules::default()
    }
}

fn attempt(serial: i64, after_due: i64, verdict: Verdict, score: f64) -> Try {
    let result = Outcome {
        is_answers: false,
        verdict,
        score: Some(score),
        max_score: None,
        parts: Vec::new(),
        outdated: false,
    };
    Try {
        serial: Serial(serial),
        id: SubmissionId::fresh(),
        submitted_at: Timestamp(DUE + after_due),
        count: 1,
        is_owed: false,
        void: None,
        result: Some(result),
    }
}

fn mark(rules: &RoundRules, tries: &[Try], overridden: Option<f64>) -> Mark {
    let decision = Decision {
        why: "ill".into(),
        author: "grace".into(),
        at: Timestamp(0),
    };
    let terms = Terms {
        rules,
        window: rules.window(Duration::ZERO),
        problem: &Arc::default(),
        max_points: Some(100.0),
        overridden: overridden.map(|points| (points, decision)),
    };
    terms.mark(tries)
}

#[test]
fn each_24_hours_begun_cost_their_share_and_never_more_than_all() {
    for (after_due, days, points) in [
        (0, 0, 100.0),
        (1, 1, 90.0),
        (DAY, 1, 90.0),
        (DAY + 1, 2, 80.0),
        (15 * DAY, 15, 0.0),
    ] {
        let shown = mark(
            &rules(Counts::Best),
            &[attempt(1, after_due, Verdict::Accepted, 100.0)],
            None,
        )
        .shown;
        assert_eq!((shown.days_late, shown.points, shown.solved), (days, points, days == 0));
    }
}

#[test]
fn an_override_stands_above_everything_and_says_what_it_replaces() {
    let mark = mark(
        &rules(Counts::Best),
        &[attempt(1, 1, Verdict::Accepted, 100.0)],
        Some(100.0),
    );
    assert_eq!((mark.shown.points, mark.shown.solved), (100.0, true));
    assert_eq!(mark.detail().reasons, ["grace set this mark, which would be 90: ill"]);
}

#[test]
fn seeded_histories_agree_with_a_plain_model() {
    use Verdict::*;
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..2000 {
        let rules = rules(random.choice([Counts::Best, Counts::Last]).unwrap());
        let mut tries = Vec::new();
        for serial in 0..random.i64(0..7) {
            let (verdict, score) = random
                .choice([
                    (Accepted, 100.0),
                    (WrongAnswer, 85.0),
                    (WrongAnswer, 0.0),
                    (CompileError, 0.0),
                    (JudgeError, 0.0),
                ])
                .unwrap();
            let mut one = attempt(serial, random.i64(-2..4) * DAY + random.i64(0..2), verdict, score);
            one.void = (random.u8(..6) == 0).then(|| "copied".into());
            one.is_owed = random.u8(..6) == 0;
            one.result = one.result.filter(|_| !one.is_owed || random.bool());
            tries.push(one);
        }
        let valid = || tries.iter().filter(|one| one.void.is_none());
        let counts = |one: &&Try| {
            one.result
                .as_ref()
                .is_some_and(|result| matches!(result.verdict, Accepted | WrongAnswer))
        };
        let worth = |one: &Try| {
            let days = (0..).find(|days| one.submitted_at.0 <= DUE + days * DAY).unwrap();
            one.result.as_ref().unwrap().score.unwrap() * (10 - days) as f64 / 10.0
        };
        let points = match rules.counts {
            Counts::Best => valid().filter(counts).map(worth).fold(0.0, f64::max),
            Counts::Last => valid()
                .filter(counts)
                .max_by_key(|one| (one.submitted_at, one.serial))
                .map_or(0.0, worth),
        };
        let used = valid().filter(counts).count() as u64;
        let left = 5_u64.saturating_sub(used + valid().filter(|one| one.result.is_none()).count() as u64);
        let pending = valid().filter(|one| one.is_owed).count() as u64;
        random.shuffle(&mut tries);
        let mark = mark(&rules, &tries, None);
        assert_eq!(
            (
                mark.shown.points,
                mark.shown.tries,
                mark.shown.pending,
                mark.detail().tries_left
            ),
            (points, used, pending, Some(left)),
            "{tries:#?}"
        );
    }
}
