//! `test add`, `test generate` and `test remove`.

use crate::support::*;

fn names(judge: &Judge) -> Vec<String> {
    column(&judge.json("test list small"), "name")
        .into_iter()
        .skip(3)
        .map(String::from)
        .collect()
}

#[test]
fn a_test_is_written_clean_however_it_was_saved() {
    let judge = Judge::small();
    for saved in as_people_save(&MAP_55.to_lowercase()) {
        judge.write("My Corner.txt", saved);
        judge
            .ok("test add small My␣Corner.txt")
            .prints("added secret/04-my-corner");
        assert_eq!(judge.read("problems/small/data/secret/04-my-corner.in"), MAP_55);
        assert_eq!(judge.read("problems/small/data/secret/04-my-corner.ans"), "55\n");
        judge.ok("test remove small 4");
    }
    judge
        .pipe(MAP_55, "test add small - --sample")
        .exits(0)
        .prints("added sample/05 ");
}

#[test]
fn inputs_are_paired_with_answers_in_folders_and_archives() {
    let judge = Judge::small();
    let (other, third) = ("2 2\nYM\n@.\n", "2 2\nMY\n@.\n");
    let members = |last: &'static [u8]| -> [(&str, &[u8]); 8] {
        [
            ("t/1.IN", MAP_55.as_bytes()),
            ("t/1.out", b"55"),
            ("t/input2.txt", other.as_bytes()),
            ("t/output2.txt", b"33\r\n"),
            ("t/in/10.txt", third.as_bytes()),
            ("t/out/10.txt", last),
            ("t/README.md", b""),
            ("__MACOSX/t/._1.in", b""),
        ]
    };
    judge.write("bad.zip", archives::zip(&members(b"44")));
    judge.refuses(
        "test add small bad.zip",
        "bad.zip/t/out/10.txt disagrees with the reference: line 1: expected 33, got 44",
    );
    assert_eq!(names(&judge), [""; 0]);

    judge.write("good.tgz", archives::tar_gz(&members(b"33")));
    judge
        .ok("test add small good.tgz")
        .says("left out: good.tgz/t/README.md");
    assert_eq!(names(&judge), ["secret/04", "secret/05", "secret/06"]);
    assert_eq!(judge.count("revisions"), 1);
}

#[test]
fn every_fault_is_reported_and_nothing_is_added() {
    let judge = Judge::small();
    judge.write("new/1.in", MAP_55);
    judge.write("new/2.in", "2 2\nYM\n@x\n");
    judge.write("new/3.in", "2 3\nYM#\n##@\n");
    judge
        .refuses(
            "test add small new",
            "new/2.in, line 3, column 2: unknown character `x`",
        )
        .says("new/3.in, line 1, column 1");
    judge.write("wrong.txt", "56");
    judge.refuses("test add small new/1.in --answer wrong.txt", "wrong.txt disagrees");
    judge.write("9.out", "56");
    judge.refuses("test add small new/1.in 9.out", "9.out is an answer with no input");
    judge.refuses("test add small new/1.in --name ../../x", "cannot be a test's name");
    judge.refuses("test add small new/1.in --name 02-B", "never overwritten");
    assert_eq!(names(&judge), [""; 0]);
}

#[test]
fn a_duplicate_is_reported_and_left_out() {
    let judge = Judge::small();
    judge.write("new/a.in", MAP_33.replace('\n', "\r\n"));
    judge.write("new/b.in", MAP_55);
    judge.write("new/c.in", MAP_55);
    judge
        .ok("test add small new")
        .prints("new/a.in: a duplicate of secret/02-b")
        .prints("new/c.in: a duplicate of secret/04-b");
    assert_eq!(names(&judge), ["secret/04-b"]);
}

#[test]
fn additions_at_the_same_time_all_land_with_numbers_of_their_own() {
    let judge = Judge::small();
    let adders: Vec<_> = (0..6)
        .map(|seed| {
            judge.spawn(&format!(
                "test generate small --shape maze --size 15 --count 2 --seed {seed}00"
            ))
        })
        .collect();
    for mut adder in adders {
        assert!(adder.ends().success(), "{}", adder.log());
    }
    assert_eq!(
        names(&judge),
        (4..16)
            .map(|number| format!("secret/{number:02}-maze-15x15"))
            .collect::<Vec<_>>()
    );
    judge
        .ok("test generate small --shape maze --size 15 --seed 301")
        .prints("a duplicate");
    judge.refuses("test generate small --shape mase", "did you mean `maze`?");
    judge.refuses("test generate small --size 201", "bad size");
}

#[test]
fn an_interrupted_addition_is_completed_or_forgotten_whole() {
    let judge = Judge::small();
    judge.write("problems/small/.staging/data/secret/09.in", "2 2\nY");
    judge.write("problems/small/data/secret/04.ans", "55\n");
    judge.write("problems/small/.committed/data/secret/04.in", MAP_55);
    assert_eq!(names(&judge), ["secret/04"]);
    judge.pipe("2 2\nYM\n@.", "test add small - --name last").exits(0);
    assert_eq!(names(&judge), ["secret/04", "secret/last"]);
}

#[test]
fn a_new_problem_takes_its_first_test_and_keeps_its_last() {
    let judge = Judge::empty();
    judge.write("problems/sum/problem.toml", "accepts = ['answers']");
    judge.write("1.in", "1 2\n");
    judge.refuses("test add sum 1.in", "has no answer beside it");
    judge.pipe("3", "test add sum 1.in --answer -").exits(0);
    judge.pipe("3", "submit sum - --wait").exits(0);
    judge.refuses("test remove sum 1", "the only test");
}
