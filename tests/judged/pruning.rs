//! `prune` frees what nothing needs, and nothing else.

use std::fs;

use serde_json::Value;

use crate::support::*;

/// Large enough to be stored in pieces.
const TEST_BYTES: usize = 5 << 20;

fn big_problem() -> Judge {
    let judge = Judge::for_programs();
    judge.write("config.toml", "");
    judge.write("problems/big/problem.toml", "accepts = ['answers']");
    judge
}

/// Gives `big` another input, whose answer is `number`.
fn write_generation(judge: &Judge, number: u8) {
    judge.write("problems/big/data/secret/1.in", vec![b'a' + number; TEST_BYTES]);
    judge.write("problems/big/data/secret/1.ans", number.to_string());
}

fn everything(judge: &Judge) -> Vec<Value> {
    let listed = judge.json("list --all");
    let mut shown: Vec<_> = column(&listed, "id").into_iter().map(|id| judge.judged(id)).collect();
    shown.push(judge.json("scores"));
    shown
}

#[test]
fn old_tests_and_their_zips_are_freed_and_a_dry_run_tells_the_same() {
    let judge = big_problem();
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    for number in 0..6 {
        write_generation(&judge, number);
        judge.ok("problem publish big");
        ada.get("/api/v1/problems/big/inputs").is(200);
    }
    let rows = || ["revisions", "contents", "content_pieces"].map(|table| judge.count(table));
    let before = rows();
    let forecast = judge.json("prune --dry-run");
    assert_eq!(rows(), before);
    let pruned = judge.json("prune");
    for field in ["revisions", "contents", "content_bytes", "cache_entries", "cache_bytes"] {
        assert_eq!(pruned[field], forecast[field], "{field}");
    }
    assert_eq!([&pruned["revisions"], &pruned["cache_entries"]], [4, 5]);
    assert_eq!(judge.count("content_pieces"), 2);
    if judge.postgres.is_none() {
        assert!(fs::metadata(judge.path("data/judged.db")).unwrap().len() < 2 * TEST_BYTES as u64);
    }
    judge.ok("prune").prints("freed 0 revisions and 0 files");
    assert_eq!(ada.judged("big", "1.out", "5")["verdict"], "accepted");

    // A pruned revision can come back.
    write_generation(&judge, 0);
    judge.gives("big", "1.out", "0", "accepted", "");
    assert!(judge.ok("problem inputs big").stdout.starts_with("aaa"));
}

#[test]
fn every_verdict_and_history_stays_and_a_rejudge_gives_the_same() {
    let judge = Judge::small();
    judge.submit("ada", "22 33 44");
    judge.ok("test remove small 2");
    judge.submit("bob", "22 44");
    judge.pipe(MAP_55, "test add small -").exits(0);
    // It was made for the first revision.
    judge.submit("eve", "22 33 44");
    for map in ["2 2\nY@\nM.\n", "2 2\nM@\nY.\n", "2 2\n@Y\nM.\n"] {
        judge.pipe(map, "test add small - --name extra").exits(0);
        judge.ok("test remove small extra");
    }
    judge.ok("worker --drain");
    let before = everything(&judge);
    assert!(judge.json("prune")["contents"].as_u64() > Some(0));
    assert_eq!(everything(&judge), before);

    let marks = || {
        ["verdict", "score"].map(|field| {
            everything(&judge)
                .iter()
                .map(|one| one[field].clone())
                .collect::<Vec<_>>()
        })
    };
    let before = marks();
    judge.ok("rejudge --problem small");
    assert_eq!(marks(), before);
    assert_eq!(judge.judged(&judge.submit("kim", "22 44 0"))["verdict"], "wrong_answer");
}

#[test]
fn pruning_beside_publishing_and_grading_breaks_neither() {
    let judge = big_problem();
    write_generation(&judge, 0);
    let worker = judge.worker();
    std::thread::scope(|scope| {
        let publishing = scope.spawn(|| {
            for number in [1, 2, 3, 1, 4, 2] {
                write_generation(&judge, number);
                judge.ok("problem publish big");
                assert_eq!(
                    judge.ok("problem inputs big").stdout.as_bytes()[TEST_BYTES - 1],
                    b'a' + number
                );
                judge.gives("big", "1.out", number.to_string(), "accepted", "");
            }
        });
        while !publishing.is_finished() {
            judge.ok("prune");
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
    });
    assert_eq!(
        judge.count("judgings WHERE verdict = 'judge_error'"),
        0,
        "{}",
        worker.log()
    );
}
