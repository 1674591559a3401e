//! The HTTP API: the three jobs, events and limits.

use std::io::{Read, Write};
use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::support::http::multipart;
use crate::support::*;

const SUBMIT: &str = "/api/v1/problems/small/submissions";
const RIGHT: &[(&str, &[u8])] = &[("all.txt", b"22 33 44")];

#[test]
fn a_submission_is_enqueued_judged_and_listed() {
    let judge = Judge::small();
    let mut server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    let reply = ada
        .upload(
            SUBMIT,
            &[("1.out", &utf16("22\r\n")), ("2.out", b"33"), ("notes.md", b"")],
        )
        .is(201)
        .shows("notes.md");
    let judged = ada
        .get(&format!("{}?wait=true", reply.header("location")))
        .is(200)
        .json();
    assert_eq!(column(&judged["tests"], "verdict"), ["accepted", "accepted", "missing"]);
    assert_eq!(
        judged,
        judge.json(&format!("status {}", reply.json()["id"].as_str().unwrap()))
    );
    for field in ["id", "user", "submitted_at", "revision"] {
        assert_eq!(judged[field], reply.json()[field]);
    }
    let padded = format!("33{}", " ".repeat(1 << 20));
    let large: [(&str, &[u8]); 3] = [("1.out", b"22"), ("2.out", padded.as_bytes()), ("3.out", b"44")];
    assert_eq!(
        ada.upload(&format!("{SUBMIT}?wait=true"), &large).json()["verdict"],
        "accepted"
    );

    let first = ada.get("/api/v1/submissions?limit=1&problem=SMALL").json();
    let second = ada.get(&format!("/api/v1/submissions?cursor={}", first["next"])).json();
    assert_eq!(
        [
            column(&first["submissions"], "verdict"),
            column(&second["submissions"], "verdict")
        ],
        [["accepted"], ["incomplete"]]
    );
    assert_eq!(
        ada.get("/api/v1/submissions?verdict=incomplete").json()["submissions"],
        second["submissions"]
    );
    for (reply, status, words) in [
        (ada.get("/api/v1/submissions?verdict=acepted"), 422, "did you mean"),
        (ada.get("/api/v1/submissions?limit=x"), 400, "limit"),
        (ada.get("/api/v1/problems/..%2Fproblems%2Fsmall"), 404, "no problem"),
        (ada.get("/api/v2"), 404, "nothing"),
        (ada.get(SUBMIT), 405, "Method"),
        (ada.upload(SUBMIT, &[]), 422, "no files"),
        (ada.upload(SUBMIT, &[("=file", b"01.out")]), 422, "file=@PATH"),
        (ada.upload(SUBMIT, &[("a.zip", b"PK")]), 422, "a.zip"),
        (ada.upload(SUBMIT, &[("answers.docx", b"PK")]), 422, "not plain text"),
        (ada.upload(SUBMIT, &[("main.py.txt", b"print(1)")]), 422, "is a program"),
        (
            ada.upload(SUBMIT, &[("1.out", b"22"), ("=text", b"22")]),
            422,
            "both files and pasted text",
        ),
        (ada.form(SUBMIT, "file=22"), 415, "multipart"),
    ] {
        assert_eq!(
            reply.is(status).shows(words).header("content-type"),
            "application/problem+json"
        );
    }
    let _stream = ada.events();
    server.process.stops_cleanly(Signal::TERM);
}

#[test]
fn a_repeated_key_makes_one_submission_however_it_races() {
    let judge = Judge::small();
    let (servers, token) = (
        [judge.serve("--no-worker"), judge.serve("--no-worker")],
        judge.token("ada"),
    );
    let client = |index: usize| servers[index % 2].client(&token).with("idempotency-key", "one");
    let ids = std::thread::scope(|scope| {
        let racers =
            [0, 1, 2, 3, 4, 5].map(|index| scope.spawn(move || client(index).upload(SUBMIT, RIGHT).is(201).json()));
        racers.map(|racer| racer.join().unwrap()["id"].clone())
    });
    assert!(ids.iter().all(|id| *id == ids[0]));
    client(0)
        .upload(SUBMIT, &[("all.txt", b"0")])
        .is(422)
        .shows("Idempotency-Key");
    servers[0]
        .client(&judge.token("bob"))
        .with("idempotency-key", "one")
        .upload(SUBMIT, RIGHT)
        .is(201)
        .shows("bob");
    assert_eq!(judge.count("submissions"), 2);
}

#[test]
fn an_admin_adds_tests_and_rejudges() {
    let judge = Judge::small();
    let server = judge.serve("");
    let (admin, tests) = (
        server.client(&judge.token("grace --admin")),
        "/api/v1/problems/small/tests",
    );
    let id = admin.judged("small", "all.txt", "22 33 44")["id"].clone();
    admin
        .upload(tests, &[("bad.in", b"2 2\nY@\n.X\n")])
        .is(422)
        .shows("bad.in, line 3, column 2");
    let preview = admin
        .upload(tests, &[("far.in", MAP_55.as_bytes()), ("=dry_run", b"true")])
        .is(200)
        .json();
    assert_eq!(
        [&preview["effects"][0]["id"], &preview["effects"][0]["outdated_after"]],
        [&id, &json!(true)]
    );
    admin
        .upload(tests, &[("far.in", MAP_55.as_bytes())])
        .is(201)
        .shows("secret/04-far");
    assert_eq!(admin.judged("small", "all.txt", "22 33 44 55")["verdict"], "accepted");

    admin.post_json("/api/v1/rejudge", json!({})).is(422).shows("say what");
    admin
        .post_json("/api/v1/rejudge", json!({ "ids": [id], "all_tests": true }))
        .is(200)
        .shows("\"queued\":1");
    admin
        .get(&format!("/api/v1/submissions/{}?wait=true", id.as_str().unwrap()))
        .shows("incomplete");
    admin
        .get("/metrics")
        .shows("judged_workers 1\n")
        .shows("judged_queued 0\n");
}

#[test]
fn events_reach_every_server_and_only_their_owner() {
    let judge = Judge::small();
    let (worker, other) = (judge.serve(""), judge.serve("--no-worker"));
    let [ada, bob, admin] = ["ada", "bob", "grace --admin"].map(|line| judge.token(line));
    let [mut adas, mut admins] = [&ada, &admin].map(|token| other.client(token).events());
    worker.client(&bob).judged("small", "all.txt", "22 33 44");
    let wrong = other.client(&ada).judged("small", "all.txt", "22 33 0");
    let (position, event) = (adas.field("id").unwrap(), adas.verdict());
    assert_eq!([&event["id"], &event["verdict"]], [&wrong["id"], &wrong["verdict"]]);
    assert_eq!(
        [admins.verdict()["user"].clone(), admins.verdict()["user"].clone()],
        ["bob", "ada"]
    );

    let missed = other.client(&ada).judged("small", "all.txt", "22");
    assert_eq!(
        worker.client(&ada).with("last-event-id", &position).events().verdict()["id"],
        missed["id"]
    );
    assert_eq!(adas.verdict()["id"], missed["id"]);
    judge.ok("user revoke ADA");
    judge.submit("ada", "22");
    assert_eq!(adas.field("data"), None);
}

#[test]
fn size_backlog_and_rate_are_limited() {
    let judge = Judge::small()
        .setting("[limits]\nsubmission_mib = 1\nsubmission_files = 5\nwaiting_per_user = 3\nrequests_per_minute = 20");
    let server = judge.serve("--no-worker");
    let [ada, bob, admin] = ["ada", "bob", "grace --admin"].map(|line| server.client(&judge.token(line)));
    let mut answer = String::new();
    ada.with("content-length", "9000000000")
        .open(&format!("POST {SUBMIT}"))
        .read_to_string(&mut answer)
        .unwrap();
    assert!(
        answer.contains(" 413 ") && answer.contains("limits.submission_mib"),
        "{answer}"
    );
    ada.upload(SUBMIT, &[("a.zip", &archives::zip(&[("1.out", &vec![b' '; 2 << 20])]))])
        .is(413);
    ada.upload(SUBMIT, &[("1.out", &b"1"[..]); 6]).is(413).shows("5 files");

    for _ in 0..2 {
        assert_eq!([(); 4].map(|()| ada.upload(SUBMIT, RIGHT).status), [201, 201, 201, 429]);
        assert_eq!([(); 4].map(|()| admin.upload(SUBMIT, RIGHT).status), [201; 4]);
        bob.upload(SUBMIT, RIGHT).is(201);
        judge.ok("worker --drain");
    }
    for client in [&ada, &server.client("guess")] {
        let refused = (0..200)
            .map(|_| client.get("/api/v1/problems"))
            .find(|reply| reply.status == 429);
        assert!(
            refused
                .unwrap()
                .shows("requests_per_minute")
                .headers
                .contains_key("retry-after")
        );
    }
    bob.get("/api/v1/problems").is(200);
}

#[test]
fn dropped_uploads_leave_nothing_behind() {
    let judge = Judge::small();
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    let body = multipart(&[("1.out", &vec![b' '; 1 << 20])]);
    let slow = ada
        .with("content-type", "multipart/form-data; boundary=cut")
        .with("content-length", &body.len().to_string());
    let open_files = || {
        let links = std::fs::read_dir(format!("/proc/{}/fd", server.process.child.id())).unwrap();
        links
            .filter_map(|link| link.ok()?.path().read_link().ok())
            .filter(|path| path.starts_with(judge.path("data/cache")))
            .count()
    };
    let stalled = [(); 4]
        .map(|()| slow.open(&format!("POST {SUBMIT}")))
        .map(|mut stream| stream.write_all(&body[..600_000]).map(|()| stream));
    eventually("all four are being received", || open_files() == 4);
    let mut answer = String::new();
    slow.open(&format!("POST {SUBMIT}"))
        .read_to_string(&mut answer)
        .unwrap();
    assert!(answer.contains(" 429 "), "{answer}");
    drop(stalled);
    eventually("their files are closed", || open_files() == 0);
    assert_eq!(
        [
            std::fs::read_dir(judge.path("data/cache")).unwrap().count(),
            judge.count("submissions")
        ],
        [0, 0]
    );
    slow.send("POST", SUBMIT, &body).is(201);

    let mut late = slow.open(&format!("POST {SUBMIT}"));
    late.write_all(&body[..600_000]).unwrap();
    eventually("it is being received", || open_files() == 1);
    judge.ok("user revoke ada");
    late.write_all(&body[600_000..])
        .and_then(|()| late.read_to_string(&mut answer))
        .unwrap();
    assert!(answer.contains(" 401 ") && judge.count("submissions") == 1, "{answer}");
}

#[test]
#[ignore = "needs schemathesis"]
fn the_api_keeps_to_its_description() {
    let judge = Judge::bundled();
    let server = judge.serve("");
    let token = judge.token("grace --admin");
    server.client(&token).judged("hdu2612", "01.out", "66 88 67");
    let mut command = Command::new("schemathesis");
    command
        .current_dir(judge.path(""))
        .args(["run", &format!("{}/openapi.json", server.url), "--seed", "2612"]);
    command.args([
        "-H",
        &format!("Authorization: Bearer {token}"),
        "--max-examples",
        "30",
        "--exclude-path",
        "/api/v1/events",
    ]);
    // No schema can say which bytes make a valid map. And forms are lenient on purpose: a blank field is no field.
    let excluded = "positive_data_acceptance,negative_data_rejection";
    Ran::of(command.args(["--checks", "all", "--exclude-checks", excluded]), b"").exits(0);
}
