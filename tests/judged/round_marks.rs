//! Overrides, voids and changed tests, and the same marks by every way of reading them.

use serde_json::json;

use crate::support::course::*;
use crate::support::*;

fn site() -> Judge {
    let judge = Judge::course();
    judge.enrol();
    judge.ok(HOMEWORK);
    judge
}

#[test]
fn the_board_has_every_student_and_no_staff_and_says_when_verdicts_are_owed() {
    let judge = site();
    judge.token("tim --role staff");
    judge.submit_with(RIGHT, "--user tim");
    judge.submit_with(ONE_WRONG, "--user 1002");
    judge.submit_with(RIGHT, "--user 1002 --at 2027-03-29T09:00");
    judge
        .ok("scores --round hw --wide --csv")
        .prints("1002,Bob Stone,1002,bob@example.org,A,0,0,2,0\r\n")
        .says("verdicts are still owed to 1002");
    judge
        .ok("export --round hw --out early")
        .says("verdicts are still owed");
    let mut bob = judge.row("hw", "1002");
    bob["problems"]["small"].as_object_mut().unwrap().remove("detail");
    assert_eq!(
        bob,
        json!({ "rank": 1, "user": "1002", "full_name": "Bob Stone", "total": 80.0, "solved": 0, "penalty": 0,
                "problems": { "small": { "points": 80.0, "solved": false, "tries": 2, "pending": 0, "minute": null, "days_late": 2 } } })
    );
    let board = judge.json("scores --round hw");
    assert_eq!(column(&board, "user"), ["1002", "1001", "1003", "1004"]);
    assert_eq!([&board[1]["rank"], &board[3]["rank"]], [2, 2]);
    let wide = judge
        .ok("scores --round hw --wide --csv")
        .prints("user,full_name,number,email,group,small,total,pending,judge_errors\r\n");
    assert!(
        wide.stdout.lines().count() == 5 && !wide.stderr.contains("owed"),
        "{wide:?}"
    );
}

#[test]
fn overrides_and_voids_have_a_reason_and_an_author_and_survive_rejudges_and_merges() {
    let judge = site();
    let copied = judge.submit_with(RIGHT, "--user 1001");
    judge.submit_with(ONE_WRONG, "--user 1001");
    judge.ok(&format!("void {copied} --why copied␣from␣Bob"));
    judge
        .ok("mark hw small bob␣stone 75.5 --why =handed␣in␣on␣paper")
        .prints("75.5 of 100");
    for (line, words) in [
        ("mark hw small 1002 -5 --why x", "from 0 up"),
        ("mark hw small 1002 inf --why x", "from 0 up"),
        ("mark hw small 1002 5", "--why"),
        ("mark hw small 1002 5 --why ␣", "--why"),
        ("mark hw other 1002 5 --why x", "hw has no problem `other`"),
        ("mark hw small 1003 --undo", "has no override"),
    ] {
        judge.run(line).exits(2).says(words);
    }
    judge.ok("rejudge --round hw");
    judge.ok("test remove small 2");
    assert_eq!(
        [
            judge.row("hw", "1001")["total"].clone(),
            judge.json("scores")[0]["score"].clone()
        ],
        [50.0, 50.0]
    );
    let void = &judge.json(&format!("status {copied}"))["void"];
    assert_eq!([&void["why"], &void["author"]], ["copied from Bob", "tester"]);
    judge
        .ok("scores --round hw --csv")
        .prints("tester set this mark, which would be 0: =handed in on paper");

    judge.ok("round extend hw 1002 --by 1d");
    judge.ok("mark hw small 1003 1 --why x");
    judge
        .run("user merge 1002 1003")
        .exits(2)
        .says("both users have an override");
    judge.ok("mark hw small 1003 --undo");
    judge.ok("user merge 1002 1003");
    assert_eq!(
        judge.row("hw", "1003")["problems"]["small"]["detail"]["override"]["why"],
        "=handed in on paper"
    );
    assert_eq!(judge.json("round show hw")["extensions"][0]["user"], "1003");
    judge.ok(&format!("void {copied} --undo"));
    assert_eq!(judge.row("hw", "1001")["total"], 100.0);
}

#[test]
fn a_closed_rounds_marks_move_only_by_a_rejudge_that_names_it() {
    let judge = site();
    judge.ok("round add later --problems small --due 2027-05-01T12:00");
    let id = judge.submit_with(ONE_WRONG, "--user 1001 --round hw");
    judge.submit_with(ONE_WRONG, "--user 1001 --round later");
    let totals = || json!(["hw", "later"].map(|round| judge.row(round, "1001")["total"].clone()));
    assert_eq!(totals(), json!([66.7, 66.7]));
    judge.set_clock("2027-04-05 10:00");
    let preview = judge.json("test remove small 3 --dry-run");
    assert_eq!(
        json!([preview["rejudged"], preview["effects"].as_array().unwrap().len()]),
        json!([1, 1])
    );
    judge.ok("test remove small 3");
    judge
        .ok("rejudge --problem small --all-tests")
        .prints("queued 1 submission")
        .says("left out those in hw");
    judge.refuses(&format!("rejudge {id}"), "add `--round hw`");
    judge.ok("prune");
    assert_eq!(totals(), json!([66.7, 100.0]));
    judge.ok("scores --round hw").says("small changed after hw had closed");
    judge.ok("rejudge --round hw");
    assert_eq!(totals(), json!([100.0, 100.0]));
    assert_eq!(judge.ok("scores --round hw").stderr, "");
}

#[test]
fn the_best_parts_of_answer_files_each_bear_their_own_penalty_and_stay_when_the_round_has_closed() {
    let judge = Judge::echo(&[1, 2]);
    judge.set_clock("2027-03-22T10:00:00Z");
    judge.ok("round add hw --problems echo --due 2027-03-23T10:00:00Z --closes 2027-03-26T10:00:00Z --late-per-day 10");
    let first = judge.hand_in("echo", "ada", &[(1, 1), (2, 0)]);
    judge.set_clock("2027-03-25T10:00:00Z");
    let second = judge.hand_in("echo", "ada", &[(1, 0), (2, 2)]);
    let before = judge.row("hw", "ada");
    assert_eq!(
        json!([
            before["total"],
            before["solved"],
            before["problems"]["echo"]["days_late"]
        ]),
        json!([90.0, 0, 2])
    );
    judge.ok("export --round hw --out sources");
    assert_eq!(
        [
            judge.read(&format!("sources/echo/ada/{}/01.out", &first[24..])),
            judge.read(&format!("sources/echo/ada/{}/02.out", &second[24..]))
        ],
        ["1", "2"]
    );
    judge.set_clock("2027-04-01T10:00:00Z");
    judge.ok("test remove echo 1");
    assert_eq!(judge.row("hw", "ada"), before);
}

#[test]
fn a_users_name_stays_one_folder_in_an_export() {
    let judge = Judge::course();
    judge.ok("round add hw --problems small");
    for user in ["..", "../up", "a/b", "a_b"] {
        judge.submit(user, RIGHT);
    }
    judge.ok("export --round hw --out out");
    let files: Vec<_> = walkdir::WalkDir::new(judge.path("out"))
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .collect();
    assert_eq!(files.iter().map(walkdir::DirEntry::depth).collect::<Vec<_>>(), [3; 4]);
    judge.run("export --round hw --out out").exits(2).says("not empty");
    let server = judge.serve_rounds("");
    let zip = server
        .client(&judge.token("tim --role staff"))
        .get("/rounds/hw/sources.zip")
        .is(200)
        .bytes;
    assert_eq!(zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap().len(), 4);
}

#[test]
fn a_servers_board_follows_a_seeded_history_just_as_a_fresh_one_does() {
    let judge = site();
    let server = judge.serve_rounds("--no-worker");
    let staff = server.client(&judge.token("tim --role staff"));
    let mut random = fastrand::Rng::with_seed(15);
    let mut ids = vec![judge.submit_with(RIGHT, "--user 1001")];
    for step in 0..60 {
        let user = random.u32(1001..1005).to_string();
        let id = random.choice(&ids).unwrap().clone();
        let answers = random.choice([RIGHT, ONE_WRONG, "0"]).unwrap();
        let undo = random.u8(..3) == 0;
        match random.u8(..12) {
            0..4 => ids.push(judge.submit_with(
                answers,
                &format!("--user {user} --at 2027-03-{}T09:00", random.u8(26..31)),
            )),
            4 | 5 => drop(judge.ok("worker --drain")),
            6 => drop(
                staff
                    .post_json(
                        &format!("/api/v1/submissions/{id}/void"),
                        json!({ "why": "x", "undo": undo }),
                    )
                    .is(200),
            ),
            7 => drop(
                staff
                    .post_json(
                        "/api/v1/rounds/hw/marks",
                        json!({ "problem": "small", "user": user, "points": step, "why": "x", "undo": undo }),
                    )
                    .is(200),
            ),
            8 => drop(
                staff
                    .post_json(
                        "/api/v1/rounds/hw/extensions",
                        json!({ "user": user, "by": format!("{}d", step % 3) }),
                    )
                    .is(200),
            ),
            9 => drop(judge.ok(&format!("rejudge {id}"))),
            10 => drop(judge.ok(&format!("round set hw --counts {}", if undo { "last" } else { "best" }))),
            _ => drop(judge.ok(&format!("user add new{step}"))),
        }
        assert_eq!(
            staff.get("/api/v1/rounds/hw/scoreboard").json(),
            judge.json("scores --round hw"),
            "step {step}"
        );
    }
    assert_eq!(
        staff.get("/rounds/hw/marks.csv?wide=true").text(),
        judge.ok("scores --round hw --wide --csv").stdout
    );
    assert_eq!(staff.get("/scores.csv").text(), judge.ok("scores --csv").stdout);
    let ada = server
        .client(&judge.token("1001"))
        .get("/api/v1/rounds/hw/scoreboard")
        .json();
    assert_eq!(
        json!([ada[0]["problems"], ada[0]["rank"], ada[1]]),
        json!([row_of(&judge.json("scores --round hw"), "1001")["problems"], null, null])
    );
}

#[test]
fn an_admin_makes_and_changes_a_round_by_api_and_members_see_no_reasons_but_their_own() {
    let judge = Judge::course();
    let tokens = judge.enrol();
    let server = judge.serve_rounds("");
    let admin = server.client(&judge.token("grace --admin"));
    let patch = |body: &str| {
        admin
            .with("content-type", "application/json")
            .send("PATCH", "/api/v1/rounds/lab", body.as_bytes())
    };
    admin
        .post_json(
            "/api/v1/rounds",
            json!({ "name": "lab", "problems": ["SMALL"], "due": "2027-04-01 12:00", "tries": 2, "groups": ["A"] }),
        )
        .is(201);
    patch(r#"{ "due": "2027-03-28 02:30" }"#)
        .is(422)
        .shows("clocks skip it");
    patch(r#"{ "trys": 1 }"#).is(422);
    let round = patch(r#"{ "tries": null, "board": "members" }"#).is(200).json();
    assert_eq!(
        json!([round["tries"], round["due"], round["problems"]]),
        json!([null, "2027-04-01T10:00:00.000Z", ["small"]])
    );
    judge.ok("mark lab small 1002 50 --why private");
    let board = |user: &str| server.client(&tokens[user]).get("/api/v1/rounds/lab/scoreboard");
    assert_eq!(
        column(&board("1001").hides("private").hides("Stone").json(), "user"),
        ["1002", "1001"]
    );
    board("1002").shows("private");
    board("1003").is(404);
    server.stranger().get("/api/v1/rounds/lab/scoreboard").is(401);
}

#[test]
fn work_that_comes_after_a_closed_rounds_problem_has_changed_gets_its_share_of_the_points() {
    let judge = Judge::echo(&[1, 2]);
    for round in ["used", "unused"] {
        judge.ok(&format!("round add {round} --problems echo --due 2020-01-01T10:00"));
    }
    judge.write_all("first/ada", &[("01.out", "1"), ("02.out", "0")]);
    judge.write_all("second/bob", &[("01.out", "1"), ("02.out", "2")]);
    judge.run("submit echo --each first --round used --wait").exits(1);
    judge.write("problems/echo/data/secret/test_group.yaml", "max_score: 20\n");
    judge.ok("problem publish echo");
    let mark = |round: &str, user: &str| {
        let mark = &judge.row(round, user)["problems"]["echo"];
        json!([mark["points"], mark["detail"]["max_points"], mark["solved"]])
    };
    for round in ["used", "unused"] {
        judge.ok(&format!("submit echo --each second --round {round}"));
    }
    assert_eq!(
        json!([mark("used", "ada"), mark("used", "bob"), mark("unused", "bob")]),
        json!([[50.0, 100.0, false], [100.0, 100.0, true], [20.0, 20.0, true]])
    );
}
