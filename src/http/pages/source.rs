//! A submission's files as HTML: numbered and highlighted lines, messages that link to them, and what has changed.

use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;
use similar::{ChangeTag, TextDiff};

use crate::app::submissions::{ShownFile, ShownFiles};
use crate::language::{Highlight, Languages, Lexeme};
use crate::statement::{escape, push_escaped};
use crate::text::split_last;

/// A browser grows slow with more than this on one page.
const MOST_LINES: usize = 20_000;
/// After this, a diff settles for a longer list of changes.
const DIFF_TIME: Duration = Duration::from_millis(100);
const CONTEXT_LINES: usize = 3;
const END_OF_LINE: &str = "\n</span>";

/// A file's name and a line in it, as compilers and runtimes write them.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"((?:pasted text|[^\s"'():,]+)\.[\w+]{1,5})(?::|\(|", line |, line | line )(\d+)"#;
    Regex::new(pattern).expect("the pattern is a constant")
});

/// A file, with the HTML of its lines.
pub struct Listing<'a> {
    pub file: &'a ShownFile,
    pub lines: String,
    pub is_cut: bool,
}

fn class_of(lexeme: Lexeme) -> Option<&'static str> {
    match lexeme {
        Lexeme::Plain => None,
        Lexeme::Comment => Some("comment"),
        Lexeme::String => Some("string"),
        Lexeme::Number => Some("numeral"),
        Lexeme::Keyword => Some("keyword"),
    }
}

/// Each line is an element whose id is `prefix` and its number. Also says how many there are.
fn numbered_lines(text: &str, highlight: &Highlight, prefix: &str) -> (String, usize) {
    let mut html = String::new();
    let mut count = 0;
    let mut is_in_line = false;
    for (lexeme, piece) in highlight.lexemes(text) {
        for part in piece.split_inclusive('\n') {
            if !is_in_line {
                count += 1;
                html.extend(["<span id=\"", prefix, &count.to_string(), "\">"]);
            }
            let line = part.trim_end_matches('\n');
            let class = class_of(lexeme);
            html.extend(class.into_iter().flat_map(|class| ["<span class=\"", class, "\">"]));
            push_escaped(&mut html, line);
            html.extend(class.map(|_| "</span>"));
            is_in_line = line.len() == part.len();
            html.extend((!is_in_line).then_some(END_OF_LINE));
        }
    }
    html.extend(is_in_line.then_some(END_OF_LINE));
    (html, count)
}

/// Line 7 of the first file has the id `file-1-7`.
pub fn listings<'a>(shown: &'a ShownFiles, languages: &Languages) -> Vec<Listing<'a>> {
    let plain = Highlight::default();
    let mut room = MOST_LINES;
    let listing = |(file, number): (&'a ShownFile, usize)| {
        // A lone file is in the program's language, whatever it is called.
        let language = match shown.files.len() {
            1 => shown.language.as_deref(),
            _ => shown.language.as_ref().and(languages.of_file(&file.path)),
        };
        let recipe = language.and_then(|language| languages.all().get(language));
        let text = file.text.as_deref().unwrap_or_default();
        let length = text.split_inclusive('\n').take(room).map(str::len).sum();
        let highlight = recipe.map_or(&plain, |recipe| &recipe.highlight);
        let (lines, count) = numbered_lines(&text[..length], highlight, &format!("file-{number}-"));
        room = room.saturating_sub(count);
        Listing {
            file,
            lines,
            is_cut: file.is_cut || length < text.len(),
        }
    };
    shown.files.iter().zip(1..).map(listing).collect()
}

/// Which of a program's files a message means, from 1. `included` has the names of the problem's own.
fn file_number(named: &str, shown: &ShownFiles, included: &[&str]) -> Option<usize> {
    let name = split_last(named).1;
    let is_elsewhere = named.starts_with('/') && !named.starts_with("/box/");
    if is_elsewhere || included.contains(&name) {
        return None;
    }
    let ending = |path: &str| path.rsplit('.').next().map(str::to_lowercase);
    let index = match &*shown.files {
        // A lone source may have been given the name that its compiler or its driver wants.
        [only] => (ending(&only.path) == ending(name)).then_some(0),
        files => {
            let by_path = files
                .iter()
                .position(|file| named.trim_start_matches("/box/").trim_start_matches("./") == file.path);
            by_path.or_else(|| files.iter().position(|file| split_last(&file.path).1 == name))
        }
    };
    Some(index? + 1)
}

/// A compiler's or a runtime's message as HTML, in which each place in the program is a link to its line.
pub fn linked(message: &str, shown: Option<&ShownFiles>, included: &[&str]) -> String {
    let mut html = String::new();
    let mut done = 0;
    for place in PLACE.captures_iter(message) {
        let whole = place.get(0).expect("a match has a whole");
        if let Some(file) = shown.and_then(|shown| file_number(&place[1], shown, included)) {
            html += &escape(&message[done..whole.start()]);
            html += &format!("<a href=\"#file-{file}-{}\">{}</a>", &place[2], escape(whole.as_str()));
            done = whole.end();
        }
    }
    html + &escape(&message[done..])
}

/// How one file differs from the try before.
pub struct Difference {
    pub path: String,
    pub remark: &'static str,
    /// HTML for each stretch of changed lines.
    pub hunks: Vec<String>,
}

fn hunks(before: &str, after: &str) -> Vec<String> {
    let [before, after] = [before, after].map(|text| text.lines().take(MOST_LINES).collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&before, &after);
    let hunk = |operations: &Vec<_>| {
        let changes = operations.iter().flat_map(|operation| diff.iter_changes(operation));
        let lines = changes.map(|change| {
            let number = change
                .new_index()
                .map(|index| (index + 1).to_string())
                .unwrap_or_default();
            let tag = match change.tag() {
                ChangeTag::Equal => "span",
                ChangeTag::Delete => "del",
                ChangeTag::Insert => "ins",
            };
            format!("<{tag} data-line=\"{number}\">{}\n</{tag}>", escape(change.value()))
        });
        lines.collect()
    };
    diff.grouped_ops(CONTEXT_LINES).iter().map(hunk).collect()
}

fn difference(before: Option<&ShownFile>, after: Option<&ShownFile>) -> Option<Difference> {
    let text_of = |file: Option<&ShownFile>| file.and_then(|file| file.text.clone()).unwrap_or_default();
    let hunks = hunks(&text_of(before), &text_of(after));
    let remark = match (before, after) {
        (None, _) => "It is new.",
        (_, None) => "It is gone.",
        (Some(before), Some(after)) if before.hash == after.hash => return None,
        (Some(before), Some(after)) if before.text.is_none() || after.text.is_none() => "It differs, and is no text.",
        (Some(before), Some(after)) if before.is_cut || after.is_cut => "It differs. Only its start is compared here.",
        _ if hunks.is_empty() => "It differs only in its line ends or its encoding.",
        _ => "",
    };
    Some(Difference {
        path: after.or(before)?.path.clone(),
        remark,
        hunks,
    })
}

/// Files go by their paths, but a lone source is the same file under any name.
pub fn differences(before: &ShownFiles, after: &ShownFiles) -> Vec<Difference> {
    let is_program = after.language.is_some();
    if let ([before], [after]) = (&*before.files, &*after.files)
        && is_program
    {
        return difference(Some(before), Some(after)).into_iter().collect();
    }
    let in_before = |path: &str| before.files.iter().find(|file| file.path == path);
    let kept = after
        .files
        .iter()
        .filter_map(|file| difference(in_before(&file.path), Some(file)));
    let gone = before
        .files
        .iter()
        .filter(|file| after.files.iter().all(|other| other.path != file.path));
    kept.chain(gone.filter_map(|file| difference(Some(file), None)))
        .collect()
}
