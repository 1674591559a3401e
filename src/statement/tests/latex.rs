//! LaTeX keeps its meaning.

use super::*;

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
