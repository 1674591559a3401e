//! ICPC packages and their neighbours. The programs in them are C, which any test machine has.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::*;

const MODERN: &str = "problem_format_version: 2025-09\nname: {en: Echo}\nlimits: {time_limit: 1}\n";

/// An ICPC validator in which `n` is the input and `got` the output.
fn checker(body: &str) -> String {
    format!(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
         char **a; void say(char *name, double value) {{ char p[99]; sprintf(p, \"%s%s\", a[3], name); fprintf(fopen(p, \"w\"), \"%g\", value); }}
         int main(int count, char **words) {{ a = words; int n, got = -1; fscanf(fopen(a[1], \"r\"), \"%d\", &n); {body} }}"
    )
}

/// A package `p` whose tests have their own numbers as input and as answer.
fn package(settings: &str, tests: &[&str], files: &[(&str, &str)]) -> Judge {
    let judge = Judge::sum();
    judge.write("problems/p/problem.yaml", settings);
    for test in tests {
        let number = format!("{}\n", test.rsplit('/').next().unwrap());
        judge.write_all(
            "problems/p/data",
            &[(&format!("{test}.in"), &number), (&format!("{test}.ans"), &number)],
        );
    }
    judge.write_all("problems/p", files);
    judge
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    for (settings, file, message) in [
        ("type: pass-fail multi-pass", "x", "does not support `multi-pass`"),
        ("validation: custom multi-pass", "x", "does not support `multi-pass`"),
        ("problem_format_version: 2031-01", "x", "the format version `2031-01`"),
        ("grading: {objective: min}", "x", "`objective: min`"),
        (MODERN, "static_validator/a.c", "static validators"),
        ("validation: custom", "x", "the package has none"),
        (
            "validator_flags: float_tolerence 1",
            "x",
            "did you mean `float_tolerance`?",
        ),
        ("limits:\n  memory: lots", "x", "line 2"),
        ("", "x", "no accepted submission to derive one from"),
        (MODERN, ".timelimit", "elsewhere the package says 1000 ms"),
    ] {
        package(settings, &["secret/1"], &[(file, "3")]).refuses("problem show p", message);
    }
}

#[test]
fn the_liberties_of_real_packages_are_taken_in_stride() {
    let settings =
        "\u{feff}type: pass-fail\r\nsource_url: x\r\ngrading:\r\n  show_test_data_groups: yes\r\nlimits:\r\n";
    let ini = "name = 'Named here'\ntimelimit = \"2.5\"\n";
    let judge = package(
        settings,
        &["secret/2", "secret/10"],
        &[
            ("domjudge-problem.ini", ini),
            ("data/testdata.yaml", "# nothing"),
            ("data/invalid_input/1.in", "?"),
        ],
    );
    symlink("nowhere", judge.path("problems/p/problem.pdf")).unwrap();
    symlink("secret", judge.path("problems/p/data/sample")).unwrap();
    let problem = judge.json("problem show p");
    assert_eq!(
        [&problem["title"], &problem["time_ms"], &problem["accepts"]],
        [&json!("Named here"), &json!(2500), &json!(["program"])]
    );
    assert_eq!(
        column(&judge.json("test list p"), "name"),
        ["sample/10", "sample/2", "secret/10", "secret/2"]
    );
}

#[test]
fn packages_and_loose_tests_are_imported_whole_or_not_at_all() {
    let judge = Judge::sum();
    let members: [(&str, &[u8]); 6] = [
        ("w/problem.yaml", b""),
        ("w/.timelimit", b"3"),
        ("w/data/secret/1.in", b"1"),
        ("w/data/secret/1.ans", b"1"),
        ("w/data/secret/2.in", b"->1.in"),
        ("w/data/secret/2.ans", b"->../secret/1.ans"),
    ];
    judge.write("linked.tar.gz", archives::tar_gz(&members));
    judge.ok("problem import linked.tar.gz").prints("with 2 tests");
    assert_eq!(judge.json("problem show linked")["time_ms"], 3000);
    judge.refuses("problem import linked.tar.gz", "there already is a problem linked");

    judge.write("half.zip", archives::zip(&members[..3]));
    judge.refuses("problem import half.zip", "half/data/secret/1.in has no answer");
    judge.write(
        "loose.zip",
        archives::zip(&[("1.in", b"1"), ("1.out", b"1"), ("10.in", b"2"), ("10.out", b"2")]),
    );
    judge.ok("problem import loose.zip --name plain").prints("with 2 tests");
    judge.write(
        "spj.zip",
        archives::zip(&[("1.in", b"1"), ("1.out", b"1"), ("spj.cpp", b"")]),
    );
    judge.refuses("problem import spj.zip", "name this checker");
    judge.write_all("problems/dropped", &[("1.in", "1"), ("1.out", "1")]);
    assert_eq!(
        column(&judge.json("problem list"), "name"),
        ["dropped", "linked", "plain", "sum"]
    );
    assert_eq!(judge.json("test show dropped 1")["expected"], "1");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_time_limit_is_derived_and_stored() {
    let slow = format!(
        "#include <time.h>\n__attribute__((constructor)) void busy() {{ while (clock() < CLOCKS_PER_SEC / 4); }}\n{}",
        echo_below(9)
    );
    let judge = package(
        "",
        &["secret/1"],
        &[
            ("submissions/accepted/slow.c", &slow),
            ("submissions/accepted/other.hs", ""),
        ],
    );
    judge.gives("p", "a.c", echo_below(9), "accepted", "");
    assert_eq!(judge.json("problem show p")["time_ms"], 2000);

    // A limit that was measured again would not come out as this.
    judge.sql("UPDATE revisions SET derived_time_ms = 1234");
    for (file, text) in [
        ("problem_statement/problem.en.md", "# Echo"),
        ("problem.toml", "accepts = ['answers']"),
    ] {
        judge.write(&format!("problems/p/{file}"), text);
        judge
            .ok("problem publish p")
            .prints("0 submissions will be judged again");
        assert_eq!(judge.json("problem show p")["time_ms"], 1234, "{file}");
    }
    judge.ok("rejudge --problem p");
    judge.ok("worker --drain");
    assert_eq!(column(&judge.json("list"), "verdict"), ["accepted"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_checker_decides_and_one_that_fails_never_comes_into_force() {
    let lenient =
        checker("scanf(\"%d\", &got); say(\"judgemessage.txt\", got); return abs(got - n) <= atoi(a[4]) ? 42 : 43;");
    let settings = "validation: custom\nvalidator_flags: 2\nlimits: {validation_time: 1}";
    let judge = package(
        settings,
        &["secret/2", "secret/3"],
        &[(".timelimit", "1"), ("output_validators/v/check.c", &lenient)],
    );
    let submission = judge.gives("p", "a.c", echo_below(0), "wrong_answer", "\"judge_message\":\"0\"");
    assert_eq!(column(&submission["tests"], "verdict"), ["accepted", "wrong_answer"]);
    for (body, words) in [
        ("abort();", "SIGABRT"),
        ("return 0;", "exit code 0"),
        ("for (;;);", "ran out of time"),
        ("nonsense", "does not compile"),
    ] {
        judge.write("problems/p/output_validators/v/check.c", checker(body));
        judge.write("a.c", echo_below(9));
        judge.ok("submit p a.c --wait").says("last good revision").says(words);
    }
    judge.write("problems/p/output_validators/v/run", "no program at all");
    judge.ok("problem list").prints("broken");
    judge.ok("submit p a.c --wait").says("last good revision");
    std::fs::remove_file(judge.path("problems/p/output_validators/v/run")).unwrap();
    judge.write("problems/p/output_validators/v/check.c", checker("return 42;"));
    judge.ok("worker --drain");
    assert_eq!(column(&judge.json("list"), "verdict"), ["accepted"; 6]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_checker_can_speak_testlibs_protocol_and_judge_answer_files() {
    let judge = Judge::sum();
    judge.write(
        "problems/sum/problem.toml",
        "accepts = ['answers']\nchecker = 'check.c'\nchecker_protocol = 'testlib'",
    );
    judge.write(
        "problems/sum/lib.h",
        "#include <stdio.h>\nint number(char *file) { int n = -1; fscanf(fopen(file, \"r\"), \"%d\", &n); return n; }",
    );
    judge.write("problems/sum/check.c", "#include \"lib.h\"\nint main(int c, char **a) { fputs(\"said so\", stderr); int n = number(a[2]); return n < 0 ? 2 : n == 999 ? 3 : n < number(a[3]); }");
    for (answer, verdict) in [
        ("71", "incomplete"),
        ("69", "wrong_answer"),
        ("junk", "wrong_answer"),
        ("999", "judge_error"),
    ] {
        judge.gives("sum", "2.out", answer, verdict, "said so");
    }
    judge.refuses("submit sum -", "one file cannot answer them all");
}

#[test]
#[ignore = "needs user namespaces"]
fn legacy_groups_score_by_their_flags_and_by_a_custom_grader() {
    let judge = package(
        "type: scoring",
        &["sample/9", "secret/a/1", "secret/a/2", "secret/b/3", "secret/b/4"],
        &[
            (".timelimit", "1"),
            ("data/testdata.yaml", "on_reject: continue\ngrader_flags: ignore_sample"),
            (
                "data/secret/testdata.yaml",
                "grader_flags: first_error accept_if_any_accepted",
            ),
            (
                "data/secret/a/testdata.yaml",
                "on_reject: break\naccept_score: 30\ngrader_flags: min",
            ),
            (
                "data/secret/b/testdata.yaml",
                "on_reject: break\naccept_score: 70\ngrader_flags: min",
            ),
        ],
    );
    for (from, verdict, score) in [(5, "accepted", 100.0), (2, "wrong_answer", 0.0), (3, "accepted", 30.0)] {
        assert_eq!(judge.gives("p", "a.c", echo_below(from), verdict, "")["score"], score);
    }
    let partial = judge.grade("p", "a.c", echo_below(3));
    assert_eq!(
        column(&partial["tests"], "verdict"),
        ["wrong_answer", "accepted", "accepted", "wrong_answer", "skipped"]
    );
    judge.write("problems/p/data/secret/testdata.yaml", "grading: custom");
    judge.write(
        "problems/p/graders/g.c",
        "#include <stdio.h>\nint main() { double s; scanf(\"%*s %lf\", &s); printf(\"AC %f\", s + 0.5); }",
    );
    for group in ["a", "b"] {
        let file = format!("problems/p/data/secret/{group}/testdata.yaml");
        judge.write(&file, judge.read(&file) + "\ngrading: default");
    }
    assert_eq!(judge.judged(partial["id"].as_str().unwrap())["score"], 30.5);
}

#[test]
#[ignore = "needs user namespaces"]
fn modern_groups_score_by_their_aggregation_and_dependencies() {
    let halving =
        checker("scanf(\"%d\", &got); if (got == 5) say(\"score_multiplier.txt\", 0.5); return got == n ? 42 : 43;");
    let judge = package(
        &format!("{MODERN}type: scoring"),
        &["secret/a/2", "secret/a/3", "secret/b/4", "secret/b/5", "secret/c/1"],
        &[
            ("output_validator/check.c", &halving),
            ("data/secret/a/test_group.yaml", "max_score: 20"),
            ("data/secret/b/test_group.yaml", "max_score: 60\nscore_aggregation: sum"),
            (
                "data/secret/c/test_group.yaml",
                "max_score: 20\nscore_aggregation: min\nrequire_pass: secret/a",
            ),
        ],
    );
    for (from, verdict, score) in [
        (9, "accepted", 85.0),
        (5, "wrong_answer", 70.0),
        (3, "wrong_answer", 0.0),
    ] {
        let submission = judge.gives("p", "a.c", echo_below(from), verdict, "");
        assert_eq!(
            (&submission["score"], column(&submission["groups"], "name")),
            (&json!(score), vec!["secret/a", "secret/b", "secret/c"])
        );
    }
    judge.write(
        "problems/p/output_validator/check.c",
        checker("say(\"score.txt\", 1); return 42;"),
    );
    judge.refuses("problem publish p", "score in a pass-fail group");
    judge
        .pipe("7", "test add p -")
        .exits(2)
        .says("(--group); it has: a, b, c");
}

#[test]
#[ignore = "needs user namespaces"]
fn an_interactive_verdict_goes_to_whichever_side_failed_first() {
    let talker = checker(
        "printf(\"%d\\n\", n); fflush(stdout); scanf(\"%d\", &got); if (got == 13) abort(); return got == n ? 42 : 43;",
    );
    let judge = package(
        &format!("{MODERN}type: interactive"),
        &["secret/1"],
        &[("output_validator/talk.c", &talker)],
    );
    for (body, verdict) in [
        ("say(n);", "accepted"),
        ("say(0); for (;;);", "wrong_answer"),
        ("say(0); abort();", "wrong_answer"),
        ("", "wrong_answer"),
        ("abort();", "run_time_error"),
        ("say(n); return 1;", "run_time_error"),
        ("say(n); for (;;);", "time_limit_exceeded"),
        ("printf(\"1\\n\"); scanf(\"%d\", &n);", "time_limit_exceeded"),
        ("say(13);", "judge_error"),
    ] {
        let source = format!(
            "#include <stdio.h>\n#include <stdlib.h>\nvoid say(int n) {{ printf(\"%d\\n\", n); fflush(stdout); }}\nint main() {{ int n; scanf(\"%d\", &n); {body} }}"
        );
        judge.gives("p", "a.c", source, verdict, "");
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn includes_constants_arguments_and_test_files_reach_the_submission() {
    let driver = "#include <stdio.h>\n#include <stdlib.h>\nint twice(int);\nint main(int c, char **a) { int n; fscanf(fopen(\"given\", \"r\"), \"%d\", &n); printf(\"%d\", twice(n) + atoi(a[1]) + {{bonus}}); }";
    let judge = package(
        &format!("{MODERN}constants: {{bonus: 100}}\nlanguages: [c]"),
        &["secret/126"],
        &[
            ("include/c/driver.c", driver),
            ("data/secret/126.files/given", "3"),
            ("data/secret/126.yaml", "args: [20]"),
        ],
    );
    judge.gives("p", "a.c", "int twice(int n) { return 2 * n; }", "accepted", "");
    judge.write("a.py", "");
    judge.refuses("submit p a.py", "only in c");
}

#[test]
#[ignore = "needs user namespaces"]
fn partial_hand_ins_add_up_to_each_users_best_on_each_test() {
    let judge = Judge::bundled();
    let hand_in = |set: &str| judge.json(&format!("submit tour problems/tour/submissions/{set} --wait"));
    let first = hand_in("accepted/best-known/02-few.out");
    assert_eq!(
        [&first["verdict"], &first["score"]],
        [&json!("incomplete"), &json!(20.0)]
    );
    hand_in("accepted/best-known/03-grid.out");
    assert_eq!(hand_in("wrong_answer/skips-a-town")["verdict"], "wrong_answer");
    assert_eq!(judge.json("scores tour")[0]["score"], 40.0);
}
