//! Seeded random histories of one problem, held to a small model that shares no code with the judge.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};

use crate::support::http::Client;
use crate::support::*;

const STEPS: usize = 30;

/// A test is known by its value, which is its input and its answer.
enum Work {
    /// Whether each value was answered rightly, and the values that it is held to.
    Answers {
        is_right: BTreeMap<u32, bool>,
        held: BTreeSet<u32>,
        demanded: BTreeSet<u32>,
    },
    /// It is right on the values below this.
    Program(u32),
}

struct History {
    judge: Judge,
    rng: fastrand::Rng,
    is_scored: bool,
    has_programs: bool,
    /// Values by their tests' numbers.
    tests: BTreeMap<u32, u32>,
    ever_in_force: BTreeSet<u32>,
    submissions: BTreeMap<String, Work>,
}

impl History {
    fn start(seed: u64, is_scored: bool, has_programs: bool) -> Self {
        let judge = Judge::echo(&[1, 2, 3]);
        if !is_scored {
            fs::remove_file(judge.path("problems/echo/problem.yaml")).unwrap();
        }
        if has_programs {
            judge.write(
                "problems/echo/problem.toml",
                "accepts = ['answers', 'programs']\nreference = 'echo.c'\n",
            );
            judge.write("problems/echo/echo.c", echo_below(1000));
        }
        judge.ok("problem publish echo");
        Self {
            judge,
            rng: fastrand::Rng::with_seed(seed),
            is_scored,
            has_programs,
            tests: (1..=3).zip(1..).collect(),
            ever_in_force: (1..=3).collect(),
            submissions: BTreeMap::new(),
        }
    }

    /// Whether it is solved, its score, and whether it is outdated.
    fn expected(&self, work: &Work) -> (bool, f64, bool) {
        let values = self.tests.values();
        let results: Vec<_> = match work {
            Work::Program(below) => values.map(|value| value < below).collect(),
            Work::Answers {
                is_right,
                held,
                demanded,
            } => values
                .filter(|value| held.contains(value) || demanded.contains(value))
                .map(|value| is_right.get(value) == Some(&true))
                .collect(),
        };
        let share = results.iter().filter(|&&passed| passed).count() as f64 / results.len() as f64;
        let is_all_or_nothing = matches!(work, Work::Program(_)) && !self.is_scored;
        (
            share == 1.0,
            100.0 * if is_all_or_nothing { share.floor() } else { share },
            results.len() < self.tests.len(),
        )
    }

    /// By id, what a dry run tells of each submission, once the queue is worked.
    fn marks(&self) -> BTreeMap<String, Value> {
        self.judge.ok("worker --drain");
        let mark = |row: &Value| {
            (
                row["id"].as_str().unwrap().into(),
                json!([row["verdict"], row["score"], row["partial"], row["outdated"]]),
            )
        };
        self.judge
            .json("list --all")
            .as_array()
            .unwrap()
            .iter()
            .map(mark)
            .collect()
    }

    fn submit(&mut self) {
        let user = format!("user{}", self.rng.u8(..3));
        if self.has_programs && self.rng.bool() {
            let below = self.rng.u32(1..self.fresh_value() + 3);
            self.judge.write("a.c", echo_below(below));
            let id = self
                .judge
                .ok(&format!("submit echo a.c --user {user}"))
                .stdout
                .trim()
                .into();
            self.submissions.insert(id, Work::Program(below));
            return;
        }
        let mut files = Vec::new();
        let mut is_right = BTreeMap::new();
        for (&number, &value) in &self.tests {
            if number == 1 || self.rng.u8(..8) > 0 {
                is_right.insert(value, self.rng.u8(..5) > 0);
                files.push((number, if is_right[&value] { value } else { 0 }));
            }
        }
        let work = Work::Answers {
            is_right,
            held: self.ever_in_force.clone(),
            demanded: BTreeSet::new(),
        };
        self.submissions.insert(self.judge.hand_in("echo", &user, &files), work);
    }

    fn fresh_value(&self) -> u32 {
        self.ever_in_force.last().unwrap() + 1
    }

    /// Any test but the first, which stays so that every hand-in has one that counts.
    fn some_test(&mut self) -> Option<u32> {
        self.rng.choice(self.tests.keys().copied().skip(1).collect::<Vec<_>>())
    }

    /// Runs a command as a dry run and then for real, and compares the two.
    fn rehearse(&self, line: &str) -> Value {
        let before = self.marks();
        let dry = self.judge.ok(&format!("{line} --dry-run --json")).json();
        assert_eq!(self.marks(), before, "a dry run changed marks");
        let real = self.judge.ok(&format!("{line} --json")).json();
        let mut foretold = before;
        for effect in dry["effects"].as_array().unwrap() {
            let mark = ["verdict", "score", "partial", "outdated"].map(|field| &effect[format!("{field}_after")]);
            foretold.insert(effect["id"].as_str().unwrap().into(), json!(mark));
        }
        assert_eq!(self.marks(), foretold, "{line}");
        assert_eq!(
            [&dry["added"], &dry["rejudged"]],
            [&real["added"], &real["rejudged"]],
            "{line}"
        );
        real
    }

    fn add(&mut self, value: u32) {
        self.judge
            .write_all("new", &[("1.in", &value.to_string()), ("1.ans", &value.to_string())]);
        let change = self.rehearse("test add echo new");
        let number = change["added"][0]["name"]
            .as_str()
            .unwrap()
            .strip_prefix("secret/")
            .unwrap();
        self.tests.insert(number.parse().unwrap(), value);
    }

    fn rejudge(&mut self) {
        let before = self.marks();
        self.judge.ok("rejudge --problem echo");
        assert_eq!(self.marks(), before, "a plain rejudge changed marks");
        let is_all = self.rng.bool();
        self.judge.ok(&format!(
            "rejudge --problem echo {}",
            if is_all { "--all-tests" } else { "--original-tests" }
        ));
        for work in self.submissions.values_mut() {
            if let Work::Answers { demanded, .. } = work {
                *demanded = self.tests.values().copied().filter(|_| is_all).collect();
            }
        }
    }

    /// Work goes on against the last good revision meanwhile.
    fn break_and_mend(&mut self) {
        let file = if self.has_programs {
            "problems/echo/echo.c"
        } else {
            "problems/echo/problem.toml"
        };
        let good = self.judge.read(file);
        self.judge.write(file, format!("{good}\nnonsense ("));
        self.judge.ok("worker --drain").says("last good revision");
        self.submit();
        self.verify();
        self.judge.write(file, good);
    }

    fn step(&mut self) {
        let gone: Vec<_> = self
            .ever_in_force
            .iter()
            .copied()
            .filter(|value| !self.tests.values().any(|now| now == value))
            .collect();
        match (self.rng.u8(..10), self.some_test(), self.rng.choice(gone)) {
            (0, ..) => self.add(self.fresh_value()),
            (1, _, Some(value)) => self.add(value),
            (2, Some(number), _) => {
                self.rehearse(&format!("test remove echo {number}"));
                self.tests.remove(&number);
            }
            (3, Some(number), _) => {
                self.judge.write_echo_test(number, self.fresh_value());
                self.tests.insert(number, self.fresh_value());
            }
            (4, ..) if !self.submissions.is_empty() => self.rejudge(),
            (5, ..) => self.break_and_mend(),
            _ => self.submit(),
        }
        self.ever_in_force.extend(self.tests.values());
    }

    fn verify(&self) {
        let marks = self.marks();
        assert_eq!(marks.len(), self.submissions.len());
        for (id, work) in &self.submissions {
            let (is_solved, score, is_outdated) = self.expected(work);
            let mark = &marks[id];
            let agrees = (mark[0] == "accepted" && mark[2] == false) == is_solved
                && (mark[1].as_f64().unwrap() - score).abs() < 0.051
                && mark[3] == is_outdated;
            assert!(agrees, "{id} has {mark}, and not {:?}", (is_solved, score, is_outdated));
        }
    }

    fn verify_interfaces(&self, admin: &Client) {
        assert_eq!(
            admin.get("/api/v1/submissions?limit=500").json()["submissions"],
            self.judge.json("list --all")
        );
        assert_eq!(admin.get("/scores.csv").text(), self.judge.ok("scores --csv").stdout);
        assert_eq!(admin.get("/submissions.csv").text(), self.judge.ok("list --csv").stdout);
    }
}

fn play(seeds: std::ops::Range<u64>, is_scored: bool, has_programs: bool) {
    let extra_seeds: u64 = std::env::var("JUDGED_MODEL_SEEDS").map_or(0, |count| count.parse().unwrap());
    for seed in seeds.chain(100..100 + extra_seeds) {
        let mut history = History::start(seed, is_scored, has_programs);
        let server = history.judge.serve("--no-worker");
        let admin = server.client(&history.judge.token("grace --admin"));
        for step in 0..STEPS {
            println!("seed {seed}, step {step}");
            history.step();
            history.verify();
            history.verify_interfaces(&admin);
        }
    }
}

#[test]
fn answers_to_a_pass_fail_problem_follow_the_model() {
    play(0..2, false, false);
}

#[test]
fn answers_to_a_scored_problem_follow_the_model() {
    play(2..4, true, false);
}

#[test]
#[ignore = "needs user namespaces"]
fn programs_and_answers_to_a_pass_fail_problem_follow_the_model() {
    play(4..5, false, true);
}

#[test]
#[ignore = "needs user namespaces"]
fn programs_and_answers_to_a_scored_problem_follow_the_model() {
    play(5..6, true, true);
}
