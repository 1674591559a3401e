//! Every route, walked by every role in every phase of a round.

use serde_json::json;

use crate::support::course::*;
use crate::support::http::{Client, Server, word_after};
use crate::support::*;

/// Every route, with what another student, staff and an admin get. `{id}` is one of ada's submissions.
const ROUTES: &[(&str, u16, u16, u16)] = &[
    ("POST /api/v1/problems/{problem}/submissions", 415, 415, 415),
    ("GET /api/v1/submissions/{id}", 404, 200, 200),
    ("POST /api/v1/submissions/{id}/void", 403, 415, 415),
    ("GET /api/v1/submissions", 200, 200, 200),
    ("GET /api/v1/problems", 200, 200, 200),
    ("GET /api/v1/problems/{problem}", 200, 200, 200),
    ("GET /api/v1/problems/{problem}/inputs", 200, 200, 200),
    ("POST /api/v1/problems/{problem}/tests", 403, 403, 415),
    ("POST /api/v1/problems/{problem}/publish", 403, 403, 415),
    ("POST /api/v1/rejudge", 403, 415, 415),
    ("GET /api/v1/rounds", 200, 200, 200),
    ("POST /api/v1/rounds", 403, 403, 415),
    ("GET /api/v1/rounds/{round}", 200, 200, 200),
    ("PATCH /api/v1/rounds/{round}", 403, 403, 415),
    ("GET /api/v1/rounds/{round}/scoreboard", 200, 200, 200),
    ("POST /api/v1/rounds/{round}/restore", 403, 403, 404),
    ("POST /api/v1/rounds/{round}/thaw", 403, 403, 415),
    ("GET /api/v1/rounds/{round}/clarifications", 200, 200, 200),
    ("POST /api/v1/rounds/{round}/clarifications", 415, 415, 415),
    ("POST /api/v1/rounds/{round}/extensions", 403, 415, 415),
    ("POST /api/v1/rounds/{round}/marks", 403, 415, 415),
    ("POST /api/v1/rounds/{round}/hand-ins", 403, 415, 415),
    ("POST /api/v1/rounds/{round}/gradebook", 403, 415, 415),
    ("GET /api/v1/users", 403, 200, 200),
    ("POST /api/v1/users", 403, 403, 415),
    ("GET /api/v1/events", 200, 200, 200),
    ("GET /metrics", 403, 200, 200),
    ("GET /", 200, 200, 200),
    ("GET /rounds", 403, 200, 200),
    ("POST /rounds", 403, 403, 415),
    ("GET /rounds/{round}", 200, 200, 200),
    ("GET /rounds/{round}/scoreboard", 200, 200, 200),
    ("GET /rounds/{round}/scoreboard/events", 403, 200, 200),
    ("GET /rounds/{round}/questions", 200, 200, 200),
    ("POST /rounds/{round}/questions", 415, 415, 415),
    ("GET /rounds/{round}/reveal", 403, 409, 409),
    ("POST /rounds/{round}/thaw", 403, 403, 415),
    ("GET /rounds/{round}/package.zip", 403, 422, 422),
    ("POST /contest-package", 403, 403, 415),
    ("GET /rounds/{round}/settings", 403, 403, 200),
    ("POST /rounds/{round}/settings", 403, 403, 415),
    ("POST /rounds/{round}/remove", 403, 403, 415),
    ("POST /rounds/{round}/restore", 403, 403, 404),
    ("GET /rounds/{round}/student", 403, 200, 200),
    ("POST /rounds/{round}/extend", 403, 415, 415),
    ("POST /rounds/{round}/mark", 403, 415, 415),
    ("GET /rounds/{round}/hand-ins", 403, 200, 200),
    ("POST /rounds/{round}/hand-ins", 403, 415, 415),
    ("GET /rounds/{round}/export", 403, 200, 200),
    ("POST /rounds/{round}/export", 403, 415, 415),
    ("GET /rounds/{round}/marks.csv", 403, 200, 200),
    ("GET /rounds/{round}/sources.zip", 403, 200, 200),
    ("GET /problems/{problem}", 200, 200, 200),
    ("POST /problems/{problem}", 415, 415, 415),
    ("GET /problems/{problem}/inputs", 200, 200, 200),
    ("GET /problems/{problem}/tests", 403, 200, 200),
    ("POST /problems/{problem}/tests", 403, 403, 415),
    ("POST /problems/{problem}/publish", 403, 403, 415),
    ("GET /problems/{problem}/files/{*path}", 404, 404, 404),
    ("GET /problems/{problem}/test", 403, 200, 200),
    ("POST /problems/{problem}/test", 403, 403, 415),
    ("GET /problems/{problem}/test/download", 403, 200, 200),
    ("POST /problems/{problem}/test/remove", 403, 403, 415),
    ("GET /problems/{problem}/package", 403, 200, 200),
    ("POST /problems/{problem}/package", 403, 403, 415),
    ("GET /problems/{problem}/check", 403, 200, 200),
    ("POST /problems/{problem}/check", 403, 403, 303),
    ("POST /problem-package", 403, 403, 415),
    ("GET /submissions/{id}/changes", 404, 200, 200),
    ("GET /submissions/{id}/download", 404, 200, 200),
    ("GET /welcome", 303, 303, 303),
    ("GET /submissions", 200, 200, 200),
    ("GET /submissions/{id}", 404, 200, 200),
    ("POST /submissions/{id}/void", 403, 415, 415),
    ("GET /scoreboard", 200, 200, 200),
    ("GET /queue", 403, 200, 200),
    ("POST /rejudge", 403, 415, 415),
    ("GET /users", 403, 200, 200),
    ("POST /users", 403, 403, 415),
    ("POST /users/roster", 403, 403, 415),
    ("POST /users/set", 403, 403, 415),
    ("POST /users/revoke", 403, 403, 415),
    ("POST /users/token", 403, 403, 415),
    ("POST /users/rename", 403, 403, 415),
    ("POST /users/merge", 403, 403, 415),
    ("GET /submissions.csv", 403, 200, 200),
    ("GET /scores.csv", 403, 200, 200),
    ("GET /events", 200, 200, 200),
    ("POST /logout", 303, 303, 303),
];
const LAST_ROUTE: &str = "DELETE /api/v1/rounds/{round}";

const BEFORE: &str = "2027-03-20 08:59:59";
/// While the round is open, past due, and closed.
const PHASES: [&str; 3] = ["2027-03-20 09:00", "2027-03-28 09:00", "2027-04-01 09:00"];

fn is_api(path: &str) -> bool {
    path.starts_with("/api") || path == "/metrics"
}

fn client_for(server: &Server, path: &str, token: &str) -> Client {
    if is_api(path) {
        server.client(token)
    } else {
        server.visitor(token)
    }
}

fn address(path: &str, problem: &str, round: &str, id: &str) -> String {
    let path = path
        .replace("{problem}", problem)
        .replace("{round}", round)
        .replace("{id}", id);
    match path.ends_with("/test") || path.ends_with("/test/download") {
        true => path + "?name=secret/02-b",
        false => path
            .replace("/student", "/student?user=ada")
            .replace("{*path}", "problem.pdf"),
    }
}

#[test]
fn every_route_is_walked_by_every_role_once_the_round_has_opened() {
    let judge = Judge::course();
    judge.ok(HOMEWORK);
    let server = judge.serve_rounds("");
    let submission = server.client(&judge.token("ada")).judged("small", "all.txt", ONE_WRONG);
    let id = submission["id"].as_str().unwrap();
    let [bob, staff, admin] = ["bob", "tim --role staff", "grace --admin"].map(|line| judge.token(line));
    for time in PHASES {
        judge.set_clock(time);
        for &(route, for_bob, for_staff, for_admin) in ROUTES {
            let (method, path) = route.split_once(' ').unwrap();
            let ask = |client: Client| client.send(method, &address(path, "small", "hw", id), b"");
            let client = |token| client_for(&server, path, token);
            let askers = [
                server.stranger(),
                server.client("guess"),
                client(&bob),
                client(&staff),
                client(&admin),
            ];
            let expected = [if is_api(path) { 401 } else { 303 }, 401, for_bob, for_staff, for_admin];
            assert_eq!(askers.map(|client| ask(client).status), expected, "{route} at {time}");
            let reply = ask(client(&bob));
            assert!(
                reply
                    .header("content-security-policy")
                    .starts_with("default-src 'none'")
            );
            if for_bob == 200 {
                reply.hides(&id[24..]).hides(">ada<").hides("\"ada\"");
            }
            if is_api(path) {
                ask(server.visitor(&admin)).is(401);
            } else if method == "POST" {
                ask(server.visitor(&admin).with("origin", "http://elsewhere.example")).is(403);
                ask(server.visitor(&admin).with("sec-fetch-site", "same-site")).is(403);
            }
        }
    }
    judge.set_clock(PHASES[0]);
    // Each stream replays from the start, and ada's verdict came before bob's own.
    server.client(&bob).judged("small", "all.txt", "22");
    for path in ["/events", "/api/v1/events"] {
        let first = |token| {
            client_for(&server, path, token)
                .with("last-event-id", "0")
                .events_at(path)
                .verdict()
        };
        assert_eq!([&first(&bob)["user"], &first(&staff)["user"]], ["bob", "ada"]);
    }
    server.client(&bob).get("/api/v1/submissions?user=ada").is(403);
    let statuses =
        [&bob, &staff, &admin].map(|token| server.client(token).send("DELETE", "/api/v1/rounds/hw", b"").status);
    assert_eq!(statuses, [403, 403, 204]);
    let marks = || server.client(&admin).get("/rounds/hw/marks.csv");
    marks().is(404);
    server.visitor(&admin).form("/rounds/hw/restore", "").is(303);
    marks().shows(id);
    server
        .visitor(&admin)
        .form("/rounds/hw/remove", "confirmed=true")
        .is(303);
    judge.ok(HOMEWORK);
    marks().hides(id);
    judge.run("round restore hw").exits(2).says("there already is a round");
}

#[test]
fn the_list_of_routes_is_whole() {
    let judge = Judge::small();
    let server = judge.serve("");
    let open = ["/login", "/style.css", "/healthz", "/openapi.json", "/script.js"]
        .map(|path| (path, server.stranger().get(path).is(200)));
    let description = open[3].1.json();
    let mut routes = Vec::new();
    for (path, methods) in description["paths"].as_object().unwrap() {
        routes.extend(
            methods
                .as_object()
                .unwrap()
                .keys()
                .map(|method| format!("{} {path}", method.to_uppercase())),
        );
    }
    for rest in include_str!("../../src/http/pages/mod.rs").split(".route(").skip(1) {
        let path = word_after(rest, "\"");
        let handlers = rest.split(".route_layer").next().unwrap();
        let methods = [("get(", "GET"), ("asset(", "GET"), ("post(", "POST")]
            .into_iter()
            .filter(|(call, _)| handlers.contains(call));
        routes.extend(
            methods
                .filter(|_| open.iter().all(|(known, _)| *known != path))
                .map(|(_, method)| format!("{method} {path}")),
        );
    }
    let mut walked: Vec<_> = ROUTES.iter().map(|(route, ..)| *route).chain([LAST_ROUTE]).collect();
    routes.sort();
    walked.sort();
    assert_eq!(routes, walked);
}

/// All that a student is told by every route about a problem and a submission, with the words that they sent taken out.
fn told(server: &Server, token: &str, problem: &str, id: &str) -> Vec<(String, u16, String)> {
    let mut told = Vec::new();
    let mut note = |route: String, reply: http::Reply| {
        let text = match route.contains("{problem}") || route.contains("{id}") {
            true => reply.text_without_keys().replace(problem, "PROBLEM").replace(id, "ID"),
            false => reply.text_without_keys(),
        };
        told.push((route, reply.status, text));
    };
    let queries = [
        "/api/v1/submissions?problem={problem}",
        "/submissions?problem={problem}",
        "/submissions?round=exam",
        "/problems/{problem}?round=exam",
    ];
    for (method, path) in ROUTES
        .iter()
        .map(|(route, ..)| route.split_once(' ').unwrap())
        .chain(queries.map(|path| ("GET", path)))
    {
        let client = client_for(server, path, token);
        note(
            format!("{method} {path}"),
            client.send(method, &address(path, problem, "exam", id), b""),
        );
    }
    for path in [
        "/api/v1/problems/{problem}/submissions",
        "/problems/{problem}",
        "/api/v1/problems/small/submissions",
    ] {
        let parts: [(&str, &[u8]); 2] = [("all.txt", b"22 33 44"), ("=round", b"exam")];
        note(
            format!("upload {path}"),
            client_for(server, path, token).upload(&address(path, problem, "", ""), &parts),
        );
    }
    told
}

#[test]
fn nothing_that_a_student_is_told_depends_on_a_problem_that_is_not_offered_to_them() {
    let judge = Judge::course().setting("[server]\npublic_scoreboard = true");
    judge.add_small("decoy", "Decoy");
    judge.set_clock(BEFORE);
    judge.ok("round set practice --problems small");
    judge.ok("round add exam --problems decoy --opens 2027-03-20T09:00 --due 2027-03-20T11:00 --board public");
    let ada = judge.token("ada --group A");
    judge.token("bob --group B");
    judge.token("tim --role staff");
    let server = judge.serve_rounds("");
    let before = told(&server, &ada, "zebra", "01a2e098-3ae7-7444-9651-ad86670276b8");

    // One is to come, one is in no round, one is for another group, and one is broken.
    let hidden = ["zebra", "okapi", "quagga", "tapir"];
    for name in hidden {
        judge.add_small(name, "Striped");
    }
    judge.write("problems/tapir/data/secret/03-c.in", "no map");
    judge.ok("round set exam --add zebra,tapir,small");
    judge
        .ok("round show practice")
        .says("students see small here before the round exam opens");
    judge.ok("round add other --problems quagga --group B --board members");
    let mut events = server.client(&ada).events();
    let mut ids = Vec::new();
    for options in [
        "zebra - --user ada",
        "zebra - --user ada --round exam --at 2027-03-20T10:00",
        "okapi - --user ada",
        "quagga - --user ada",
        "quagga - --user bob",
        "zebra - --user tim --round exam",
    ] {
        ids.push(
            judge
                .pipe(RIGHT, &format!("submit {options} --wait --json"))
                .exits(0)
                .json()["id"]
                .as_str()
                .unwrap()
                .to_owned(),
        );
    }
    judge.ok("mark exam zebra ada 5 --why early");
    let spellings = hidden.into_iter().chain(["ZEBRA", "zebr"]);
    for (problem, id) in spellings.zip(&ids) {
        for (now, then) in told(&server, &ada, problem, id).into_iter().zip(&before) {
            assert_eq!(now, *then, "{problem}");
        }
    }
    for path in [
        "/api/v1/rounds/other",
        "/api/v1/rounds/other/scoreboard",
        "/rounds/other",
        "/submissions?round=other",
    ] {
        server.client(&ada).get(path).is(404).hides("quagga");
    }
    server.stranger().get("/api/v1/rounds/exam/scoreboard").is(401);
    server.stranger().get("/rounds/exam/scoreboard").is(303);
    let own = server.client(&ada).judged("small", "all.txt", RIGHT);
    assert_eq!(events.verdict()["id"], own["id"]);
    assert_eq!(
        server.client(&ada).with("last-event-id", "0").events().verdict()["id"],
        own["id"]
    );

    judge.set_clock(PHASES[0]);
    assert_eq!(
        column(&server.client(&ada).get("/api/v1/problems").json(), "name"),
        ["decoy", "small", "zebra"]
    );
    server.client(&ada).get(&format!("/submissions/{}", ids[1])).is(200);
    let board = server
        .stranger()
        .get("/api/v1/rounds/exam/scoreboard")
        .is(200)
        .hides("early")
        .json();
    assert_eq!(
        json!([column(&board, "user"), board[0]["total"]]),
        json!([["ada", "bob"], 5.0])
    );
    server
        .stranger()
        .get("/rounds/exam/scoreboard")
        .is(200)
        .shows("zebra")
        .hides("/submissions/");
}
