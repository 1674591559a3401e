//! A whole course on the pages, in a real browser.

use crate::support::browser::Browser;
use crate::support::course::*;
use crate::support::http::word_after;
use crate::support::*;

fn path_of(judge: &Judge, file: &str) -> String {
    judge.path(file).display().to_string()
}

#[test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
fn a_teacher_runs_an_assignment_and_a_student_sees_why_their_mark_was_cut() {
    let judge = Judge::course();
    judge.write("roster.csv", utf16(ROSTER));
    let server = judge.serve_rounds("");
    let teacher = Browser::signed_in(&server.url, &judge.token("grace --admin"));
    teacher.shows("hidden from students");
    teacher.press("Users");
    teacher.fill("file", &path_of(&judge, "roster.csv"));
    teacher.press("Import the roster");
    let token = word_after(&teacher.shows("shown only now"), "1001\t").replace("\tStudent\tAda", "");
    teacher.inspect("roster");

    teacher.press("Rounds");
    teacher.fill("name", "Week 1");
    teacher.fill("problem", " ");
    for (field, text) in [
        ("opens", "2027-03-23 09:00"),
        ("due", "2027-03-28 02:30"),
        ("closes", "2027-03-31 12:00"),
        ("late_per_day", "10"),
        ("tries", "3"),
    ] {
        teacher.fill(field, text);
    }
    teacher.press("Make the round");
    teacher.shows("the clocks skip it");
    teacher.inspect("new-round");
    teacher.fill("due", "\u{e003}\u{e003}\u{e003}\u{e003}\u{e003}12:00\u{e007}");
    teacher.shows("Tests that fail most");

    let student = Browser::signed_in(&server.url, &token);
    assert!(!student.shows("Not open yet").contains("small"));
    judge.set_clock("2027-03-29 13:00");
    student.press("Problems");
    student.shows("Past due");
    student.press("small");
    student.fill("text", ONE_WRONG);
    student.press("Submit");
    student.shows("Wrong answer");
    student.press("Problems");
    student.shows("It came 1 day 1 hour late, which costs 20% of its 66.7 points.");
    assert_eq!(
        student.run("return document.querySelector('.own-marks td:last-child').innerText"),
        "2"
    );
    let zone = student.run("return new Intl.DateTimeFormat(undefined, { timeZoneName: 'short' }).formatToParts(new Date('2027-03-28T10:00Z')).pop().value");
    assert!(
        student
            .run("return document.querySelector('time').innerText")
            .as_str()
            .unwrap()
            .contains(zone.as_str().unwrap())
    );
    student.inspect("student-home");

    judge.write(
        "download.zip",
        archives::zip(&[("stonebob_1002_5_all.txt", b"22 33 0"), ("wangwei_9_6_all.txt", b"22")]),
    );
    teacher.press("Take a download from the LMS");
    teacher.fill("file", &path_of(&judge, "download.zip"));
    teacher.press("Preview");
    teacher.shows("it is ambiguous");
    teacher.fill("match", "wangwei_9=1003");
    teacher.press("Submit all");
    teacher.shows("Enqueued 2 hand-ins");
    teacher.inspect("hand-ins");

    teacher.press("Problems");
    teacher.shows("secret/03-c 3");
    teacher.inspect("teacher-home");
    teacher.press("1001 (Ada Lovelace)");
    teacher.fill("by", "1d\u{e007}");
    teacher.shows("Extended by 1 day");
    teacher.shows("60.03 of 100");
    teacher.fill("points", "95");
    teacher.fill("why", "<i>ill</i>\u{e007}");
    teacher.shows("95 of 100");
    teacher.inspect("student");
    student.press("Problems");
    student.shows("grace set this mark, which would be 60.03: <i>ill</i>");

    teacher.press("Week 1");
    teacher.press("66.7");
    teacher.shows("Void it");
    teacher.run("document.getElementById('void').open = true");
    teacher.fill("why", "copied\u{e007}");
    teacher.shows("grace has voided this submission");
    teacher.press("Week 1");
    teacher.press("Settings");
    teacher.fill("board", "Anyone");
    teacher.press("Save");
    teacher.press("Export marks and sources");
    judge.write(
        "book.csv",
        "Student,ID,Section,Week 1 (3)\n\"Lovelace, Ada\",1001,A,\n\"Stone, Bob\",1002,A,\n",
    );
    teacher.fill("file", &path_of(&judge, "book.csv"));
    teacher.press("Fill in the marks");
    teacher.shows("Wrote 2 marks");
    teacher.inspect("export");
    let filled = teacher.run("return decodeURIComponent(document.querySelector('#result a').href)");
    assert!(
        filled
            .as_str()
            .unwrap()
            .ends_with("1001,A,95\n\"Stone, Bob\",1002,A,0\n"),
        "{filled}"
    );

    student.press("Sign out");
    student.shows("Your token");
    student.visit("/rounds/Week%201/scoreboard");
    assert!(!student.shows("95").contains("ill"));
    student.inspect("public-board");
}
