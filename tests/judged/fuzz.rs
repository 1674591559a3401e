//! Mutates valid inputs at random. A parser may refuse what it gets, but must not panic or contradict itself.
//!
//! `JUDGED_FUZZ_ROUNDS` and `JUDGED_FUZZ_SEED` make the run longer or another.

use std::panic::{AssertUnwindSafe, catch_unwind};

use judged::compare::Comparison;
use judged::config::Config;
use judged::content::Spool;
use judged::package::{KnownFiles, Listing};
use judged::reference::{Reference, hdu2612::FindAWay};
use judged::upload::pairing;
use judged::upload::sheet::{Gradebook, Roster};
use judged::upload::{HandInOptions, Intake, Sorter};

use crate::support::*;

const PIECES: &str = "0|1|-1|200|99999999999999999999|1e999|.nan|\n|\r|\t| |\0|\u{feff}|İ|路|/|\\|..|.in|.out|.zip|output|\
                      Y|m|@|#|:|- |[|]|{|}|\"|'|*|&a|=|,|null|{{|$";

fn fuzz(seeds: &[&[u8]], mut target: impl FnMut(usize, &[u8])) {
    let setting = |name, default| std::env::var(name).map_or(default, |number| number.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(setting("JUDGED_FUZZ_SEED", 2612));
    let pieces: Vec<_> = PIECES.split('|').map(str::as_bytes).collect();
    for _ in 0..setting("JUDGED_FUZZ_ROUNDS", 1500) {
        let which = rng.usize(..seeds.len());
        let mut bytes = seeds[which].to_vec();
        for _ in 0..rng.usize(1..5) {
            let (start, other) = (rng.usize(..=bytes.len()), seeds[rng.usize(..seeds.len())]);
            let new = match rng.u8(..5) {
                0 => Vec::new(),
                1 => vec![rng.u8(..)],
                2 => other[rng.usize(..other.len())..]
                    .iter()
                    .take(rng.usize(..40))
                    .copied()
                    .collect(),
                _ => pieces[rng.usize(..pieces.len())].to_vec(),
            };
            let length = if rng.bool() { new.len() } else { rng.usize(..4) };
            bytes.splice(start..bytes.len().min(start + length), new);
        }
        assert!(
            catch_unwind(AssertUnwindSafe(|| target(which, &bytes))).is_ok(),
            "on b\"{}\"",
            bytes.escape_ascii()
        );
    }
}

#[test]
fn maps() {
    fuzz(
        &[
            MAP_22.as_bytes(),
            b"4 4\r\nY.#@\r\n....\r\n.#..\r\n@..M\r\n\r\n2 3\ny.@\nm..\n",
        ],
        |_, bytes| {
            let solved = FindAWay
                .solve(&mut std::io::BufReader::with_capacity(3, bytes))
                .map_err(|error| error.to_string());
            let validated = FindAWay.validate(bytes).map_err(|error| error.to_string());
            assert_eq!(solved.as_ref(), validated.as_ref().map(|clean| &clean.output));
            let pictures = FindAWay.pictures(bytes, 0..9);
            if let Ok(clean) = validated {
                assert_eq!(FindAWay.solve(&mut &clean.input[..]).unwrap(), clean.output);
                assert_eq!(pictures.len(), clean.output.split(|&byte| byte == b'\n').count() - 1);
            }
        },
    );
}

#[test]
fn outputs() {
    let long = "12 Yes 3.25e-1\n".repeat(20) + &"路".repeat(30);
    let seeds = [b"66\n88\n66\n", long.as_bytes()];
    fuzz(&seeds, |which, found| {
        for flags in ["", "case_sensitive space_change_sensitive", "float_tolerance 1e-3"] {
            for (expected, found) in [(seeds[which], found), (found, seeds[which])] {
                let outcome = flags.parse::<Comparison>().unwrap().check(expected, found);
                assert!(!flags.starts_with("case") || outcome.is_ok() == (expected == found));
                if let Err(mismatch) = outcome {
                    let (message, difference) = (mismatch.describe(found), mismatch.difference(expected, found));
                    assert!(message.len() < 1000 && !message.contains(char::is_control));
                    assert!(
                        flags.starts_with("case")
                            || message.contains('…')
                            || difference.expected.word != difference.found.word
                    );
                }
            }
        }
    });
}

#[test]
fn hand_in_names_and_archives() {
    let (judge, config) = (Judge::small(), Config::default());
    judge.write(
        "problems/small/problem.toml",
        "reference = 'hdu2612'\naccepts = ['answers', 'programs']",
    );
    let problem = Listing::scan(&judge.path("problems/small"))
        .unwrap()
        .read(&KnownFiles::default(), &Spool::new(&judge.path(".cache")))
        .unwrap()
        .problem;
    let hand_in = |files: Vec<(String, &[u8])>, language: Option<&str>| {
        let options = HandInOptions {
            language: language.map(String::from),
            ..HandInOptions::default()
        };
        let sorter = Sorter {
            languages: &config.languages,
            problem_name: "small",
            problem: &problem,
            options: &options,
        };
        let mut intake = Intake::for_hand_in(config.limits.of_submission(), Some(100));
        let _ = files
            .iter()
            .try_for_each(|(name, bytes)| intake.add_content(&(*bytes).into(), name));
        let _ = pairing::pair_up(intake.files.clone());
        if let Ok(submission) = sorter.hand_in(intake) {
            assert_eq!(
                submission.layout.iter().map(|file| file.1).sum::<usize>(),
                submission.contents.len()
            );
            assert!(
                language.is_none()
                    || submission
                        .names
                        .iter()
                        .all(|name| !name.starts_with('/') && !name.split('/').any(|part| part == ".."))
            );
        }
    };
    fuzz(
        &[
            b"a/sample/01.OUT\noutput_002.txt\n03-c.in.out",
            b"src/Main.java\nsrc/b/Other.java",
            b"in/1.txt\nans/1.txt",
        ],
        |which, names| {
            let names = String::from_utf8_lossy(names);
            hand_in(
                names.lines().map(|name| (name.into(), &b"22"[..])).collect(),
                (which == 1).then_some("java"),
            );
        },
    );
    fuzz(
        &[
            b"Title\r\n\r\nName;Number;E-mail;Group\r\n\"Doe; Jane\";1;j@example.org;A\r\nBo;2;;\r\n",
            b"Student,ID,Section,hw (1)\n    Points Possible,,,\"10,00\"\n\"Doe, \"\"J\"\"\",1,A,\nBo,2\n",
            b"name\nada\n",
        ],
        |_, bytes| {
            let _ = Roster::parse(bytes);
            if let Ok(mut book) = Gradebook::parse(bytes)
                && let (Ok(rows), Ok(column)) = (book.rows(), book.only_column())
            {
                book.fill(column, rows.iter().map(|row| (row, 1.5)));
                book.to_bytes();
            }
        },
    );
    let members: [(&str, &[u8]); 2] = [("a\\1.out", b"22"), ("2.out", b"33")];
    fuzz(
        &[&archives::zip(&members), &archives::tar_gz(&members)],
        |which, bytes| hand_in(vec![(["a.zip", "a.tar.gz"][which].into(), bytes)], None),
    );
}

#[test]
fn manifests() {
    let files = [
        (
            "problem.toml",
            "accepts = ['answers']\ncompare = 'float_tolerance 1e-6'\nreference = 'submissions/accepted/a.c'\n[limits]\ntime_ms = 9",
        ),
        (
            "problem.yaml",
            "problem_format_version: 2025-09\ntype: [scoring]\nname: {en: A}\nconstants: {n: 1}\nlimits:\n  time_resolution: 0.5\n  memory: 64",
        ),
        (
            "data/secret/test_group.yaml",
            "max_score: 100\nscore_aggregation: sum\noutput_validator_args: [case_sensitive]",
        ),
        (
            "data/secret/b/test_group.yaml",
            "max_score: 40\nrequire_pass: [sample, secret/a]\nargs: [x]",
        ),
        (
            "data/secret/a/testdata.yaml",
            "on_reject: continue\nrange: 0 50\naccept_score: 5\ngrader_flags: min first_error",
        ),
        (
            "submissions/submissions.yaml",
            "accepted/*:\n  permitted: [AC]\n  score: [0, 100]\n  secret/a: {required: [AC]}\n  language: c",
        ),
        ("domjudge-problem.ini", "name = 'A'\ntimelimit = 1.5"),
        (
            "config.toml",
            "database = 'postgres://a:b@c:1/d?sslmode=require'\n[worker]\nslots = 2\n[languages.d]\nlike = 'c'\nrun = ['a']",
        ),
    ];
    let judge = Judge::empty();
    for test in ["sample/1", "secret/a/2", "secret/b/3"] {
        judge.write_all("data", &[(&format!("{test}.in"), "1"), (&format!("{test}.ans"), "1")]);
    }
    judge.write_all(
        ".",
        &[
            ("submissions/accepted/a.c", "{{n}}"),
            ("data/secret/a/test_group.yaml", "max_score: 60"),
        ],
    );
    judge.write_all(".", &files);
    let read = || {
        Listing::scan(&judge.path(""))
            .unwrap()
            .read_draft(&KnownFiles::default(), &Spool::new(&judge.path(".cache")))
    };
    read().map(drop).unwrap();
    fuzz(&files.map(|(_, text)| text.as_bytes()), |which, bytes| {
        let (name, original) = files[which];
        judge.write(name, bytes);
        judge.write_all(
            ".",
            &[("problem.yaml", "type: scoring")][..usize::from(name.ends_with("testdata.yaml"))],
        );
        let _ = Config::read(&judge.path("config.toml"));
        if let Ok(reading) = read() {
            // What is published must open again.
            assert_eq!(
                serde_json::from_str::<judged::problem::Problem>(&serde_json::to_string(&reading.problem).unwrap())
                    .unwrap(),
                reading.problem
            );
        }
        judge.write_all(".", &[(name, original), files[1]]);
    });
}
