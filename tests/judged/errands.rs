//! A server with no worker of its own runs no programs.

use crate::support::*;

const TESTS: &str = "/api/v1/problems/sum/tests";

#[test]
#[ignore = "needs user namespaces"]
fn a_worker_examines_previews_and_solves_for_a_server_that_has_none() {
    let judge = Judge::sum();
    judge.write("problems/sum/problem.toml", "reference = 'sum.c'");
    let small_numbers =
        "#include <stdio.h>\nint main() { long a; return scanf(\"%ld\", &a) == 1 && a < 1000 ? 42 : 43; }";
    judge.write_all(
        "problems/sum",
        &[("sum.c", SUM_C), ("input_validators/small.c", small_numbers)],
    );
    std::fs::remove_file(judge.path("problems/sum/data/sample/1.ans")).unwrap();
    judge.gives(
        "sum",
        "a.c",
        SUM_C.replace("a + b", "a < 0 ? 0 : a + b"),
        "accepted",
        "",
    );

    let server = judge.serve("--no-worker");
    let admin = server.client(&judge.token("grace --admin"));
    let negative: (&str, &[u8]) = ("3.in", b"-5 1");
    admin.upload(TESTS, &[negative]).is(409).shows("no worker is alive");

    let _worker = judge.worker();
    let preview = admin.upload(TESTS, &[negative, ("=dry_run", b"true")]).is(200).json();
    assert_eq!(column(&preview["effects"], "verdict_after"), ["wrong_answer"]);
    admin
        .upload(TESTS, &[("4.in", b"5000 1")])
        .is(422)
        .shows("4.in: small.c rejects it");
    admin
        .upload(TESTS, &[negative, ("3.ans", b"9")])
        .is(422)
        .shows("disagrees");
    admin.upload(TESTS, &[negative]).is(201);
    assert_eq!(judge.json("test show sum 3")["expected"], "-4\n");

    // Format 1 ran the reference only when its output was first wanted.
    eventually("the rejudge has ended", || judge.count("queue") == 0);
    judge.sql("DELETE FROM reference_runs");
    let fresh = judge.serve("--no-worker");
    fresh
        .client(&judge.token("ada"))
        .get("/problems/sum")
        .is(200)
        .shows("<h3>Output</h3><pre tabindex=\"0\">\n3\n");
    assert_eq!(judge.count("reference_runs"), 1);
    assert_eq!(judge.count("errands"), 0);
    assert!(
        judge.json("prune")["contents"].as_u64() > Some(0),
        "what was refused is freed"
    );
    assert_eq!([server.process.descendants(), fresh.process.descendants()], [[], []]);
}

#[test]
fn a_server_with_no_worker_still_adds_tests_that_need_no_program() {
    let judge = Judge::small();
    judge.judged(&judge.submit("ada", "22 33 44"));
    let server = judge.serve("--no-worker");
    let admin = server.client(&judge.token("grace --admin"));
    let test = ("4.in", MAP_55.as_bytes());
    admin
        .upload("/api/v1/problems/small/tests", &[test, ("=dry_run", b"true")])
        .is(200);
    admin.upload("/api/v1/problems/small/tests", &[test]).is(201);
}
