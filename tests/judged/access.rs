//! Who may see and do what over HTTP.

use serde_json::json;

use crate::support::http::{Client, word_after};
use crate::support::*;

/// Every route, with what another user, staff and an admin get. `{id}` is one of ada's submissions.
const ROUTES: [(&str, u16, u16, u16); 32] = [
    ("POST /api/v1/problems/{problem}/submissions", 415, 415, 415),
    ("GET /api/v1/submissions/{id}", 404, 200, 200),
    ("GET /api/v1/submissions", 200, 200, 200),
    ("GET /api/v1/problems", 200, 200, 200),
    ("GET /api/v1/problems/{problem}", 200, 200, 200),
    ("GET /api/v1/problems/{problem}/inputs", 200, 200, 200),
    ("POST /api/v1/problems/{problem}/tests", 403, 403, 415),
    ("POST /api/v1/rejudge", 403, 415, 415),
    ("GET /api/v1/events", 200, 200, 200),
    ("GET /metrics", 403, 200, 200),
    ("GET /", 200, 200, 200),
    ("GET /problems/{problem}", 200, 200, 200),
    ("POST /problems/{problem}", 415, 415, 415),
    ("GET /problems/{problem}/inputs", 200, 200, 200),
    ("GET /problems/{problem}/tests", 403, 200, 200),
    ("POST /problems/{problem}/tests", 403, 403, 415),
    ("GET /submissions", 200, 200, 200),
    ("GET /submissions/{id}", 404, 200, 200),
    ("GET /scoreboard", 200, 200, 200),
    ("GET /queue", 403, 200, 200),
    ("POST /rejudge", 403, 415, 415),
    ("GET /users", 403, 200, 200),
    ("POST /users", 403, 403, 415),
    ("POST /users/revoke", 403, 403, 415),
    ("POST /users/token", 403, 403, 415),
    ("POST /users/rename", 403, 403, 415),
    ("POST /users/merge", 403, 403, 415),
    ("GET /submissions.csv", 403, 200, 200),
    ("GET /scores.csv", 403, 200, 200),
    ("GET /events", 200, 200, 200),
    ("GET /script.js", 200, 200, 200),
    ("POST /logout", 303, 303, 303),
];

#[test]
fn every_route_is_walked_as_a_stranger_another_user_staff_and_an_admin() {
    let judge = Judge::small();
    let server = judge.serve("");
    let submission = server.client(&judge.token("ada")).judged("small", "all.txt", "22 33 0");
    let id = submission["id"].as_str().unwrap();
    let [bob, staff, admin] = ["bob", "tim --role staff", "grace --admin"].map(|line| judge.token(line));
    for (route, for_bob, for_staff, for_admin) in ROUTES {
        let (method, path) = route.split_once(' ').unwrap();
        let ask = |client: Client| client.send(method, &path.replace("{problem}", "small").replace("{id}", id), b"");
        let is_api = path.starts_with("/api") || path == "/metrics";
        let client = |token| {
            if is_api {
                server.client(token)
            } else {
                server.visitor(token)
            }
        };
        let statuses = [
            server.stranger(),
            server.client("guess"),
            client(&bob),
            client(&staff),
            client(&admin),
        ]
        .map(|client| ask(client).status);
        assert_eq!(
            statuses,
            [if is_api { 401 } else { 303 }, 401, for_bob, for_staff, for_admin],
            "{route}"
        );
        assert!(
            ask(client(&bob))
                .header("content-security-policy")
                .starts_with("default-src 'none'")
        );
        if is_api {
            ask(server.visitor(&admin)).is(401);
        } else if method == "POST" {
            ask(server.visitor(&admin).with("origin", "http://elsewhere.example")).is(403);
            ask(server.visitor(&admin).with("sec-fetch-site", "same-site")).is(403);
        }
        if path.ends_with("/events") {
            // Each stream replays from the start, and ada's verdict came before bob's own.
            let own = server.client(&bob).judged("small", "all.txt", "22");
            let first = |token| client(token).with("last-event-id", "0").events_at(path).verdict();
            assert_eq!(
                [&first(&bob)["user"], &first(&staff)["user"]],
                [&own["user"], &submission["user"]]
            );
        } else if for_bob == 200 {
            ask(client(&bob)).hides(&id[24..]);
        }
    }
    server.client(&bob).get("/api/v1/submissions?user=ada").is(403);

    // The list above must be whole.
    let open =
        ["/login", "/style.css", "/healthz", "/openapi.json"].map(|path| (path, server.stranger().get(path).is(200)));
    let description = open[3].1.json();
    let pages = include_str!("../../src/http/pages/mod.rs")
        .split(".route(")
        .skip(1)
        .map(|rest| word_after(rest, "\""));
    for path in description["paths"].as_object().unwrap().keys().cloned().chain(pages) {
        let is_walked = ROUTES.iter().any(|(route, ..)| route.ends_with(&format!(" {path}")));
        assert!(is_walked || open.iter().any(|(known, _)| *known == path), "{path}");
    }
}

#[test]
fn a_secret_tests_answer_is_shown_only_with_full_feedback() {
    let judge = Judge::small();
    let server = judge.serve("");
    let [ada, admin] = ["ada", "grace --admin"].map(|line| server.client(&judge.token(line)));
    let submission = ada.judged("small", "all.txt", "1 33\n2");
    let [sample, secret] = [0, 2].map(|index| &submission["tests"][index]);
    assert_eq!(
        [&sample["message"], &secret["message"], &secret["compare_us"]],
        [&json!("line 1: expected 22, got 1"), &json!(null), &json!(null)]
    );
    assert_eq!(submission["timings"]["judging_us"].as_u64().unwrap() % 10_000, 0);
    let page = |client: &Client, test| {
        client.get(&format!(
            "/submissions/{}?test={test}",
            submission["id"].as_str().unwrap()
        ))
    };
    page(&ada, 0).shows("<mark>22</mark>").shows("22 minutes");
    page(&ada, 2)
        .hides("<mark>")
        .hides("minutes")
        .hides("expected")
        .hides("History");
    page(&admin, 2).shows("<mark>44</mark>").shows("44 minutes");

    let manifest = judge.read("problems/small/problem.toml");
    judge.write("problems/small/problem.toml", format!("{manifest}full_feedback = true"));
    judge.ok("problem publish small");
    page(&ada, 2).shows("<mark>44</mark>");
    judge.write("problems/small/problem.toml", manifest);
    judge.write("problems/small/data/secret/03-c.ans", "45");
    eventually("the admin sees the fault", || {
        admin.get("/").text().contains("expected 44")
    });
    for path in ["/", "/problems/small", "/api/v1/problems", "/api/v1/problems/small"] {
        ada.get(path).is(200).hides("expected 44");
    }
}

#[test]
fn secret_inputs_are_only_for_problems_that_take_answers() {
    let judge = Judge::small();
    judge.write_all(
        "problems/closed",
        &[
            ("problem.toml", "reference = 'hdu2612'"),
            ("data/sample/1.in", MAP_22),
            ("data/secret/2.in", MAP_33),
        ],
    );
    let server = judge.serve("");
    let [ada, admin] = ["ada", "grace --admin"].map(|line| server.client(&judge.token(line)));
    let count = |client: &Client, problem| {
        zip::ZipArchive::new(std::io::Cursor::new(
            client.get(&format!("/api/v1/problems/{problem}/inputs")).bytes,
        ))
        .unwrap()
        .len()
    };
    assert_eq!(
        [
            count(&admin, "closed"),
            count(&ada, "closed"),
            count(&ada, "small"),
            count(&ada, "small")
        ],
        [2, 1, 3, 3]
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn a_programs_output_and_a_checkers_words_for_judges_stay_hidden() {
    let judge = Judge::sum();
    let checker = "#!/bin/sh\nread out\necho \"judges $out\" > $3/judgemessage.txt\necho 'for the team' > $3/teammessage.txt\n\
                   case $out in 3) exit 42;; crash*) echo \"judges $out\" >&2; exit 1;; esac\nexit 43\n";
    judge.write("problems/sum/output_validator/run", checker);
    let server = judge.serve("");
    let [ada, admin] = ["ada", "grace --admin"].map(|line| server.client(&judge.token(line)));
    let program = |secret: &str| {
        format!(
            "#include <stdio.h>\nint main() {{ int a; scanf(\"%d\", &a); if (a == 1) puts(\"3\"); else {secret}; }}"
        )
    };
    for (secret, verdict, leak) in [
        ("printf(\"leak%d\\n\", a)", "wrong_answer", "leak30"),
        ("printf(\"crash%d\\n\", a)", "judge_error", "crash30"),
        ("return a", "run_time_error", "code 30"),
    ] {
        let submission = ada.judged("sum", "a.c", &program(secret));
        assert!(
            submission["verdict"] == verdict && !submission.to_string().contains(leak),
            "{submission:#}"
        );
        assert!(!submission.to_string().contains("judges"));
        let id = submission["id"].as_str().unwrap();
        for path in [format!("/api/v1/submissions/{id}"), format!("/submissions/{id}")] {
            ada.get(&path).hides(leak);
            admin.get(&path).shows(leak);
        }
        ada.get("/api/v1/submissions").hides(leak);
    }
    let broken = ada.judged("sum", "<i>.c", "#error <script>");
    ada.get(&format!("/submissions/{}", broken["id"].as_str().unwrap()))
        .shows("Compile error")
        .hides("<script>")
        .hides("<i>");
}

#[test]
fn a_removed_problem_keeps_its_submissions_and_comes_back_with_its_folder() {
    let judge = Judge::small();
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    let id = ada.judged("small", "all.txt", "22 33 44")["id"]
        .as_str()
        .unwrap()
        .to_owned();
    judge.refuses("problem remove small", "move or delete");
    std::fs::rename(judge.path("problems/small"), judge.path("small")).unwrap();
    judge.ok("problem list").says("judged problem remove small");
    judge.ok("problem remove small");
    ada.upload("/api/v1/problems/small/submissions", &[("1.out", b"22")])
        .is(404);
    ada.get("/").hides("small");
    ada.get(&format!("/submissions/{id}")).is(200);
    judge.ok("scores small").prints("accepted");
    std::fs::rename(judge.path("small"), judge.path("problems/small")).unwrap();
    assert_eq!(ada.judged("small", "all.txt", "22 33 44")["verdict"], "accepted");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_packages_page_has_its_english_statement_title_and_dialogues() {
    let judge = Judge::empty();
    let files = [
        ("problem.yaml", "validation: custom interactive"),
        (".timelimit", "1"),
        ("output_validators/a.c", "int main() { return 42; }"),
        ("problem_statement/problem.sv.md", "Gissa"),
        (
            "problem_statement/problem.en.tex",
            "\\problemname{A Guess}\\begin{tabular}{cc}x & y\\end{tabular}",
        ),
        ("data/sample/1.interaction", ">5\n<right"),
        ("data/sample/1.in", "hidden"),
        ("data/sample/1.ans", ""),
    ];
    judge.write_all("problems/guess", &files);
    let server = judge.serve("");
    server
        .client(&judge.token("ada"))
        .get("/problems/guess")
        .shows("<h1>A Guess")
        .shows("<th>y</th>")
        .shows("right")
        .hides(">hidden");
}

#[test]
fn the_scoreboard_follows_verdicts_rejudges_and_revisions() {
    let judge = Judge::small().setting("[server]\npublic_scoreboard = false");
    let server = judge.serve("");
    let [ada, bob, admin] = ["ada", "bob", "grace --admin"].map(|line| server.client(&judge.token(line)));
    let agrees = || {
        judge.ok("worker --drain");
        assert_eq!(admin.get("/scores.csv").text(), judge.ok("scores --csv").stdout);
    };
    for (client, answers) in [
        (&ada, "22 0 0"),
        (&bob, "22 33 0"),
        (&ada, "22 33 44"),
        (&ada, "22 33 44"),
    ] {
        client.judged("small", "all.txt", answers);
        agrees();
    }
    judge.pipe(MAP_55, "test add small -").exits(0);
    agrees();
    judge.ok("rejudge --user ada --all-tests");
    agrees();
    admin.get("/scoreboard").shows(">ada<").shows(">bob<");
    bob.get("/scoreboard").shows("66.7").hides(">ada<");
}
