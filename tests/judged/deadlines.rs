//! Rounds open, fall due and close by themselves, and hold each user to their times and tries.

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::support::course::*;
use crate::support::http::{Client, Reply, multipart};
use crate::support::*;

const SUBMIT: &str = "/api/v1/problems/small/submissions";

fn send(client: &Client, answers: &str) -> Reply {
    client.upload(&format!("{SUBMIT}?wait=true"), &[("all.txt", answers.as_bytes())])
}

fn brief(row: &Value) -> Value {
    let mark = &row["problems"]["small"];
    json!([mark["points"], mark["days_late"], mark["tries"], mark["solved"]])
}

#[test]
fn each_end_of_a_round_belongs_to_it_and_late_days_are_24_hours_across_a_change_of_clocks() {
    let judge = Judge::course();
    judge
        .ok(HOMEWORK)
        .prints("2027-03-27 12:00:00 CET")
        .prints("2027-03-30 12:00:00 CEST");
    let server = judge.serve_rounds("");
    let cases = [
        ("2027-03-20 09:00", 0),
        ("2027-03-27 12:00:00", 0),
        ("2027-03-27T11:00:01Z", 1),
        ("2027-03-28 13:00:00", 1),
        ("2027-03-28 13:00:01", 2),
        ("2027-03-30 12:00:00", 3),
    ];
    for (number, (time, days)) in cases.into_iter().enumerate() {
        let user = format!("user{number}");
        judge.set_clock(time);
        send(&server.client(&judge.token(&user)), RIGHT)
            .is(201)
            .shows("\"round\":\"hw\"");
        assert_eq!(
            brief(&judge.row("hw", &user)),
            json!([100.0 - 10.0 * days as f64, days, 1, days == 0]),
            "{time}"
        );
    }
    let ada = server.client(&judge.token("ada"));
    judge.set_clock("2027-03-20 08:59:59");
    send(&ada, RIGHT).is(404);
    judge.set_clock("2027-03-30 12:00:01");
    send(&ada, RIGHT).is(403).shows("hw closed at 2027-03-30 12:00:00 CEST");
    ada.get("/problems/small")
        .is(200)
        .shows("has closed")
        .hides("<textarea");
    assert_eq!(judge.count("submissions"), cases.len());
}

#[test]
fn a_bad_option_is_named_and_changes_nothing() {
    let judge = Judge::course();
    judge.ok(HOMEWORK);
    judge.token("ada");
    let before = judge.json("round list");
    for (options, words) in [
        (
            "--due 2027-03-28T02:30",
            "--due: `2027-03-28T02:30` does not exist in Europe/Berlin",
        ),
        (
            "--closes 2027-10-31␣02:30",
            "comes twice in Europe/Berlin, because the clocks go back: write `2027-10-31T02:30:00+02:00` or",
        ),
        ("--due 2027-03-29", "--due: `2027-03-29` has no time of day"),
        ("--opens tomorrow", "--opens: `tomorrow` is not a time"),
        (
            "--opens 2027-04-01T09:00 --due 2027-03-29T09:00",
            "--due is 2027-03-29 09:00:00 CEST, which is not after --opens",
        ),
        (
            "--due 2027-04-02T09:00 --closes 2027-04-01T09:00",
            "--closes is 2027-04-01 09:00:00 CEST, which is before --due",
        ),
        ("--late-per-day 101", "--late-per-day"),
        ("--late-per-day -1", "--late-per-day"),
        ("--late-per-day NaN", "--late-per-day"),
        ("--tries 0", "--tries"),
        ("--counts lats", "did you mean `last`"),
    ] {
        judge
            .run(&format!("round add new --problems small {options}"))
            .exits(2)
            .says(words);
        judge
            .run(&format!("round set hw --feedback full {options}"))
            .exits(2)
            .says(words);
    }
    for (line, words) in [
        ("round add HW --problems small", "there already is a round `hw`"),
        ("round add a/b --problems small", "cannot be a round's name"),
        (
            "round add new --problems small,smal",
            "--problems: there is no problem `smal`; did you mean `small`?",
        ),
        ("round set hw --remove other", "--remove"),
        ("round set wh --tries 1", "did you mean `hw`"),
        ("round extend hw ada --by 3", "like 90m"),
        ("round extend hw adda --by 3d", "did you mean `ada`"),
        ("round extend practice ada --by 3d", "no deadline"),
    ] {
        judge.run(line).exits(2).says(words);
    }
    assert_eq!(judge.json("round list"), before);
    judge.write("config.toml", "time_zone = 'Mars/Olympus'");
    judge
        .run("round list")
        .exits(2)
        .says("line 1: `Mars/Olympus` is no time zone");
}

#[test]
fn due_and_closes_follow_each_other_until_both_are_set() {
    let judge = Judge::course();
    let times = |line: &str| {
        let round = judge.json(line);
        json!([round["due"], round["closes"]])
    };
    let [first, second] = ["2027-04-01T10:00:00.000Z", "2027-04-02T10:00:00.000Z"];
    assert_eq!(
        times("round add hw --problems small --due 2027-04-01␣12:00"),
        json!([first, first])
    );
    assert_eq!(times("round set hw --due 2027-04-02␣12:00"), json!([second, second]));
    assert_eq!(
        times(&format!("round set hw --due {first} --closes {second}")),
        json!([first, second])
    );
    assert_eq!(times("round set hw --due none"), json!([second, second]));
    assert_eq!(times("round set hw --closes none"), json!([null, null]));
}

#[test]
fn an_extension_moves_one_users_times_and_their_mark_without_a_rejudge() {
    let judge = Judge::course();
    judge.ok(HOMEWORK);
    let tokens = judge.enrol();
    let server = judge.serve_rounds("");
    let [ada, bob] = ["1001", "1002"].map(|user| server.client(&tokens[user]));
    judge.set_clock("2027-03-29 09:00");
    send(&ada, RIGHT).is(201);
    send(&bob, ONE_WRONG).is(201);
    ada.get("/")
        .shows("80 of 100")
        .shows("It came 1 day 20 hours late, which costs 20% of its 100 points.");
    for _ in 0..2 {
        judge
            .ok("round extend hw ada@example.org --by 1d")
            .prints("2027-03-28 13:00:00 CEST");
    }
    ada.get("/")
        .shows("90 of 100")
        .shows("Extended for you")
        .shows("2027-03-28 13:00:00 CEST");
    assert_eq!(brief(&judge.row("hw", "1002")), json!([53.36, 2, 1, false]));
    judge.set_clock("2027-03-31 12:00");
    send(&ada, ONE_WRONG).is(201);
    send(&bob, RIGHT).is(403);
    judge
        .ok("round extend hw 1001 --by 0m")
        .says("replaces their extension of 1 day");
    assert_eq!(brief(&judge.row("hw", "1001")), json!([80.0, 2, 2, false]));
    assert_eq!(judge.count("judgings"), 3);
}

#[test]
fn the_time_that_counts_is_when_the_upload_finished_arriving() {
    let judge = Judge::course();
    judge.ok("round add hw --problems small --due 2027-03-27T12:00");
    let server = judge.serve_rounds("--no-worker");
    let ada = server.client(&judge.token("ada"));
    judge.set_clock("2027-03-27 12:00");
    let keyed = ada.with("idempotency-key", "1");
    let first = keyed.upload(SUBMIT, &[("all.txt", RIGHT.as_bytes())]).is(201).json();

    let body = multipart(&[("all.txt", ONE_WRONG.as_bytes())]);
    let slow = ada
        .with("content-type", "multipart/form-data; boundary=cut")
        .with("content-length", &body.len().to_string());
    let mut stream = slow.open(&format!("POST {SUBMIT}"));
    stream.write_all(&body[..body.len() - 20]).unwrap();
    ada.get("/").is(200);
    judge.set_clock("2027-03-27 12:00:01");
    stream.write_all(&body[body.len() - 20..]).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.contains("403") && reply.contains("hw closed"), "{reply}");

    // The answer to the first was lost, and it is judged only days later.
    assert_eq!(
        keyed.upload(SUBMIT, &[("all.txt", RIGHT.as_bytes())]).is(201).json()["id"],
        first["id"]
    );
    judge.set_clock("2027-04-02 12:00");
    assert_eq!(brief(&judge.row("hw", "ada")), json!([100.0, 0, 1, true]));
}

#[test]
fn two_servers_let_in_no_more_than_the_tries_and_a_void_gives_one_back() {
    let judge = Judge::course();
    judge.ok("round add hw --problems small --tries 3 --counts last");
    let token = judge.token("ada");
    let servers = ["", "--no-worker"].map(|options| judge.serve_rounds(options));
    let statuses: Vec<_> = std::thread::scope(|scope| {
        let clients = (0..16).map(|number| servers[number % 2].client(&token));
        let sending: Vec<_> = clients
            .map(|client| scope.spawn(move || send(&client, RIGHT).status))
            .collect();
        sending.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(
        [201, 403].map(|wanted| statuses.iter().filter(|&&status| status == wanted).count()),
        [3, 13]
    );
    let ada = servers[0].client(&token);
    ada.get("/problems/small").shows("no tries left");
    judge
        .pipe(RIGHT, "submit small - --user ada")
        .exits(2)
        .says("ada has no tries left for small in hw");
    judge.ok(&format!("void {} --why slip", column(&judge.json("list"), "id")[0]));
    ada.get("/problems/small").shows("Tries left: <strong>1");
    send(&ada, ONE_WRONG).is(201);
    assert_eq!(brief(&judge.row("hw", "ada")), json!([66.7, 0, 3, false]));
    ada.get("/")
        .shows("The last submission counts, although an earlier one scored 100.");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_compile_error_and_a_judge_error_use_no_try_and_are_not_the_last() {
    let judge = Judge::sum();
    judge.write(
        "problems/sum/output_validator/run",
        "#!/bin/sh\nread out\n[ $out = 0 ] && exit 1\nexit 42\n",
    );
    judge.ok("round add hw --problems sum --tries 2 --counts last");
    for (source, verdict) in [
        (SUM_C, "accepted"),
        ("oops", "compile_error"),
        ("int puts(const char *); int main() { puts(\"0\"); }", "judge_error"),
    ] {
        judge.gives("sum", "a.c", source, verdict, "hw");
    }
    let mark = &judge.row("hw", "tester")["problems"]["sum"];
    assert_eq!(
        json!([
            mark["points"],
            mark["tries"],
            mark["detail"]["tries_left"],
            mark["detail"]["judge_errors"]
        ]),
        json!([100.0, 1, 1, 1])
    );
    judge
        .ok("scores --round hw --wide --csv")
        .says("the judge failed on 1 submission of tester");
    judge.ok("submit sum a.c --user ada");
    judge.ok("worker --drain");
    let book = "Student,ID,hw (1)\ntester,1,\nada,2,\n";
    judge
        .pipe(book, "scores --round hw --fill -")
        .prints("tester,1,100\nada,2,\n");
    judge.gives("sum", "a.c", SUM_C, "accepted", "hw");
    judge.refuses("submit sum a.c", "no tries left");
}

#[test]
fn a_submission_goes_to_the_open_round_and_a_timed_one_comes_first() {
    let judge = Judge::course();
    judge.enrol();
    judge.write("all.txt", RIGHT);
    let round_of = |options: &str| judge.json(&format!("submit small all.txt {options}"))["round"].clone();
    assert_eq!(round_of("--user 1001"), json!(null));
    judge.ok("round set practice --add small");
    assert_eq!(round_of("--user 1001"), "practice");
    judge
        .ok(HOMEWORK)
        .says("students also get small through the round practice");
    judge.ok("round add lab --problems small --group b --due 2027-04-01T12:00");
    assert_eq!(round_of("--user 1001"), "hw");
    assert_eq!(round_of("--user 1001 --at 2027-03-31T09:00"), "practice");
    assert_eq!(round_of("--user 1003 --round LAB"), "lab");
    for (options, words) in [
        ("--user 1003", "several open rounds, hw, lab"),
        ("--user 1001 --round lab", "1001 does not take part in lab"),
        ("--round hw --at 2027-03-30T12:00:01", "hw closed at"),
        ("--user Ada␣Lovelase --round hw", "did you mean `Ada Lovelace`?"),
        ("--user 1001 --round hw --at 2027-03-20T08:59", "hw opens at"),
        ("--user 1001 --at soon", "--at: `soon` is not a time"),
    ] {
        judge.refuses(&format!("submit small all.txt {options}"), words);
    }
    assert_eq!(judge.count("users"), 4);

    let server = judge.serve_rounds("");
    let [ada, tim] = ["1001", "tim --role staff"].map(|line| server.client(&judge.token(line)));
    let parts: [(&str, &[u8]); 4] = [
        ("all.txt", b"22"),
        ("=at", b"2027-03-28 09:00"),
        ("=round", b"hw"),
        ("=user", b"Bob Stone"),
    ];
    ada.upload(SUBMIT, &parts[..2]).is(403);
    let late = tim.upload(SUBMIT, &parts).is(201).json();
    assert_eq!(json!([late["user"], late["days_late"]]), json!(["1002", 1]));
    judge.ok("round remove hw");
    assert_eq!(
        judge.json(&format!("status {}", late["id"].as_str().unwrap()))["round"],
        json!(null)
    );
    assert_eq!(judge.json("list --user 1001").as_array().unwrap().len(), 4);
}

#[test]
fn feedback_has_three_levels_and_is_revealed_once_the_last_extension_has_run_out() {
    let judge = Judge::course();
    judge.ok(&format!("{HOMEWORK} --feedback verdict --reveal"));
    let server = judge.serve_rounds("");
    let ada = server.client(&judge.token("ada"));
    judge.token("bob");
    judge.ok("round extend hw bob --by 1h");
    let id = send(&ada, ONE_WRONG).is(201).hides("secret/").json()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let seen = || {
        let page = ada.get(&format!("/submissions/{id}?test=2")).is(200).text();
        let reply = ada.get(&format!("/api/v1/submissions/{id}"));
        assert_eq!(page.contains("expected 44"), reply.text().contains("expected 44"));
        (
            reply.json()["tests"].as_array().unwrap().len(),
            page.contains("expected 44"),
        )
    };
    assert_eq!(seen(), (1, false));
    judge.set_clock("2027-03-30 13:00");
    assert_eq!(seen(), (1, false));
    judge.set_clock("2027-03-30 13:00:01");
    assert_eq!(seen(), (3, true));
    judge.ok("round set hw --no-reveal --feedback tests");
    assert_eq!(seen(), (3, false));
    judge.ok("round set hw --feedback full");
    assert_eq!(seen(), (3, true));
}

#[test]
fn a_new_site_offers_the_bundled_problems_and_says_how_to_offer_a_new_one() {
    let judge = Judge::bundled();
    assert_eq!(
        judge.json("round show practice")["problems"],
        json!(["coins", "hdu2612", "tour"])
    );
    judge.write("new.zip", archives::zip(&[("1.in", b"1"), ("1.ans", b"1")]));
    judge
        .ok("problem import new.zip")
        .says("hidden from students")
        .says("judged round set practice --add new");
}
