//! What holds in every format: pictures, hidden text, gaps and safety.

use super::*;

#[test]
fn pictures_are_found_as_latex_and_markdown_name_them() {
    let address = format!("src=\"/problems/sum/files/figures/{}.png\"", ContentHash::of(PNG));
    assert_html(
        tex,
        &[
            (r"\includegraphics{img/map}", &address),
            (
                r"\graphicspath{{img/}}\includegraphics[width=0.5\textwidth]{map.png}",
                "width:50.0%",
            ),
            (
                r"\illustration{0.3}{./img/Map.PNG}{By \emph{me}}",
                "<figcaption>By <em>me</em></figcaption>",
            ),
        ],
    );
    assert_html(
        markdown,
        &[
            ("![for $n$](a%20map.png)", "alt=\"for n\""),
            ("<img src='a map.png' width=90>", &address),
            ("![By a friend](a%20map.png)", "<figcaption>By a friend</figcaption>"),
        ],
    );
    assert!(tex("no picture").rendering.figures.is_empty());
}

#[test]
fn what_authors_have_hidden_stays_hidden() {
    let hidden = [
        tex(
            "a % secret\n\\begin{comment}secret\\end{comment}\\iffalse secret \\iftrue secret \\fi secret \\else b\\fi",
        ),
        tex(r"\newif\ifkey\newcommand\hide[1]{}a \ifkey secret\fi\hide{secret}\keytrue\ifkey b\else secret\fi"),
        tex(r"\excludecomment{key}a \begin{key}secret\end{key}b\endinput secret"),
        markdown("a <span hidden>secret</span> b\n\n [comment]:<> (secret\nsecret)"),
        tex(r"\begin{document}a b\end{document}secret"),
        markdown("a <!-- secret\n\nsecret --> b\n\n[//]: # (secret)\n"),
        Shown::of(
            "problem.html",
            "<title>secret</title><h1>Sum</h1>a <!-- secret --><div hidden><div>secret</div>secret</div>b",
            &[],
        ),
    ];
    for shown in hidden {
        assert_eq!(shown.text(), "a b");
        assert!(!serde_json::to_string(&shown.rendering).unwrap().contains("secret"));
    }
}

#[test]
fn what_cannot_be_shown_is_marked_and_reported_and_the_rest_goes_on() {
    let cases = [
        (r"\begin{tikzpicture}\draw (0,17);\end{tikzpicture}", "a TikZ drawing"),
        (r"\nosuch", r"the command \nosuch"),
        (r"\begin{strange}\end{strange}", "the layout of the environment strange"),
        (
            r"\includegraphics{gone}",
            "the picture gone, which is not in the statement's folder",
        ),
        (r"\includegraphics{limits.tex}", "which is no PNG"),
        (r"\input{../data/secret/1.in}", "the file ../data/secret/1.in"),
        (r"\constant{none}", "the constant none"),
        (r"\ref{none}", "the number of none"),
        (r"$\nosuch$", r#"Unknown command "\nosuch""#),
        ("$x\n\n", "it is never closed"),
        (r"\textbf{x", "an argument that is never closed"),
        (r"\ifsolution 17\fi", r"what depends on \ifsolution"),
        (r"\def\a{\a\a}\a", "a macro that expands without end"),
    ];
    for (source, what) in cases {
        let shown = tex(&format!("before\n{source} after"));
        let text = shown.text();
        assert!(
            text.starts_with("before") && text.ends_with("after") && text.contains(what) && !text.contains("17"),
            "{text}"
        );
        let report = &shown.rendering.gaps[0];
        assert!(
            report.starts_with("statement/problem.tex, line ") && report.contains(what),
            "{report}"
        );
    }
    assert_eq!(
        tex("a\n\n\\nosuch\nb").rendering.gaps,
        [r"statement/problem.tex, line 3: the page cannot show the command \nosuch"]
    );
    assert!(tex(r"\input{loop}").rendering.gaps[0].starts_with("statement/loop.tex, line 1"));
    for source in [
        "![](https://a.example/b.png)",
        "<svg><text>17</text></svg>",
        "|a|\n|-|\n|b|c|",
        "[a](gone.py)",
    ] {
        assert_eq!(markdown(source).rendering.gaps.len(), 1, "{source}");
    }
}

#[test]
fn no_statement_can_run_script_or_load_from_elsewhere() {
    let html = "<script>a</script><b onclick=a style='position:fixed;background:url(//a.example)' id=live class=notice>x</b>\
                <a href='javascript:a'>y</a><a href='data:text/html,a'>z</a><img src=//a.example/b.png><form action=/users></form>\
                <math><mtext><table><mglyph><style><img src=x onerror=a></style></mglyph></table></mtext></math>";
    let shown = [
        Shown::of("problem.html", html, &[]),
        markdown(&format!("{html}\n\n[x](javascript:a) $\\operatorname{{<img/src=x>}}$")),
        tex(
            r#"\href{javascript:a}{x} \@block{script}{}a \@inline{img}{src="//a.example" onerror="a"}b $\mathrm{<script>}$"#,
        ),
    ];
    for shown in shown {
        let tags = shown
            .html
            .split('<')
            .filter_map(|rest| Some(rest.split_once('>')?.0))
            .collect::<Vec<_>>()
            .join(" ");
        for danger in [
            "script", "onclick", "onerror", "href", "src", "form", "position", "url(", "\"live", "notice",
        ] {
            assert!(!tags.contains(danger), "{danger}: {}", shown.html);
        }
    }
}

#[test]
fn no_jumble_of_latex_or_markdown_panics() {
    let pieces: Vec<_> = r"{ } $ $$ & \\ # % [ ] \begin \end {tabular} {itemize} {align} {figure} \item \def \newcommand \a #1 \let \iffalse \else \fi \text \caption \multirow \multicolumn {2} \verb | é \( \) \[ \] \char \footnote \label \ref \expandafter \csname \endcsname \url \' ` <!-- --> <b> </b> <svg> ![ ]( ) > \@leave \@table \@formula \@skipbody \endinput \newcolumntype"
        .split(' ').chain([" ", "\n", "\n\n"]).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let prelude = tex::Prelude::load();
    let mut job = Job {
        statement: Statement::default(),
        titles: Vec::new(),
        base: String::new(),
    };
    for format in [TextFormat::Tex, TextFormat::Markdown, TextFormat::Html].repeat(700) {
        let source: String = (0..random.usize(1..25))
            .map(|_| *random.choice(&pieces).unwrap())
            .collect::<String>()
            + " end";
        let content = ContentHash::of(source.as_bytes());
        job.statement.texts = vec![StatementText {
            path: "p".into(),
            language: "en".into(),
            format,
            content,
        }];
        let contents = [(content, source.clone().into())].into();
        let mut folder = Folder::new(&job, &contents, Effort::Everything);
        let html = page(&job.statement.texts[0], &prelude, &mut folder).html;
        assert!(!html.contains(['\u{fdd0}', '\u{fdd1}']), "{source}\n{html}");
    }
}
