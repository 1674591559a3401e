//! Marks stay right while tests change under them.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

fn mark(submission: &Value) -> Value {
    json!([submission["verdict"], submission["score"], submission["outdated"]])
}

#[test]
fn an_added_test_takes_no_points_and_a_dry_run_tells_what_will_happen() {
    let judge = Judge::echo(&[1, 2, 3]);
    let full = judge.hand_in("echo", "ada", &[(1, 1), (2, 2), (3, 3)]);
    let most = judge.hand_in("echo", "bob", &[(1, 1), (2, 2), (3, 0)]);
    judge.ok("worker --drain");
    judge.write_all("new", &[("1.in", "4"), ("1.ans", "4")]);
    let effects = &judge.json("test add echo new --dry-run")["effects"];
    assert_eq!(
        [&effects[0]["score_after"], &effects[0]["outdated_after"]],
        [&json!(100.0), &json!(true)]
    );
    judge.ok("test add echo new");
    judge.ok("rejudge --problem echo");
    assert_eq!(mark(&judge.judged(&full)), json!(["accepted", 100.0, true]));

    assert_eq!(
        judge.json("test remove echo 3 --dry-run")["effects"][0]["score_after"],
        100.0
    );
    judge.ok("test remove echo 3");
    assert_eq!(mark(&judge.judged(&most)), json!(["accepted", 100.0, true]));
}

#[test]
fn answers_that_arrive_while_tests_are_copied_are_graded_on_all_of_them() {
    let judge = Judge::echo(&[1, 2]);
    let id = judge.hand_in("echo", "ada", &[(1, 1), (2, 2), (3, 0), (4, 0)]);
    assert_eq!(judge.judged(&id)["score"], 100.0);
    judge.write_echo_test(3, 3);
    judge.write_echo_test(4, 4);
    let submission = judge.judged(&id);
    assert_eq!(
        [&submission["score"], &submission["outdated"]],
        [&json!(50.0), &json!(false)]
    );
}

#[test]
fn a_test_that_was_away_for_a_moment_still_counts() {
    let judge = Judge::echo(&[1, 2]);
    judge.ok("problem publish echo");
    judge.ok("test remove echo 2");
    let id = judge.hand_in("echo", "ada", &[(1, 1)]);
    judge.write_echo_test(2, 2);
    assert_eq!(judge.judged(&id)["score"], 50.0);
}

#[test]
fn a_test_that_is_added_again_gets_its_name_back_and_no_other_gets_its_number() {
    let judge = Judge::small();
    judge.ok("problem publish small");
    judge.ok("test remove small 3");
    judge.pipe(MAP_55, "test add small -").prints("added secret/04");
    judge.pipe(MAP_44, "test add small -").prints("added secret/03-c");
    let id = judge.hand_in("small", "ada", &[(1, 22), (2, 33), (3, 44), (4, 55)]);
    assert_eq!(judge.judged(&id)["verdict"], "accepted");
}

#[test]
fn one_file_is_graded_against_the_inputs_that_it_was_made_for() {
    let judge = Judge::small();
    judge.ok("problem publish small");
    judge.pipe(MAP_55, "test add small - --sample").exits(0);
    let submission = judge.judged(&judge.submit("ada", "22 33 44"));
    assert_eq!(
        column(&submission["tests"], "verdict"),
        ["accepted", "missing", "accepted", "accepted"]
    );
    assert!(
        submission["message"]
            .as_str()
            .unwrap()
            .contains("download the inputs again")
    );
    assert_eq!(judge.judged(&judge.submit("bob", "22 55 33 44"))["verdict"], "accepted");
}

#[test]
fn one_file_for_all_tests_may_be_called_like_the_first() {
    let judge = Judge::small();
    for name in ["output1.txt", "1.txt", "out1.txt"] {
        judge.gives("small", name, "22\n33\n44\n", "accepted", "");
    }
    judge.gives("small", "1.txt", "22\n", "incomplete", "");
}

#[test]
fn the_best_on_each_test_adds_up_to_solved_everywhere() {
    let judge = Judge::echo(&[1, 2, 3]);
    judge.offer_all();
    let first = judge.hand_in("echo", "ada", &[(1, 1), (2, 0)]);
    let second = judge.hand_in("echo", "ada", &[(2, 2), (3, 3)]);
    judge.ok("worker --drain");
    let standing = &judge.json("scores")[0];
    assert_eq!(
        json!([mark(standing), standing["solved"]]),
        json!([["accepted", 100.0, false], true])
    );
    assert_eq!(column(&standing["parts"], "id"), [&first, &second, &second]);
    judge.ok("scores --user ada").prints("secret/01").prints(&first[24..]);
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    ada.get("/scoreboard").shows("✓ 100");
    ada.get("/problems/echo")
        .shows("✓ 100</a> of 100")
        .shows(&first)
        .shows(&second);
}

#[test]
fn the_marks_of_a_removed_problem_are_the_same_on_the_page_and_the_command_line() {
    let judge = Judge::small();
    judge.judged(&judge.submit("ada", "22 33 44"));
    fs::remove_dir_all(judge.path("problems/small")).unwrap();
    judge.ok("problem remove small");
    let server = judge.serve("");
    let admin = server.client(&judge.token("grace --admin"));
    assert_eq!(
        admin.get("/scores.csv").text(),
        judge.ok("scores --csv").prints("ada,small,100").stdout
    );
    admin.get("/scoreboard").shows("✓ 100");
    admin.get("/submissions?problem=small").is(200).shows("ada");
}

#[test]
fn a_repeated_input_with_another_answer_is_a_conflict() {
    let judge = Judge::echo(&[1, 2]);
    judge.ok("problem publish echo");
    judge.write_all("same", &[("a.in", "2\n"), ("a.ans", " 2 ")]);
    judge.ok("test add echo same").prints("a duplicate of secret/02");
    judge.write_all("other", &[("a.in", "2\n"), ("a.ans", "3\n")]);
    judge.refuses("test add echo other", "same input as secret/02 and a different answer");
    judge.write_all(
        "twins",
        &[("a.in", "7\n"), ("a.ans", "7\n"), ("b.in", "7\n"), ("b.ans", "8\n")],
    );
    judge.refuses("test add echo twins", "a different answer");
    judge.write_all("problems/echo/data/secret", &[("03.in", "2\n"), ("03.ans", "3\n")]);
    judge.refuses(
        "problem publish echo",
        "secret/02 and secret/03 have the same input and different answers",
    );
}

#[test]
fn a_new_test_never_takes_the_files_that_are_named_for_another() {
    let judge = Judge::small();
    judge.ok("problem publish small");
    judge
        .pipe(MAP_55, "test add small - --name 2")
        .exits(2)
        .says("has the number of secret/02-b");
    judge.write("problems/small/data/secret/2.in", MAP_55);
    judge.refuses("problem publish small", "named for secret/02-b");
    let id = judge.hand_in("small", "ada", &[(1, 22), (2, 33), (3, 44)]);
    assert_eq!(judge.judged(&id)["verdict"], "accepted");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_program_with_some_of_the_points_is_partial_and_one_with_none_has_failed() {
    let judge = Judge::echo(&[1, 2, 3, 4]);
    judge.write("problems/echo/problem.yaml", "type: scoring");
    judge.write("problems/echo/.timelimit", "1");
    judge.write(
        "problems/echo/data/testdata.yaml",
        "on_reject: continue\naccept_score: 25\ngrader_flags: always_accept",
    );
    let some = judge.grade("echo", "a.c", echo_below(2));
    assert_eq!(
        json!([some["score"], some["max_score"], some["partial"]]),
        json!([25.0, 100.0, true])
    );
    let id = some["id"].as_str().unwrap();
    judge.ok(&format!("status {id}")).prints("25 of 100").prints("partial");
    judge.ok("scores").prints("partial");
    judge.gives("echo", "a.c", echo_below(0), "wrong_answer", "");
    let server = judge.serve("");
    let admin = server.client(&judge.token("grace --admin"));
    admin
        .get(&format!("/submissions/{id}"))
        .shows("<title>Partial")
        .shows("25 of 100");
}
