//! Rosters as spreadsheets and learning management systems really save them.

use serde_json::{Value, json};

use crate::support::course::*;
use crate::support::*;

fn people(judge: &Judge) -> Value {
    let fields =
        |user: &Value| json!(["name", "full_name", "number", "email", "group", "role"].map(|field| &user[field]));
    judge.json("user list").as_array().unwrap().iter().map(fields).collect()
}

#[test]
fn a_roster_gives_the_same_users_however_it_was_saved() {
    let expected = json!([
        ["1001", "Ada Lovelace", "1001", "ada@example.org", "A", "student"],
        ["1002", "Bob Stone", "1002", "bob@example.org", "A", "student"],
        ["1003", "Wei Wang", "1003", "wei3@example.org", "B", "student"],
        ["1004", "Wei Wang", "1004", "wei4@example.org", "B", "student"],
    ]);
    let titled = format!(
        "Algorithms, spring term\n,,,\n{}\n,,,\n",
        ROSTER.replace("Name,Number,Email,Group", " NAME ,student no.,E-Mail,section")
    );
    let split = ROSTER
        .replace("Name,", "First name,Last name,")
        .replace("Ada L", "Ada,L")
        .replace("Bob S", "Bob,S")
        .replace("Wei W", "Wei,W");
    let mut files = as_people_save(ROSTER);
    files.extend([
        titled.replace(',', ";").into(),
        utf16(&titled.replace(',', "\t")),
        format!("sep=;\r{}", split.replace(',', ";").replace('\n', "\r")).into(),
        titled.into(),
    ]);
    for file in files {
        let judge = Judge::small();
        let printed = judge.pipe(&file, "user add --from -").exits(0).stdout;
        assert_eq!(people(&judge), expected, "{}", String::from_utf8_lossy(&file));
        let rows: Vec<_> = csv::Reader::from_reader(printed.as_bytes())
            .into_records()
            .map(Result::unwrap)
            .collect();
        assert!(printed.contains(",token\r\n") && rows.len() == 4, "{printed}");
        assert!(
            rows.iter().all(|row| row.iter().next_back().unwrap().starts_with("jd")),
            "{printed}"
        );
    }
}

#[test]
fn the_lists_of_moodle_canvas_and_blackboard_are_one_set_of_people() {
    let judge = Judge::small();
    let moodle = "\"First name\",\"Last name\",\"ID number\",\"Email address\",Groups\nAda,Lovelace,s1,ada@example.org,\"A, Lab 2\"\nBob,Stone,N/A,bob@example.org,\n";
    let canvas = "Student,ID,SIS User ID,SIS Login ID,Section,hw (7)\n    Points Possible,,,,,100\n\"Lovelace, Ada\",501,s1,al17,,\n";
    let blackboard =
        "\"Last Name\",\"First Name\",\"Username\",\"Student ID\"\n\"Lovelace\",\"Ada\",\"a_love\",\"s1\"\n";
    for file in [moodle, canvas, blackboard] {
        let ran = judge.pipe(file, "user add --from -").exits(0);
        assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    }
    assert_eq!(column(&judge.json("user list"), "name"), ["bob@example.org", "s1"]);
    for name in ["S1", "501", "al17", "a_love", "ADA@example.org", "ada␣lovelace"] {
        assert_eq!(judge.json(&format!("user add {name}"))["name"], "s1");
    }
    judge.ok("round add lab --problems small --group lab␣2");
    assert_eq!(column(&judge.json("scores --round lab"), "user"), ["s1"]);
}

#[test]
fn a_second_import_adds_the_newcomers_and_changes_nobodys_access() {
    let judge = Judge::small();
    let tokens = judge.enrol();
    judge.ok("user revoke 1002");
    judge.ok("user add 1003 --role staff");
    judge.ok("user rename 1001 ada");
    let changed = ROSTER.replace("wei4@example.org,B", "wei4@example.org,A") + "=Eve,1005,,B\n";
    let printed = judge.pipe(&changed, "user add --from -").exits(0);
    let printed = printed
        .says("row 5 gives 1004 the group `A`, not `B`: left as it was")
        .says("`1002` was revoked");
    let printed = printed
        .prints("Ada Lovelace,1001,ada@example.org,A,\r\n")
        .prints("'=Eve,1005,,B,jd")
        .stdout;
    assert_eq!(printed.matches(",jd").count(), 1);
    let users = judge.json("user list");
    assert_eq!(
        json!([column(&users, "name"), column(&users, "role"), column(&users, "group")]),
        json!([
            ["1002", "1003", "1004", "1005", "ada"],
            ["student", "staff", "student", "student", "student"],
            ["A", "B", "B", "B", "A"]
        ])
    );
    let server = judge.serve("");
    assert_eq!(
        ["1001", "1002", "1004"].map(|user| server.client(&tokens[user]).get("/").status),
        [200, 401, 200]
    );

    judge.ok("round add lab --problems small --group A");
    server.client(&tokens["1004"]).get("/rounds/lab").is(404);
    judge
        .pipe(&changed, "user add --from - --update")
        .exits(0)
        .says("made 0 tokens");
    server.client(&tokens["1004"]).get("/rounds/lab").is(200);
    judge.ok("user set wei4@example.org --group C");
    server.client(&tokens["1004"]).get("/rounds/lab").is(404);
}

#[test]
fn namesakes_stay_two_people_and_their_name_alone_is_refused() {
    let judge = Judge::small();
    let tokens = judge.enrol();
    judge.write("all.txt", RIGHT);
    judge.refuses(
        "submit small all.txt --user wei␣wang",
        "fits more than one user: 1003 (Wei Wang), 1004 (Wei Wang)",
    );
    judge
        .run("user set 1003 --number 1004")
        .exits(2)
        .says("has that number");
    let server = judge.serve("");
    server
        .client(&tokens["1001"])
        .get("/api/v1/submissions?user=wei+wang")
        .is(403)
        .hides("1003");
}

#[test]
fn a_bad_roster_is_refused_with_its_row_and_the_cure_and_adds_nobody() {
    let judge = Judge::small();
    let cases: [(&[u8], &str); 15] = [
        (
            b"Name,Number,Notes\nAl,1,\"tall\nBe,2,x\nCe,3,\"y\"\n",
            "row 2: `\"tall",
        ),
        (b"Al Aa,3001,Student\nBe Bb,3002,Teacher\n", "it has several columns"),
        (
            b"Name,Number,Group\nAl,1,A\nNumber,Name\n2,Be\n",
            "row 3: it holds other headings",
        ),
        (
            b"Name;Number\nAda;1\nJos\xE9;2\n",
            "line 3 is not UTF-8, so the file is in a legacy code page",
        ),
        (b"Name,Number\n\xCD\xF5\xB7\xBC,2\n", "CSV UTF-8"),
        (b"PK\x03\x04\x14\0", "workbook"),
        (b"Ada,1001\nBob,1002\n", "line 1 of the list: it has several columns"),
        (
            b"Colour;Size\nred;3\n",
            "headings such as name, number, email and group",
        ),
        (
            b"Name,Email,E-mail\nAda,a@x,b@x\n",
            "row 1: two columns are called `E-mail`",
        ),
        (
            b"Name,Group\r\nWei Wang,A\r\n\r\nwei wang,B\r\n",
            "row 4: `wei wang` is also in row 2, and nothing tells the two apart",
        ),
        (
            b"Name,Number\nAda,1\nBob,1\n",
            "row 3: `1` is also in row 2, under another name",
        ),
        (
            b"Name,Number\nAda,2.02E+11\n",
            "row 2: the spreadsheet has rounded a number",
        ),
        (b"Name,Number\nLovelace, Ada,1\n", "row 2: it has more cells"),
        (
            b"Name,Number\nAda,1\n\"Bob,2\nEve,3\n",
            "row 3: `\"Bob,2\\nEve,3` runs over several lines",
        ),
        (
            b"Name,Number,Group\nAda,1,A\n,,B\n",
            "row 3: it has a group, but no name",
        ),
    ];
    for (file, words) in cases {
        judge.pipe(file, "user add --from -").exits(2).says(words);
    }
    assert_eq!(judge.json("user list"), json!([]));
}

#[test]
fn an_admin_imports_a_roster_by_page_and_by_api() {
    let judge = Judge::small();
    let server = judge.serve("");
    let admin = server.client(&judge.token("grace --admin"));
    admin
        .upload("/api/v1/users", &[("r.csv", b"Name,Number\nJos\xE9,1")])
        .is(422)
        .shows("line 2");
    let enrolled = admin
        .upload("/api/v1/users", &[("r.csv", &utf16(ROSTER))])
        .is(200)
        .json();
    assert_eq!(column(&enrolled["issued"], "name"), ["1001", "1002", "1003", "1004"]);
    let more = format!("{ROSTER}<b>Eve</b>,1005,,\n");
    admin
        .upload("/users/roster", &[("r.csv", more.as_bytes())])
        .is(200)
        .shows("4 already had access")
        .hides("<b>Eve");
    admin.form("/users/set", "name=1005&detail=group&value=C").is(200);
    assert_eq!(admin.get("/api/v1/users").json()[4]["group"], "C");
}

#[test]
fn a_row_under_another_name_changes_nothing_and_a_changed_name_makes_no_second_user() {
    let judge = Judge::small();
    judge.enrol();
    let before = judge.json("user list");
    for roster in [
        "Name,Number,Email\nCy Young,1001,cy@example.org\n",
        "Student,ID,SIS User ID\n\"King, Ada\",88001,1001\n\"Student, Test\",9,\n",
    ] {
        judge
            .pipe(roster, "user add --from -")
            .exits(0)
            .says("not `Ada Lovelace`")
            .says("made 0 tokens");
        assert_eq!(judge.json("user list"), before);
    }
    judge
        .pipe(
            "Name,Number\nAl,1\nName,Number,Email\nBe,2,b@example.org\n",
            "user add --from -",
        )
        .says("taken for titles: row 1 (`Name`), row 2 (`Al`)");
    judge.ok("user set 1001 --other-ids al17,501");
    assert_eq!(judge.json("user add AL17")["name"], "1001");
}
