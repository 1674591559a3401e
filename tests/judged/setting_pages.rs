//! Setting a problem on the pages: its package, its tests and its check.

use std::os::unix::fs::PermissionsExt;

use crate::support::archives::zip;
use crate::support::course::*;
use crate::support::*;

const CONFIRMED: (&str, &[u8]) = ("=confirmed", b"true");
const PREVIEW: (&str, &[u8]) = ("=dry_run", b"true");

fn package(answer: &str, statement: &str) -> Vec<u8> {
    zip(&[
        ("twice/problem.toml", b"accepts = ['answers']\n"),
        ("twice/data/secret/1.in", b"2\n"),
        ("twice/data/secret/1.ans", answer.as_bytes()),
        ("twice/statement/problem.tex", statement.as_bytes()),
    ])
}

#[test]
fn a_package_is_uploaded_and_replaced_and_its_tests_are_changed() {
    let judge = Judge::course();
    let server = judge.serve_rounds("");
    let admin = server.visitor(&judge.token("grace --admin"));
    let first = package("5\n", r"Double it \nosuch");
    let upload = || admin.upload("/problem-package", &[("twice.zip", &first)]);
    upload()
        .is(200)
        .shows("twice is in force")
        .shows("cannot show the command");
    upload().is(422).shows("already is a problem twice");
    admin
        .upload("/problem-package", &[("bad.zip", &zip(&[("1.in", b"1")]))])
        .is(422);
    assert!(!judge.path("problems/bad").exists());
    let id = judge.hand_in("twice", "ada", &[(1, 4)]);
    let verdict = || judge.judged(&id)["verdict"].take();
    assert_eq!(verdict(), "wrong_answer");

    let test = "/problems/twice/test?name=secret%2F1";
    let answer: (&str, &[u8]) = ("=answer", b"4\r\n");
    admin
        .upload(test, &[answer, PREVIEW])
        .shows("Would replace secret/1")
        .shows("of 1 submission would change");
    admin.upload(test, &[answer]).is(422).shows("tick the box");
    assert_eq!(judge.read("problems/twice/data/secret/1.ans"), "5\n");
    admin
        .upload(test, &[answer, CONFIRMED])
        .shows("Replaced secret/1")
        .shows("\n4\n</pre>");
    assert_eq!(verdict(), "accepted");
    let files = ["", "&answer=true"].map(|part| {
        admin
            .get(&format!("/problems/twice/test/download?name=secret%2F1{part}"))
            .text()
    });
    assert_eq!(files, ["2\n", "4\n"]);
    let added = admin.upload("/problems/twice/tests", &[("=text", b"3\r\n"), ("=answer", b"6\r\n")]);
    added.is(200).shows("Added secret/").shows("<h2>2 tests</h2>");

    let replace = |package: &[u8], choice| admin.upload("/problems/twice/package", &[("new.zip", package), choice]);
    admin.upload(test, &[CONFIRMED]).is(422).shows("type or choose");
    let present = admin.get("/problems/twice/package").is(200).bytes;
    replace(&present, CONFIRMED)
        .shows("<h2>2 tests</h2>")
        .shows("judged again: 0")
        .hides("It differs");
    let second = package("7\n", "Double it.");
    replace(&second, PREVIEW)
        .shows("Would replace the files of twice")
        .shows("of 1 submission would change");
    replace(&second, PREVIEW)
        .shows("replacing deletes them: data/secret/")
        .shows("It differs from the present one");
    replace(&zip(&[("problem.toml", b"accepts = 3")]), CONFIRMED).is(422);
    replace(&zip(&[("1.in", b"1"), ("1.ans", b"1")]), CONFIRMED)
        .is(422)
        .shows("no whole package");
    replace(&zip(&[("problem.toml", b""), ("statement", b"")]), CONFIRMED)
        .is(422)
        .shows("folder into a file");
    admin
        .get("/problems/twice/tests")
        .shows("<h2>2 tests</h2>")
        .shows("1 warning");
    replace(&second, CONFIRMED).shows("<h2>1 test</h2>").hides("1 warning");
    assert_eq!(verdict(), "wrong_answer");
    assert_eq!(judge.read("problems/twice/statement/problem.tex"), "Double it.");

    judge.write("elsewhere/kept.png", "kept");
    std::os::unix::fs::symlink(judge.path("elsewhere"), judge.path("problems/twice/statement/shared")).unwrap();
    replace(&second, CONFIRMED).is(422).shows("is a link to another folder");
    assert_eq!(judge.read("elsewhere/kept.png"), "kept");
}

#[test]
fn a_fault_is_shown_where_the_tests_are_and_can_be_cured_there() {
    let judge = Judge::course();
    judge.add_small("new", "New");
    judge.write("problems/new/data/secret/09.in", "no map");
    let server = judge.serve_rounds("");
    let admin = server.visitor(&judge.token("grace --admin"));
    eventually("the fault is found", || {
        admin.get("/").text().contains("href=\"/problems/new/tests\">new")
    });
    admin
        .get("/problems/new/tests")
        .is(200)
        .shows("It is not in force")
        .shows("09.in");
    admin
        .form("/problems/new/test/remove", "name=secret/09&confirmed=true")
        .is(200)
        .hides("not in force.");
    admin.get("/problems/new").is(200);
}

#[test]
fn a_preview_tells_moved_marks_from_outdated_ones_and_counts_the_unjudged() {
    let judge = Judge::small();
    let worker = judge.worker();
    judge.judged(&judge.submit("ada", RIGHT));
    drop(worker);
    judge.submit("bob", RIGHT);
    let server = judge.serve("--no-worker");
    let admin = server.visitor(&judge.token("grace --admin"));
    let preview = admin
        .upload("/problems/small/tests", &[("=text", MAP_55.as_bytes()), PREVIEW])
        .is(200);
    let preview = preview
        .shows("No verdict or score would change")
        .shows("1 submission with no verdict yet");
    preview.shows("<summary>1 submission would keep the same mark");
}

#[test]
#[ignore = "needs user namespaces"]
fn the_check_is_run_from_its_page_by_a_worker_and_shown_as_a_matrix() {
    let judge = Judge::sum();
    let three = "#include <stdio.h>\nint main() { puts(\"3\"); }";
    judge.write_all(
        "problems/sum/submissions",
        &[("accepted/sum.c", SUM_C), ("time_limit_exceeded/three.c", three)],
    );
    let _worker = judge.worker();
    let server = judge.serve("--no-worker");
    let admin = server.visitor(&judge.token("grace --admin"));
    let staff = server.visitor(&judge.token("tim --role staff"));
    staff
        .get("/problems/sum/check")
        .shows("No check has been run")
        .hides("Run the check");
    admin.form("/problems/sum/check", "").is(303);
    eventually("the check ends", || {
        !staff.get("/problems/sum/check").text().contains("It is running")
    });
    let page = staff
        .get("/problems/sum/check")
        .shows("not as expected")
        .shows("title=\"secret/2: Wrong answer");
    assert_eq!(page.text().matches("<td class=\"grid\">").count(), 4);
    assert!(server.process.descendants().is_empty());
}

#[test]
fn no_test_is_changed_but_the_one_that_is_named() {
    let judge = Judge::echo(&[]);
    let files = [
        ("secret/b/3.in", "3\n"),
        ("secret/b/3.ans", "3\n"),
        ("sample/1.in", "1\n"),
        ("sample/1.ans", "1 \n"),
        ("sample/1.out", "1\n"),
    ];
    judge.write_all("problems/echo/data", &files);
    for ending in ["in", "ans"] {
        std::os::unix::fs::symlink(
            format!("3.{ending}"),
            judge.path(format!("problems/echo/data/secret/b/4.{ending}")),
        )
        .unwrap();
    }
    let server = judge.serve("");
    let admin = server.visitor(&judge.token("grace --admin"));
    let replace = |test: &str| {
        admin.upload(
            &format!("/problems/echo/test?name={test}"),
            &[("=answer", b"9\n"), CONFIRMED],
        )
    };
    let remove = |test: &str| admin.form("/problems/echo/test/remove", &format!("name={test}&confirmed=true"));
    for (test, status) in [("secret/a/4", 404), ("4", 404), ("secret/b/3", 422)] {
        assert_eq!([replace(test).status, remove(test).status], [status; 2], "{test}");
    }
    judge.run("test remove echo secret/a/4").exits(2);
    judge.write("problems/echo/data/secret/b/4.yaml", "description: the same again\n");
    judge
        .ok("test remove echo problems/echo/data/secret/b/4.in --dry-run")
        .prints("would remove secret/b/4");
    assert_eq!(judge.read("problems/echo/data/secret/b/4.ans"), "3\n");
    admin
        .form("/problems/echo/test/remove", "name=4")
        .shows("value=\"secret/b/4\"");
    replace("sample/1")
        .is(200)
        .shows("they stay as they are: data/sample/1.out");
    assert_eq!(judge.read("problems/echo/data/sample/1.out"), "1\n");
    remove("secret/b/4").is(200);
    assert!(!judge.path("problems/echo/data/secret/b/4.yaml").exists());
}

#[test]
fn a_test_that_is_replaced_during_a_contest_says_that_it_waits() {
    let judge = Judge::contest("");
    judge.set_time("10:30");
    let server = judge.serve_rounds("");
    let admin = server.visitor(&judge.token("grace --admin"));
    let test = format!(
        "/problems/apple/test?name={}",
        judge.json("test list apple")[0]["name"].as_str().unwrap()
    );
    let answer: (&str, &[u8]) = ("=answer", b"77\n");
    admin
        .upload(&test, &[("=text", b"7\n"), answer, CONFIRMED])
        .is(200)
        .shows("neither in force nor shown here");
    admin
        .upload(&test, &[answer, CONFIRMED])
        .is(422)
        .shows("give both its input and its answer");
}

#[test]
fn a_problem_with_no_manifest_comes_back_from_its_download_as_it_was() {
    let judge = Judge::empty();
    judge.write("config.toml", "");
    judge.write_all("problems/loose", &[("1.in", "1\n"), ("1.ans", "1\n"), ("make.sh", "")]);
    let script = judge.path("problems/loose/make.sh");
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o750)).unwrap();
    let server = judge.serve("");
    let admin = server.visitor(&judge.token("grace --admin"));
    let before = judge.json("problem show loose");
    let package = admin.get("/problems/loose/package").is(200).bytes;
    admin
        .upload("/problems/loose/package", &[("loose.zip", &package), CONFIRMED])
        .is(200);
    assert_eq!(judge.json("problem show loose"), before);
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}
