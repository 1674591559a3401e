//! Statements, their pictures and their attachments, from a folder to a page.

use crate::support::http::Reply;
use crate::support::pictures::{PNG, SQUARE, pdf};
use crate::support::*;

/// The address of each picture on a page.
fn pictures(page: &Reply) -> Vec<String> {
    let text = page.text();
    let addresses = text.split("<img src=\"").skip(1);
    addresses.map(|rest| rest.split('"').next().unwrap().into()).collect()
}

fn illustrated() -> Judge {
    let judge = Judge::small();
    let text = r"\problemname{Maps in $2$D} % the key is 42
        \illustration{0.3}{photo}{A photo} See Figure~\ref{plan}.
        \begin{figure}\includegraphics{plan}\includegraphics{sketch.svg}\caption{A plan}\label{plan}\end{figure}
        \begin{tikzpicture}\draw (0,0);\end{tikzpicture}";
    let files: [(&str, &[u8]); 9] = [
        ("statement/problem.en.tex", text.as_bytes()),
        ("statement/problem.en.pdf", &pdf(SQUARE)),
        (
            "statement/Problem.sv.MD",
            &utf16("Kartor\r\n\r\n{{nextsample}}\r\n\r\nSlut <!-- key -->\r\n"),
        ),
        ("statement/photo.png", PNG),
        ("statement/plan.pdf", &pdf("1 0 0 rg 0 0 50 50 re f")),
        (
            "statement/sketch.svg",
            b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>",
        ),
        ("statement/solution.tex", b"the key is 42"),
        ("statement/solution.png", &[PNG, b"x"].concat()),
        ("attachments/t\u{e9}st tool.html", b"<script>alert(1)</script>\r\n"),
    ];
    for (path, bytes) in files {
        judge.write(&format!("problems/small/{path}"), bytes);
    }
    judge
}

#[test]
fn a_statement_comes_with_its_pictures_languages_and_files() {
    let judge = illustrated();
    let gap = "statement/problem.en.tex, line 4: the page cannot show a TikZ drawing";
    judge.ok("problem import problems/small --name copy").says(gap);
    judge.ok("problem check small").prints(gap);
    let server = judge.serve("");
    let ada = server.visitor(&judge.token("ada"));
    let page = ada
        .get("/problems/small")
        .is(200)
        .hides("key is")
        .shows("<h1>Maps in <math>");
    let page = page
        .shows("Figure&nbsp;1.")
        .shows("Figure 1: A plan")
        .shows("<figcaption>A photo");
    let page = page.shows("a TikZ drawing. <a href=\"/problems/small/files/statement/problem.en.pdf\"");
    let addresses = pictures(&page);
    let fetch = || {
        addresses
            .iter()
            .map(|address| ada.get(address).is(200))
            .collect::<Vec<_>>()
    };
    let files = fetch();
    let kinds: Vec<_> = files.iter().map(|file| file.header("content-type")).collect();
    assert_eq!(kinds, ["image/png", "image/svg+xml", "image/svg+xml"]);
    assert!(files[0].bytes == PNG && files[1].text().contains("#ff0000"));
    assert!(files.iter().all(|file| {
        file.header("content-security-policy")
            .starts_with("sandbox; default-src 'none'")
    }));
    std::fs::remove_dir_all(judge.path("data/cache")).unwrap();
    assert_eq!(fetch()[1].bytes, files[1].bytes);

    let swedish = ada.get("/problems/small?language=sv").shows("lang=\"sv\"").text();
    assert!(
        ["Kartor", "Sample 1", "Slut"]
            .map(|part| swedish.find(part).unwrap())
            .is_sorted()
    );

    let problem = server
        .client(&judge.token("bob"))
        .get("/api/v1/problems/small")
        .hides("key is")
        .json();
    let tool = problem["downloads"][0].as_str().unwrap();
    page.shows(tool).shows("t\u{e9}st tool.html");
    let tool = ada.get(tool).is(200);
    assert_eq!(tool.bytes, b"<script>alert(1)</script>\r\n");
    assert_eq!(tool.header("content-type"), "application/octet-stream");
    assert!(tool.header("content-disposition").starts_with("attachment;"));
}

#[test]
fn a_file_is_served_only_if_a_statement_shows_it_to_that_viewer() {
    let judge = illustrated();
    let server = judge.serve("");
    let ada = server.visitor(&judge.token("ada"));
    let mut shown = pictures(&ada.get("/problems/small"));
    shown.push("/problems/small/files/statement/problem.en.pdf".into());
    let unused = format!("figures/{}.png", judged::model::ContentHash::of(&[PNG, b"x"].concat()));
    for path in [
        "statement/solution.tex",
        "statement/problem.en.tex",
        "attachments/../data/secret/02-b.in",
        &unused,
    ] {
        ada.get(&format!("/problems/small/files/{path}")).is(404);
    }
    judge.ok("round remove practice");
    let staff = server.visitor(&judge.token("tim --role staff"));
    for address in shown {
        assert_eq!(
            [&ada, &server.stranger(), &staff].map(|client| client.get(&address).status),
            [404, 303, 200]
        );
    }
}

#[test]
fn a_statement_in_any_format_is_shown_and_a_solution_never_is() {
    let cases: [(&str, &[u8], &str); 4] = [
        ("problem.pdf", &pdf(SQUARE), "alt=\"Page 1 of the PDF\""),
        (
            "problem.html",
            b"<html><body><h1>Input</h1><p>\\(n\\) maps<!-- key -->",
            "<h2>Input</h2><p><math>",
        ),
        ("problem.txt", b"\n  a < b", "\n  a &lt; b</pre>"),
        (
            "problem_statement/problem.pdf",
            b"%PDF-1.7 cut short",
            "the statement, which is damaged",
        ),
    ];
    for (path, bytes, shown) in cases {
        let judge = Judge::small();
        judge.write("problems/small/problem_statement/solution.tex", "the key is 42");
        judge.write(&format!("problems/small/{path}"), bytes);
        let server = judge.serve("");
        server
            .client(&judge.token("ada"))
            .get("/problems/small")
            .shows(shown)
            .hides("the key")
            .hides("key --");
    }
}

#[test]
fn a_sample_with_an_interaction_is_a_dialogue() {
    let judge = Judge::small();
    judge.write(
        "problems/small/data/sample/01.interaction",
        "<5\r\n<6\r\n>? <b>\r\n---\r\n<7\r\n",
    );
    let server = judge.serve("");
    let page = server
        .client(&judge.token("ada"))
        .get("/problems/small")
        .hides("Sample 2")
        .text();
    let turns = [
        "reads</p><pre tabindex=\"0\">\n5\n6<",
        "writes</p><pre tabindex=\"0\">\n? &#60;b",
        "started again",
        "\n7<",
    ];
    assert!(turns.map(|turn| page.find(turn).expect(turn)).is_sorted());
}

#[test]
fn a_statement_that_takes_too_much_costs_only_itself() {
    let judge = Judge::small();
    let nested = format!("${}x{}$", "{".repeat(200_000), "}".repeat(200_000));
    judge.write("problems/small/statement/problem.md", nested);
    judge
        .ok("problem check small")
        .prints("the statement, which takes too much time or memory");
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    ada.get("/problems/small").shows("takes too much").shows("Sample 1");
    assert_eq!(ada.judged("small", "all.txt", "22 33 44")["verdict"], "accepted");
}
