//! What a submitter cannot learn about secret tests and other people.

use std::io::Read;

use serde_json::json;

use crate::support::*;

#[test]
#[ignore = "needs user namespaces"]
fn secret_tests_have_numbers_for_names_and_one_coarse_cost() {
    let judge = Judge::sum();
    judge.write_all(
        "problems/sum/data/secret",
        &[("3-telling-name.in", "20 1\n"), ("3-telling-name.ans", "21\n")],
    );
    let server = judge.serve("");
    let [ada, staff] = ["ada", "tim --role staff"].map(|line| server.client(&judge.token(line)));
    let spy = "#include <stdio.h>\n#include <stdlib.h>\nint main() { long a, b; scanf(\"%ld %ld\", &a, &b);
        volatile char *held = malloc(a << 20); for (long i = 0; i < a << 20; i += 4096) held[i] = 1; printf(\"%ld\", a + b); }";
    let submission = ada.judged("sum", "a.c", spy);
    assert_eq!(column(&submission["tests"], "name"), ["sample/1", "test 2", "test 3"]);
    assert!(submission["tests"][0]["memory_bytes"].is_u64());
    assert_eq!(
        submission["tests"][1],
        json!({"name": "test 2", "verdict": "accepted", "reference_us": null, "compare_us": null, "message": null})
    );
    assert!([32 << 20, 64 << 20].contains(&submission["secret_usage"]["memory_bytes"].as_u64().unwrap()));
    let id = submission["id"].as_str().unwrap();
    for path in [format!("/api/v1/submissions/{id}"), format!("/submissions/{id}?test=2")] {
        ada.get(&path).is(200).hides("telling-name");
        staff.get(&path).shows("telling-name");
    }
}

#[test]
fn students_see_each_others_marks_only_if_the_teacher_chooses() {
    let judge = Judge::small();
    judge.offer_all();
    judge.judged(&judge.submit("bob", "22 33 44"));
    judge.judged(&judge.submit("ada", "22 33 0"));
    let token = judge.token("ada");
    let scoreboard = || judge.serve("").client(&token).get("/scoreboard");
    scoreboard().shows("66.7").hides("bob").hides("Rank");
    judge.write("config.toml", "[server]\npublic_scoreboard = true\n");
    scoreboard().shows("bob").shows("Rank");
}

#[test]
fn a_samples_stand_ins_are_shown_in_place_of_its_own_files() {
    let judge = Judge::empty();
    judge.write(
        "problems/p/problem.yaml",
        "problem_format_version: 2025-09\nlimits: {time_limit: 1}\n",
    );
    let files = [
        ("1.in", "private input"),
        ("1.ans", "private answer"),
        ("1.out", "shown output"),
        ("1.in.statement", "shown input"),
        ("1.in.download", "given input"),
    ];
    judge.write_all("problems/p/data/sample", &files);
    judge.write_all("problems/p/data/secret", &[("2.in", "2"), ("2.ans", "2")]);
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    ada.get("/problems/p")
        .shows("shown input")
        .shows("shown output")
        .hides("private");
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(ada.get("/problems/p/inputs").bytes)).unwrap();
    let mut input = String::new();
    zip.by_name("sample/1.in").unwrap().read_to_string(&mut input).unwrap();
    assert_eq!((zip.len(), &*input), (1, "given input"));
}
