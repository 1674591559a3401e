//! Tests that are too many or too large to hold in memory.

use std::fs;

use crate::support::*;

const FILE_MIB: usize = 20;
const TESTS: usize = 8;
const COPIES: &str = "#include <unistd.h>
    int main() { static char b[1 << 16]; for (int n; (n = read(0, b, sizeof b)) > 0;) write(1, b, n); }";

/// What came of a command, and its peak memory in MiB.
#[track_caller]
fn measured(judge: &Judge, line: &str) -> (Ran, usize) {
    let mut command = judge.program("/usr/bin/time");
    command.args(["-f", "%M", "-o", "peak", BINARY]).args(line.split(' '));
    let ran = Ran::of(&mut command, b"").exits(0);
    (ran, judge.read("peak").trim().parse::<usize>().unwrap() >> 10)
}

/// Runs a command, and holds it to twice the largest file and 100 MiB. That is beyond what the program takes to
/// start, which in a debug build grows with every library.
#[track_caller]
fn within_bound(judge: &Judge, line: &str) -> Ran {
    let (_, idle_mib) = measured(judge, "--version");
    let (ran, peak_mib) = measured(judge, line);
    assert!(peak_mib <= idle_mib + 2 * FILE_MIB + 100, "{line} took {peak_mib} MiB");
    ran
}

#[test]
#[ignore = "needs GNU time and user namespaces"]
fn importing_adding_and_grading_stream_their_data() {
    let judge = Judge::for_programs().setting("slots = 2");
    for number in 0..2 * TESTS {
        let folder = if number < TESTS { "first" } else { "more" };
        let line_end = if number % 4 == 0 { "\r\n" } else { "\n" };
        let text = format!("{number:01022}{line_end}").repeat(FILE_MIB << 10);
        for extension in ["in", "out"] {
            judge.write(&format!("{folder}/{number}.{extension}"), &text);
        }
    }
    judge.write("copies.c", COPIES);
    within_bound(&judge, "problem import first --name big");
    within_bound(&judge, "test add big more");
    within_bound(&judge, "submit big copies.c --wait").prints("accepted");
    within_bound(&judge, "problem inputs big --out inputs");
    assert!(judge.read("inputs/secret/02.in") == judge.read("first/1.in"));
}

#[test]
fn answers_to_tests_that_are_not_kept_at_hand_get_the_same_verdicts() {
    let judge = Judge::empty();
    judge.write("problems/big/problem.toml", "accepts = ['answers']");
    let answers = [1, 2].map(|number| format!("{number:01023}\n").repeat(3 << 10));
    for (number, answer) in (1..).zip(&answers) {
        judge.write(&format!("problems/big/data/secret/{number}.in"), number.to_string());
        judge.write(&format!("problems/big/data/secret/{number}.ans"), answer);
    }
    judge.gives("big", "all.txt", answers.concat(), "accepted", "100");
    judge.gives("big", "all.txt", answers.concat() + "3", "wrong_answer", "found 6145");
    let two_slips = judge.grade("big", "all.txt", answers.concat().replacen("01\n", "09\n", 1) + "3");
    assert_eq!(column(&two_slips["tests"], "verdict"), ["wrong_answer", "accepted"]);
    judge.gives("big", "2.out", answers[1].replace('\n', "\r\n"), "incomplete", "50");
    judge.gives("big", "2.out", &answers[0], "wrong_answer", "line 1");
}

#[test]
fn a_file_past_the_limit_is_refused_by_name_and_touches_no_other_problem() {
    let judge = Judge::sum();
    judge.write("problems/other/problem.toml", "accepts = ['answers']");
    judge.write_all("problems/other/data/secret", &[("1.in", "1"), ("1.ans", "1")]);
    judge.ok("worker --drain");
    let revision = || judge.json("problem show sum")["revision"].clone();
    let before = revision();
    // A file with nothing written in it takes no room.
    judge.write("new/huge.ans", "1");
    let huge = fs::File::create(judge.path("new/huge.in")).unwrap();
    huge.set_len(1_100_000_000).unwrap();
    judge.refuses("test add sum new", "new/huge.in is larger than 1.00 GiB");
    judge.refuses("problem import new", "huge.in is larger than");
    assert!(!judge.path("problems/new").exists());

    for name in ["huge.in", "huge.ans"] {
        fs::rename(
            judge.path("new").join(name),
            judge.path("problems/sum/data/secret").join(name),
        )
        .unwrap();
    }
    judge.gives("other", "1.out", "1", "accepted", "");
    for line in ["list", "scores", "worker --drain"] {
        judge.ok(line).says("huge.in: it has 1.02 GiB");
    }
    judge.ok("test remove sum huge");
    assert_eq!(revision(), before);
}

#[test]
fn a_report_does_not_wait_for_a_problem_that_is_being_published() {
    let judge = Judge::small();
    judge.submit("ada", "22 33 44");
    judge.write("problems/small/data/secret/04.in", MAP_55);
    let publisher = fs::File::open(judge.path("problems/small")).unwrap();
    publisher.lock().unwrap();
    let mut list = judge.spawn("list");
    assert!(list.ends().success() && list.log().contains("not in force yet"));
}
