use super::*;
use crate::problem::Files;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x28\0\0\0\x1e\x08\x02\0\0\0";

struct Shown {
    html: String,
    rendering: Rendering,
}

impl Shown {
    fn of(name: &str, source: &str, files: &[(&str, &[u8])]) -> Self {
        let format = match name.rsplit('.').next().unwrap() {
            "tex" => TextFormat::Tex,
            "md" => TextFormat::Markdown,
            _ => TextFormat::Html,
        };
        let all = files.iter().map(|(_, bytes)| *bytes).chain([source.as_bytes()]);
        let contents = all.map(|bytes| (ContentHash::of(bytes), bytes.into())).collect();
        let files: Files = files
            .iter()
            .map(|(name, bytes)| (format!("statement/{name}"), ContentHash::of(bytes)))
            .collect();
        let text = StatementText {
            path: format!("statement/{name}"),
            language: "en".into(),
            format,
            content: ContentHash::of(source.as_bytes()),
        };
        let statement = Statement {
            texts: vec![text],
            files,
            constants: [("limit".into(), "5000".into())].into(),
            ..Statement::default()
        };
        let job = Job {
            statement,
            titles: vec!["Sum".into()],
            base: "/problems/sum/files/".into(),
        };
        let rendering = render_here(&job, &contents, Effort::Everything).rendering;
        Self {
            html: rendering.pages[0].html.clone(),
            rendering,
        }
    }

    /// What a reader sees, with `|` between cells and items, and single spaces.
    fn text(&self) -> String {
        let parted = self
            .html
            .replace("</td>", "|")
            .replace("</li>", "|")
            .replace("</p>", " ")
            .replace("</h2>", " ");
        let text = regex_lite::Regex::new("<[^>]*>").unwrap().replace_all(&parted, "");
        let text = text
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&nbsp;", " ")
            .replace("&amp;", "&")
            .replace(['\u{2061}', '\u{2063}'], "");
        text.split_whitespace().collect::<Vec<_>>().join(" ").replace(" |", "|")
    }
}

fn tex(source: &str) -> Shown {
    Shown::of(
        "problem.tex",
        source,
        &[
            ("limits.tex", b"at most $10$%\n"),
            ("img/Map.PNG", PNG),
            ("loop.tex", b"\\input{loop}"),
            (
                "whole.tex",
                b"\\documentclass{standalone}\\begin{document}b\\end{document}secret",
            ),
            ("lines.py", b"one\nsecret\nthree\n"),
        ],
    )
}

fn markdown(source: &str) -> Shown {
    Shown::of("problem.md", source, &[("a map.png", PNG)])
}

#[track_caller]
fn assert_texts(show: fn(&str) -> Shown, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        let shown = show(source);
        assert_eq!(shown.text(), *expected, "{source}\n{}", shown.html);
        assert_eq!(shown.rendering.gaps, [""; 0], "{source}");
    }
}

#[track_caller]
fn assert_html(show: fn(&str) -> Shown, cases: &[(&str, &str)]) {
    for (source, part) in cases {
        let shown = show(source);
        assert!(shown.html.contains(part), "{source}\n{}", shown.html);
        assert_eq!(shown.rendering.gaps, [""; 0], "{source}");
    }
}

#[test]
fn macros_are_expanded_in_text_and_in_formulas() {
    assert_texts(
        tex,
        &[
            (
                r"\newcommand{\maxn}{200\,000} up to \maxn{} or $\maxn$",
                "up to 200 000 or 200000",
            ),
            (r"\newcommand\pair[2][x]{(#1,#2)}\pair{b} \pair[a]{b}", "(x,b) (a,b)"),
            (r"\def\range#1..#2;{#1 to #2}\range 1..20;", "1 to 20"),
            (r"\def\a{1}{\def\a{2}\a}\a", "21"),
            (r"\let\old\textbf\renewcommand\textbf[1]{[\old{#1}]}\textbf{a}", "[a]"),
            (
                r"\newenvironment{note}[1]{#1: }{.}\begin{note}{Hint}sort\end{note}",
                "Hint: sort.",
            ),
            (
                r"\constant{limit} and $\constant{limit}$, \input{limits}.",
                "5000 and 5000, at most 10.",
            ),
            (r"\newcounter{n}\stepcounter{n}\stepcounter{n}\then, \Roman{n}", "2, II"),
            (
                r"\DeclareMathOperator{\lcm}{lcm}$\lcm$ \ensuremath{\le} \num{1000}",
                "lcm ≤ 1000",
            ),
        ],
    );
}

#[test]
fn characters_keep_their_meaning() {
    assert_texts(
        tex,
        &[
            (r"\textless\textbackslash\textasciitilde\textdegree\~{}\^{}", r"<\~°~^"),
            (
                r#"G\"odel, Sk\aa ne, Erd\H{o}s, na\"{\i}ve, \c c"#,
                "Gödel, Skåne, Erdős, naïve, ç",
            ),
            (
                r"``a'' -- b --- \texttt{--x 'c' <<} 5\% \& \#1",
                "“a” – b — --x 'c' << 5% & #1",
            ),
            (r"$\$5$ and $\text{if $n=0$ then}$ go", "$5 and if n=0 then go"),
            (
                r"\url{http://a.example/b%20c_d#e} next % a note",
                "http://a.example/b%20c_d#e next",
            ),
            (
                r"\verb|%{\|, \texttt{$x$ $y$}, \texttt{? \emph{a}}, \mbox{m} $\mbox{n}\texttt{\# o}$",
                r"%{\, x y, ? a, m n# o",
            ),
            (r"\char`\\\char65\symbol{66} a\vskip 2mm b", r"\AB a b"),
        ],
    );
    assert_html(
        tex,
        &[
            (r"10\textsuperscript{9}", "10<sup>9</sup>"),
            (r"\DeclareMathOperator*{\best}{best}\[\best_i\]", "<munder>"),
            (r"\num{1000000}", "1\u{202f}000\u{202f}000"),
            (
                r"a ($x$), b",
                "a <span class=\"unbroken\">(<math><mi>x</mi></math>),</span> b",
            ),
            (r"\begin{Input}a\end{Input}", "<h2>Input</h2><p>a</p>"),
            (r"$\boxed{x}$", "<menclose notation=\"box\"><mi>x</mi>"),
            ("{\\bf a\n\nb} c", "<p><b>a</b></p><p><b>b</b> c</p>"),
            ("\\begin{verbatim}\n  a % b\n\\end{verbatim}", "<code>  a % b</code>"),
            (r"\textcolor{red!50}{a}", "color:#ff8080"),
        ],
    );
}

#[test]
fn tables_keep_every_cell() {
    let table = tex(r"\begin{tabular}{|c|l|r|}\hline
        \multicolumn{2}{|c|}{Group} & Limit \\ \hline
        1 & a & \multirow{2}{*}{$n \le 10$} \\[2pt] \cline{1-2}
        2 & \makecell{b\\c} & \\ \hline
        \end{tabular}");
    assert_eq!(table.text(), "Group|Limit|1|a|n≤10|2|bc|");
    assert_eq!(
        [
            table.html.matches("colspan=\"2\"").count(),
            table.html.matches("rowspan=\"2\"").count()
        ],
        [1, 1]
    );
    assert_texts(
        tex,
        &[
            (
                r"\begin{tabular}{>{$}c<{$}r@{.}l}\hline x \le 1 & 3 & 14\\\end{tabular}",
                "x≤1|3.|14|",
            ),
            (r"\begin{tabular}{cc}\multirow{2}{*}{a}&b\\c&d\end{tabular}", "a|b|c|d|"),
            (
                r"\begin{tabular}{cc}$\begin{matrix}1&2\\3&4\end{matrix}$&b\end{tabular}",
                "1234|b|",
            ),
            ("$\\begin{cases}a\\\\[2pt] b\\end{cases}$", "{ab"),
        ],
    );
}

#[test]
fn lists_figures_and_equations_are_numbered() {
    assert_texts(
        tex,
        &[
            (
                r"\begin{enumerate}\item a\begin{enumerate}\item b\end{enumerate}\item[X] c\item\label{i} d\end{enumerate}\ref{i}",
                "1. a (a) b||X c|2. d|2",
            ),
            (
                r"\begin{enumerate}[label=\Roman*),start=4]\item a\end{enumerate}\begin{enumerate}[(a)]\item b\end{enumerate}",
                "IV) a|(a) b|",
            ),
            (
                r"See \ref{b}, \ref{c}. \begin{figure}\caption{A}\end{figure}\begin{figure}\subfloat[C]{\label{c}} \caption{B}\label{b}\end{figure}",
                "See 2, 2a. Figure 1: A(a) CFigure 2: B",
            ),
            (
                r"\eqref{y} \begin{align}x\\w\nonumber\\y\label{y}\end{align}",
                "(2) x(1)wy(2)",
            ),
            (r"a\footnote{b} c", "a1 c b|"),
        ],
    );
}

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
fn markdown_has_formulas_and_money() {
    assert_texts(
        markdown,
        &[
            ("# Sum\n\n$ n \\le 5 $, \\(n\\), $a_1 * b_2 * c$", "n≤5, n, a1∗b2∗c"),
            (
                "# Input\n\nfrom $5 to $10,\n\nor 5$ to 10$; `$x$` a\\[i\\] \\$y$",
                "Input from $5 to $10, or 5$ to 10$; $x$ a[i] $y$",
            ),
            ("| a | b |\n|-|-|\n| $\\|s\\| \\le 10$ | $|t|$ |", "ab|s|≤10||t||"),
            ("a `vector<int>` or vector<int>", "a vector<int> or vector<int>"),
        ],
    );
    assert_html(
        markdown,
        &[
            ("10<sup>9</sup>", "10<sup>9</sup>"),
            ("a[^n]\n\n[^n]: b", "href=\"#statement-n\""),
        ],
    );
    let page = &markdown("a\n\n{{nextsample}}\n\nb\n\n{{remainingsamples}}\n\nc")
        .rendering
        .pages[0];
    let html = page.with_samples(["1", "2", "3"].map(String::from));
    assert_eq!(
        ammonia::Builder::empty().clean(&html).to_string().replace('\n', ""),
        "a1b23c"
    );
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

#[test]
fn less_usual_latex_keeps_its_meaning() {
    assert_texts(
        tex,
        &[
            (r"a \subfile{whole} c", "a b c"),
            (r"$\num{2e-6}$ \SI{1000}{\metre}", "2×10−6 1000 m"),
            (r"\newcolumntype{P}{r<{\%}}\begin{tabular}{P}10\end{tabular}", "10%|"),
            (r"\def\n{5}{\global\def\n{7}}\n \providecommand{\le}{X}$\le$", "7≤"),
            (
                r"\renewcommand{\theenumi}{\Alph{enumi}}\begin{enumerate}[wide]\item\begin{enumerate}\item\label{a}\end{enumerate}\end{enumerate}\ref{a}",
                "A. (a)||Aa",
            ),
            (
                r"\lstinputlisting[linerange={1-1,3}]{lines.py} \lstinputlisting[lastline={1}]{lines.py}",
                "one threeone",
            ),
        ],
    );
    for source in [
        r"\ifthenelse{\boolean{key}}{secret}{}",
        r"\unless\iftrue\else secret\fi",
        r"\todo{secret}",
        r"\begin{comment}secret",
        r"\lstinputlisting[linerange=a-b]{lines.py}",
    ] {
        let shown = tex(source);
        assert!(
            shown.rendering.gaps.len() == 1 && !shown.html.contains("secret"),
            "{}",
            shown.html
        );
    }
}

#[test]
fn signs_that_markdown_could_mistake_stay_as_they_are() {
    let as_written = [
        "The map has '$' for gold, and each '$' is worth 5.",
        "pay 5$, or 10$.",
        "MOVE <a> <b>, if a<b and c>d",
        "[1]: # means a wall",
    ];
    assert_texts(markdown, &as_written.map(|source| (source, source)));
    assert_texts(
        markdown,
        &[
            ("$a % b$ and $50\\%$", "a%b and 50%"),
            ("|a|\n|-|\n| $ 5 |\n<!-- | 7 | -->\n| $ 10 |", "a $ 5| $ 10|"),
            ("- costs $\n- pays $", "costs $| pays $|"),
            ("\\[1, n\\] is a range \\(see below\\)", "[1, n] is a range (see below)"),
            ("```\n[1]: # (a) <!-- b -->\n```", "[1]: # (a) <!-- b -->"),
        ],
    );
}
