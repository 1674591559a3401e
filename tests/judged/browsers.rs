//! What only a real browser can tell: how pages look to axe-core and on a phone, what Back restores, and formulas.

use crate::support::browser::Browser;
use crate::support::course::*;
use crate::support::pictures::{PNG, SQUARE, pdf};
use crate::support::*;

const STATEMENT: &str = r"\illustration{0.3}{photo}{A \href{https://a.example}{photo}}
Add \textcolor{blue}{them}, where $\frac{a}{b} \le \boxed{10^9} \text{ if $n = 0$}$.\footnote{Or not.}
$a_1 + a_2 + a_3 + a_4 + a_5 + a_6 + a_7 + a_8 + a_9 + b_1 + b_2 + b_3 + b_4 + b_5 + b_6 + b_7 + b_8 + b_9$
\[ a_1 + a_2 + a_3 + a_4 + a_5 + a_6 + a_7 + a_8 + a_9 + b_1 + b_2 + b_3 + b_4 + b_5 + b_6 + b_7 + b_8 + b_9 \]
\begin{figure}\includegraphics{plan}\includegraphics{sketch.svg}\caption{A plan}\end{figure}
\begin{equation} x = 42 \end{equation}
\begin{tabular}{|c|c|}\hline 1 & $n \le 10$ \\ \hline\end{tabular}
\begin{enumerate}\item one \item \nosuch\end{enumerate}";
const LONG_NAME: &str = "a.very.long.name.that.has.no.blanks.in.it@students.university.example";

fn illustrated() -> Judge {
    let judge = Judge::echo(&[1, 2]);
    let sketch =
        "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><script>localStorage.ran = 1</script></svg>";
    judge.write_all(
        "problems/echo/statement",
        &[
            ("problem.en.tex", STATEMENT),
            ("problem.sv.md", "Eka."),
            ("sketch.svg", sketch),
        ],
    );
    judge.write("problems/echo/statement/photo.png", PNG);
    judge.write("problems/echo/statement/plan.pdf", pdf(SQUARE));
    judge.write_all(
        "problems/echo/data/sample",
        &[("7.in", "\n7\n"), ("7.ans", "7\n"), ("8.interaction", "<8\n>8\n")],
    );
    judge.write("problems/echo/submissions/accepted/echo.c", echo_below(100));
    judge
}

#[test]
#[ignore = "needs Chromium, chromedriver, axe-core and user namespaces"]
fn every_page_passes_axe_and_fits_a_phone() {
    let judge = illustrated();
    let server = judge.serve("");
    let token = judge.token(LONG_NAME);
    let submit = |source: &str| {
        server.client(&token).judged("echo", "echo.c", source)["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let ids = ["int main() {", &echo_below(2), &echo_below(100)].map(submit);
    judge.ok(
        "round add cup --problems echo --rules icpc --opens 2020-05-01T10:00 --closes 2020-05-01T15:00 --board public",
    );
    let pages = [
        "/".into(),
        "/problems/echo".into(),
        "/submissions".into(),
        "/scoreboard".into(),
        "/rounds/practice/questions".into(),
        format!("/submissions/{}", ids[0]),
        format!("/submissions/{}", ids[1]),
        format!("/submissions/{}/changes", ids[2]),
        "/problems/none".into(),
        "/nowhere".into(),
    ];
    let for_staff = [
        "/rounds",
        "/rounds/practice",
        "/rounds/practice/settings",
        "/rounds/practice/hand-ins",
        "/rounds/practice/export",
        "/rounds/practice/scoreboard",
        &format!("/rounds/practice/student?user={LONG_NAME}"),
        "/rounds/cup/reveal",
        "/rounds/cup/scoreboard?projector=true",
        "/problems/echo/tests",
        "/problems/echo/test?name=secret/01",
        "/queue",
        "/users",
    ];
    let inspect = |browser: &Browser, who: &str, paths: &[&str]| {
        for (path, number) in paths.iter().zip(1..) {
            browser.visit(path);
            browser.inspect(&format!("{who}-{number}"));
        }
    };
    let pages = pages.each_ref().map(String::as_str);
    inspect(&Browser::signed_in(&server.url, &token), "student", &pages);
    let admin = Browser::signed_in(&server.url, &judge.token("grace --admin"));
    inspect(&admin, "admin", &[&pages[..], &for_staff].concat());
    admin.press("Revoke");
    admin.shows("Revoke the access");
    admin.inspect("confirm");
    admin.visit("/problems/echo/check");
    admin.press("Run the check");
    admin.shows("It found no fault");
    admin.inspect("check");

    admin.visit("/submissions");
    admin.emulate(375, "light");
    let is_whole = "return [...document.querySelectorAll('td.number')].every(cell => cell.getBoundingClientRect().right <= innerWidth)";
    assert_eq!(admin.run(is_whole), true);
}

/// Pictures, formulas and the Back button.
fn go_back_and_forth(open: fn(&str) -> Browser) {
    let judge = illustrated();
    let server = judge.serve("");
    let browser = open(&server.url);
    browser.sign_in(&judge.token("ada"));
    browser.visit("/problems/echo");
    browser.shows("Sample 2");
    assert_eq!(
        browser.run("return [...document.images].filter(image => image.naturalWidth).length"),
        3
    );
    let is_stacked = "const [above, below] = [...document.querySelector('mfrac').children].map(part => part.getBoundingClientRect());
        return above.bottom <= below.top && document.querySelector('mtext math').getBoundingClientRect().width > 20";
    assert_eq!(browser.run(is_stacked), true);
    let is_in_sight = "return document.querySelector('mtable').getBoundingClientRect().right <= innerWidth";
    assert_eq!(browser.run(is_in_sight), true);
    let sketch = browser.run("return document.images[2].getAttribute('src')");
    browser.visit(sketch.as_str().unwrap());
    browser.visit("/problems/echo");
    assert_eq!(browser.run("return 'ran' in localStorage"), false);

    let typed = || browser.run("return document.querySelector('textarea').value");
    browser.fill("text", "my program");
    browser.press("Submissions");
    browser.shows("There are none");
    browser.back();
    browser.shows("Sample 2");
    eventually("the form is restored", || typed() == "my program");
    browser.press("Submissions");
    browser.shows("There are none");
    browser.press("Sign out");
    browser.shows("Your token");
    browser.fill("token", &format!("{}\u{e007}", judge.token("bob")));
    browser.shows("Sign out");
    eventually("Back has reached the form", || {
        browser.back();
        browser.run("return location.pathname") == "/problems/echo"
    });
    browser.shows("bob");
    assert_eq!(typed(), "");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn chromium_shows_a_statement_and_gives_a_form_back_only_to_its_user() {
    go_back_and_forth(Browser::open);
}

#[test]
#[ignore = "needs Firefox and geckodriver"]
fn firefox_shows_a_statement_and_gives_a_form_back_only_to_its_user() {
    go_back_and_forth(Browser::firefox);
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_page_says_when_it_cannot_send_or_is_out_of_date() {
    let judge = Judge::small();
    let server = judge.serve("");
    let ada = Browser::signed_in(&server.url, &judge.token("ada"));
    ada.visit("/problems/small");
    ada.press("Copy");
    ada.shows("Copied");
    judge.write("all.txt", ONE_WRONG);
    ada.fill("file", judge.path("all.txt").to_str().unwrap());
    std::fs::remove_file(judge.path("all.txt")).unwrap();
    ada.press("Submit");
    ada.shows("all.txt has changed since you chose it");
    ada.fill("text", ONE_WRONG);
    ada.press("Submit");
    ada.shows("Wrong answer");
    ada.press("✓");
    eventually("the test has the focus", || {
        ada.run("return location.search && document.activeElement.id") == "test-0"
    });

    ada.visit("/problems/small");
    ada.fill("text", RIGHT);
    judge.ok("user revoke ada");
    ada.press("Submit");
    ada.shows("so nothing was sent");
    ada.shows("Your session has ended");
    assert_eq!(ada.run("return document.querySelector('textarea').value"), RIGHT);

    let admin = Browser::signed_in(&server.url, &judge.token("grace --admin"));
    admin.visit("/problems/small/tests");
    admin.fill("text", MAP_55);
    admin.press("Add");
    admin.shows("4 tests");
    assert_eq!(admin.run("return document.querySelector('textarea').value"), "");
    admin.visit("/queue");
    drop(server);
    admin.shows("The judge does not answer");
}
