//! The freeze holds on every route, and through the death of a server.

use rustix::process::Signal;
use serde_json::json;

use crate::support::contest::*;
use crate::support::http::{Client, Server};
use crate::support::*;

/// All that a reader is told of the contest.
fn told(pages: &Client, api: &Client) -> Vec<String> {
    let page_paths = [
        "/",
        "/scoreboard",
        "/submissions",
        "/rounds/cup",
        "/rounds/cup/scoreboard",
        "/rounds/cup/scoreboard?projector=true",
        "/rounds/cup/reveal",
        "/problems/apple",
    ];
    let api_paths = [
        "/api/v1/rounds/cup/scoreboard",
        "/api/v1/rounds/cup/scoreboard?frozen=false",
        "/api/v1/submissions",
    ];
    let others = [
        "",
        "state",
        "scoreboard",
        "scoreboard?group_id=north",
        "event-feed?stream=false",
        "judgements/3-1",
        "runs/3-1-1",
    ];
    let endpoints = COLLECTIONS.iter().chain(&others).map(|path| format!("{CUP}/{path}"));
    let mut told: Vec<_> = page_paths
        .iter()
        .map(|path| pages.get(path).text_without_keys())
        .collect();
    told.extend(
        api_paths
            .map(String::from)
            .into_iter()
            .chain(endpoints)
            .map(|path| api.get(&path).text()),
    );
    told
}

#[test]
fn nothing_that_others_are_told_depends_on_a_frozen_verdict() {
    let judge = Judge::contest("--board public");
    let [ada, bob] = ["ada --group North", "bob --group North"].map(|line| judge.token(line));
    let staff = judge.token("tim --role staff");
    judge.set_time("14:30");
    judge.enter("ada A 13:00 1");
    judge.enter("bob A 13:59:59.999 1");
    assert_eq!(judge.standings("--frozen"), ["1 ada 1 180", "2 bob 1 239"]);
    let frozen = judge.enter("bob B 14:00 1");
    judge.enter("bob B 14:10 2");
    judge.enter("bob A 14:20 2");
    let server = judge.serve_rounds("--no-worker");
    let everyone = || {
        [
            told(&server.visitor(&ada), &server.client(&ada)),
            told(&server.stranger(), &server.stranger()),
        ]
    };
    let before = everyone();
    let mut board = server.stranger().stream("/rounds/cup/scoreboard/events");
    assert!(board.field("data").unwrap().contains("0 + 2 tries"));
    let mut feed = server.stranger().feed();
    feed.reach(&server.stranger().objects());
    let mut verdicts = server.client(&ada).events();

    assert_eq!(judge.standings(""), ["1 bob 2 479", "2 ada 1 180"]);
    assert_eq!(everyone(), before);
    assert_eq!(judge.standings("--frozen"), ["1 ada 1 180", "2 bob 1 239"]);
    let own = server.client(&bob);
    assert_eq!(
        own.get(&format!("/api/v1/submissions/{frozen}")).json()["verdict"],
        "accepted"
    );
    assert_eq!(own.endpoint("judgements/3-1")["judgement_type_id"], "AC");
    server.visitor(&bob).get("/").shows("Solved: <strong>2</strong>");
    let jury = server.client(&staff);
    assert_eq!(
        brief(&jury.get("/api/v1/rounds/cup/scoreboard").json())[0],
        "1 bob 2 479"
    );
    assert_eq!(
        brief(&jury.get("/api/v1/rounds/cup/scoreboard?frozen=true").json())[0],
        "1 ada 1 180"
    );
    assert_eq!(jury.get("/rounds/cup/scoreboard?projector=true").text(), before[1][5]);
    assert!(before[1][5].contains("frozen with 60 minutes remaining"));

    // The next event of each stream is about what follows, so the frozen verdicts made none.
    let later = judge.enter("ada B 14:25 2");
    assert!(board.field("data").unwrap().contains("0 + 1 tries"));
    judge.ok("worker --drain");
    assert_eq!(verdicts.verdict()["id"], later);

    judge.set_time("15:30");
    assert_eq!(judge.standings("--frozen")[0], "1 ada 1 180");
    server
        .client(&staff)
        .post_json("/api/v1/rounds/cup/thaw", json!({}))
        .is(403);
    judge.ok("round thaw cup");
    assert_eq!(judge.standings("--frozen")[0], "1 bob 2 479");
    while !board.field("data").unwrap().contains("★240") {}
    assert_eq!(feed.read_to_end(), server.stranger().objects());
    assert_eq!(server.stranger().endpoint("judgements").as_array().unwrap().len(), 6);
    judge.ok("round thaw cup --undo");
    assert_eq!(judge.standings("--frozen")[0], "1 ada 1 180");
    // A rehearsal's thaw must not carry over to the real freeze.
    judge.ok("round thaw cup");
    judge.ok("round set cup --title Cup");
    assert_eq!(judge.standings("--frozen")[0], "1 bob 2 479");
    judge.ok("round set cup --freeze 2027-05-01T13:30");
    assert_eq!(judge.standings("--frozen"), ["1 ada 1 180", "2 bob 0 0"]);
}

#[test]
fn only_a_thaw_shows_what_has_been_withheld_and_it_waits_for_an_extension() {
    let judge = Judge::contest("");
    judge.enter("ada A 14:10 1");
    judge.set_time("14:30");
    let frozen = judge.standings("--frozen");
    for options in [
        "--freeze 2027-05-01T14:20",
        "--freeze none",
        "--rules marks",
        "--opens 2027-05-02T10:00 --freeze 2027-05-02T14:00 --closes 2027-05-02T15:00",
    ] {
        judge.refuses(
            &format!("round set cup {options}"),
            "would lift the freeze from 1 result",
        );
    }
    judge.ok("round set cup --freeze 2027-05-01T14:10 --closes 2027-05-01T15:10");
    judge.ok("round extend cup ada --by 20m");
    judge.set_time("15:20");
    judge.refuses("round thaw cup", "extension keeps cup running until 2027-05-01 15:30");
    let server = judge.serve_rounds("");
    let jury = server.client(&judge.token("tim --role staff"));
    jury.get("/rounds/cup/reveal")
        .is(409)
        .shows("extension keeps cup running");
    assert_eq!(jury.endpoint("")["duration"], "5:30:00.000");
    assert_eq!(judge.standings("--frozen"), frozen);
    judge.set_time("15:31");
    assert_eq!(jury.endpoint("state")["ended"], "2027-05-01T15:30:00.000+00:00");
    judge.ok("round thaw cup");
    assert_eq!(judge.standings("--frozen"), ["1 ada 1 250"]);
}

#[test]
fn the_reveal_goes_from_the_bottom_up_and_ends_in_the_final_standings() {
    let judge = Judge::contest("");
    for line in [
        "ada A 10:10 1",
        "bob A 10:20 1",
        "bob B 14:30 2",
        "cyd A 14:10 1",
        "cyd B 14:20 1",
    ] {
        judge.enter(line);
    }
    assert_eq!(judge.standings(""), ["1 cyd 2 510", "2 ada 1 10", "3 bob 1 20"]);
    let server = judge.serve_rounds("");
    let jury = server.visitor(&judge.token("tim --role staff"));
    jury.get("/rounds/cup/reveal").is(409);
    judge.set_time("15:01");
    let step = |step: usize| {
        let page = jury.get(&format!("/rounds/cup/reveal?step={step}")).is(200).text();
        let team = |row: &str| {
            let turn = if row.contains("aria-current") { ">" } else { "" };
            format!(
                "{turn}{}{}",
                &row.split_once("<bdi>").unwrap().1[..3],
                "?".repeat(row.matches("<b>?").count())
            )
        };
        Vec::from_iter(page.split("<tr id").skip(1).map(team)).join(" ")
    };
    let expected = [
        "ada bob? >cyd??",
        "ada bob? >cyd?",
        "cyd ada >bob?",
        "cyd ada >bob",
        "cyd >ada bob",
        ">cyd ada bob",
        "cyd ada bob",
        "cyd ada bob",
    ];
    assert_eq!([0, 1, 2, 3, 4, 5, 6, usize::MAX].map(step), expected);
    assert_eq!(judge.standings("--frozen")[0], "1 ada 1 10");
}

#[test]
fn a_contest_goes_on_when_one_of_two_servers_is_killed_during_the_freeze() {
    let judge = Judge::contest("--board public").setting("lease_ms = 1000");
    let teams: Vec<_> = (0..6).map(|number| judge.token(&format!("team{number}"))).collect();
    let staff = judge.token("tim --role staff");
    let [mut first, second] = [judge.serve_rounds(""), judge.serve_rounds("")];
    let mut feed = second.stranger().feed();
    let submit = |server: &Server, team: usize, problem: &str, answer: &str| {
        let parts: [(&str, &[u8]); 2] = [("1.out", answer.as_bytes()), ("=problem", problem.as_bytes())];
        server
            .client(&teams[team])
            .upload(&format!("{CUP}/submissions"), &parts)
            .is(201);
    };
    for team in 0..6 {
        judge.set_time(&format!("10:{team}0"));
        submit([&first, &second][team % 2], team, "A", "1");
    }
    eventually("all is judged", || judge.count("queue") == 0);
    let before = judge.standings("--frozen");
    judge.set_time("14:30");
    for team in 0..6 {
        (0..team).for_each(|_| submit(&first, team, "B", "2"));
        submit(&first, team, "B", if team > 2 { "1" } else { "2" });
    }
    first.process.signal(Signal::KILL);
    first.process.ends();
    submit(&second, 0, "B", "1");
    eventually("all is judged", || judge.count("queue") == 0);
    assert_eq!([judge.count("submissions"), judge.count("judgings")], [28, 28]);

    let restarted = judge.serve_rounds("");
    let board = |client: Client| brief(&client.get("/api/v1/rounds/cup/scoreboard").is(200).json());
    let finals = [
        "1 team0 2 290",
        "2 team3 2 360",
        "3 team4 2 390",
        "4 team5 2 420",
        "5 team1 1 10",
        "6 team2 1 20",
    ];
    for server in [&second, &restarted] {
        assert_eq!(board(server.stranger()), before);
        assert_eq!(board(server.client(&staff)), finals);
        feed.reach(&server.stranger().objects());
    }
    judge.set_time("15:10");
    let admin = restarted.client(&judge.token("grace --admin"));
    admin.post_json("/api/v1/rounds/cup/thaw", json!({})).is(200);
    assert_eq!(board(second.stranger()), finals);
    assert_eq!(feed.read_to_end(), restarted.stranger().objects());
}
