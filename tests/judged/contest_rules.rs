//! ICPC and IOI rules, letters, and a change of tests while a contest runs.

use serde_json::json;

use crate::support::course::row_of;
use crate::support::*;

#[test]
fn teams_rank_by_solved_then_penalty_then_last_solve_and_ties_share_a_rank() {
    let judge = Judge::contest("");
    judge.token("tim --role staff");
    judge.token("idle");
    judge.set_time("13:00");
    for line in [
        "tim A 09:30 1",
        "ada A 10:10:59 2",
        "ada A 10:20:59 1",
        "ada A 10:25 2",
        "ada B 10:30:59 1",
        "bob A 10:20:58 1",
        "bob B 10:50 1",
        "cyd A 10:40 1",
        "cyd B 10:30:59 1",
        "dan A 10:40:30 1",
        "dan B 10:30:59.5 1",
        "eve A 10:41 1",
        "eve B 10:01 2",
    ] {
        judge.enter(line);
    }
    let expected = [
        "1 ada 2 70",
        "2 cyd 2 70",
        "2 dan 2 70",
        "4 bob 2 70",
        "5 eve 1 41",
        "6 idle 0 0",
    ];
    assert_eq!(judge.standings(""), expected);
    let board = judge.json("scores --round cup");
    let apple = &row_of(&board, "ada")["problems"]["apple"];
    assert_eq!(
        json!([apple["tries"], apple["minute"], apple["solved"]]),
        json!([2, 20, true])
    );
    let firsts = |problem: &str| {
        let rows = board.as_array().unwrap().iter();
        Vec::from_iter(
            rows.filter(|row| row["problems"][problem]["first"] == true)
                .map(|row| row["user"].clone()),
        )
    };
    assert_eq!(
        json!([firsts("apple"), firsts("berry")]),
        json!([["bob"], ["ada", "cyd"]])
    );
    judge.ok("scores --round cup").prints("+1 20").prints("+ 20!");
    judge
        .ok("scores --round cup --wide --csv")
        .prints("ada,,,,,1,1,2,0,0,1,70");

    judge.ok("round set cup --penalty 5");
    assert_eq!(judge.standings("")[0], "1 ada 2 55");
    judge.ok(&format!(
        "void {} --why copied",
        apple["detail"]["id"].as_str().unwrap()
    ));
    assert_eq!(judge.standings("")[3], "4 ada 1 30");
    judge.refuses("mark cup A ada 1 --why mercy", "void a submission");
    // What came before the new start was a rehearsal.
    judge
        .ok("round set cup --opens 2027-05-01T10:41")
        .says("leave 9 submissions out");
    assert_eq!(judge.standings("")[..3], ["1 eve 1 0", "2 bob 1 9", "3 ada 0 0"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_compile_error_is_free_and_under_ioi_rules_the_best_subtasks_of_programs_add_up() {
    let judge = Judge::contest("");
    let manifest = "problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 1}\n";
    judge.write_all("problems/parts", &[("problem.yaml", manifest)]);
    judge.write_all("problems/flat", &[("problem.yaml", manifest)]);
    for (group, points, number) in [("small", 30, "1"), ("large", 70, "9")] {
        let files = [
            ("test_group.yaml", &*format!("max_score: {points}")),
            ("1.in", number),
            ("1.ans", number),
        ];
        judge.write_all(&format!("problems/parts/data/secret/{group}"), &files);
        judge.write_all(
            "problems/flat/data/secret",
            &[(&format!("{group}.in"), number), (&format!("{group}.ans"), number)],
        );
    }
    judge.ok("round set cup --add parts,flat");
    let submit = |time: &str, problem: &str, source: &str| {
        judge.set_time(time);
        judge.enqueue(problem, "ada", source);
    };
    let prints = |number: u32| format!("#include <stdio.h>\nint main() {{ puts(\"{number}\"); }}");
    submit("10:01", "apple", "int main() { oops }");
    submit("10:02", "apple", &prints(1));
    for problem in ["parts", "flat"] {
        submit("10:10", problem, &prints(1));
        submit("14:30", problem, &prints(9));
        submit("14:40", problem, &prints(1));
    }
    assert_eq!(judge.standings(""), ["1 ada 1 2"]);
    assert_eq!(judge.json("round set cup --rules ioi")["feedback"], "tests");
    assert_eq!(judge.standings(""), ["1 ada 250 0"]);
    let parts = &judge.row("cup", "ada")["problems"]["parts"];
    assert_eq!(
        json!([parts["points"], parts["solved"], parts["minute"]]),
        json!([100.0, true, 270])
    );
    judge.ok("mark cup A ada 10 --why late");
    assert_eq!(judge.standings(""), ["1 ada 160 0"]);
    assert_eq!(judge.standings("--frozen"), ["1 ada 180 0"]);
}

#[test]
fn a_contests_options_are_checked_and_its_letters_stay_once_it_has_started() {
    let judge = Judge::contest("");
    let round = judge.json("round show cup");
    assert_eq!(
        json!([round["labels"], round["feedback"], round["board"], round["penalty"]]),
        json!([["A", "B"], "verdict", "members", 20])
    );
    for (options, cause) in [
        ("--opens none", "needs --opens"),
        ("--closes none", "needs --closes"),
        ("--due 2027-05-01T14:30", "no late work"),
        ("--late-per-day 5", "--late-per-day"),
        ("--counts last", "--counts"),
        ("--freeze 2027-05-01T15:01", "the contest runs from"),
        ("--rules marks --freeze 2027-05-01T14:00", "--freeze is for contests"),
        ("--labels A", "1 for 2 problems"),
        ("--labels x,X", "is repeated"),
        ("--penalty 10001", "--penalty"),
    ] {
        judge.refuses(&format!("round set cup {options}"), cause);
    }
    judge.refuses("round thaw cup", "does not freeze until");
    judge.refuses("round thaw practice", "only contests freeze");
    let letters = |options: &str| {
        let round = judge.json(&format!("round set cup {options}"));
        json!([round["problems"], round["labels"]])
    };
    assert_eq!(
        letters("--problems berry,apple"),
        json!([["berry", "apple"], ["A", "B"]])
    );
    judge.set_time("10:00");
    assert_eq!(letters("--remove berry"), json!([["apple"], ["B"]]));
    assert_eq!(letters("--add berry"), json!([["berry", "apple"], ["A", "B"]]));
    assert_eq!(
        letters("--problems apple,berry"),
        json!([["apple", "berry"], ["B", "A"]])
    );
    judge.ok("round set cup --problems apple --labels P");
    assert_eq!(letters("--add berry"), json!([["apple", "berry"], ["P", "A"]]));
    let assignment = judge.json("round set cup --rules marks");
    assert_eq!(
        json!([assignment["labels"], assignment["freeze"], assignment["board"]]),
        json!([null, null, "own"])
    );
}

#[test]
fn while_a_contest_runs_a_change_waits_for_publish_which_shows_whose_verdicts_move() {
    let judge = Judge::contest("");
    judge.write("problems/apple/data/secret/1.ans", "2\n");
    judge.set_time("09:59");
    judge.enter("ada A 10:01 2");
    judge.enter("bob A 10:02 3");
    let before = ["1 ada 1 1", "2 bob 0 0"];
    assert_eq!(judge.standings(""), before);

    judge.set_time("10:05");
    judge.write("problems/apple/data/secret/1.ans", "3\n");
    assert_eq!(judge.standings(""), before);
    judge
        .ok("problem list")
        .prints("held")
        .says("judged problem publish apple");
    judge.ok("rejudge --round cup").says("the change waits");
    judge.run("problem check apple").prints("the change waits");
    assert_eq!(judge.standings(""), before);
    let preview = judge.json("problem publish apple --dry-run");
    assert_eq!(
        column(&preview["effects"], "verdict_after"),
        ["wrong_answer", "accepted"]
    );
    assert_eq!(judge.standings(""), before);
    judge
        .ok("problem publish apple")
        .prints("2 verdicts will change")
        .prints("bob");
    assert_eq!(judge.standings(""), ["1 bob 1 2", "2 ada 0 0"]);

    judge.write_all("more", &[("2.in", "2\n"), ("2.ans", "2\n")]);
    judge
        .ok("test add apple more")
        .prints("would change")
        .says("the change waits");
    assert_eq!(judge.json("test list apple").as_array().unwrap().len(), 1);
    let server = judge.serve_rounds("");
    server
        .client(&judge.token("ada"))
        .get("/api/v1/problems/apple")
        .is(200)
        .hides("held_for");
    let admin = judge.token("grace --admin");
    let page = server.visitor(&admin);
    page.get("/").shows("the change waits to be published");
    page.form("/problems/apple/publish", "")
        .is(200)
        .shows("Publish and rejudge")
        .shows("bob");
    // The end of the contest does not let it in either, since verdicts may still be owed then.
    judge.set_time("15:01");
    judge.write("problems/apple/data/secret/1.ans", "4\n");
    judge.run("problem check apple");
    judge.ok("problem list").prints("held");
    let published = server
        .client(&admin)
        .post_json("/api/v1/problems/apple/publish", json!({}));
    assert_eq!(published.is(200).json()["tests"], 2);
    page.get("/problems/apple/tests").hides("whose verdicts would change");
}

#[test]
fn a_server_with_another_copy_of_the_folder_does_not_publish_it() {
    let judge = Judge::contest("");
    let admin = judge.token("grace --admin");
    Ran::of(judge.program("cp").args(["-r", "problems", "old"]), b"").exits(0);
    judge.write("old.toml", "problems = 'old'\ndatabase = 'data/judged.db'\n");
    let server = judge.serve_rounds("--config old.toml");
    let publish = || {
        server
            .client(&admin)
            .post_json("/api/v1/problems/apple/publish", json!({}))
    };
    judge.set_time("10:05");
    judge.write("problems/apple/data/secret/1.ans", "2\n");
    judge.enter("ada A 10:01 2");
    server
        .visitor(&admin)
        .get("/problems/apple/tests")
        .shows("while cup ran");
    publish().is(409).shows("the change to apple waits at");
    judge.ok("--config old.toml problem publish apple");
    publish().is(200);
    judge.ok("problem publish apple");
    publish().is(409).shows("is out of date");
    assert_eq!(judge.standings(""), ["1 ada 1 1"]);
}

#[test]
fn a_rehearsal_leaves_no_tries_overrides_or_old_revisions_behind() {
    let judge = Judge::contest("--tries 1");
    judge.ok("round set cup --rules ioi");
    judge.enter("ada A 10:05 1");
    judge.refuses("mark cup B ada 40 --why early", "has not started");
    judge.set_time("15:30");
    judge.ok("mark cup B ada 40 --why trial");
    assert_eq!(judge.standings(""), ["1 ada 140 0"]);
    judge.write("problems/apple/data/secret/1.ans", "2\n");
    judge.ok("problem publish apple");
    judge.ok("round show cup").says("apple changed after cup had closed");

    judge
        .ok("round set cup --opens 2027-05-01T12:00")
        .says("apple changed after");
    judge.ok("round set cup --opens 2027-05-01T10:00");
    judge.refuses("round set cup --freeze none", "lift the freeze from 1 result");
    judge.ok("round thaw cup");

    let server = judge.serve_rounds("");
    let form = "rules=ioi&problem=apple&problem=berry&tries=1&opens=2027-05-01T16:00&closes=2027-05-01T21:00";
    let admin = server.visitor(&judge.token("grace --admin"));
    admin
        .form("/rounds/cup/settings", form)
        .is(200)
        .shows("leave 1 submission out");
    assert_eq!(judge.json("round show cup")["warnings"], json!(null));
    assert_eq!(judge.standings(""), ["1 ada 0 0"]);
    judge.set_time("16:10");
    judge.enter("ada A 16:05 2");
    assert_eq!(judge.standings(""), ["1 ada 100 0"]);
}

#[test]
fn a_letter_means_its_problem_even_beside_a_problem_of_that_name() {
    let judge = Judge::contest("");
    judge.write_all(
        "problems/a",
        &[("data/secret/1.in", "1\n"), ("data/secret/1.ans", "7\n")],
    );
    judge.ok("round set cup --add a");
    judge.enter("ada A 10:05 1");
    assert_eq!(judge.standings(""), ["1 ada 1 5"]);
}

#[test]
fn a_sign_up_sheet_gives_teams_and_the_organisers_login_does_not_become_one() {
    let judge = Judge::contest("");
    let sheet =
        "Timestamp;Team Name;Members;E-mail\n1 May;Red Pandas;Ada, Bob;ada@example.org\n2 May;\"=1; --\";Cyd;\n";
    let tokens = judge.pipe(sheet, "user add --from -").exits(0).stdout;
    judge.pipe(&tokens, "user add --from -").says("made 0 tokens");
    judge.pipe("Team name\nBlue Jays\n", "user add --from -").exits(0);
    judge
        .pipe("Team,Student ID\nOwls,1001\nOwls,1002\n", "user add --from -")
        .says("the teams were passed over");
    judge
        .pipe(
            "Team,Email\nOwls,a@example.org\nowls,b@example.org\n",
            "user add --from -",
        )
        .exits(2)
        .says("the team `owls` is also in row 2");
    judge.set_time("10:05");
    judge
        .pipe("1", "submit A - --round cup")
        .exits(2)
        .says("is not on the roster");
    let board = judge.json("scores --round cup");
    let mut teams = column(&board, "user");
    teams.sort();
    assert_eq!(teams, ["1001", "1002", "=1; --", "Blue Jays", "Red Pandas"]);
}
