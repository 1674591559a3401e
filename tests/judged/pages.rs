//! A teacher's and a student's whole path, in a real browser.

use crate::support::browser::Browser;
use crate::support::http::word_after;
use crate::support::*;

#[test]
#[ignore = "needs Chromium, chromedriver, axe-core and user namespaces"]
fn a_teacher_and_a_student_go_the_whole_way() {
    let judge = Judge::bundled();
    let server = judge.serve("--no-worker");
    let teacher = Browser::open(&server.url);
    teacher.visit(&word_after(&server.process.log(), &format!("once: {}", server.url)));
    teacher.press("Sign in");
    teacher.shows("You have no token yet");
    teacher.inspect("welcome");
    teacher.press("Make my token");
    teacher.shows("shown only now");
    teacher.press("Users");
    teacher.fill("names", "ada\n<b>bob</b>");
    teacher.press("Make tokens");
    let token = word_after(&teacher.shows("shown only now"), "ada\t").replace("\tStudent", "");
    teacher.shows("<b>bob</b>");
    teacher.inspect("users");

    let student = Browser::open(&server.url);
    student.visit("/problems/hdu2612");
    student.inspect("sign-in");
    student.fill("token", &format!("{token}\u{e007}"));
    student.shows("Sample 1");
    student.press("Submit");
    student.shows("nothing to grade");
    student.inspect("problem");
    student.fill("text", "#include <stdio.h>\nint main() { puts(\"66\\n99\\n66\"); }");
    student.press("Submit");
    student.shows("Choose the language");
    student.fill("language", "C");
    student.press("Submit");
    student.shows("No worker is alive");
    student.run("window.isSamePage = true");
    let _worker = judge.worker();
    student.shows("expected 88, got 99");
    assert_eq!(
        student.run("return window.isSamePage && document.querySelectorAll('svg polyline').length"),
        2
    );

    student.visit("/problems/hdu2612");
    let files = walkdir::WalkDir::new(judge.path(ACCEPTED)).min_depth(2).into_iter();
    let answers = files.map(|entry| entry.unwrap().path().display().to_string());
    student.fill("file", &answers.collect::<Vec<_>>().join("\n"));
    student.press("Submit");
    student.shows("Accepted");
    student.visit("/problems/hdu2612");
    let right = judge
        .pipe(judge.ok("problem inputs hdu2612").stdout, "solve hdu2612")
        .stdout;
    let wrong: Vec<_> = (right.lines().enumerate())
        .map(|(index, line)| if index == 1 || index % 997 == 12 { "99" } else { line })
        .collect();
    student.run(&format!(
        "const dataTransfer = new DataTransfer(); dataTransfer.items.add(new File([{:?}], 'all.txt'));
         document.body.dispatchEvent(new DragEvent('drop', {{ dataTransfer, bubbles: true }}))",
        wrong.join("\n")
    ));
    student.press("Submit");
    student.shows("Map 2");
    student.inspect("submission");
    student.press("Problems");
    student.shows("Accepted");
    student.inspect("problems");
    student.press("Scoreboard");
    student.shows("100");

    teacher.visit("/problems/hdu2612");
    teacher.press("Tests");
    teacher.fill("text", "2 3\nY.@\nM.");
    teacher.press("Preview");
    teacher.shows("line 3");
    teacher.fill("text", "#");
    teacher.press("Preview");
    assert!(teacher.shows("Would add").contains("being outdated"));
    teacher.inspect("add-test");
    teacher.press("Add");
    teacher.shows("Added secret/32");
    teacher.visit("/submissions");
    teacher.fill("user", "ada\u{e007}");
    teacher.shows("Rejudge all");
    teacher.inspect("submissions");
    teacher.press("Rejudge all that match");
    teacher.shows("Judge 3 submissions again?");
    teacher.press("Rejudge them");
    teacher.shows("Queued 3 submissions");
    teacher.inspect("queue");
    assert_eq!(
        teacher
            .run("return fetch('/submissions.csv').then(reply => reply.text())")
            .as_str()
            .unwrap()
            .lines()
            .count(),
        4
    );
    student.shows("100*");
    student.inspect("scoreboard");
    teacher.press("Users");
    teacher.shows("Student");
    teacher.press("Sign out");
    teacher.shows("Your token");
}
