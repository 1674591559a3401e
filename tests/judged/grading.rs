//! The main job, from `init` to a verdict.

use serde_json::json;

use crate::support::*;

#[test]
fn the_readmes_command_grades_with_no_worker_running() {
    let judge = Judge::bundled();
    let ran = judge
        .ok(&format!("submit hdu2612 {ACCEPTED} --wait"))
        .prints("secret/07-maze")
        .prints("31 of 31 tests passed");
    assert!(!ran.stdout.contains('\x1b') && ran.stderr.is_empty(), "{ran:?}");
    assert_eq!(judge.json("queue")["workers"], json!([]));
}

#[test]
fn every_bundled_answer_set_gets_the_verdict_of_its_folder() {
    let judge = Judge::bundled();
    for (set, code) in [
        ("accepted/one-file.txt", 0),
        ("wrong_answer/start-is-a-wall", 1),
        ("wrong_answer/sealed-kfc-counts.txt", 1),
    ] {
        let submission = judge
            .run(&format!(
                "submit hdu2612 problems/hdu2612/submissions/{set} --wait --json"
            ))
            .exits(code)
            .json();
        assert_eq!(submission["verdict"], set.split('/').next().unwrap());
    }
}

#[test]
fn a_submission_is_queued_then_graded_by_a_worker() {
    let judge = Judge::small();
    let ran = judge
        .pipe("22\n3\n44\n", "submit small - --user ada --json")
        .exits(0)
        .says("no worker is alive");
    let queued = ran.json();
    assert_eq!((&queued["state"], &queued["verdict"]), (&json!("queued"), &json!(null)));
    let id = queued["id"].as_str().unwrap();
    judge.ok(&format!("status {id}")).says("no worker is alive");

    judge.ok("worker --drain").says(id);
    let done = judge.json(&format!("status {}", id[24..].to_uppercase()));
    for (field, value) in [
        ("id", json!(id)),
        ("problem", json!("small")),
        ("user", json!("ada")),
        ("kind", json!("answers")),
        ("state", json!("done")),
        ("verdict", json!("wrong_answer")),
        ("score", json!(66.7)),
        ("outdated", json!(false)),
    ] {
        assert_eq!(done[field], value, "{field}");
    }
    assert!(done["judged_at"].as_str() >= done["submitted_at"].as_str());
    assert_eq!(
        column(&done["tests"], "verdict"),
        ["accepted", "wrong_answer", "accepted"]
    );
    assert_eq!(done["tests"][1]["message"], "line 2: expected 33, got 3");
    for timing in [
        "/timings/queued_us",
        "/timings/judging_us",
        "/tests/0/reference_us",
        "/tests/0/compare_us",
    ] {
        assert!(done.pointer(timing).unwrap().as_u64().unwrap() > 0, "{timing}");
    }
    assert!(judge.json("list")[0].get("tests").is_none());
    judge.ok("list").prints(&id[24..]);
    judge.ok(&format!("status {}", &id[..10])).prints("wrong_answer");
}

#[test]
fn inputs_piped_through_a_solver_are_accepted() {
    let judge = Judge::bundled();
    let answers = judge
        .pipe(judge.ok("problem inputs hdu2612").stdout, "solve hdu2612")
        .exits(0)
        .stdout;
    assert!(answers.starts_with("66\n88\n66\n"));
    judge.pipe(answers, "submit hdu2612 - --wait").exits(0);
}

#[test]
fn one_file_with_the_wrong_number_of_answers_says_so() {
    let judge = Judge::small();
    for (answers, verdict, found) in [
        ("22 33", "incomplete", 2),
        ("22 33 44 55", "wrong_answer", 4),
        ("33 44", "wrong_answer", 2),
        ("", "incomplete", 0),
    ] {
        let submission = judge.pipe(answers, "submit small - --wait --json").exits(1).json();
        assert_eq!(submission["verdict"], verdict, "{answers}");
        assert_eq!(
            submission["message"],
            format!("expected 3 answers in the one file for all tests, found {found}")
        );
    }
}

#[test]
fn missing_answers_are_incomplete_and_empty_or_binary_ones_are_wrong() {
    let judge = Judge::small();
    let submission = judge
        .pipe("33", "submit small - --test 2 --wait --json")
        .exits(1)
        .json();
    assert_eq!(submission["verdict"], "incomplete");
    assert_eq!(
        column(&submission["tests"], "verdict"),
        ["missing", "accepted", "missing"]
    );

    judge.write("1.out", "");
    judge.write("2.out", b"\0\x1b[2J\xff\xfe".repeat(20_000));
    let ran = judge
        .run("submit small 1.out 2.out --wait")
        .exits(1)
        .prints("the output is empty")
        .prints("got \\u{0}\\u{1b}[2J\\xff");
    assert!(!ran.stdout.contains('\x1b') && ran.stdout.len() < 2000);
}

#[test]
fn a_problem_with_answer_files_and_a_tolerance_needs_no_reference() {
    let judge = Judge::empty();
    judge.write(
        "problems/pi/problem.toml",
        "accepts = [\"answers\"]\ncompare = \"float_tolerance 1e-3\"",
    );
    judge.write("problems/pi/data/secret/1.in", "1");
    judge.write("problems/pi/data/secret/1.ans", "3.14159");
    judge.pipe("3.1416", "submit pi - --wait").exits(0);
    judge
        .pipe("3.2", "submit pi - --wait")
        .exits(1)
        .prints("expected 3.14159, got 3.2");
}

#[test]
fn problems_and_tests_can_be_looked_at() {
    let judge = Judge::bundled();
    judge.ok("problem list").prints("Find a way");
    judge.ok("problem show HDU2612").prints("can be walked through");
    assert_eq!(judge.json("test list hdu2612").as_array().unwrap().len(), 31);
    assert_eq!(judge.json("test show hdu2612 1")["expected"], "66\n88\n66\n");
    judge.ok("problem inputs hdu2612 --out given");
    assert_eq!(
        judge.read("given/secret/07-maze.in"),
        judge.read("problems/hdu2612/data/secret/07-maze.in")
    );
    judge
        .ok("solve hdu2612 given/sample/01.in --explain")
        .prints("Map 2 (4×4): 88 minutes");
    judge.ok("completions bash").prints("--all-tests");
}

#[test]
fn init_overwrites_nothing() {
    let judge = Judge::bundled();
    judge.write("config.toml", "# mine");
    judge.ok("test remove hdu2612 7");
    judge.ok("init").prints("kept config.toml");
    assert_eq!(judge.read("config.toml"), "# mine");
    assert_eq!(judge.json("problem show hdu2612")["tests"], 30);
}

#[test]
fn paths_are_relative_to_the_config_and_the_environment_can_move_both() {
    let judge = Judge::empty().on_sqlite();
    judge.ok("init course");
    judge.ok(&format!("--config course/config.toml submit hdu2612 course/{ACCEPTED}"));
    assert!(judge.path("course/data/judged.db").exists());
    let mut command = judge.command("list --json --problem hdu2612");
    command
        .env("JUDGED_CONFIG", "course/config.toml")
        .env("JUDGED_DATABASE", "sqlite://other.db");
    assert_eq!(Ran::of(&mut command, b"").exits(0).json(), json!([]));
    assert!(judge.path("other.db").exists());
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let judge = Judge::bundled();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = judge.command("problem inputs hdu2612").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
