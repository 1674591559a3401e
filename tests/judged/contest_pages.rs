//! A whole contest on the pages, in a real browser.

use crate::support::browser::Browser;
use crate::support::*;

fn order(browser: &Browser) -> String {
    let script = "return [...document.querySelectorAll('.board tbody tr')].map(row => row.cells[0].innerText + row.cells[1].innerText).join(' ')";
    browser.run(script).as_str().unwrap().into()
}

#[test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
fn a_contest_starts_freezes_and_is_revealed_without_a_reload() {
    let judge = Judge::contest("--board public --title Spring␣Cup");
    let [ada, _, _] = ["ada", "bob", "cyd"].map(|name| judge.token(name));
    let server = judge.serve_rounds("");
    judge.set_time("09:59:58");
    let team = Browser::signed_in(&server.url, &ada);
    assert!(!team.shows(", in 0:00:0").contains("apple"));
    team.inspect("countdown");
    let public = Browser::open(&server.url);
    public.visit("/rounds/cup/scoreboard?projector=true");
    public.shows("Starts");
    public.run("window.isSamePage = true");
    assert_eq!(public.run("return document.querySelectorAll('th.tile').length"), 0);
    judge.set_time("10:12");
    public.shows("Ends");
    team.press("A. apple");
    team.shows("in 4:4");
    judge.ok("round extend cup ada --by 2h");
    team.shows("in 6:4");
    judge.ok("round extend cup ada --by 0m");
    team.fill("text", "1");
    team.fill("language", "None");
    team.press("Submit");
    team.shows("Accepted");
    public.shows("★12");
    for line in ["cyd A 10:02 2", "cyd A 10:03 1", "cyd B 10:11 1", "bob B 10:11 2"] {
        judge.enter(line);
    }
    eventually("the rows have moved", || order(&public) == "1cyd 2ada 3bob");

    let jury = Browser::signed_in(&server.url, &judge.token("grace --admin"));
    team.visit("/rounds/cup/questions?problem=berry");
    team.fill("text", "May <i>N</i> be 0?");
    team.press("Ask");
    team.shows("Not answered yet");
    team.press("Scoreboard");
    team.shows("Scoreboard of Spring Cup");
    jury.press("New question (cup, B)");
    jury.shows("Send to the asker");
    jury.run("document.querySelector('#live textarea').value = 'Never.'");
    // Another question arrives while the answer is being written.
    server
        .client(&ada)
        .form("/rounds/cup/questions", "text=Lunch%3F")
        .is(303);
    jury.shows("Lunch?");
    jury.inspect("questions");
    jury.press("Send to everyone, with the question");
    team.shows("“May <i>N</i> be 0?” Never.");
    team.inspect("team-board");
    team.press("Dismiss");

    judge.set_time("14:30");
    for line in ["bob A 14:05 1", "bob B 14:06 1", "ada B 14:20 2"] {
        judge.enter(line);
    }
    assert!(public.shows("1 + 1 tries").contains("frozen with 60 minutes remaining"));
    public.shows("0 + 1 tries");
    assert_eq!(judge.standings("")[1], "2 bob 2 511");
    assert_eq!(order(&public), "1cyd 2ada 3bob");
    public.inspect("projector");

    judge.set_time("15:01");
    team.visit("/problems/apple");
    team.shows("takes no more submissions");
    judge.ok("round extend cup ada --by 5m");
    team.shows("Or paste");
    judge.ok("round extend cup ada --by 0m");
    jury.visit("/rounds/cup");
    jury.inspect("jury");
    jury.press("Reveal the results");
    jury.shows("Press the space bar");
    let press = |keys: &str| {
        jury.run(&format!("for (const key of {keys}) document.body.dispatchEvent(new KeyboardEvent('keydown', {{ key, bubbles: true }}))"))
    };
    press("[' ', 'ArrowRight', ' ', 'ArrowLeft']");
    eventually("two steps are shown", || {
        jury.run("return location.search") == "?step=2" && order(&jury) == "1cyd 2bob 3ada"
    });
    jury.inspect("reveal");
    press("Array(9).fill('PageDown')");
    jury.shows("Final results");
    assert_eq!(order(&public), "1cyd 2ada 3bob");
    jury.press("Thaw the board for everyone");
    jury.press("Thaw it");
    eventually("it has thawed", || order(&public) == "1cyd 2bob 3ada");
    assert_eq!(public.run("return window.isSamePage"), true);
    drop(server);
    public.shows("The connection is lost");
}

#[test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
fn a_projector_goes_through_a_long_board_by_itself() {
    let judge = Judge::contest("--board public");
    let teams: String = (0..40).map(|number| format!("team{number}\n")).collect();
    judge.pipe(&teams, "user add --from -").exits(0);
    let server = judge.serve_rounds("");
    let projector = Browser::open(&server.url);
    projector.visit("/rounds/cup/scoreboard?projector=true");
    eventually("it has moved on", || projector.run("return scrollY > 300") == true);
    assert_eq!(
        projector.run("return document.querySelector('thead').getBoundingClientRect().top"),
        0
    );
}
