//! Users, their names, their roles and their tokens.

use serde_json::json;

use crate::support::http::word_after;
use crate::support::*;

#[test]
fn the_first_link_works_once_and_revoking_ends_everything() {
    let judge = Judge::small();
    let server = judge.serve("");
    let link = word_after(&server.process.log(), "/login?link=");
    let browser = server.stranger().with("origin", &server.url);
    for method in ["HEAD", "GET"] {
        assert!(
            !browser
                .send(method, &format!("/login?link={link}"), b"")
                .is(200)
                .headers
                .contains_key("set-cookie")
        );
    }
    let reply = browser.form("/login", &format!("link={link}")).is(303);
    assert!(reply.header("set-cookie").ends_with("HttpOnly; SameSite=Lax") && reply.header("location") == "/welcome");
    browser.form("/login", &format!("link={link}")).is(403);
    let admin = server
        .stranger()
        .with("cookie", &word_after(reply.header("set-cookie"), ""))
        .with("origin", &server.url);
    let token = word_after(
        &admin
            .form("/users", "names=%3Ci%3Eada")
            .is(200)
            .hides("<i>")
            .text()
            .replace('<', " "),
        "code>",
    );
    assert!(!judge.sql("SELECT hash FROM credentials").concat().contains(&token[2..]));

    let (browser, left) = (server.visitor(&token), server.visitor(&token));
    left.form("/logout", "").is(303);
    assert_eq!([browser.get("/").status, left.get("/").status], [200, 303]);
    admin.form("/users/revoke", "name=%3Ci%3Eada&confirmed=true").is(200);
    assert_eq!(
        [
            browser.get("/").status,
            server.client(&token).get("/api/v1/problems").status
        ],
        [303, 401]
    );

    let behind_tls = server
        .stranger()
        .with("sec-fetch-site", "same-origin")
        .with("x-forwarded-proto", "https");
    let reply = behind_tls.form(
        "/login",
        &format!("token={}&next=//elsewhere.example", judge.token("grace --admin")),
    );
    assert!(reply.header("set-cookie").ends_with("; Secure") && reply.header("location") == "/");
    assert!(!judge.serve("").process.log().contains("link"));
}

#[test]
fn a_class_list_is_taken_as_people_save_it() {
    let judge = Judge::small();
    for (round, list) in as_people_save("Name\nada\n王芳\n\"Doe, Jane\"\nada\n")
        .into_iter()
        .enumerate()
    {
        judge.write("class.txt", list);
        let issued = judge.json("user add --from class.txt");
        assert_eq!(
            column(&issued, "name"),
            ["ada", "王芳", "Doe, Jane"][..if round == 0 { 3 } else { 0 }]
        );
    }
    judge
        .pipe("Ada\n", "user add --from -")
        .exits(0)
        .says("1 already had access");
    judge
        .pipe("bob\neve,eve@example.org\n", "user add --from -")
        .exits(2)
        .says("line 2");
    judge
        .pipe("=1+1\n", "user add --from -")
        .prints("user,token\r\n'=1+1,jd");
    judge.run("user revoke adda").exits(2).says("did you mean `ada`");
    assert_eq!(judge.json("user list").as_array().unwrap().len(), 4);
}

#[test]
fn a_hand_in_counts_for_its_account_however_the_name_is_spelled() {
    let judge = Judge::small();
    judge.token("josé");
    judge.write("class/Jose\u{301}.txt", "22");
    judge.ok("submit small --each class");
    judge.submit("JOSÉ", "22");
    assert_eq!(column(&judge.json("list"), "user"), ["josé"; 2]);
}

#[test]
fn a_users_name_that_ends_like_a_source_file_does_not_make_a_program() {
    let judge = Judge::small();
    judge.write("class/maria.c.txt", "22 33 44");
    let submission = &judge.json("submit small --each class --wait")[0];
    assert_eq!([&submission["user"], &submission["verdict"]], ["maria.c", "accepted"]);
}

#[test]
fn the_first_link_ends_once_an_admin_has_a_token_and_promotes_no_student() {
    let judge = Judge::small();
    let namesake = judge.token("Admin");
    let server = judge.serve("");
    server.client(&namesake).get("/users").is(403);
    let link = word_after(&server.process.log(), "/login?link=");
    judge.token("grace --admin");
    judge.ok("user revoke grace");
    server
        .stranger()
        .with("origin", &server.url)
        .form("/login", &format!("link={link}"))
        .is(403);
}

#[test]
fn one_person_is_one_row_and_a_repeated_name_is_reported() {
    let judge = Judge::small();
    judge.write("class/Kim.txt", "22 33 44");
    judge.ok("submit small --each class --wait");
    let token = judge.token("kim");
    let list = judge
        .pipe("Wei Wang\nAnn  Lee\nwei wang\nAnn Lee\n", "user add --from -")
        .exits(0);
    list.says("`Wei Wang` is repeated, on lines 1, 3")
        .says("`Ann  Lee` is repeated, on lines 2, 4");
    assert_eq!(
        column(&judge.json("user list"), "name"),
        ["Ann  Lee", "Kim", "Wei Wang"]
    );

    let server = judge.serve("");
    server.client(&token).judged("small", "all.txt", "22");
    let scores = judge.json("scores --user KIM");
    assert_eq!(
        [&scores[0]["user"], &scores[0]["submissions"], &scores[1]],
        [&json!("Kim"), &json!(2), &json!(null)]
    );
    judge.write("class/kim/1.out", "22");
    judge
        .ok("submit small --each class")
        .says("Kim.txt and kim both count for the user");
}

#[test]
fn a_class_list_lets_no_revoked_student_back_in_and_each_token_shows_its_role() {
    let judge = Judge::small();
    let server = judge.serve("");
    let admin = server.visitor(&judge.token("grace --admin"));
    judge
        .pipe("ada\nbob\n", "user add --from -")
        .says("made 2 tokens with the role student");
    judge.ok("user revoke bob");
    let again = judge
        .pipe("ada\nbob\ncy\n", "user add --from - --json")
        .says("`bob` was revoked, and stays out")
        .json();
    assert_eq!([column(&again, "name"), column(&again, "role")], [["cy"], ["student"]]);
    admin
        .form("/users", "names=BOB&again=true")
        .is(200)
        .shows("was revoked")
        .hides("<code>");
    admin
        .form("/users", "names=dan&role=staff")
        .is(200)
        .shows("</code><td>Staff");
    admin
        .form("/users/token", "name=bob")
        .is(200)
        .shows("</code><td>Student");

    judge.ok("user add grace").says("whose role is admin");
    judge.ok("user revoke dan");
    judge.ok("user add dan").says("whose role is student");
}

#[test]
fn a_role_belongs_to_the_user_and_holds_at_once() {
    let judge = Judge::small();
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    for (role, status) in [("student", 403), ("staff", 200), ("student", 403)] {
        judge.token(&format!("ada --role {role}"));
        ada.get("/metrics").is(status);
    }
    judge.refuses("user add ada --role stuff", "did you mean `staff`?");
}

#[test]
fn submissions_and_tokens_follow_a_rename_and_a_merge() {
    let judge = Judge::small();
    let server = judge.serve("");
    let [ada, twin, admin] = ["ada", "a.lovelace", "grace --admin"].map(|line| server.client(&judge.token(line)));
    ada.judged("small", "all.txt", "22 0 0");
    let best = twin.judged("small", "all.txt", "22 33 44");
    let scores = || {
        assert_eq!(admin.get("/scores.csv").text(), judge.ok("scores --csv").stdout);
        judge.json("scores")
    };
    assert_eq!(column(&scores(), "user"), ["a.lovelace", "ada"]);

    judge.refuses("user rename ada A.Lovelace", "there already is a user `a.lovelace`");
    judge.refuses("user merge ada ADA", "nothing to merge");
    judge.ok("user rename ada Ada");
    assert_eq!(column(&scores(), "user"), ["a.lovelace", "Ada"]);
    judge.ok("user merge a.lovelace ada").prints("with 1 submission");
    assert_eq!(
        [&scores()[0]["score"], &scores()[0]["submissions"]],
        [&json!(100.0), &json!(2)]
    );
    for client in [&ada, &twin] {
        client
            .get(&format!("/api/v1/submissions/{}", best["id"].as_str().unwrap()))
            .is(200)
            .shows("\"Ada\"");
    }

    // A student's token must not become an admin's.
    judge.ok("user merge ada grace").prints("ended 2 tokens");
    ada.get("/api/v1/problems").is(401);
}

#[test]
fn running_each_again_adds_only_what_was_mended_or_changed() {
    let judge = Judge::small();
    for student in ["ada", "bob", "cy"] {
        judge.write(&format!("class/{student}.txt"), "22 33 44");
    }
    judge.write("class/dan.zip", "not a zip");
    judge
        .run("submit small --each class")
        .exits(1)
        .says("enqueued 3 hand-ins, refused 1");
    judge.refuses("submit small --each class", "passed over 3");

    judge.ok("user rename ada Ada␣L");
    judge.write("class/dan.zip", archives::zip(&[("1.out", b"22")]));
    judge.write("class/bob.txt", "22 33 0");
    assert_eq!(
        column(&judge.ok("submit small --each class --json").json(), "user"),
        ["bob", "dan"]
    );
    assert_eq!(judge.ok("submit small --each class --json").json(), json!([]));
    assert_eq!(column(&judge.json("user list"), "name"), ["Ada L", "bob", "cy", "dan"]);
}
