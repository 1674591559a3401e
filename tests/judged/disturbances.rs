//! Load, a pause and a kill from outside are never the submitter's verdict. Signals go only to
//! descendants of a judge that the test has started.

use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::process::{Background, parent_of};
use crate::support::*;

/// With only its sample.
fn sum_within(time_ms: u32) -> Judge {
    let judge = Judge::sum();
    judge.write("problems/sum/problem.toml", format!("[limits]\ntime_ms = {time_ms}\n"));
    fs::remove_dir_all(judge.path("problems/sum/data/secret")).unwrap();
    judge
}

#[track_caller]
fn accepts(mut judging: Background) {
    assert!(judging.ends().success(), "{}", judging.log());
}

#[test]
#[ignore = "needs `taskset` and user namespaces"]
fn a_loaded_machine_does_not_cause_a_time_out() {
    let judge = sum_within(300);
    let spin = || {
        let mut command = judge.program("taskset");
        command.args("-c 0 setsid timeout --foreground 120 sh -c".split(' '));
        Background::start(command.arg("while [ -d /proc/$PPID ]; do :; done"))
    };
    let _load: Vec<_> = (0..12).map(|_| spin()).collect();
    for step in [
        "",
        "pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0);",
        "static char noise[1 << 17]; work(0); write(2, noise, sizeof noise);",
    ] {
        let busy = format!(
            "#include <pthread.h>\n#include <time.h>\n#include <unistd.h>
             void *work(void *_) {{ for (clock_t end = clock() + 2000; clock() < end;); return 0; }}
             __attribute__((constructor)) void busy() {{ while (clock() < CLOCKS_PER_SEC / 5) {{ {step} }} }}\n"
        );
        judge.write("a.c", format!("{busy}{SUM_C}"));
        let mut command = judge.program("taskset");
        command.args(["-c", "0", BINARY, "submit", "sum", "a.c", "--wait"]);
        Ran::of(&mut command, b"").exits(0);
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_pause_does_not_cause_a_time_out() {
    // The program may wait for 5 s.
    let judge = sum_within(2000);
    judge.write("a.c", format!("{WAITS_FOR_SIGNAL}{SUM_C}"));
    let judging = judge.spawn("submit sum a.c --wait");
    let program = judging.descendant("waiting", None);
    let signal_all = |signal| {
        for process in judging.descendants() {
            // A helper may have ended since it was listed.
            let _ = kill_process(process, signal);
        }
        judging.signal(signal);
    };
    signal_all(Signal::STOP);
    std::thread::sleep(Duration::from_secs(6));
    signal_all(Signal::CONT);
    std::thread::sleep(Duration::from_millis(100));
    kill_process(program, Signal::USR1).unwrap();
    accepts(judging);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_program_that_is_killed_from_outside_runs_again() {
    let judge = sum_within(600_000);
    judge.write("a.c", format!("{WAITS_FOR_SIGNAL}{SUM_C}"));
    for signal in [Signal::KILL, Signal::TERM] {
        let judging = judge.spawn("submit sum a.c --wait");
        let first = judging.descendant("waiting", None);
        kill_process(first, signal).unwrap();
        kill_process(judging.descendant("waiting", Some(first)), Signal::USR1).unwrap();
        accepts(judging);
    }
    let suicide = "#include <signal.h>\nint main() { raise(SIGKILL); }";
    judge.gives("sum", "a.c", suicide, "run_time_error", "SIGKILL");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_run_whose_init_is_stopped_is_ended_and_made_again() {
    let judge = sum_within(600_000);
    judge.write("a.c", format!("{WAITS_FOR_SIGNAL}{SUM_C}"));
    let judging = judge.spawn("submit sum a.c --wait");
    let first = judging.descendant("waiting", None);
    kill_process(parent_of(&first).unwrap(), Signal::STOP).unwrap();
    let second = judging.descendant("waiting", Some(first));
    eventually("the first run has gone", || parent_of(&first).is_none());
    judging.logs("was silent");
    kill_process(second, Signal::USR1).unwrap();
    accepts(judging);
}

/// A compiler that is at work on a file of this name.
fn compiler_of(judging: &Background, program: &str, file: &str) -> Pid {
    judging.descendant_where("the compiler", |process| {
        let words = fs::read_to_string(format!("/proc/{process}/cmdline")).unwrap_or_default();
        words.contains(&format!("/{program}\0")) && words.contains(file)
    })
}

#[test]
#[ignore = "needs user namespaces and gcc"]
fn a_compiler_that_is_killed_from_outside_runs_again() {
    let judge = sum_within(1000);
    let function = |number| format!("int f{number}(int n) {{ return n > 0 ? f{number}(n / 3) * {number} + 1 : 0; }}\n");
    judge.write("program/main.c", SUM_C);
    judge.write("program/slow.c", (0..600).map(function).collect::<String>());
    let judging = judge.spawn("submit sum program --wait");
    kill_process(compiler_of(&judging, "cc1", "slow.c"), Signal::KILL).unwrap();
    accepts(judging);
}

#[test]
#[ignore = "needs user namespaces and Go"]
fn a_build_survives_the_deletion_of_the_cache() {
    let judge = sum_within(1000);
    judge.write("config.toml", "cache = 'cache'\n");
    let function = |number| format!("func F{number}(n int) {{ fmt.Println(n, {number}) }}\n");
    let functions: String = (0..2000).map(function).collect();
    judge.write("program/slow.go", format!("package main\nimport \"fmt\"\n{functions}"));
    judge.write("program/main.go", SUM_GO);
    let judging = judge.spawn("submit sum program --wait");
    compiler_of(&judging, "compile", "slow.go");
    fs::remove_dir_all(judge.path("cache")).unwrap();
    accepts(judging);
}
