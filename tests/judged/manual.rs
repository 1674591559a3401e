//! The manual's `sh` blocks and the examples of `--help`, run as they are written.

use std::path::Path;

use crate::support::*;

fn blocks(page: &str, kind: &str) -> String {
    let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
    let blocks: String = text
        .split(&format!("```{kind}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert!(!blocks.is_empty(), "{page}");
    blocks
}

#[track_caller]
fn run(judge: &Judge, script: &str) -> Ran {
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    Ran::of(judge.program("sh").args(["-exc", script]).env("PATH", path), b"").exits(0)
}

#[test]
fn the_readmes_examples_work() {
    run(&Judge::empty(), &blocks("README.md", "sh"))
        .prints("accepted")
        .prints("added secret/32-corner");
    let first = blocks("README.md", "console")
        .lines()
        .find_map(|line| line.strip_prefix("$ cargo run --release -- ").map(String::from));
    Judge::bundled().ok(&first.unwrap()).prints("accepted");
}

#[test]
#[ignore = "needs Python, Perl, sqlite3, curl, jq and user namespaces"]
fn the_examples_in_docs_work() {
    for page in ["commands", "problems", "operating", "database"] {
        run(&Judge::bundled().on_sqlite(), &blocks(&format!("docs/{page}.md"), "sh"));
    }
    let judge = Judge::bundled();
    let server = judge.serve("");
    run(
        &judge,
        &blocks("docs/http.md", "sh").replace("http://127.0.0.1:2612", &server.url),
    )
    .prints("secret/32-corner");
    let judge = Judge::sum();
    judge.write("config.toml", blocks("docs/languages.md", "toml"));
    judge.gives(
        "sum",
        "a.pl",
        "my ($a, $b) = split ' ', <>; print $a + $b;",
        "accepted",
        "perl",
    );
}

#[test]
fn the_help_of_every_command_has_an_example() {
    let judge = Judge::empty();
    let mut commands = vec![String::new()];
    let mut count = 0;
    while let Some(command) = commands.pop() {
        let help = judge
            .ok(&format!("{command} --help"))
            .prints("Example")
            .prints(&format!("judged{command} "))
            .stdout;
        let listed = help
            .split("Commands:\n")
            .skip(1)
            .flat_map(str::lines)
            .take_while(|line| !line.is_empty());
        let names = listed
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name));
        commands.extend(names.map(|name| format!("{command} {name}")));
        count += 1;
    }
    assert!(count > 30, "{count}");
}
