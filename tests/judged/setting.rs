//! A problem setter's tools.

use crate::support::*;

fn fresh() -> Judge {
    let judge = Judge::sum();
    judge.ok("problem new mine");
    judge
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn a_new_problem_validates_solves_and_generates_with_its_own_programs() {
    let judge = fresh();
    judge.pipe("2\r\n5 6", "test add mine -").exits(0);
    assert_eq!(judge.read("problems/mine/data/secret/04.ans"), "11\n");
    judge
        .pipe("3\n5 6\n", "test add mine -")
        .exits(2)
        .says("validate.py rejects it")
        .says("n must be the count");
    judge.write_all("new", &[("1.in", "1\n5\n"), ("1.out", "6\n")]);
    judge.refuses("test add mine new", "1.out disagrees with the reference");
    judge
        .ok("test generate mine --size 5 --count 2 --seed 1")
        .prints("secret/06-generated-5");
    assert_eq!(judge.pipe("1\n9\n", "solve mine").exits(0).stdout, "9\n");
    judge
        .ok("problem check mine")
        .prints("6 tests, 2 submissions run, 0 faults");
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn a_check_names_each_fault_and_what_it_could_not_run_and_repeats_nothing() {
    let judge = fresh();
    let first = judge.json("problem check mine");
    judge.write_all(
        "problems/mine",
        &[
            ("submissions/time_limit_exceeded/quick.py", "print(6)"),
            ("submissions/accepted/other.hs", ""),
            ("data/secret/09.in", "2\n1\n"),
        ],
    );
    let ran = judge
        .run("problem check mine")
        .exits(1)
        .prints("secret/09: validate.py rejects it");
    ran.prints("time_limit_exceeded/quick.py gets wrong_answer on secret/02-negative")
        .prints("Not run     accepted/other.hs");
    let second = judge.json("problem check mine");
    assert_eq!(
        second["submissions"][0]["tests"].as_array().unwrap()[..3],
        first["submissions"][0]["tests"].as_array().unwrap()[..]
    );
    judge.write_all("problems/mine/data/secret", &[("09.in", "1\n1\n"), ("09.ans", "2")]);
    judge.run("problem check mine").exits(1).prints("disagrees");
}

#[test]
#[ignore = "needs user namespaces"]
fn submissions_yaml_adds_to_a_folders_rules() {
    let judge = Judge::sum();
    judge.write_all(
        "problems/sum",
        &[
            ("problem.yaml", "problem_format_version: 2025-09"),
            (
                "submissions/rejected/three.c",
                "int puts(const char *); int main() { puts(\"3\"); }",
            ),
        ],
    );
    judge.write(
        "problems/sum/submissions/submissions.yaml",
        "rejected/*.{c,py}:\n  sample: {permitted: [AC]}\n  secret/*: {required: [WA]}",
    );
    judge.ok("problem check sum");
    judge.write(
        "problems/sum/submissions/submissions.yaml",
        "rejected:\n  permitted: [AC, TLE]",
    );
    judge
        .run("problem check sum")
        .exits(1)
        .prints("gets wrong_answer on secret/2, which is not permitted");
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn a_counterexample_from_a_generator_becomes_a_test() {
    let judge = fresh();
    let submission = judge.gives(
        "mine",
        "a.py",
        "input()\nprint(sum(map(int, input().split()[:3])))",
        "accepted",
        "",
    );
    let id = submission["id"].as_str().unwrap();
    let search = judge.json(&format!("counterexample {id} --add --seconds 600"));
    assert!(
        search["found"]["input"].as_str().unwrap().starts_with("4\n"),
        "{search}"
    );
    assert_eq!(judge.judged(id)["verdict"], "wrong_answer");
}

#[test]
#[ignore = "needs user namespaces and g++"]
fn a_counterexample_for_hdu2612_is_shrunk_and_drawn() {
    let judge = Judge::sum();
    judge.ok("init");
    let id = judge
        .ok("submit hdu2612 problems/hdu2612/submissions/wrong_answer/kfc-is-a-dead-end.cpp")
        .stdout;
    let input = judge.json(&format!("counterexample {id} --seconds 600"))["found"]["input"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        input.matches(['.', '#', '@']).count() <= 8 && input.matches('Y').count() == 1,
        "{input}"
    );
    judge
        .ok(&format!("counterexample {id} --seconds 600"))
        .prints("the chosen KFC")
        .prints("wrong_answer");
}
