//! Verdicts stay true when a problem changes.

use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn an_added_test_outdates_answer_files_and_is_held_against_them_only_on_request() {
    let judge = Judge::small();
    let (judged, queued) = (judge.submit("ada", "22 33 44"), {
        judge.ok("worker --drain");
        judge.submit("bob", "22 33 44")
    });
    judge
        .pipe(MAP_55, "test add small - --sample --dry-run")
        .exits(0)
        .prints("0 verdicts would change")
        .prints("accepted (outdated)");
    assert_eq!(judge.judged(&judged)["outdated"], false);

    judge.pipe(MAP_55, "test add small - --sample").exits(0);
    for id in [&judged, &queued] {
        let submission = judge.judged(id);
        assert_eq!(
            [&submission["verdict"], &submission["outdated"], &submission["score"]],
            [&json!("accepted"), &json!(true), &json!(100.0)]
        );
        assert_eq!(column(&submission["history"], "reason"), ["submitted"]);
    }

    for _ in 0..3 {
        judge.ok("rejudge --user ada --all-tests").prints("queued 1 submission");
    }
    let waiting = judge.json(&format!("status {judged}"));
    assert_eq!([&waiting["state"], &waiting["verdict"]], ["queued", "accepted"]);
    let submission = judge.judged(&judged);
    assert_eq!(
        column(&submission["tests"], "verdict"),
        ["accepted", "missing", "accepted", "accepted"]
    );
    assert_eq!(
        column(&submission["history"], "reason"),
        ["submitted", "rejudge_all_tests"]
    );

    judge.ok("test remove small 3");
    assert_eq!(judge.judged(&judged)["verdict"], "incomplete");
    judge.ok(&format!("rejudge {judged}"));
    assert_eq!(judge.judged(&judged)["verdict"], "incomplete");
    judge.ok(&format!("rejudge {judged} --original-tests"));
    assert_eq!(judge.judged(&judged)["verdict"], "accepted");
}

#[test]
fn removing_a_test_recomputes_verdicts() {
    let judge = Judge::small();
    let id = judge.submit("ada", "22 0 44");
    assert_eq!(judge.judged(&id)["verdict"], "wrong_answer");
    let preview = judge.json("test remove small 02-b --dry-run");
    assert_eq!(
        [&preview["effects"][0]["user"], &preview["effects"][0]["verdict_after"]],
        ["ada", "accepted"]
    );
    assert_eq!(judge.json("problem show small")["tests"], 3);

    judge
        .ok("test remove small 02-b")
        .prints("1 submission will be judged again");
    assert_eq!(
        column(&judge.judged(&id)["history"], "verdict"),
        ["wrong_answer", "accepted"]
    );
    judge
        .ok(&format!("status {id} --history"))
        .prints("the problem changed: removed secret/02-b");
    assert_eq!(judge.json("list --verdict wrong_answer"), json!([]));

    judge.pipe(MAP_55, "test add small -").exits(0);
    judge.ok("test remove small 1");
    judge.ok("test remove small 3");
    assert_eq!(judge.judged(&id)["verdict"], "incomplete");
}

#[test]
fn an_edited_input_is_not_held_against_old_answers_and_a_renamed_one_still_is() {
    let judge = Judge::small();
    let id = judge.submit("ada", "22 33 0");
    judge.judged(&id);
    judge.write("problems/small/data/secret/02-b.in", MAP_55);
    fs::rename(
        judge.path("problems/small/data/secret/03-c.in"),
        judge.path("problems/small/data/sample/00.in"),
    )
    .unwrap();
    let submission = judge.judged(&id);
    assert_eq!(
        column(&submission["tests"], "verdict"),
        ["wrong_answer", "accepted", "skipped"]
    );
    assert_eq!(submission["outdated"], true);
}

#[test]
fn a_changed_answer_or_comparison_is_compared_again_and_a_changed_title_is_not() {
    let judge = Judge::empty();
    judge.write("problems/small/problem.toml", "accepts = ['answers']");
    judge.write("problems/small/data/secret/1.in", "?");
    judge.write("problems/small/data/secret/1.ans", "no");
    let id = judge.submit("ada", "YES");
    judge.judged(&id);
    for (file, contents) in [
        ("data/secret/1.ans", "yes"),
        ("problem.toml", "accepts = ['answers']\ntitle = 'New'"),
        ("problem.toml", "accepts = ['answers']\ncompare = 'case_sensitive'"),
    ] {
        judge.write(&format!("problems/small/{file}"), contents);
        judge.judged(&id);
    }
    assert_eq!(
        column(&judge.judged(&id)["history"], "verdict"),
        ["wrong_answer", "accepted", "wrong_answer"]
    );
}

#[test]
fn a_broken_folder_leaves_the_last_good_revision_in_force_loudly() {
    let judge = Judge::small();
    let revision = judge.json("problem publish small")["revision"].clone();
    for (file, contents, message) in [
        ("04.in", "2 2\nYM\n", "04.in, line 3, column 1"),
        ("04.ans", "55", "04.ans is an answer with no input"),
        ("02-b.ans", "34", "02-b.ans disagrees with the reference"),
    ] {
        let file = format!("problems/small/data/secret/{file}");
        judge.write(&file, contents);
        let submission = judge
            .pipe("22 33 44", "submit small - --wait --json")
            .exits(0)
            .says(message)
            .json();
        assert_eq!(submission["revision"], revision);
        judge.ok("problem list").prints("broken").says(message);
        fs::remove_file(judge.path(file)).unwrap();
    }
    assert_eq!(judge.ok("problem list").stderr, "");
    judge.write("problems/small/data/secret/04.in", "nonsense");
    assert_eq!(judge.ok("test remove small 4").stderr, "");

    fs::remove_dir_all(judge.path("problems")).unwrap();
    judge
        .pipe("22 33 44", "submit small - --wait")
        .exits(0)
        .says("last good revision");
}

#[test]
fn a_running_daemon_notices_the_folder() {
    let judge = Judge::small();
    let worker = judge.worker();
    let id = judge.submit("ada", "22 33 0");
    worker.logs("wrong_answer");
    judge.write("problems/small/data/secret/04.in", "2 2\nYM\n@x");
    worker.logs("04.in, line 3, column 2");
    judge.write("problems/small/data/secret/04.in", MAP_55);
    fs::remove_file(judge.path("problems/small/data/secret/03-c.in")).unwrap();
    worker.logs(&format!("submission={id} verdict=accepted"));
}

#[test]
fn line_ends_do_not_make_a_new_revision_and_the_reference_runs_once() {
    let judge = Judge::small();
    let first = judge.judged(&judge.submit("ada", "22 33 44"));
    judge.write(
        "problems/small/data/secret/02-b.in",
        utf16(&MAP_33.replace('\n', "\r\n")),
    );
    let second = judge.judged(&judge.submit("bob", "22 33 44"));
    assert_eq!(first["revision"], second["revision"]);
    assert_eq!(first["tests"][0]["reference_us"], second["tests"][0]["reference_us"]);
    assert_eq!(judge.count("reference_runs"), 3);
}
