//! Which files and keys of a package count, and how its author hears of those that do not.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::*;

fn package(settings: &str, files: &[(&str, &str)]) -> Judge {
    let judge = Judge::for_programs();
    let tests = [("data/secret/1.in", "1 2\n"), ("data/secret/1.ans", "3\n")];
    judge.write("problems/p/problem.yaml", settings);
    judge.write("problems/p/.timelimit", "1");
    judge.write_all("problems/p", &tests);
    judge.write_all("problems/p", files);
    judge
}

#[test]
fn whatever_is_passed_over_is_named() {
    let files = [
        ("data/secret/1 (copy).in", ""),
        ("data/old/1.in", ""),
        ("data/secret/testdata.yaml", "colour: red"),
        ("notes/plan.txt", ""),
        ("README.md", ""),
    ];
    let judge = package("difficulty: 3\nlimits: {stack_frames: 9}", &files);
    let shown = judge.ok("problem check p");
    let said = format!("{}{}", shown.stdout, shown.stderr);
    for name in [
        "1 (copy).in",
        "data/old/",
        "`colour`",
        "notes/",
        "`difficulty`",
        "`stack_frames`",
    ] {
        assert!(said.contains(name), "no {name} in {said}");
    }
    assert!(!said.contains("README"), "{said}");
    assert_eq!(column(&judge.json("test list p"), "name"), ["secret/1"]);
}

#[test]
fn a_near_miss_of_a_key_or_a_folder_is_refused() {
    for (settings, file, contents, message) in [
        ("Validation: custom", "x", "", "`validation`"),
        ("limits: {memroy: 64}", "x", "", "`memory`"),
        ("memory: 64", "x", "", "under `limits`"),
        ("", "data/testdata.yaml", "accept_scroe: 2", "`accept_score`"),
        ("", "data/testdata.yaml", "validator_flags: a", "in problem.yaml"),
        ("", "ouput_validators/a.c", "", "`output_validators`"),
        ("", "output_validators/a.c", "", "`validation: custom`"),
    ] {
        package(settings, &[(file, contents)]).refuses("problem show p", message);
    }
}

#[test]
fn an_answer_that_no_output_could_match_is_a_fault() {
    let with_mark = package("", &[("data/secret/1.ans", "\u{feff}3\n")]);
    with_mark.run("problem check p").exits(1).prints("byte-order mark");
    let exact = "validator_flags: space_change_sensitive";
    let with_crlf = package(exact, &[("data/secret/1.ans", "3\r\n")]);
    with_crlf.run("problem check p").exits(1).prints("Windows line ends");
}

#[test]
#[ignore = "needs user namespaces"]
fn an_import_follows_links_as_far_as_the_git_repository_reaches() {
    let judge = Judge::for_programs();
    let files = [
        ("headers/verdict.h", "#define VERDICT 42"),
        ("p/problem.yaml", "validation: custom"),
        ("p/.timelimit", "1"),
        ("p/data/secret/1.in", "1 2\n"),
        ("p/data/secret/1.ans", "0\n"),
        (
            "p/output_validators/v/v.c",
            "#include \"verdict.h\"\nint main() { return VERDICT; }",
        ),
    ];
    judge.write_all("contest", &files);
    let link = judge.path("contest/p/output_validators/v/verdict.h");
    symlink("../../../headers/verdict.h", link).unwrap();
    judge.refuses("problem import contest/p", "verdict.h");

    judge.write("contest/.git/HEAD", "");
    judge.ok("problem import contest/p");
    fs::remove_dir_all(judge.path("contest")).unwrap();
    judge.gives("p", "a.c", SUM_C, "accepted", "");
}

#[test]
#[ignore = "needs user namespaces"]
fn the_reference_finds_each_tests_own_files() {
    let copies = "#include <stdio.h>\nint main() { putchar(getc(fopen(\"digit.txt\", \"r\"))); }";
    let judge = Judge::for_programs();
    let files = [
        ("problem.toml", "reference = 'copy.c'"),
        ("copy.c", copies),
        ("data/secret/1.in", "same\n"),
        ("data/secret/1.files/digit.txt", "1"),
        ("data/secret/2.in", "same\n"),
        ("data/secret/2.files/digit.txt", "2"),
    ];
    judge.write_all("problems/p", &files);
    judge.gives("p", "a.c", copies, "accepted", "");
    assert_eq!(judge.count("tests WHERE reference_us IS NOT NULL"), 2);
    let constant = "#include <stdio.h>\nint main() { puts(\"1\"); }";
    judge.gives("p", "a.c", constant, "wrong_answer", "expected 2, got 1");
    judge.write("problems/p/data/secret/2.files/digit.txt", "1");
    judge.gives("p", "a.c", constant, "accepted", "");
}

#[test]
#[ignore = "needs user namespaces"]
fn an_import_warns_of_what_would_fail_a_submitter() {
    let crashes_on_nothing = "#include <stdio.h>\nint main() { return getchar() < 0 ? 1 : 42; }";
    for (settings, file, contents, warning) in [
        (
            "",
            "submissions/accepted/a.c",
            "int main() { return 1; }",
            "a.c fails on secret/1",
        ),
        (
            "validation: custom",
            "output_validators/v.c",
            crashes_on_nothing,
            "would get judge_error",
        ),
        ("", "include/c/main.c", "", "no driver for cpp"),
        ("", "data/secret/test_group.yaml", "max_score: 5", "`type: scoring`"),
    ] {
        let judge = package(settings, &[(file, contents)]);
        judge.ok("problem import problems/p --name copy").says(warning);
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn only_an_example_that_must_be_right_can_keep_a_revision_out() {
    let wrong = ("submissions/accepted/wrong.c", "int main() {}");
    let modern = "problem_format_version: 2025-09";
    let rule = (
        "submissions/submissions.yaml",
        "accepted: {permitted: [WA], required: [WA]}",
    );
    package(modern, &[wrong, rule]).gives("p", "a.c", SUM_C, "accepted", "");

    let reference = "#include <stdio.h>\nint main() { puts(\"4\"); }";
    let files = [
        ("problem.toml", "reference = 'submissions/accepted/a.c'"),
        ("submissions/accepted/a.c", reference),
        ("submissions/accepted/b.c", SUM_C),
    ];
    let judge = package(modern, &files);
    fs::remove_file(judge.path("problems/p/data/secret/1.ans")).unwrap();
    judge.run("problem check p").exits(1).prints("b.c is wrong on secret/1");
}
