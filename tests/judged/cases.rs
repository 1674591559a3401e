//! Small programs and packages of the kinds that judges get wrong, from `tests/fixtures/cases`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::support::*;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    why: String,
    problem: String,
    /// The words after `judged submit PROBLEM`. Without them, the case is a `problem check`.
    submit: Option<Vec<String>>,
    stdin: Option<String>,
    /// How often to try what could depend on a race.
    times: Option<usize>,
    /// A verdict, or `refused`, `faults` or `no faults`.
    right: String,
    score: Option<f64>,
    /// What the command must print.
    #[serde(default)]
    says: String,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/cases")
}

impl Case {
    fn run(&self, judge: &Judge) -> Ran {
        let mut command = judge.program(BINARY);
        command.current_dir(folder());
        command.arg("--config").arg(judge.path("config.toml"));
        match &self.submit {
            Some(words) => command.args(["submit", "p", "--wait", "--json"]).args(words),
            None => command.args(["problem", "check", "p"]),
        };
        let input = self.stdin.as_ref().map(|file| fs::read(folder().join(file)).unwrap());
        Ran::of(&mut command, &input.unwrap_or_default())
    }

    fn is_met_by(&self, ran: &Ran) -> bool {
        let submission = serde_json::from_str(&ran.stdout).unwrap_or(Value::Null);
        let outcome = match (ran.code, &self.submit) {
            (2, _) => "refused",
            (0, None) => "no faults",
            (1, None) => "faults",
            _ => submission["verdict"].as_str().unwrap_or_default(),
        };
        outcome == self.right
            && self.score.is_none_or(|score| submission["score"] == score)
            && (ran.stdout.contains(&self.says) || ran.stderr.contains(&self.says))
    }

    /// The first run that falls short.
    fn failure(&self) -> Option<Ran> {
        let judge = Judge::for_programs();
        fs::create_dir(judge.path("problems")).unwrap();
        let mut copy = judge.program("cp");
        copy.arg("-R").arg(folder().join(&self.problem)).arg("problems/p");
        Ran::of(&mut copy, b"").exits(0);
        let mut runs = (0..self.times.unwrap_or(1)).map(|_| self.run(&judge));
        runs.find(|ran| !self.is_met_by(ran))
    }
}

fn all_pass(list: &str) {
    let cases: BTreeMap<String, Case> = toml::from_str(&fs::read_to_string(folder().join(list)).unwrap()).unwrap();
    assert!(!cases.is_empty());
    let describe = |(name, case): (&String, &Case)| {
        let Ran { code, stdout, stderr } = case.failure()?;
        Some(format!("{name}: {}. It exits with {code}:\n{stdout}{stderr}", case.why))
    };
    let failures: Vec<_> = cases.iter().filter_map(describe).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs user namespaces and all seven languages"]
fn what_runs_in_a_terminal_runs_here() {
    all_pass("programs.toml");
}

#[test]
#[ignore = "needs user namespaces, Python and Go"]
fn an_interaction_ends_the_same_whoever_leaves_first() {
    all_pass("interaction.toml");
}

#[test]
#[ignore = "needs user namespaces, g++, Python and PyPy"]
fn a_hand_in_is_taken_for_what_it_is() {
    all_pass("hand-ins.toml");
}

#[test]
#[ignore = "needs user namespaces, g++, make and Python"]
fn a_problems_own_programs_get_an_ordinary_environment() {
    all_pass("checkers.toml");
}

#[test]
#[ignore = "needs user namespaces, Python and PyPy"]
fn a_package_means_what_its_own_tools_take_it_to_mean() {
    all_pass("packages.toml");
}

#[test]
#[ignore = "needs user namespaces, Python and a JDK"]
fn what_is_wrong_still_fails() {
    all_pass("controls.toml");
}
