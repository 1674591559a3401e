//! `scores --fill` returns an LMS's own file with only the marks changed.

use crate::support::course::*;
use crate::support::*;

/// Ada has 100 points, one Wei Wang 66.7, and the others none.
fn site() -> Judge {
    let judge = Judge::course();
    judge.enrol();
    judge.ok(HOMEWORK);
    judge.submit_with(RIGHT, "--user 1001");
    judge.submit_with(ONE_WRONG, "--user 1004");
    judge.ok("worker --drain");
    judge
}

fn fill(judge: &Judge, file: impl AsRef<[u8]>, options: &str) -> Ran {
    judge.pipe(file, &format!("scores --round hw --fill - {options}"))
}

fn canvas([ada, wei, bob]: [&str; 3]) -> String {
    format!(
        "\u{feff}Student,ID,SIS User ID,SIS Login ID,Section,Essay (11),HW (12),Current Score\r
,,,,,,Manual Posting,\r
    Points Possible,,,,,5.00,10.00,(read only)\r
\"Lovelace, Ada\",501,1001,al,\"Section \"\"A\"\", 1\",4.50,{ada},=1+1\r
\"Wang, Wei\",502,1004,ww,B,,{wei},\r
\r
\"Stone, Bob\",503,,bs,A,EX,{bob},\r
\"Student, Test\",504,,,A,,3,"
    )
}

#[test]
fn canvass_gradebook_comes_back_byte_for_byte_but_for_the_scaled_marks() {
    let judge = site();
    let ran = fill(&judge, canvas(["", "\"1.00\"", ""]), "").exits(0);
    assert_eq!(ran.stdout, canvas(["10", "6.67", "0"]));
    ran.says("wrote 3 marks into `HW (12)`, scaled from 100 points to its 10")
        .says("match nobody, and are left as they were: row 8 (Student, Test)")
        .says("no row of their own in the file: 1003 (Wei Wang)");
    fill(&judge, canvas([""; 3]), "--column essay")
        .exits(0)
        .prints(",5,,=1+1")
        .prints("A,EX,,")
        .says("is excused");

    judge.write("wide.csv", utf16(&canvas([""; 3])[3..]));
    let output = judge.command("scores --round hw --fill wide.csv").output().unwrap();
    assert_eq!(output.stdout, utf16(&canvas(["10", "6.67", "0"])[3..]));

    judge.submit_with(RIGHT, "--user 1004");
    let owed = fill(&judge, canvas(["", "2", ""]), "")
        .exits(0)
        .says("verdicts are still owed to these");
    assert_eq!(owed.stdout, canvas(["10", "2", "0"]));
}

fn moodle([ada, wei]: [&str; 2]) -> String {
    format!(
        "Identifier,\"Full name\",\"Email address\",Status,Grade,\"Maximum Grade\",\"Last modified (grade)\",\"Feedback comments\"
\"Participant 1002\",\"Ada Lovelace\",,\"Submitted,\nlate\",{ada},\"100,00\",-,
\"Participant 8\",\"Wei Wang\",WEI4@example.org,Submitted,{wei},\"100,00\",-,\"well done\"
\"Participant 9\",\"Wei Wang\",,Submitted,,\"100,00\",-,
"
    )
}

#[test]
fn moodles_worksheet_is_matched_by_e_mail_or_name_and_keeps_its_decimal_comma() {
    let judge = site();
    let ran = fill(&judge, moodle([""; 2]), "")
        .exits(0)
        .says("ambiguous, and are left as they were: row 4 (Wei Wang)");
    assert_eq!(ran.stdout, moodle(["100", "\"66,7\""]));
    let server = judge.serve_rounds("");
    let tim = server.client(&judge.token("tim --role staff"));
    let file = moodle([""; 2]);
    let parts = [("grades.csv", file.as_bytes())];
    assert_eq!(
        tim.upload("/api/v1/rounds/hw/gradebook", &parts).is(200).json()["csv"],
        ran.stdout
    );
    tim.upload("/rounds/hw/export", &parts)
        .is(200)
        .shows("%2266%2C7%22")
        .shows("row 4 (Wei Wang)");
}

#[test]
fn a_column_that_is_in_doubt_is_asked_for() {
    let judge = site();
    let two = "Student;ID;Section;Quiz (1);Essay (2)\nAda Lovelace;1001\n";
    fill(&judge, two, "")
        .exits(2)
        .says("--column")
        .says("Quiz (1), Essay (2)");
    fill(&judge, two, "--column Esay")
        .exits(2)
        .says("not the heading of exactly one");
    fill(&judge, two, "--column Essay")
        .exits(0)
        .prints("Ada Lovelace;1001;;;100\n");
    fill(
        &judge,
        "Student,ID,Section,Quiz (1),small (2)\nAda Lovelace,1001,,,\n",
        "",
    )
    .exits(0)
    .prints("1001,,,100\n");
    fill(&judge, "a,b\n1,2\n", "").exits(2).says("no row has headings");
}

#[test]
fn a_mark_goes_into_no_row_whose_id_is_the_students_only_by_chance() {
    let judge = site();
    let book = |[zed, wei, robert]: [&str; 3]| {
        format!(
            "Student,ID,SIS User ID,hw (1)\nZed Quinn,1004,77,{zed}\nWei Wang,52,1004,{wei}\nRobert Stone,1001,1002,{robert}\n"
        )
    };
    let ran = fill(&judge, book(["", "12", ""]), "")
        .exits(0)
        .says("row 2 (Zed Quinn), row 4 (Robert Stone)");
    assert_eq!(
        ran.says("are replaced: 1004 (Wei Wang) had 12").stdout,
        book(["", "66.7", ""])
    );
    let both = "Student,ID,hw (1),small (2)\nAda King,1001,,\nBob Stone,1002,,\n";
    let ran = fill(&judge, both, "--problem small").exits(0).prints("1001,,100\n");
    ran.says("although the names differ: row 2 (Ada King)")
        .says("no submission that counts, and get 0: 1002 (Bob Stone)");
}
