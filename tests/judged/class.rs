//! Many hand-ins at once, and their results.

use serde_json::json;

use crate::support::*;

#[test]
fn each_entry_is_one_users_submission_and_bad_ones_do_not_stop_the_rest() {
    let judge = Judge::small();
    judge.write("class/ada.tar.gz", archives::tar_gz(&[("all.txt", b"22 33 44")]));
    judge.write("class/j.doe/1.out", "22");
    judge.write("class/2.txt", "22 33 44");
    judge.write("class/3.zip", archives::zip(&[("2.out", b"0")]));
    judge.write("class/broken.zip", "not a zip");
    judge.write("class/.DS_Store", "");
    std::os::unix::fs::symlink("2.txt", judge.path("class/copycat.txt")).unwrap();

    let ran = judge.run("submit small --each class --wait --json").exits(1);
    let submissions = ran
        .says("broken.zip: cannot read")
        .says("copycat.txt")
        .says("enqueued 4 hand-ins, refused 2")
        .json();
    assert_eq!(column(&submissions, "user"), ["2", "3", "ada", "j.doe"]);
    assert_eq!(
        column(&submissions, "verdict"),
        ["accepted", "wrong_answer", "accepted", "incomplete"]
    );
}

#[test]
fn five_hundred_hand_ins_are_graded_and_listed() {
    let judge = Judge::small();
    for student in 0..500 {
        judge.write(
            &format!("class/s{student}.txt"),
            if student % 5 == 0 { "22 33 0" } else { "22 33 44" },
        );
    }
    judge.run("submit small --each class --wait").exits(1);
    let count = |options: &str| judge.json(&format!("list {options}")).as_array().unwrap().len();
    assert_eq!(
        [count(""), count("--limit 7"), count("--all"), count("--limit 0")],
        [20, 7, 500, 0]
    );
    assert_eq!(count("--all --verdict wrong_answer --problem small"), 100);
    assert_eq!(
        [
            count("--user s5 --verdict accepted"),
            count("--user s6 --verdict accepted --problem small")
        ],
        [0, 1]
    );
    assert_eq!(column(&judge.json("list --limit 2"), "user"), ["s499", "s498"]);
}

#[test]
fn long_lists_are_whole_across_pages() {
    let judge = Judge::small();
    let mut ids = judge.flood("ada", "22", 4000);
    ids.reverse();
    assert_eq!(column(&judge.json("list --all"), "id"), ids);
    assert_eq!(judge.ok("list --csv").stdout.lines().count(), 4001);
}

#[test]
fn scores_show_each_users_best() {
    let judge = Judge::small();
    let ids = ["22 0 0", "22 33 44", "22 33 44", "0 33 44"].map(|answers| judge.submit("ada", answers));
    judge.submit("bob", "22 0 0");
    judge.ok("scores").says("5 in the queue");
    judge.ok("worker --drain");
    let scores = judge.json("scores small");
    assert_eq!(column(&scores, "user"), ["ada", "bob"]);
    assert_eq!(
        [&scores[0]["id"], &scores[0]["submissions"], &scores[1]["score"]],
        [&json!(ids[1]), &json!(4), &json!(33.3)]
    );
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let judge = Judge::small();
    for user in ["=1+1", "@x", "a,\"b\"", "x;=1", "张三"] {
        judge.submit(user, "22 33 44");
    }
    judge.ok("worker --drain");
    for (command, user_column) in [("list --csv", 2), ("scores --csv", 0)] {
        let text = judge.ok(command).stdout;
        assert!(text.starts_with('\u{feff}') && text.ends_with("\r\n"));
        let records = csv::Reader::from_reader(text.as_bytes()).into_records();
        let mut users: Vec<_> = records.map(|record| record.unwrap()[user_column].to_owned()).collect();
        users.sort();
        assert_eq!(users, ["'=1+1", "'@x", "a,\"b\"", "x;'=1", "张三"]);
    }
}
