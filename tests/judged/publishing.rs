//! Only a folder that has passed its check comes into force, and only when something grades.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

fn revision_in_force(judge: &Judge, problem: &str) -> Vec<String> {
    judge.sql(&format!("SELECT revision FROM problems WHERE name = '{problem}'"))
}

#[test]
fn reports_publish_nothing() {
    let judge = Judge::small();
    let id = judge.submit("ada", "22 33 0");
    judge.judged(&id);
    let before = revision_in_force(&judge, "small");
    fs::remove_file(judge.path("problems/small/data/secret/03-c.in")).unwrap();
    for line in [
        "list",
        "scores",
        &format!("status {id}"),
        "problem list",
        "problem show small",
        "test list small",
    ] {
        judge.ok(line).says("not in force yet");
    }
    judge.ok("test remove small 2 --dry-run");
    assert_eq!((revision_in_force(&judge, "small"), judge.count("queue")), (before, 0));
    assert_eq!(judge.judged(&id)["verdict"], "accepted");
}

#[test]
fn an_old_copy_of_the_problems_never_rolls_the_live_ones_back() {
    let judge = Judge::small().on_sqlite();
    judge.ok("problem publish small");
    Ran::of(judge.program("cp").args(["-r", "problems", "old"]), b"").exits(0);
    judge.write("old.toml", "problems = 'old'\ndatabase = 'data/judged.db'\n");
    judge.ok("--config old.toml list");
    judge.pipe(MAP_55, "test add small -").exits(0);
    let id = judge.submit("ada", "22 33 44 0");
    for line in [
        "list",
        "worker --drain",
        "rejudge --problem small",
        &format!("status {id} --wait --json"),
    ] {
        judge.run(&format!("--config old.toml {line}")).says("is out of date");
    }
    assert_eq!(judge.judged(&id)["verdict"], "wrong_answer");
}

#[test]
fn a_command_finds_the_site_above_it_and_makes_none() {
    let judge = Judge::small().on_sqlite();
    judge.submit("ada", "22");
    let within = |line: &str| Ran::of(judge.command(line).current_dir(judge.path("problems/small")), b"");
    within("list").exits(0).prints("ada");
    assert!(!judge.path("problems/small/data/judged.db").exists());

    let nowhere = Judge::empty().on_sqlite();
    nowhere.run("user add ada").exits(2).says("judged init");
    assert_eq!(fs::read_dir(nowhere.path("")).unwrap().count(), 0);
    nowhere.pipe(MAP_22, "solve hdu2612").exits(0).prints("22");
}

#[test]
fn other_users_of_the_machine_cannot_read_the_answers() {
    let judge = Judge::bundled();
    assert_eq!(
        judge.path("problems").metadata().unwrap().permissions().mode() & 0o007,
        0
    );
}

#[test]
#[ignore = "needs Python and user namespaces"]
fn a_broken_reference_or_an_invalid_input_leaves_the_last_good_revision_in_force() {
    let judge = Judge::sum();
    judge.ok("problem new s");
    let reference = "problems/s/submissions/accepted/sum.py";
    let right = judge.read(reference);
    judge.gives("s", "a.py", &right, "accepted", "");
    let before = revision_in_force(&judge, "s");
    let is_held_back = |fault: &str| {
        judge.ok("problem list").prints("broken").says(fault);
        judge.ok("worker --drain").says(fault);
        judge.ok("submit s a.py --wait").says(fault);
        judge.ok("scores --csv").prints("tester,s,100,accepted").says(fault);
        assert_eq!(revision_in_force(&judge, "s"), before);
    };
    judge.write(reference, format!("{right}\ndef ("));
    is_held_back("does not compile");
    judge.pipe("1\n5\n", "test add s -").exits(2).says("mend the folder");
    judge.write(reference, "print(0)");
    is_held_back("disagrees with the test's answer file");
    judge.write(reference, &right);
    judge.write("problems/s/data/secret/09.in", "2\n1\n");
    is_held_back("validate.py rejects it");
    judge.ok("test remove s 9");
    assert_eq!(judge.ok("problem list").stderr, "");
}

#[test]
#[ignore = "needs Python and user namespaces"]
fn a_test_that_no_accepted_example_passes_is_refused() {
    let judge = Judge::bundled();
    judge.ok("problem publish coins");
    let server = judge.serve("");
    let admin = server.client(&judge.token("grace --admin"));
    admin
        .upload("/problems/coins/tests", &[("=text", b"1000")])
        .is(422)
        .shows("Nothing was added");
    assert_eq!(judge.count("revisions WHERE problem = 'coins'"), 1);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_checker_that_lacked_memory_to_compile_is_tried_again_by_the_same_worker() {
    let judge = Judge::sum();
    judge.write(
        "problems/sum/output_validator/check.c",
        format!("// {}\nint main() {{ return 42; }}", fastrand::u64(..)),
    );
    judge.write("problems/sum/problem.toml", "[limits]\ncompile_mib = 1\n");
    let worker = judge.spawn("worker");
    worker.logs("does not compile");
    judge.write("problems/sum/problem.toml", "[limits]\ncompile_mib = 1024\n");
    worker.logs("in force");
    judge.gives("sum", "a.c", SUM_C, "accepted", "");
}

#[test]
fn a_worker_leaves_a_problem_of_a_newer_release_to_others() {
    let judge = Judge::small();
    let id = judge.submit("ada", "22 33 44");
    judge.sql("UPDATE revisions SET version = 99");
    judge.spawn("worker").logs("waits for a worker that can");
    assert_eq!([judge.count("queue"), judge.count("judgings")], [1, 0]);
    judge.sql("UPDATE revisions SET version = 2");
    assert_eq!(judge.judged(&id)["verdict"], "accepted");
}
