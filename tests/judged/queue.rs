//! The queue's promises, against real processes.

use std::collections::HashMap;
use std::time::Duration;

use rustix::process::Signal;

use crate::support::rigged::{Mishap, become_worker_if_asked};
use crate::support::*;

const RIGHT: &str = "22 33 44";
const WRONG: &str = "22 33 0";

fn impatient() -> Judge {
    Judge::small().setting("lease_ms = 600")
}

#[test]
fn workers_and_submitters_can_all_start_together_on_a_new_database() {
    let judge = Judge::small();
    judge.write("all.txt", RIGHT);
    let lines = [
        "submit small all.txt --wait",
        "worker --drain",
        "submit small all.txt",
        "list",
    ];
    let processes: Vec<_> = lines.iter().cycle().take(16).map(|line| judge.spawn(line)).collect();
    for mut process in processes {
        assert!(
            process.ends().success() && !process.log().to_lowercase().contains("error"),
            "{}",
            process.log()
        );
    }
    judge.ok("worker --drain");
    assert_eq!(
        [
            judge.count("judgings"),
            judge.count("judgings WHERE verdict = 'accepted'")
        ],
        [8, 8]
    );
}

#[test]
fn several_workers_record_each_request_exactly_once() {
    let judge = Judge::small();
    judge.flood("ada", RIGHT, 5000);
    for round in 1..=2 {
        for mut worker in [(); 3].map(|()| judge.spawn("worker --drain")) {
            assert!(worker.ends().success(), "{}", worker.log());
        }
        assert_eq!(
            [judge.count("judgings"), judge.count("judgings WHERE latest = 1")],
            [5000 * round, 5000]
        );
        judge.ok("rejudge --problem small");
    }
}

#[test]
fn the_work_of_a_killed_worker_is_taken_over() {
    become_worker_if_asked();
    let judge = impatient();
    let ids = judge.flood("ada", RIGHT, 5);
    assert!(!judge.rigged_worker(Mishap::Die, &ids[2]).ends().success());
    assert_eq!(judge.json("queue")["running"], 5);
    assert_eq!(judge.judged(&ids[4])["verdict"], "accepted");
}

#[test]
fn a_worker_frozen_past_its_lease_cannot_overwrite_the_newer_verdict() {
    become_worker_if_asked();
    let judge = impatient();
    let id = judge.submit("ada", WRONG);
    let mut frozen = judge.rigged_worker(Mishap::Stall, &id);
    frozen.logs("stalled");
    judge.freeze(&frozen);
    assert_eq!(judge.judged(&id)["verdict"], "wrong_answer");
    judge.ok("test remove small 3");
    assert_eq!(judge.judged(&id)["verdict"], "accepted");

    frozen.signal(Signal::CONT);
    drop(frozen.child.stdin.take());
    assert!(frozen.ends().success());
    frozen.logs("dropped results");
    assert_eq!(
        column(&judge.judged(&id)["history"], "verdict"),
        ["wrong_answer", "accepted"]
    );
}

#[test]
fn a_result_that_a_new_revision_overtakes_is_made_again() {
    become_worker_if_asked();
    let judge = Judge::small();
    let id = judge.submit("ada", WRONG);
    let mut worker = judge.rigged_worker(Mishap::Stall, &id);
    worker.logs("stalled");
    judge.ok("test remove small 3");
    drop(worker.child.stdin.take());
    assert!(worker.ends().success());
    assert_eq!(column(&judge.judged(&id)["history"], "verdict"), ["accepted"]);
}

#[test]
fn a_slow_worker_keeps_its_claim_and_finishes_it_when_told_to_stop() {
    become_worker_if_asked();
    let judge = Judge::small().setting("lease_ms = 2000\nslots = 1");
    let ids = judge.flood("ada", RIGHT, 1500);
    let mut worker = judge.rigged_worker(Mishap::Stall, &ids[0]);
    worker.logs("stalled");
    worker.signal(Signal::TERM);
    worker.logs("told to stop");
    let lease = || judge.sql("SELECT max(held_until) FROM queue");
    let first = lease();
    eventually("the lease is renewed", || lease() > first);
    drop(worker.child.stdin.take());
    assert!(worker.ends().success());
    assert_eq!(
        [
            judge.count("judgings"),
            judge.count("queue WHERE attempts = 0 AND token IS NULL")
        ],
        [1024, 476]
    );
}

#[test]
fn signals_stop_the_daemon_at_no_cost_in_attempts() {
    let judge = Judge::small();
    judge.flood("ada", RIGHT, 20_000);
    for signal in [Signal::TERM, Signal::INT] {
        let mut worker = judge.spawn("worker");
        worker.logs("in force");
        worker.stops_cleanly(signal);
        assert_eq!(
            [judge.count("queue WHERE attempts > 0"), judge.count("workers")],
            [0, 0]
        );
        assert_eq!(judge.count("queue") + judge.count("judgings"), 20_000);
    }
}

#[test]
fn interrupting_a_wait_loses_nothing() {
    let judge = Judge::small();
    let mut worker = judge.worker();
    judge.freeze(&worker);
    judge.write("all.txt", RIGHT);
    let mut waiting = judge.spawn("submit small all.txt --wait");
    waiting.logs("\n");
    waiting.signal(Signal::INT);
    assert!(!waiting.ends().success());
    worker.signal(Signal::CONT);
    assert_eq!(
        judge.judged(waiting.log().lines().next().unwrap())["verdict"],
        "accepted"
    );
    worker.stops_cleanly(Signal::TERM);
}

#[test]
fn a_submission_that_kills_workers_is_a_judge_error_and_its_neighbours_are_graded() {
    become_worker_if_asked();
    let judge = impatient().setting("max_attempts = 3");
    let ids = judge.flood("ada", RIGHT, 30);
    let deaths = (0..10)
        .take_while(|_| !judge.rigged_worker(Mishap::Die, &ids[10]).ends().success())
        .count();
    assert_eq!(deaths, 3);
    judge
        .run(&format!("status {} --wait", ids[10]))
        .exits(3)
        .prints("judge_error")
        .prints("after 3 attempts");
    assert_eq!(judge.count("judgings WHERE verdict = 'accepted'"), 29);
    judge.ok("rejudge --verdict judge_error").prints("queued 1 submission");
    assert_eq!(judge.judged(&ids[10])["verdict"], "accepted");
}

#[test]
fn a_fault_of_the_judge_is_retried_and_never_becomes_the_submitters_verdict() {
    let judge = impatient().setting("max_attempts = 2");
    let ids = judge.flood("ada", RIGHT, 3);
    judge.sql("UPDATE hand_ins SET layout = '[[9,1]]' WHERE submission = 2");
    judge.ok("worker --drain").says("will try again");
    let verdicts: Vec<_> = ids.iter().map(|id| judge.judged(id)["verdict"].clone()).collect();
    assert_eq!(verdicts, ["accepted", "judge_error", "accepted"]);
}

#[test]
fn neither_a_flood_nor_a_rejudge_holds_up_another_user() {
    let judge = Judge::small().setting("slots = 1");
    let judged_before = |user: &str| {
        judge.count(&format!("judgings WHERE id < (SELECT j.id FROM judgings j JOIN submissions s ON s.serial = j.submission JOIN users u ON u.id = s.user_id WHERE u.name = '{user}')"))
    };
    judge.flood("hog", RIGHT, 10_000);
    judge.submit("ada", RIGHT);
    judge.ok("worker --drain");
    assert!(judged_before("ada") < 1024, "not in the first batch");

    judge.ok("rejudge --user hog");
    judge.submit("bob", RIGHT);
    judge.ok("worker --drain");
    assert!(judged_before("bob") < 10_001 + 1024, "not in the first batch");
}

#[test]
fn large_answers_are_claimed_one_at_a_time_and_hold_up_no_small_ones() {
    become_worker_if_asked();
    let judge = Judge::small();
    let large = judge.flood("ada", &(RIGHT.to_owned() + &" ".repeat(100_000)), 3);
    let worker = judge.rigged_worker(Mishap::Stall, &large[0]);
    worker.logs("stalled");
    assert_eq!(judge.judged(&judge.submit("bob", RIGHT))["verdict"], "accepted");
    let queue = judge.json("queue");
    assert_eq!([&queue["running"], &queue["queued"]], [1, 2]);
}

/// With `JUDGED_SOAK_KILLS=200`, this is the soak.
#[test]
fn random_kills_under_load_lose_nothing() {
    let kills: usize = std::env::var("JUDGED_SOAK_KILLS").map_or(8, |kills| kills.parse().unwrap());
    let judge = impatient();
    judge.write("right.txt", RIGHT);
    let mut rng = fastrand::Rng::with_seed(2612);
    let mut expected = HashMap::new();
    let mut workers: Vec<_> = (0..3).map(|_| judge.spawn("worker --log-level warn")).collect();
    let mut takeovers = 0;
    for round in 0..kills {
        let (answers, verdict) = if rng.bool() {
            (RIGHT, "accepted")
        } else {
            (WRONG, "wrong_answer")
        };
        let mut submitter = judge.spawn("submit small right.txt --wait");
        let ids = judge.flood(&format!("user{}", round % 7), answers, rng.usize(100..1200));
        expected.extend(ids.into_iter().map(|id| (id, verdict)));
        std::thread::sleep(Duration::from_micros(rng.u64(..20_000)));
        let victim = std::mem::replace(&mut workers[rng.usize(..3)], judge.spawn("worker --log-level warn"));
        takeovers += victim.log().matches("took over").count();
        drop(victim);
        submitter.child.kill().unwrap();
        submitter.ends();
        expected.extend(
            submitter
                .log()
                .lines()
                .filter(|line| line.len() == 36)
                .map(|id| (id.into(), "accepted")),
        );
    }
    // Chance may have spared every claim so far, so workers are killed until one dies with work in hand.
    eventually("a dead worker's work is taken over", || {
        let ids = judge.flood("ada", &(RIGHT.to_owned() + &" ".repeat(40_000)), 100);
        expected.extend(ids.into_iter().map(|id| (id, "accepted")));
        takeovers += workers
            .drain(..)
            .map(|victim| victim.log().matches("took over").count())
            .sum::<usize>();
        takeovers += judge
            .ok("worker --drain --log-level warn")
            .stderr
            .matches("took over")
            .count();
        workers.push(judge.worker());
        takeovers > 0
    });
    drop(workers);

    let listed = judge.json("list --all");
    let verdicts: HashMap<_, _> = column(&listed, "id")
        .into_iter()
        .zip(column(&listed, "verdict"))
        .collect();
    for (id, verdict) in &expected {
        assert_eq!(verdicts.get(id.as_str()), Some(verdict), "{id}");
    }
    assert_eq!([judge.count("judgings"), judge.count("queue")], [verdicts.len(), 0]);
    if judge.postgres.is_none() {
        assert_eq!(judge.sql("PRAGMA integrity_check"), ["ok"]);
    }
    println!(
        "{kills} workers killed, {takeovers} takeovers seen, {} submissions judged once each",
        verdicts.len()
    );
}
