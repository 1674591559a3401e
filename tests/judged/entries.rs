//! Where a program of several files starts, through each way of handing it in.

use crate::support::archives::zip;
use crate::support::*;

const WRONG_C: &str = "int main() { return 0; }";

fn with_two_programs() -> Judge {
    let judge = Judge::sum();
    judge.write_all("hw", &[("draft.c", WRONG_C), ("final.c", SUM_C)]);
    judge
}

#[test]
fn an_unclear_entry_is_refused_with_the_candidates() {
    let judge = with_two_programs();
    judge.refuses("submit sum hw", "draft.c, final.c").says("--entry");
    judge.refuses("submit sum hw --entry other.c", "one of draft.c, final.c");

    let server = judge.serve("--no-worker");
    let files = [("draft.c", WRONG_C.as_bytes()), ("final.c", SUM_C.as_bytes())];
    let reply = server.client(&judge.token("ada")).upload(SUBMIT, &files);
    reply.is(422).shows("draft.c, final.c").shows("`entry`");
}

const SUBMIT: &str = "/api/v1/problems/sum/submissions";

#[test]
#[ignore = "needs user namespaces"]
fn a_named_entry_holds_through_rejudges_and_changes_of_tests() {
    let judge = with_two_programs();
    judge.run("submit sum hw --entry draft.c --wait").exits(1);
    let id = judge.ok("submit sum hw --entry final.c").stdout;
    judge.ok(&format!("status {id} --wait")).prints("starts from final.c");
    judge.write_all("new", &[("3.in", "5 6"), ("3.ans", "11")]);
    judge.ok("test add sum new");
    assert_eq!(column(&judge.judged(&id)["tests"], "verdict"), ["accepted"; 3]);
    judge.ok(&format!("rejudge {id}"));
    assert_eq!(column(&judge.judged(&id)["history"], "verdict"), ["accepted"; 3]);
}

#[test]
#[ignore = "needs user namespaces"]
fn an_entry_can_be_named_in_the_api_and_on_the_page() {
    let judge = Judge::sum();
    let server = judge.serve("");
    let token = judge.token("ada");
    let archive = zip(&[("hw/draft.c", WRONG_C.as_bytes()), ("hw/final.c", SUM_C.as_bytes())]);
    let parts = [("hw.zip", &archive[..]), ("=entry", b"final.c")];
    let reply = server.client(&token).upload(&format!("{SUBMIT}?wait=true"), &parts);
    assert_eq!(reply.is(201).json()["verdict"], "accepted");

    let browser = server.visitor(&token);
    browser.get("/problems/sum").shows("name=\"entry.");
    let reply = browser.upload("/problems/sum", &parts).is(303);
    let id = reply.header("location").rsplit('/').next().unwrap();
    assert_eq!(judge.judged(id)["verdict"], "accepted");
}

#[test]
#[ignore = "needs user namespaces"]
fn an_entry_for_a_whole_class_serves_only_those_who_need_it() {
    let judge = Judge::sum();
    judge.write_all("class/ada", &[("draft.c", WRONG_C), ("final.c", SUM_C)]);
    judge.write_all("class/bob", &[("final.c", WRONG_C), ("main.c", SUM_C)]);
    judge.write("class/cy.c", SUM_C);
    judge.ok("submit sum --each class --entry final.c --wait");
    assert_eq!(column(&judge.json("list"), "verdict"), ["accepted"; 3]);
}
