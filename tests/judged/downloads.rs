//! Downloads from Moodle, Canvas and Blackboard go in as they come.

use serde_json::{Value, json};

use crate::support::course::*;
use crate::support::*;

const EACH: &str = "submit small --each download.zip --round hw";

/// After the round has closed, which is when a teacher fetches a download.
fn site(files: &[(&str, &[u8])]) -> Judge {
    let judge = Judge::course();
    judge.enrol();
    judge.ok(HOMEWORK);
    judge.set_clock("2027-04-05 10:00");
    judge.write("download.zip", archives::zip(files));
    judge
}

/// Each student's points, in order of their numbers.
fn points(judge: &Judge) -> Value {
    ["1001", "1002", "1003", "1004"]
        .iter()
        .map(|user| judge.row("hw", user)["total"].clone())
        .collect()
}

fn exported(judge: &Judge) -> Vec<String> {
    let folder = format!("out-{}", fastrand::u64(..));
    let files = judge.json(&format!("export --round hw --out {folder}"));
    files["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|path| path.as_str().unwrap()[folder.len() + 1..].into())
        .collect()
}

const CANVAS: [(&str, &[u8]); 6] = [
    ("lovelaceada_1001_9001_01.out", b"22"),
    ("lovelaceada_1001_9002_02-b-1.out", b"33"),
    ("lovelaceada_1001_9003_03-c.out", b"44"),
    ("wangwei_LATE_1004_9004_my_answers.txt", b"22 33 0"),
    ("stonebob_77_text.html", b"<p>sorry</p>"),
    ("nemocaptain_78_9005_all.txt", b"22 33 44"),
];

#[test]
fn a_canvas_download_is_grouped_by_student_and_a_second_run_adds_only_what_changed() {
    let judge = site(&CANVAS);
    let plan = judge
        .run(&format!("{EACH} --dry-run"))
        .exits(1)
        .prints("01.out, 02-b.out, 03-c.out")
        .says("would enqueue 2 hand-ins, refuse 2");
    assert_eq!(judge.count("submissions"), 0);
    let ran = judge.run(EACH).exits(1);
    for ran in [plan, ran] {
        ran.says("nemocaptain_78: it matches nobody")
            .says("stonebob_77: it holds no file")
            .says("1 student handed in nothing: 1003 (Wei Wang)")
            .says("the LMS calls these late, and here they count as on time: 1004");
    }
    assert_eq!(points(&judge), json!([100.0, 0.0, 0.0, 66.7]));
    assert_eq!(
        exported(&judge),
        [
            "small/1001/01.out",
            "small/1001/02-b.out",
            "small/1001/03-c.out",
            "small/1004/my_answers.txt"
        ]
    );

    // The same files again, unzipped into a folder within a folder, and one of them changed.
    for (name, bytes) in &CANVAS[..3] {
        judge.write(&format!("unzipped/submissions/{name}"), bytes);
    }
    judge.write("unzipped/submissions/wangwei_1004_9010_my_answers.txt", RIGHT);
    judge
        .ok("submit small --each unzipped --round hw")
        .says("enqueued 1 hand-in, refused 0, passed over 1");
    assert_eq!(points(&judge), json!([100.0, 0.0, 0.0, 100.0]));
    assert_eq!([judge.count("users"), judge.count("submissions")], [4, 3]);
}

#[test]
fn moodles_numbers_are_nobodys_id_and_namesakes_wait_for_a_match() {
    let inner = archives::zip(&[("work/all.txt", b"22 0 0")]);
    let judge = site(&[
        ("Lovelace Ada_1002_assignsubmission_file/all.txt", b"22 33 44"),
        (
            "Lovelace Ada_1002_assignsubmission_onlinetext/onlinetext.html",
            b"see the file",
        ),
        ("BOB STONE_7_assignsubmission_file_/work.zip", &inner),
        ("Wei Wang_8_assignsubmission_file_all.txt", b"22 33 0"),
        ("Wei Wang_9_assignsubmission_file/all.txt", b"22 33 44"),
        ("__MACOSX/._x", b""),
    ]);
    let ran = judge
        .run(EACH)
        .exits(1)
        .says("Wei Wang_8: it is ambiguous, since it fits 1003 (Wei Wang), 1004 (Wei Wang)");
    assert!(!ran.stderr.contains("handed in nothing"), "{}", ran.stderr);
    assert_eq!(points(&judge), json!([100.0, 33.3, 0.0, 0.0]));
    judge.refuses(
        &format!("{EACH} --match Wei␣Wang_80=1003"),
        "there is no such entry; did you mean `Wei Wang_8`?",
    );
    judge
        .ok(&format!(
            "{EACH} --match Wei␣Wang_8=1003 --match wei␣wang_9=wei4@example.org"
        ))
        .says("passed over 2");
    assert_eq!(points(&judge), json!([100.0, 33.3, 66.7, 100.0]));
}

#[test]
fn no_entry_goes_to_a_student_on_a_guess() {
    let judge = site(&[
        // The id is by chance another student's number.
        ("lovelaceada_1002_1_all.txt", b"22 33 44"),
        // The roster has only one of these two.
        ("stonebob_51_2_all.txt", b"22 33 44"),
        ("stonebob_52_3_all.txt", b"22 33 44"),
    ]);
    let ran = judge.refuses(EACH, "lovelaceada_1002: it is ambiguous");
    ran.says("stonebob_51: it is ambiguous, since another entry fits 1002 (Bob Stone) too");

    let bare = Judge::small();
    bare.write("download.zip", archives::zip(&CANVAS));
    bare.refuses("submit small --each download.zip", "import the roster first");
    assert_eq!(bare.count("users"), 0);
}

#[test]
fn blackboards_receipts_are_no_answers_and_its_attempts_keep_their_order() {
    let judge = site(&[
        (
            "Week_1_ada_attempt_2027-03-22-10-00-00.txt",
            b"Name: Ada Lovelace (ada)",
        ),
        ("Week_1_ada_attempt_2027-03-22-10-00-00_all.txt", b"22 33 44"),
        ("Week_1_ada_attempt_2027-03-21-10-00-00_all.txt", b"22 0 0"),
        (
            "Week_1_b_stone_attempt_2027-03-22-11-00-00.txt",
            b"Name: Bob Stone (b_stone)",
        ),
        ("Week_1_b_stone_attempt_2027-03-22-11-00-00_my_work.txt", b"22 33 0"),
        ("Week_1_1003_attempt_2027-03-22-12-00-00.txt", b"No files were attached"),
    ]);
    judge
        .pipe("Username,Student ID\nb_stone,1002\n", "user add --from -")
        .exits(0);
    judge.ok("round set hw --counts last");
    judge
        .ok(EACH)
        .says("a download from Blackboard")
        .says("2 students handed in nothing");
    assert_eq!(points(&judge), json!([100.0, 66.7, 0.0, 0.0]));
    assert_eq!(exported(&judge), ["small/1001/all.txt", "small/1002/my_work.txt"]);
}

#[test]
fn a_stated_time_is_held_to_the_round_and_the_tries() {
    let judge = site(&[
        ("ada lovelace.txt", b"22 33 44"),
        ("1002/1.out", b"22"),
        ("eve.txt", b"22"),
    ]);
    judge.refuses(&format!("{EACH} --at 2027-04-01T09:00"), "hw closed at");
    judge
        .run(&format!("{EACH} --at 2027-03-28T09:00"))
        .exits(1)
        .says("eve.txt: it matches nobody");
    assert_eq!(points(&judge), json!([90.0, 29.97, 0.0, 0.0]));
    judge.ok("round set hw --tries 1");
    judge.write("download.zip", archives::zip(&[("1002.txt", b"22 33 44")]));
    for options in ["--dry-run", ""] {
        judge.refuses(&format!("{EACH} {options}"), "1002 has no tries left");
    }
    judge
        .ok("submit small --each download.zip")
        .says("belongs to none and earns no mark");
}

#[test]
fn staff_send_a_download_by_page_and_by_api() {
    let judge = site(&CANVAS);
    let server = judge.serve_rounds("");
    let tim = server.client(&judge.token("tim --role staff"));
    let zip = archives::zip(&CANVAS);
    let send = |path: &str, more: (&str, &[u8])| {
        tim.upload(path, &[("submissions.zip", &zip), ("=problem", b"small"), more])
            .is(200)
    };
    send("/rounds/hw/hand-ins", ("=dry_run", b"true"))
        .shows("Would enqueue 2 hand-ins")
        .shows("handed in nothing: 1003");
    assert_eq!(judge.count("submissions"), 0);
    let report = send(
        "/api/v1/rounds/hw/hand-ins",
        ("=match", b"nemocaptain_78=1003\r\nnemocaptain_78=1002"),
    )
    .json();
    assert_eq!(
        column(&report["entries"], "outcome"),
        ["enqueued", "enqueued", "enqueued", "refused", "enqueued"]
    );
    assert_eq!(points(&judge), json!([100.0, 100.0, 100.0, 66.7]));
}

#[test]
fn an_id_under_a_strange_name_does_not_beat_the_student_whose_name_it_is_and_accents_may_be_lost() {
    let judge = site(&[
        ("quinnzed_1002_1_a.txt", b"22 33 44"),
        ("stonebob_52_2_a.txt", b"22"),
        ("mullerzoe_53_3_a.txt", b"22 33 44"),
    ]);
    judge.ok("user set 1001 --full-name Zoë␣Müller");
    judge.run(EACH).exits(1).says("quinnzed_1002: it is ambiguous");
    assert_eq!(points(&judge), json!([100.0, 0.0, 0.0, 0.0]));
}

#[test]
fn a_student_who_goes_back_to_an_earlier_version_is_marked_on_it() {
    let judge = site(&[
        ("hw_ada_attempt_2027-03-21-10-00-00_a.txt", b"22 33 44"),
        ("hw_ada_attempt_2027-03-22-10-00-00_a.txt", b"22"),
        ("hw_ada_attempt_2027-03-27-12-00-01_a.txt", b"22 33 44"),
    ]);
    judge.ok("round set hw --counts last");
    judge
        .ok(EACH)
        .says("enqueued 3")
        .says("late, and here they count as on time: 1001 (ada)\n");
    judge.ok(EACH).says("passed over 3");
    for (file, answers, outcome) in [
        (1, RIGHT, "enqueued 1"),
        (2, "22", "enqueued 1"),
        (3, RIGHT, "enqueued 1"),
        (4, RIGHT, "passed over 1"),
        (2, "22", "passed over 1"),
    ] {
        judge.write(
            "download.zip",
            archives::zip(&[(&format!("stonebob_1002_{file}_a.txt"), answers.as_bytes())]),
        );
        judge.ok(EACH).says(outcome);
    }
    assert_eq!(points(&judge), json!([100.0, 100.0, 0.0, 0.0]));
    // Nothing in Moodle's names tells an old download from a return to the old files.
    for (answers, words) in [
        (RIGHT, "enqueued 1"),
        ("22", "enqueued 1"),
        (RIGHT, "has submitted something else since"),
    ] {
        judge.write(
            "download.zip",
            archives::zip(&[("Ada Lovelace_1_assignsubmission_file/b.txt", answers.as_bytes())]),
        );
        judge.ok(EACH).says(words);
    }
}

#[test]
fn a_match_is_remembered_through_a_merge_and_its_correction_names_what_to_void() {
    let judge = site(&[("Wei Wang_8_assignsubmission_file/a.txt", b"22 33 44")]);
    judge.ok(&format!("{EACH} --match Wei␣Wang_8=1003"));
    judge.ok(EACH).says("passed over 1");
    let first = column(&judge.json("list"), "id")[0][24..].to_owned();
    let corrected = format!("{EACH} --match Wei␣Wang_8=1004");
    judge.ok(&corrected).says(&format!(
        "it went in for 1003 before, and still counts for them: void {first}"
    ));
    judge.ok(&corrected).says("passed over 1");
    judge.ok("user merge 1003 1002");
    judge
        .ok(&format!("{EACH} --match Wei␣Wang_8=1002"))
        .says("passed over 1");
    assert_eq!(judge.count("submissions"), 2);
}
