//! Mistakes get a message that names the cause, exit code 2, and nothing enqueued.

use crate::support::*;

#[test]
fn unknown_names_come_with_the_near_miss() {
    let judge = Judge::small();
    judge.refuses("submit smal -", "no problem `smal`; did you mean `small`?");
    judge.refuses("submit ../problems/small -", "no problem");
    judge.refuses("list --problem chess", "the problems are small");
    judge.refuses("list --verdict acepted", "did you mean `accepted`?");
    judge.refuses("test show small 02-x", "did you mean `02-b`?");
    let id = judge.submit("ada", "22");
    judge.refuses(
        &format!("status {}g", &id[24..35]),
        &format!("did you mean `{}`?", &id[24..]),
    );
    judge.submit("bob", "22");
    judge.refuses(&format!("status {}", &id[..4]), "fits more than one submission");
    judge.refuses("status %", "no submission");
    judge.ok("list --user adda").says("did you mean `ada`?");
    Judge::empty().run("submit hdu2612 -").exits(2).says("judged init");
}

#[test]
fn hand_ins_with_nothing_to_grade_are_refused() {
    let judge = Judge::small();
    judge.write("empty/.DS_Store", "");
    judge.write("inputs/01.in", MAP_22);
    judge.write("mine.rar", "Rar!");
    judge.write("cut.zip", &archives::zip(&[("1.out", b"22")])[..30]);
    judge.write("main.cpp", "int main() {}");
    judge.refuses("submit small nowhere", "cannot read nowhere: No such file");
    judge.refuses("submit small empty", "holds no files");
    judge.refuses("submit small inputs", "only inputs");
    judge.refuses("submit small mine.rar", "mine.rar cannot be opened");
    judge.refuses("submit small cut.zip", "cannot read cut.zip");
    judge.refuses("submit small main.cpp", "takes only answer files");
    judge.refuses("submit small - --user ␣", "cannot be a user's name");
}

#[test]
fn files_that_cannot_be_matched_are_named() {
    let judge = Judge::small();
    for name in ["2.out", "02-b.txt", "hw1.txt", "hw2.txt"] {
        judge.write(name, "33");
    }
    judge.refuses(
        "submit small 2.out 02-b.txt",
        "two files answer secret/02-b: 2.out, 02-b.txt",
    );
    judge.refuses(
        "submit small hw1.txt hw2.txt",
        "none of the files is named for a test: hw1.txt, hw2.txt",
    );
    judge.refuses("submit small hw1.txt hw2.txt --test 2", "one file only");
    judge.ok("submit small 2.out hw1.txt").says("not graded: hw1.txt");
    judge.write("problems/small/data/sample/02-b.in", MAP_55);
    judge.refuses(
        "submit small 2.out",
        "2.out fits more than one test: sample/02-b, secret/02-b",
    );
}

#[test]
fn a_bad_config_names_its_line() {
    let judge = Judge::small();
    for (config, message) in [
        ("\n[worker]\nslot = 2", "config.toml, line 3: unknown key `slot`"),
        ("databse = \"x\"", "did you mean `database`?"),
        ("[worker]\nlease_ms = 0", "line 2"),
        (
            "database = \"mysql://me:secret@host/db\"",
            "cannot use this kind of database",
        ),
    ] {
        judge.write("config.toml", config);
        assert!(!judge.run("list").exits(2).says(message).stderr.contains("secret"));
    }
    judge
        .run("--config nowhere.toml list")
        .exits(2)
        .says("cannot read nowhere.toml");
}

#[test]
fn solve_refuses_a_map_with_no_answer_and_prints_nothing() {
    let ran = Judge::empty()
        .pipe(format!("{MAP_22}2 3\nYM#\n##@\n"), "solve hdu2612")
        .exits(2);
    assert_eq!(
        ran.says("standard input, line 4, column 1: this map has no KFC").stdout,
        ""
    );
}

#[test]
fn a_garbled_file_name_or_archive_is_refused_in_plain_words() {
    let judge = Judge::small();
    let whole = archives::zip(&[("1.out", b"22")]);
    judge.write("cut.zip", &whole[..whole.len() / 2]);
    judge.refuses("submit small cut.zip", "cut short");

    let server = judge.serve("--no-worker");
    let ada = server.client(&judge.token("ada"));
    let ada = ada.with("content-type", "multipart/form-data; boundary=cut");
    let names: [(&[u8], _); 2] = [
        (b"=?utf-8?B?5L2c5LiaLmNwcA==?=", "MIME-encoded"),
        (b"\xd7\xf7\xd2\xb5.cpp", "not in UTF-8"),
    ];
    for (name, message) in names {
        let head = b"--cut\r\nContent-Disposition: form-data; name=\"file\"; filename=\"";
        let body = [head, name, b"\"\r\n\r\nint main() {}\r\n--cut--\r\n"].concat();
        let reply = ada.send("POST", "/api/v1/problems/small/submissions", &body);
        reply.is(422).shows(message);
    }
    assert_eq!(judge.count("submissions"), 0);
}
