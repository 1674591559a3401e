//! Who may see and do what over HTTP.

use serde_json::json;

use crate::support::http::Client;
use crate::support::*;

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
        .shows(">y</td>")
        .shows("right")
        .hides("\nhidden");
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
