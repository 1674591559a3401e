//! A judge in a temporary folder, driven as a user would drive it.

pub mod archives;
pub mod browser;
pub mod cluster;
pub mod contest;
pub mod course;
pub mod database;
pub mod http;
pub mod pictures;
pub mod process;
pub mod rigged;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_judged");
pub const ACCEPTED: &str = "problems/hdu2612/submissions/accepted/answers";

/// Maps, and their answers in the names.
pub const MAP_22: &str = "2 2\nY@\n.M\n";
pub const MAP_33: &str = "2 3\nYM@\n...\n";
pub const MAP_44: &str = "2 4\nY..@\n...M\n";
pub const MAP_55: &str = "2 3\nY.@\nM..\n";

pub struct Judge {
    folder: tempfile::TempDir,
    /// The database's URL, unless that is SQLite.
    pub postgres: Option<String>,
    _scratch: Option<database::Scratch>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command may rightly stop before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

impl Judge {
    pub fn empty() -> Self {
        let (folder, scratch) = (
            tempfile::Builder::new().prefix("judged 测试 ").tempdir().unwrap(),
            database::Scratch::if_asked(),
        );
        Self {
            folder,
            postgres: scratch.as_ref().map(database::Scratch::url),
            _scratch: scratch,
        }
    }

    /// As `judged init` leaves it.
    pub fn bundled() -> Self {
        let judge = Self::empty();
        judge.ok("init");
        judge
    }

    /// With a problem `small`, whose tests sample/01, secret/02-b and secret/03-c have the answers 22, 33 and 44.
    pub fn small() -> Self {
        let judge = Self::empty();
        judge.write("config.toml", "[worker]\nretry_ms = 10\n");
        judge.write(
            "problems/small/problem.toml",
            "reference = \"hdu2612\"\naccepts = [\"answers\"]\n",
        );
        for (name, map) in [("sample/01", MAP_22), ("secret/02-b", MAP_33), ("secret/03-c", MAP_44)] {
            judge.write(&format!("problems/small/data/{name}.in"), map);
        }
        judge
    }

    /// Adds a line to the `[worker]` settings.
    pub fn setting(self, line: &str) -> Self {
        self.write("config.toml", format!("{}{line}\n", self.read("config.toml")));
        self
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Any program, to be run in the judge's folder.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("USER", "tester");
        for variable in ["JUDGED_CONFIG", "JUDGED_DATABASE", "CLICOLOR_FORCE"] {
            command.env_remove(variable);
        }
        if self.path(course::CLOCK).exists() {
            command.env("JUDGED_TEST_CLOCK", self.path(course::CLOCK));
        }
        command.envs(self.postgres.iter().map(|url| ("JUDGED_DATABASE", url)));
        command
    }

    /// `judged` with the words of `line`, in which `␣` is a space within a word.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(line.split_whitespace().map(|word| word.replace('␣', " ")));
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.pipe("", line)
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Ran {
        Ran::of(&mut self.command(line), input.as_ref())
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.run(line).exits(0)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).json()
    }

    /// Enqueues a source file, and returns the id.
    #[track_caller]
    pub fn enqueue(&self, problem: &str, user: &str, source: &str) -> String {
        self.write("enqueued.c", source);
        self.ok(&format!("submit {problem} enqueued.c --user {user}"))
            .stdout
            .trim()
            .into()
    }

    /// Enqueues one file of answers to `small`, and returns the id.
    #[track_caller]
    pub fn submit(&self, user: &str, answers: &str) -> String {
        self.pipe(answers, &format!("submit small - --user {user}"))
            .exits(0)
            .stdout
            .trim()
            .into()
    }

    /// The submission once the queue has been worked.
    #[track_caller]
    pub fn judged(&self, id: &str) -> Value {
        self.json(&format!("status {id} --wait --history"))
    }

    /// Asserts that a command is refused with a message, and enqueues nothing.
    #[track_caller]
    pub fn refuses(&self, line: &str, message: &str) -> Ran {
        let before = self.json("list --all").as_array().unwrap().len();
        let ran = self.run(line).exits(2).says(message);
        assert_eq!(self.json("list --all").as_array().unwrap().len(), before);
        ran
    }
}

/// One field of each element of an array.
#[track_caller]
pub fn column<'a>(array: &'a Value, field: &str) -> Vec<&'a str> {
    array
        .as_array()
        .unwrap()
        .iter()
        .map(|element| element[field].as_str().unwrap_or("null"))
        .collect()
}

/// Waits for something that another process does. The deadline only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(
            started.elapsed() < Duration::from_secs(90),
            "waited in vain until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// The same text as different editors and shells save it.
pub fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let crlf = text.replace('\n', "\r\n");
    let texts = [
        text.replace('\n', " \t\n"),
        text.replace('\n', "\n\n"),
        text.trim_end().into(),
        format!("\u{feff}{crlf}"),
    ];
    texts
        .into_iter()
        .map(Vec::from)
        .chain([utf16(&crlf), crlf.into()])
        .collect()
}

/// Prints its input, but 0 for inputs from `from` on.
pub fn echo_below(from: u32) -> String {
    format!("#include <stdio.h>\nint main() {{ int n; scanf(\"%d\", &n); printf(\"%d\\n\", n < {from} ? n : 0); }}")
}

/// Reads two numbers and prints their sum.
pub const SUM_C: &str =
    "#include <stdio.h>\nint main() { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\\n\", a + b); }";
pub const SUM_PY: &str = "print(sum(map(int, input().split())))";
pub const SUM_JAVA: &str = "class A { public static void main(String[] x) { var in = new java.util.Scanner(System.in); System.out.println(in.nextInt() + in.nextInt()); } }";
pub const SUM_GO: &str =
    "package main\nimport \"fmt\"\nfunc main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(a + b) }";

/// A program that starts with this takes the name `waiting`, and goes on once it gets SIGUSR1.
pub const WAITS_FOR_SIGNAL: &str = "#include <signal.h>\n#include <sys/prctl.h>
    __attribute__((constructor)) void wait_for_signal() {
        sigset_t set; int got; sigemptyset(&set); sigaddset(&set, SIGUSR1); sigprocmask(SIG_BLOCK, &set, 0);
        prctl(PR_SET_NAME, \"waiting\"); sigwait(&set, &got);
    }\n";

impl Judge {
    /// With no problems yet. Compilers' caches are shared between tests, or each would build them again.
    pub fn for_programs() -> Self {
        let judge = Self::empty();
        judge.write(
            "config.toml",
            format!(
                "cache = '{}/cache'\n[worker]\nretry_ms = 10\n",
                env!("CARGO_TARGET_TMPDIR")
            ),
        );
        judge
    }

    /// With a problem `sum` for programs, whose tests are `1 2` and `30 40`.
    pub fn sum() -> Self {
        let judge = Self::for_programs();
        judge.write(
            "problems/sum/problem.toml",
            "[limits]\ntime_ms = 1000\nmemory_mib = 64\noutput_mib = 1\n",
        );
        judge.write_all(
            "problems/sum/data",
            &[
                ("sample/1.in", "1 2\n"),
                ("sample/1.ans", "3\n"),
                ("secret/2.in", "30 40\n"),
                ("secret/2.ans", "70\n"),
            ],
        );
        judge
    }

    /// With a scored problem `echo` for answers and programs, whose tests share 100 points. Each has its number as input and answer.
    pub fn echo(tests: &[u32]) -> Self {
        let judge = Self::for_programs();
        judge.write(
            "problems/echo/problem.yaml",
            "problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 1}\n",
        );
        judge.write("problems/echo/problem.toml", "accepts = ['answers', 'programs']\n");
        tests.iter().for_each(|&number| judge.write_echo_test(number, number));
        judge
    }

    pub fn write_echo_test(&self, number: u32, value: u32) {
        for extension in ["in", "ans"] {
            self.write(
                &format!("problems/echo/data/secret/{number:02}.{extension}"),
                format!("{value}\n"),
            );
        }
    }

    /// Hands in a file for each test's number, and returns the id.
    #[track_caller]
    pub fn hand_in(&self, problem: &str, user: &str, answers: &[(u32, u32)]) -> String {
        let folder = format!("hand-in-{}", fastrand::u64(..));
        for (number, answer) in answers {
            self.write(&format!("{folder}/{number:02}.out"), answer.to_string());
        }
        self.ok(&format!("submit {problem} {folder} --user {user}"))
            .stdout
            .trim()
            .into()
    }

    pub fn write_all(&self, folder: &str, files: &[(&str, &str)]) {
        files
            .iter()
            .for_each(|(name, text)| self.write(&format!("{folder}/{name}"), text));
    }

    /// Submits a source file and waits.
    #[track_caller]
    pub fn grade(&self, problem: &str, file: &str, source: impl AsRef<[u8]>) -> Value {
        self.write(file, source);
        self.json(&format!("submit {problem} {file} --wait"))
    }

    /// Also asserts the verdict, and that the submission's JSON holds `words`.
    #[track_caller]
    pub fn gives(&self, problem: &str, file: &str, source: impl AsRef<[u8]>, verdict: &str, words: &str) -> Value {
        let submission = self.grade(problem, file, &source);
        let source = String::from_utf8_lossy(source.as_ref());
        assert!(
            submission["verdict"] == verdict && submission.to_string().contains(words),
            "{source}\nwanted {verdict} and {words:?}: {submission:#}"
        );
        submission
    }
}
