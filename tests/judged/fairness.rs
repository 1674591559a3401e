//! How a worker's slots are shared. The tests go by what happens first, and never by how long it takes.

use rustix::process::{Signal, kill_process};

use crate::support::*;

const SLEEPS: &str =
    "#include <sys/prctl.h>\n#include <unistd.h>\nint main() { prctl(PR_SET_NAME, \"sleeping\"); pause(); }";

fn scored(tests: u32, slots: u32) -> Judge {
    Judge::echo(&Vec::from_iter(1..=tests)).setting(&format!("slots = {slots}\nlease_ms = 2000"))
}

fn is_done(judge: &Judge, id: &str) -> bool {
    judge.json(&format!("status {id}"))["state"] == "done"
}

#[test]
#[ignore = "needs user namespaces"]
fn programs_that_sleep_or_loop_on_every_slot_give_way_to_newcomers() {
    // Each of these would take minutes.
    for (users, source) in [
        (["eve"; 4], SLEEPS),
        (["eve", "joe", "kim", "lee"], "int main() { for (;;); }"),
    ] {
        let judge = scored(150, 2);
        let long = users.map(|user| judge.enqueue("echo", user, source));
        let mut worker = judge.worker();
        eventually("every slot is taken", || {
            judge.json("queue")["running"].as_u64() >= Some(2)
        });
        let program = judge.enqueue("echo", "ada", &echo_below(1000));
        let answers = judge.hand_in("echo", "bob", &[(1, 1)]);
        eventually("the newcomers are judged", || {
            is_done(&judge, &program) && is_done(&judge, &answers)
        });
        assert_eq!(judge.judged(&program)["score"], 100.0);
        assert!(!long.iter().any(|id| is_done(&judge, id)));
        worker.stops_cleanly(Signal::TERM);
        assert_eq!([judge.count("queue WHERE attempts = 0"), judge.count("queue")], [4, 4]);
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_user_who_has_submitted_often_still_passes_anothers_backlog() {
    let judge = scored(150, 1);
    judge.enqueue("echo", "eve", SLEEPS);
    (0..60).for_each(|_| drop(judge.ok("submit echo enqueued.c --user eve")));
    let _worker = judge.worker();
    // It is the last of these that lies furthest back.
    let ids: Vec<_> = (0..45).map(|_| judge.hand_in("echo", "ada", &[(1, 1)])).collect();
    eventually("all of hers are judged", || is_done(&judge, &ids[44]));
}

#[test]
#[ignore = "needs user namespaces"]
fn a_test_that_is_cut_short_for_a_newcomer_is_run_again_and_keeps_its_verdict() {
    let judge = scored(1, 1);
    judge.write(
        "problems/echo/problem.yaml",
        "problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 6}\n",
    );
    let patient = judge.enqueue("echo", "eve", &format!("{WAITS_FOR_SIGNAL}{}", echo_below(9)));
    let worker = judge.worker();
    let first = worker.descendant("waiting", None);
    let newcomer = judge.enqueue("echo", "ada", &echo_below(9));
    kill_process(worker.descendant("waiting", Some(first)), Signal::USR1).unwrap();
    assert_eq!(judge.judged(&patient)["verdict"], "accepted");
    assert!(is_done(&judge, &newcomer));
    assert!(!worker.log().contains("WARN"), "{}", worker.log());
}

#[test]
#[ignore = "needs user namespaces"]
fn a_dead_workers_jobs_are_retried_side_by_side_and_after_a_second_death_singly() {
    let judge = scored(1, 3);
    judge.write(
        "problems/echo/problem.yaml",
        "problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 600}\n",
    );
    let source = format!("{WAITS_FOR_SIGNAL}{}", echo_below(9));
    let ids = ["ada", "bob", "eve"].map(|user| judge.enqueue("echo", user, &source));
    for _ in 0..2 {
        let worker = judge.worker();
        eventually("all three run at once", || worker.all_named("waiting").len() == 3);
    }
    let worker = judge.worker();
    let mut last = None;
    for _ in &ids {
        let program = worker.descendant("waiting", last);
        assert_eq!(judge.count("queue WHERE token IS NOT NULL"), 1);
        kill_process(program, Signal::USR1).unwrap();
        last = Some(program);
    }
    ids.iter()
        .for_each(|id| assert_eq!(judge.judged(id)["verdict"], "accepted"));
}

#[test]
#[ignore = "needs user namespaces"]
fn a_job_that_comes_back_to_the_queue_lets_no_latecomer_overtake() {
    let judge = scored(1, 1);
    judge.write(
        "problems/echo/problem.yaml",
        "problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 600}\n",
    );
    let interrupted = judge.enqueue("echo", "eve", &format!("{WAITS_FOR_SIGNAL}{}", echo_below(9)));
    let second = judge.enqueue("echo", "eve", &echo_below(9));
    let worker = judge.worker();
    worker.descendant("waiting", None);
    drop(worker);
    let early = judge.enqueue("echo", "ada", &echo_below(9));
    // A takeover does this, but its worker would claim the job again before anyone could submit.
    judge.sql("UPDATE queue SET token = NULL, held_until = NULL");
    let late = judge.enqueue("echo", "bob", &echo_below(9));
    let order = judge.sql("SELECT id FROM queue JOIN submissions ON serial = job ORDER BY turn, job");
    assert_eq!(order, [interrupted, second, early, late]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_worker_that_is_told_to_stop_does_not_run_the_remaining_quick_tests() {
    let judge = scored(3000, 1);
    let names_itself = "#include <sys/prctl.h>\n#include <unistd.h>
        __attribute__((constructor)) void show() { prctl(PR_SET_NAME, \"quick\"); usleep(10000); }\n";
    judge.enqueue("echo", "ada", &format!("{names_itself}{}", echo_below(9999)));
    let mut worker = judge.worker();
    worker.descendant("quick", None);
    worker.stops_cleanly(Signal::TERM);
    assert_eq!(
        [judge.count("judgings"), judge.count("queue WHERE attempts = 0")],
        [0, 1]
    );
}

#[test]
fn a_students_answers_to_a_problem_with_large_ones_take_their_turn_for_a_slot() {
    let judge = Judge::small();
    let answer = "7 ".repeat(3 << 20);
    judge.write_all(
        "problems/long",
        &[
            ("problem.toml", "accepts = ['answers']"),
            ("data/secret/1.in", "1"),
            ("data/secret/1.ans", &answer),
        ],
    );
    judge.ok("problem publish long");
    let server = judge.serve("--no-worker");
    let eve = server.client(&judge.token("eve"));
    for _ in 0..2 {
        eve.upload("/api/v1/problems/long/submissions", &[("1.out", b"7")])
            .is(201);
    }
    assert_eq!(
        judge.sql("SELECT turn FROM queue WHERE lane = 2 ORDER BY job"),
        ["0", "1"]
    );
    judge.pipe(b"7", "submit long -").exits(0);
    judge.ok("worker --drain");
    assert_eq!(judge.sql("SELECT verdict FROM verdicts"), ["wrong_answer"; 3]);
}
