//! What holds for all pages: a form is safe to send twice, what destroys asks first, and an error has a way on.

use crate::support::course::*;
use crate::support::http::word_after;
use crate::support::*;

#[test]
fn a_form_that_is_sent_twice_does_its_work_once_and_both_replies_tell_of_it() {
    let judge = Judge::small();
    let server = judge.serve("");
    let admin = server.visitor(&judge.token("grace --admin"));
    let replies = std::thread::scope(|scope| {
        let send = || admin.form("/users?once=1", "names=ada%0Abob&again=true").is(200).text();
        [scope.spawn(send), scope.spawn(send)].map(|sending| sending.join().unwrap())
    });
    assert_eq!(replies[0], replies[1]);
    let ada = server.visitor(&word_after(&replies[0].replace('<', " "), "code>"));
    admin.form("/users?once=1", "names=cyd").is(409).shows("sent before");
    server
        .visitor(&judge.token("alan --admin"))
        .form("/users?once=1", "names=dan")
        .is(200)
        .shows("dan");

    ada.upload("/problems/small?once=2", &[("=text", b" \n")]).is(422);
    let places = [2, 2, 3].map(|key| {
        let reply = ada.upload(&format!("/problems/small?once={key}"), &[("all.txt", b"22")]);
        reply.is(303).header("location").to_owned()
    });
    assert!(places[0] == places[1] && places[1] != places[2]);
    assert_eq!(judge.json("list").as_array().unwrap().len(), 2);
}

#[test]
fn every_form_that_changes_something_has_a_key() {
    let templates = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/http/pages/templates")).unwrap();
    let mut forms = 0;
    for template in templates {
        let text = std::fs::read_to_string(template.unwrap().path()).unwrap();
        let tags = text
            .split('<')
            .filter(|tag| tag.contains("method=\"post\"") || tag.contains("formaction"));
        for tag in tags.filter(|tag| !tag.contains("/login")) {
            assert!(tag.contains("once::key()"), "{tag}");
            forms += 1;
        }
    }
    assert!(forms > 30, "{forms}");
}

#[test]
fn what_destroys_says_what_it_will_do_and_asks_first() {
    let judge = Judge::course();
    let bob = judge.token("bob");
    let server = judge.serve_rounds("");
    for user in ["ada", "ada", "cyd"] {
        judge.judged(&judge.submit(user, RIGHT));
    }
    let admin = server.visitor(&judge.token("grace --admin"));
    let state = || ["user list", "round list", "test list small"].map(|line| judge.json(line));
    let actions = [
        (
            "/users/revoke",
            "name=BOB",
            "Revoke the access of bob?",
            "Revoked the access of bob.",
        ),
        ("/users/merge", "from=cyd&to=ada", "and cyd is deleted", "cyd"),
        (
            "/problems/small/test/remove",
            "name=secret/03-c",
            "Remove secret/03-c from small?",
            "Removed secret/03-c",
        ),
        ("/rounds/practice/remove", "", "Remove the round practice?", ""),
    ];
    admin
        .form("/rejudge", "user=ada")
        .is(200)
        .shows("Judge 2 submissions again?");
    assert_eq!(judge.sql("SELECT count(*) FROM judgings WHERE number > 1"), ["0"]);
    assert!(
        admin
            .form("/rejudge", "user=ada&confirmed=true")
            .header("location")
            .contains("rejudged=2")
    );
    for (path, fields, question, notice) in actions {
        let before = state();
        admin.form(path, fields).is(200).shows(question).shows("Cancel");
        assert_eq!(state(), before, "{path}");
        admin.form(path, &format!("{fields}&confirmed=true")).shows(notice);
        assert_ne!(state(), before, "{path}");
    }
    let stranger = server.stranger().with("origin", &server.url);
    stranger
        .form("/login", &format!("token={bob}"))
        .is(403)
        .shows("has been revoked");
    stranger
        .form("/login", &format!("token={}", &bob[..20]))
        .is(403)
        .shows("copied all of it");
}

#[test]
fn the_first_admin_is_not_let_out_without_a_way_back_in() {
    let judge = Judge::small();
    let server = judge.serve("");
    let stranger = server.stranger().with("origin", &server.url);
    let link = word_after(&server.process.log(), "/login?link=");
    let reply = stranger.form("/login", &format!("link={link}")).is(303);
    let admin = stranger.with("cookie", &word_after(reply.header("set-cookie"), ""));
    admin.get(reply.header("location")).shows("Make my token");
    admin
        .form("/logout", "")
        .is(200)
        .shows("Make my token")
        .shows("Sign out without one");
    let token = word_after(
        &admin.form("/users/token", "name=admin").text().replace('<', " "),
        "code>",
    );
    admin.form("/logout", "").is(303);
    server.visitor(&token).get("/users").is(200);
}

#[test]
fn an_error_is_a_page_with_a_way_on_in_the_words_of_a_page() {
    let judge = Judge::small();
    let server = judge.serve("");
    let browser = server.stranger().with("accept", "text/html,*/*");
    browser
        .get("/problem/small")
        .is(404)
        .shows("There is no such page")
        .shows("<a href=\"/\">");
    browser.get("/api/v1/nothing").is(404).shows("\"status\":404");
    server.stranger().get("/problem/small").is(404).shows("\"status\":404");

    let admin = server
        .visitor(&judge.token("grace --admin"))
        .with("referer", &format!("{}/rounds?once=1", server.url));
    let refusal = admin
        .form(
            "/rounds",
            "name=hw&problem=small&due=2027-03-02+09:00&closes=2027-03-01+09:00",
        )
        .is(422);
    refusal
        .shows("“Closes” is")
        .hides("--")
        .shows("<a href=\"/rounds\">The page that you came from");
    admin
        .get("/submissions?cursor=x")
        .is(400)
        .shows("<h1>This page cannot be shown");
    admin.get("/users/revoke").is(405).shows("<h1>");
    let ada = server.visitor(&judge.token("ada"));
    ada.upload("/problems/small", &[("a.c", SUM_C.as_bytes())])
        .is(422)
        .shows("download the inputs")
        .hides("judged problem");

    let ended = server
        .stranger()
        .with("referer", &format!("{}/problems/small?round=practice", server.url));
    let reply = ended.upload("/problems/small", &[("all.txt", b"22")]).is(303);
    ended
        .get(reply.header("location"))
        .shows("nothing was sent")
        .shows("value=\"/problems/small?round=practice\"");
}

#[test]
fn the_list_of_submissions_finds_people_as_they_are_typed_and_ends_where_it_ends() {
    let judge = Judge::small();
    judge.write("names", "Kim\nJosé García\nJosé Luna\nZoë\nada\nÁngela\n");
    judge.ok("user add --from names");
    let users = judge.json("user list");
    assert_eq!(
        column(&users, "name"),
        ["ada", "Ángela", "José García", "José Luna", "Kim", "Zoë"]
    );
    let ids = [judge.submit("kim", RIGHT), judge.submit("Ángela", RIGHT)];
    let server = judge.serve("");
    let staff = server.visitor(&judge.token("tim --role staff"));
    staff.get("/submissions?user=kim").shows(&ids[0]).hides(&ids[1]);
    staff.get("/submissions?user=angel").shows(&ids[1]).hides(&ids[0]);
    staff
        .get("/submissions?user=Jos%C3%A9")
        .shows("fits 2 users")
        .shows("Jos%C3%A9%20Luna")
        .hides("Rejudge");
    staff.get("/submissions?user=nobody").shows("No user has");
    server
        .visitor(&judge.token("bob"))
        .get("/submissions?user=Jos")
        .hides("Luna");
    staff.get("/submissions?limit=1").shows("Older");
    staff.get("/submissions?limit=2").hides("Older");
}

#[test]
fn a_form_is_taken_as_people_leave_it() {
    let judge = Judge::echo(&[1, 2]);
    judge.write(
        "problems/echo/data/secret/test_group.yaml",
        "output_validator_args: [space_change_sensitive]\n",
    );
    let server = judge.serve("");
    let token = judge.token("ada");
    let ada = server.visitor(&token);
    let score = |parts: &[(&str, &[u8])]| {
        let reply = ada.upload("/problems/echo", parts).is(303);
        server
            .client(&token)
            .get(&format!("/api/v1{}?wait=true", reply.header("location")))
            .json()["score"]
            .take()
    };
    let blanks = " \r\n".repeat(200_000);
    let left_over: [(&str, &[u8]); 3] = [
        ("=text", blanks.as_bytes()),
        ("=language", b"cpp"),
        ("=test", b"secret/01"),
    ];
    assert_eq!(
        score(&[&left_over[..], &[("01.out", b"1\n"), ("02.out", b"2\n")]].concat()),
        100.0
    );
    assert_eq!(score(&[&[("02.out", &b"2\n"[..])], &left_over[..]].concat()), 50.0);
    let page = ada.get("/problems/echo").shows("<option>secret/02").text();
    let field = format!("=text.{}", word_after(&page, "name=\"text."));
    assert_eq!(
        score(&[(&field, b"2\r\n"), ("=language", b"answers"), ("=test", b"secret/02")]),
        50.0
    );
    let bob = server.visitor(&judge.token("bob"));
    bob.upload("/problems/echo", &[(&field, b"2\n"), ("=language", b"c")])
        .is(422)
        .shows("someone else");
}
