//! Programs get the right verdict.

use rustix::process::Signal;

use crate::support::*;

/// The bodies of: a right program, a wrong one, a broken one, a spinner, a sleeper, a hog, a
/// flood, one that exits with 3, and a right one that recurses deeply.
fn every_verdict(file: &str, wrap: fn(&str) -> String, bodies: [&str; 9]) {
    let judge = Judge::sum();
    let outcomes = [
        ("accepted", ""),
        ("wrong_answer", "expected 3, got 0"),
        ("compile_error", "rror"),
        ("time_limit_exceeded", "ran out of time"),
        ("time_limit_exceeded", "slept"),
        ("memory_limit_exceeded", "memory"),
        ("output_limit_exceeded", "too much"),
        ("run_time_error", "exit code 3"),
        ("accepted", ""),
    ];
    for (body, (verdict, words)) in bodies.into_iter().zip(outcomes) {
        let submission = judge.gives("sum", file, wrap(body), verdict, "");
        let mut messages = column(&submission["tests"], "message");
        messages.extend(submission["message"].as_str());
        assert!(
            messages.iter().any(|message| message.contains(words)),
            "no {words:?} in {messages:?}"
        );
        assert_eq!(submission["tests"][0]["cpu_us"].is_u64(), verdict != "compile_error");
    }
}

fn cpp(body: &str) -> String {
    let deep = "long deep(long n) { volatile long kept[8] = {n}; return n ? deep(n - 1) + kept[0] - n : 0; }";
    format!(
        "#include <bits/stdc++.h>\n#include <unistd.h>\nusing namespace std;\n{deep}\nint main() {{ long a, b; cin >> a >> b; {body} }}"
    )
}

#[test]
#[ignore = "needs user namespaces and g++"]
fn cpp_gets_every_verdict() {
    every_verdict(
        "a.cpp",
        cpp,
        [
            "cout << a + b;",
            "cout << 0;",
            "nonsense",
            "for (volatile int i;;) i = 0;",
            "sleep(100);",
            "vector<string> all; for (;;) all.emplace_back(1000, 'x');",
            "for (;;) cout << string(1000, 'x');",
            "return 3;",
            "cout << a + b + deep(450000);",
        ],
    );
    let judge = Judge::sum();
    for (body, verdict, words) in [
        ("abort();", "run_time_error", "SIGABRT"),
        ("*(volatile int *)8 = 0;", "run_time_error", "SIGSEGV"),
        ("cout << deep(-1);", "memory_limit_exceeded", ""),
        ("cout << vector<char>(1L << 46)[a];", "memory_limit_exceeded", ""),
        ("thread([&] { cout << a + b; }).join();", "accepted", ""),
        (
            "for (int i = 0; i < 3000; i++) cerr << string(1000, 'x'); cout << a + b;",
            "accepted",
            "",
        ),
    ] {
        judge.gives("sum", "a.cpp", cpp(body), verdict, words);
    }
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn python_gets_every_verdict() {
    every_verdict(
        "random.py",
        |body| format!("import random, sys, time\nrandom.seed(1)\na, b = map(int, input().split())\n{body}"),
        [
            "print(a + b)",
            "print(0)",
            "def",
            "while True: pass",
            "time.sleep(100)",
            "all = [b'x' * (10**6 + i) for i in range(10**4)]",
            "while True: print('x' * 1000)",
            "sys.exit(3)",
            "sys.setrecursionlimit(10**6)\ndeep = lambda n: n and deep(n - 1)\nprint(a + b + deep(100000))",
        ],
    );
    Judge::sum().gives("sum", "a.py", "print(1 / 0)", "run_time_error", "ZeroDivisionError");
}

#[test]
#[ignore = "needs user namespaces and a JDK"]
fn java_gets_every_verdict_under_any_class_name() {
    let wrap = |body: &str| {
        format!(
        "package hw; public class Any {{ static long deep(long n) {{ return n == 0 ? 0 : deep(n - 1); }}
         public static void main(String[] x) throws Exception {{ var in = new java.util.Scanner(System.in); long a = in.nextLong(), b = in.nextLong(); {body} }} }}"
    )
    };
    every_verdict(
        "homework.java",
        wrap,
        [
            "System.out.println(a + b);",
            "System.out.println(0);",
            "nonsense",
            "while (true);",
            "Thread.sleep(100000);",
            "System.out.println(new long[100000000].length);",
            "while (true) System.out.println(\"x\".repeat(9999));",
            "System.exit(3);",
            "System.out.println(a + b + deep(300000));",
        ],
    );
}

#[test]
#[ignore = "needs user namespaces and all seven languages"]
fn the_bundled_problems_pass_their_own_check() {
    let judge = Judge::sum();
    judge.ok("init");
    assert!(
        column(&judge.ok("doctor --json").json(), "health")
            .iter()
            .all(|&health| health != "failed")
    );
    for (problem, examples) in [("hdu2612", 17), ("coins", 4), ("tour", 3)] {
        let check = judge.ok(&format!("problem check {problem} --json")).json();
        assert_eq!(
            (
                check["submissions"].as_array().unwrap().len(),
                check["not_run"].as_array().unwrap().len()
            ),
            (examples, 0),
            "{check:#}"
        );
    }
}

#[test]
#[ignore = "needs user namespaces, Python, a JDK and Go"]
fn source_compiles_however_it_was_saved() {
    let judge = Judge::sum();
    for (file, comment, source) in [
        ("a.c", "//", SUM_C),
        ("a.py", "#", SUM_PY),
        ("a.java", "//", SUM_JAVA),
        ("a_test.go", "//", SUM_GO),
        (
            "A.RS",
            "//",
            "fn main() { println!(\"{}\", std::io::read_to_string(std::io::stdin()).unwrap().split_whitespace().map(|n| n.parse::<i64>().unwrap()).sum::<i64>()); }",
        ),
    ] {
        let crlf = source.replace('\n', "\r\n");
        judge.gives("sum", file, format!("\u{feff}{crlf}"), "accepted", "");
        judge.gives(
            "sum",
            file,
            [comment.as_bytes(), b" \xc7\xf3\xba\xcd\r\n", crlf.as_bytes()].concat(),
            "accepted",
            "",
        );
    }
    judge.pipe(utf16(SUM_C), "submit sum - --language C --wait").exits(0);
    judge.refuses("submit sum - --language cobol", "no language");
    judge.write("huge.c", " ".repeat(300_000));
    judge.refuses("submit sum huge.c", "limit is 256 KiB");
}

#[test]
#[ignore = "needs user namespaces"]
fn judging_stops_at_the_first_failure_and_bounds_the_compilers_output() {
    let judge = Judge::sum();
    judge.write(
        "problems/sum/data/sample/1.in",
        format!("1 2\n{}", " ".repeat(3_000_000)),
    );
    let unread = judge.gives(
        "sum",
        "a.c",
        "int puts(const char *); int main() { puts(\"70\"); }",
        "wrong_answer",
        "",
    );
    assert_eq!(column(&unread["tests"], "verdict"), ["wrong_answer", "skipped"]);
    let noisy = judge.gives("sum", "a.c", "#error no\n".repeat(5000), "compile_error", "[...]");
    assert!(noisy["message"].as_str().unwrap().len() < 10_000);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_change_runs_stored_programs_only_where_it_matters() {
    let judge = Judge::sum();
    let first = judge.gives(
        "sum",
        "a.c",
        SUM_C.replace("long", "int").replace("%ld", "%d"),
        "accepted",
        "",
    );
    let id = first["id"].as_str().unwrap();
    judge.write_all("new", &[("3.in", "2000000000 2000000000"), ("3.ans", "4000000000")]);
    assert_eq!(
        judge.json("test add sum new --dry-run")["effects"][0]["verdict_after"],
        "wrong_answer"
    );
    judge.ok("test add sum new");
    let second = judge.judged(id);
    assert_eq!(
        (&second["verdict"], &second["outdated"]),
        (&"wrong_answer".into(), &false.into())
    );
    assert_eq!(
        second["tests"].as_array().unwrap()[..2],
        first["tests"].as_array().unwrap()[..]
    );

    judge.ok("test remove sum 3");
    judge.write(
        "problems/sum/problem.toml",
        "[limits]\ntime_ms = 900\nmemory_mib = 64\noutput_mib = 1\n",
    );
    assert_eq!(judge.judged(id)["tests"], first["tests"]);
    judge.ok(&format!("rejudge {id}"));
    assert_ne!(judge.judged(id)["tests"], first["tests"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_program_waits_for_a_worker_that_has_its_language() {
    let judge = Judge::sum().setting("lease_ms = 1000");
    let config = judge.read("config.toml");
    judge.write(
        "absent.toml",
        format!("{config}[languages.c]\ntools = ['no-such-cc']\n"),
    );
    judge.write(
        "broken.toml",
        format!("{config}[languages.c]\ncompile = ['{{tool}}', '--no-such-flag']\n"),
    );
    judge.write("a.c", SUM_C);
    for (config, cause) in [
        ("absent.toml", "no-such-cc is not installed"),
        ("broken.toml", "cannot compile a trivial program"),
    ] {
        let waiting = judge
            .run(&format!("--config {config} submit sum a.c --wait --json"))
            .exits(3)
            .says(cause)
            .json();
        let id = waiting["id"].as_str().unwrap();
        judge.ok(&format!("--config {config} worker --drain"));
        let _unable = judge.spawn(&format!("--config {config} worker"));
        eventually("status gives the cause", || {
            judge.ok(&format!("status {id}")).stdout.contains(cause)
        });
        assert_eq!(column(&judge.judged(id)["history"], "verdict"), ["accepted"]);
    }
    judge.run("--config broken.toml doctor").exits(3).prints("Cure for c");
}

#[test]
#[ignore = "needs `unshare` and user namespaces"]
fn without_a_sandbox_programs_wait_and_answer_files_are_graded() {
    let judge = Judge::bundled();
    let without = |line: &str| {
        let script = format!("echo 0 > /proc/sys/user/max_user_namespaces && exec \"$0\" {line}");
        Ran::of(judge.program("unshare").args(["-Ur", "sh", "-c", &script, BINARY]), b"")
    };
    without("submit hdu2612 problems/hdu2612/submissions/accepted/two-bfs.c --wait")
        .exits(3)
        .says("user namespace")
        .prints("queued");
    without(&format!("submit hdu2612 {ACCEPTED} --wait")).exits(0);
    without("doctor").exits(3).prints("Cure for sandbox");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_language_can_be_added_in_the_config() {
    let judge =
        Judge::sum().setting("[languages.shell]\nextensions = ['sh']\ntools = ['sh']\nrun = ['{tool}', '{main}']");
    judge.gives("sum", "a.sh", "read a b; echo $((a + b))", "accepted", "shell");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_long_program_holds_up_no_answers_and_is_released_on_a_signal() {
    let judge = Judge::sum().setting("slots = 1");
    judge.write(
        "problems/sum/problem.toml",
        "accepts = ['programs', 'answers']\n[limits]\ntime_ms = 600000\n",
    );
    judge.write("a.c", "int pause(void); int main() { pause(); }");
    let mut worker = judge.worker();
    judge.ok("submit sum a.c");
    eventually("it runs", || judge.json("queue")["running"] == 1);
    judge.pipe("3 70", "submit sum - --wait").exits(0);
    worker.stops_cleanly(Signal::TERM);
    assert_eq!(judge.count("queue WHERE attempts = 0 AND held_until IS NULL"), 1);
}
