//! The manual's `sh` blocks and the examples of `--help`, run as they are written.

use std::path::Path;

use crate::support::*;

pub fn blocks(page: &str, kind: &str) -> String {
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
    for page in [
        "commands",
        "contest",
        "course",
        "problems",
        "statements",
        "languages",
        "operating",
        "database",
    ] {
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

/// The help of every command, by its words after `judged`.
fn helps(judge: &Judge) -> Vec<(String, String)> {
    let mut commands = vec![String::new()];
    let mut helps = Vec::new();
    while let Some(command) = commands.pop() {
        let help = judge.ok(&format!("{command} --help")).stdout;
        let listed = help
            .split("Commands:\n")
            .skip(1)
            .flat_map(str::lines)
            .take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        commands.extend(
            names
                .filter(|name| !["", "help"].contains(name))
                .map(|name| format!("{command} {name}")),
        );
        helps.push((command, help));
    }
    helps
}

/// A site that has every file and user that the examples name. Also returns the id of a wrong program.
fn site_for_examples() -> (Judge, String) {
    let judge = Judge::bundled().on_sqlite();
    let answers = judge.read("problems/hdu2612/submissions/accepted/one-file.txt");
    let program = judge.read("problems/hdu2612/submissions/accepted/two-bfs.cpp");
    judge.write_all(
        ".",
        &[
            ("corner.in", MAP_55),
            ("roster.csv", "name,number\nEve,7\n"),
            ("gradebook.csv", "Student,ID,Section,week1 (1)\nada,1,,\n"),
            ("hand-ins/bob.txt", &answers),
            ("main.cpp", &program),
        ],
    );
    judge.write("answers.zip", archives::zip(&[("all.txt", answers.as_bytes())]));
    judge.write(
        "submissions.zip",
        archives::zip(&[("eve_7_1_all.txt", answers.as_bytes())]),
    );
    judge.write("more-tests.zip", archives::zip(&[("1.in", MAP_44.as_bytes())]));
    judge.write("different.zip", archives::zip(&[("1.in", b"1"), ("1.ans", b"1")]));
    judge.write("mine", "#!/bin/sh\nexec judged solve hdu2612\n");
    run(
        &judge,
        "chmod +x mine; judged user add ada; judged user add bob; judged user add --from roster.csv",
    );
    // It has closed, so that a submission which names no round has only one to go to.
    judge.ok("round add week1 --problems hdu2612 --due 2020-01-18T09:00");
    judge.ok("round add draft --problems coins");
    judge.ok("round add cup --problems coins --rules icpc --opens 2020-01-18T09:00 --closes 2020-01-18T14:00");
    judge.sql(
        "INSERT INTO clarifications (round_id, asker_id, body, author, sent_at) VALUES (4, 1, 'Empty?', 'ada', 0)",
    );
    let contest = [
        ("contest.yaml", "start_time: 2020-01-18 09:00\nduration: 5:00:00"),
        ("problems.yaml", "- id: coins"),
    ];
    judge.write_all("contest", &contest);
    let wrong = judge.json("submit hdu2612 problems/hdu2612/submissions/wrong_answer/start-is-a-wall.cpp --wait");
    (judge, wrong["id"].as_str().unwrap().into())
}

#[test]
#[ignore = "needs g++, Python, bash and user namespaces"]
fn the_examples_of_every_commands_help_work() {
    let (judge, id) = site_for_examples();
    let helps = helps(&judge);
    assert!(helps.len() > 30, "{}", helps.len());
    let mut examples = std::collections::BTreeSet::new();
    for (command, help) in &helps {
        let lines = help
            .split_once("\nExample")
            .unwrap_or_else(|| panic!("{command} has no example"))
            .1
            .lines()
            .skip(1);
        let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).map(str::trim).collect();
        assert!(
            lines
                .iter()
                .any(|line| line.contains(&format!("judged{command} ")) || line.ends_with(command)),
            "{command}"
        );
        examples.extend(lines);
    }
    // Those that change what the others rely on come last.
    let mut examples: Vec<_> = examples.into_iter().collect();
    let changes = ["counterexample", "test add", "test generate", "user rename"];
    examples.sort_by_key(|example| changes.iter().any(|words| example.contains(words)));
    for example in examples {
        let script = match example.split(' ').nth(1).unwrap_or_default() {
            "serve" => {
                // The example's address is not the test's to take.
                judge
                    .spawn(&example["judged".len()..].replace("0.0.0.0:2612", "127.0.0.1:0"))
                    .logs("Listening");
                continue;
            }
            // The server is made up, so only the words are parsed. The cluster's tests make a real copy.
            "copy-to" => format!("{example} --help"),
            // Which compilers work is this machine's affair.
            "doctor" => format!("{example} | grep sandbox"),
            _ => example.replace("5d1c9a07b3e2", &id),
        };
        judge.write("example.sh", format!("judged worker --drain 2>/dev/null\n{script}\n"));
        run(&judge, "bash -e example.sh");
    }
}
