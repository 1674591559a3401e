//! A submission's page: its files, the messages that link to them, its subtasks and its changes.

use std::io::Cursor;

use crate::support::*;

#[test]
fn answer_files_are_shown_to_their_author_and_to_staff() {
    let judge = Judge::small();
    let server = judge.serve("");
    let ada = server.visitor(&judge.token("ada"));
    let long = "33 ".repeat(2000);
    let parts: [(&str, &[u8]); 3] = [
        ("01.out", b"\n<22>\r\n"),
        ("02.out", long.as_bytes()),
        ("notes.bin", b"\0\x01"),
    ];
    ada.upload("/problems/small", &parts).is(200);
    let page = format!("/submissions/{}", judge.json("list")[0]["id"].as_str().unwrap());
    for client in [&ada, &server.visitor(&judge.token("tim --role staff"))] {
        let shown = client
            .get(&page)
            .shows("<span id=\"file-1-1\">\n</span><span id=\"file-1-2\">&#60;22&#62;\n");
        shown
            .shows("Only its start is shown")
            .shows("It is no text")
            .hides("Changes since");
        assert_eq!(client.get(&format!("{page}/download?file=02.out")).is(200).text(), long);
        let archive = zip::ZipArchive::new(Cursor::new(client.get(&format!("{page}/download")).bytes)).unwrap();
        assert_eq!(archive.len(), 3);
    }
    ada.get(&format!("{page}/download?file=03.out")).is(404);
    ada.get(&page).hides("Reference");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_program_is_listed_linked_and_compared_with_the_try_before() {
    let judge = Judge::sum();
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    let page = |name: &str, source: &str| {
        format!(
            "/submissions/{}",
            ada.judged("sum", name, source)["id"].as_str().unwrap()
        )
    };
    let broken = page("first try.c", "\n/* a\nb */\nint main() { return \"<\" + nothing; }\n");
    let shown = ada.get(&broken).shows("<a href=\"#file-1-4\">");
    let shown = shown.shows("<span id=\"file-1-3\"><span class=\"comment\">b */</span>");
    shown.shows("<span class=\"keyword\">return</span> <span class=\"string\">&#34;&#60;&#34;</span>");

    let source = "#include <assert.h>\nint main() {\n    assert(1 > 2);\n}\n";
    let crashed = page("b.c", source);
    ada.get(&crashed)
        .shows("Standard error")
        .shows("<a href=\"#file-1-3\">main.c:3</a>")
        .hides(">Input<");
    let mended = page("c.c", &source.replace("1 > 2", "2 > 1").replace('\n', "\r\n"));
    let changes = ada.get(&format!("{mended}/changes")).shows(&crashed);
    let changes = changes.shows("<del data-line=\"\">    assert(1 &#62; 2);\n</del><ins data-line=\"3\">    assert(2");
    assert_eq!(changes.text().matches("<ins").count(), 1);

    let wrong = page("d.c", "#include <stdio.h>\nint main() { puts(\"3\"); }");
    ada.get(&wrong).hides("30 40").hides("secret/2");
    let staff = server.client(&judge.token("tim --role staff"));
    staff
        .get(&wrong)
        .shows("\n30 40\n")
        .shows("\n70\n")
        .shows("/problems/sum/test?name=secret%2F2");
}

#[test]
fn results_are_grouped_by_subtask_with_the_best_so_far() {
    let judge = Judge::echo(&[]);
    for (group, points, tests) in [("easy", 30, [1, 2]), ("hard", 70, [3, 4])] {
        let folder = format!("problems/echo/data/secret/{group}");
        judge.write(&format!("{folder}/test_group.yaml"), format!("max_score: {points}\n"));
        for (number, ending) in tests.into_iter().flat_map(|number| [(number, "in"), (number, "ans")]) {
            judge.write(&format!("{folder}/{number:02}.{ending}"), format!("{number}\n"));
        }
    }
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    let tries = [[(1, 1), (2, 2), (3, 0), (4, 4)], [(1, 0), (2, 2), (3, 3), (4, 4)]];
    let ids = tries.map(|answers| judge.hand_in("echo", "ada", &answers));
    ids.iter().for_each(|id| drop(judge.judged(id)));
    let rows = || {
        let page = ada.get(&format!("/submissions/{}", ids[1])).text();
        let rows = page
            .split("</table>")
            .next()
            .unwrap()
            .split("<th scope=\"row\">")
            .skip(1);
        let words = |row| {
            regex_lite::Regex::new(r"(<[^>]*>|\s)+")
                .unwrap()
                .replace_all(row, " ")
                .trim()
                .to_owned()
        };
        rows.map(words).collect::<Vec<_>>()
    };
    assert_eq!(rows(), ["easy ✗ ✓ 0 of 30 30", "hard ✓ ✓ 70 of 70 70"]);
    judge.ok(&format!("void {} --why copied", ids[0]));
    assert_eq!(rows()[0], "easy ✗ ✓ 0 of 30 0");
    ada.get(&format!("/submissions/{}", ids[1])).hides("do not add up");
    judge.ok("test remove echo 01");
    judge
        .ok("test remove echo 02 --dry-run")
        .says("changes the full score from 100 to 70");
}
