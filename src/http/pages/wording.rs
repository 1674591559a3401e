//! Messages are written once, in the words of the commands. A page puts them into its own words here, since its reader
//! has fields and buttons, and no options or commands.

use std::sync::LazyLock;

use regex_lite::Regex;

/// A pattern for a cure that names a command or a setting, and what a page says in its place.
#[rustfmt::skip]
const CURES: [(&str, &str); 23] = [
    (r"; `judged doctor` gives the cure", ", as the Queue page shows"),
    (r"; see `judged doctor`", ""),
    (r": `judged problem publish \S+ --dry-run` shows.*", " until it is published on the problem's page of tests"),
    (r"; if that is meant, run `judged problem remove [^`]*`", " on the server"),
    (r", or put it in force with `judged problem publish`", " on the server"),
    (r"; `judged init` sets up a judge here", ""),
    (r"`judged problem publish [^`]*` (tries again|checks it)", "“Check it” on the problem's page of tests $1"),
    (r": start `judged worker`, and try again", ": try again once the Queue page shows one"),
    (r"run it on `judged problem inputs [^`]*`", "download the inputs, run it on them"),
    (r": `judged export --round [^`]*` writes its files", ""),
    (r"`judged rejudge --round [^`]*`, or Rejudge on its page,", "Rejudge on its page"),
    (r"with `judged user rename`", "on the Users page"),
    (r", since `judged prune` has freed it", ""),
    (r"add `--round ([^`]*)`, which is `round` in the API", "use Rejudge on the page of $1"),
    (r"name one with --round, which is `round` in the API", "open the problem from the page of one of them"),
    (r"add `--rules icpc` or `--rules ioi`", "choose a contest under “Rules”"),
    (r"`--freeze none` takes", "emptying “Freeze” in its settings takes"),
    (r"(,? or (?:is )?|be )`none`", "${1}empty"),
    (r"with --entry, which is .* on the page", "under “Start from”"),
    (r"with --column, which is .* in the API", "under “Column”"),
    (r"you import with --update", "you tick “Update” when you import"),
    (r"give --(name|opens)", "fill in that field"),
    (r"\. If these are answers, its setter .*", ""),
];

/// Each option, and the label of its field.
const FIELDS: [(&str, &str); 19] = [
    ("opens", "Opens"),
    ("due", "Due"),
    ("closes", "Closes"),
    ("freeze", "Freeze"),
    ("title", "Title"),
    ("penalty", "ICPC penalty"),
    ("late-per-day", "Per cent off for each late day"),
    ("tries", "Tries"),
    ("counts", "What counts"),
    ("problems", "Problems"),
    ("remove", "Problems"),
    ("labels", "Problems"),
    ("group", "Group"),
    ("why", "Reason"),
    ("number", "Number"),
    ("match", "Matches"),
    ("by", "Extension"),
    ("at", "Handed in at"),
    ("entry", "Start from"),
];

static REWORDINGS: LazyLock<Vec<(Regex, String)>> = LazyLock::new(|| {
    let cures = CURES.map(|(pattern, words)| (pattern.to_owned(), words.to_owned()));
    let fields = FIELDS.map(|(option, label)| (format!(r"\B--{option}\b|^`{option}`"), format!("“{label}”")));
    let compile = |(pattern, words): (String, _)| (Regex::new(&pattern).expect("the patterns are constants"), words);
    cures.into_iter().chain(fields).map(compile).collect()
});

pub fn for_page(message: &str) -> String {
    let mut message = message.to_owned();
    for (pattern, words) in REWORDINGS.iter() {
        if message.contains("--") || message.contains('`') {
            message = pattern.replace_all(&message, words).into_owned();
        }
    }
    message
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A new message that names a command or an option fails here until it has a page's words too.
    #[test]
    fn no_message_that_can_reach_a_page_keeps_a_command_or_an_option() {
        let command = Regex::new(r"`judged |\B--[a-z]{2}").unwrap();
        let mut reworded = 0;
        for folder in ["app", "upload", "package", "grade", "http", "store/db"] {
            let files = walkdir::WalkDir::new(format!("{}/src/{folder}", env!("CARGO_MANIFEST_DIR"))).into_iter();
            for file in files
                .map(Result::unwrap)
                .filter(|file| file.path().extension().is_some_and(|end| end == "rs"))
            {
                // Only `doctor` itself shows its findings.
                if ["doctor.rs", "wording.rs"].iter().any(|name| file.file_name() == *name) {
                    continue;
                }
                let source = std::fs::read_to_string(file.path()).unwrap();
                let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
                let lines = code
                    .lines()
                    .filter(|line| !line.trim_start().starts_with("//") && !line.contains("createdb"));
                for line in lines.filter(|line| command.is_match(line)) {
                    assert!(!command.is_match(&for_page(line)), "{}: {line}", file.path().display());
                    reworded += 1;
                }
            }
        }
        assert!(reworded > 40, "{reworded}");
    }

    #[test]
    fn an_option_becomes_the_label_of_its_field() {
        assert_eq!(
            for_page("--closes is noon, which is before --due"),
            "“Closes” is noon, which is before “Due”"
        );
        assert_eq!(for_page("there is no user `x--due`"), "there is no user `x--due`");
    }
}
