//! Renders a source in this process, for the tests beside this file.

mod every_format;
mod latex;
mod markdown;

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
