//! Backups, logs, other releases, full disks, and the database as `sqlite3` shows it.

use std::fs;

use rustix::process::Signal;

use crate::support::process::Background;
use crate::support::*;

#[test]
fn queue_shows_depth_wait_workers_and_throughput() {
    let judge = Judge::small();
    judge.flood("ada", "22", 37);
    let queue = judge.json("queue");
    assert_eq!(
        [&queue["queued"], &queue["running"], &queue["judged_last_minute"]],
        [37, 0, 0]
    );
    assert!(queue["oldest_wait_us"].as_u64() > Some(0));
    let _worker = judge.worker();
    eventually("all are judged", || judge.json("queue")["judged_last_minute"] == 37);
    judge.ok("queue").prints("1 alive");
    assert_eq!(judge.pipe("22", "submit small -").stderr, "");
    judge.ok("worker --drain");
    for old in [1, 2, 19, 37, 38] {
        judge.sql(&format!("UPDATE judgings SET judged_at = 0 WHERE id <= {old}"));
        assert_eq!(judge.json("queue")["judged_last_minute"], 38 - old);
    }
}

#[test]
fn json_logs_carry_the_submissions_id() {
    let judge = Judge::small();
    let id = judge.submit("ada", "22 33 44");
    let log = judge.ok("worker --drain --log-format json").stderr;
    let lines: Vec<serde_json::Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines
            .iter()
            .any(|line| line["submission"] == id && line["verdict"] == "accepted"),
        "{log}"
    );
}

#[test]
fn a_backup_taken_under_load_restores_to_a_working_judge() {
    let judge = Judge::small().on_sqlite().setting("lease_ms = 600\nslots = 1");
    let mut worker = judge.worker();
    let restored = Judge::empty().on_sqlite();
    let mut submitted = 0;
    eventually("a backup holds both verdicts and claimed work", || {
        // Padding makes these go one at a time.
        submitted += judge
            .flood("ada", &format!("22 33 44{}", " ".repeat(40_000)), 300)
            .len();
        let _ = fs::remove_file(judge.path("copy.db"));
        judge.ok("backup copy.db");
        restored.write("data/judged.db", fs::read(judge.path("copy.db")).unwrap());
        restored.count("judgings") > 0 && restored.count("queue WHERE token IS NOT NULL") > 0
    });
    judge.refuses("backup copy.db", "overwrites nothing");
    judge.refuses("backup nowhere/copy.db", "folder does not exist");
    worker.stops_cleanly(Signal::TERM);

    assert_eq!(restored.count("queue") + restored.count("judgings"), submitted);
    restored.ok("worker --drain");
    assert_eq!(restored.count("judgings WHERE verdict = 'accepted'"), submitted);
    restored.pipe("22 33 44", "submit small - --wait").exits(0);
    assert_eq!(
        [
            restored.sql("PRAGMA integrity_check"),
            restored.sql("PRAGMA journal_mode")
        ],
        [["ok"], ["wal"]]
    );
}

#[test]
fn a_database_from_a_newer_release_or_another_program_is_refused_untouched() {
    let judge = Judge::small().on_sqlite();
    judge.submit("ada", "22");
    for (statement, message) in [
        (
            "UPDATE _sqlx_migrations SET version = 99 WHERE version = 1",
            "newer release",
        ),
        (
            "UPDATE _sqlx_migrations SET version = version % 98, description = 'create orders'",
            "other program",
        ),
        ("PRAGMA journal_mode = DELETE", "other program"),
        ("DROP TABLE _sqlx_migrations", "other program"),
    ] {
        judge.sql(statement);
        let before = fs::read(judge.path("data/judged.db")).unwrap();
        for line in ["list", "worker --drain", "submit small -"] {
            judge.run(line).exits(3).says(message);
        }
        assert!(fs::read(judge.path("data/judged.db")).unwrap() == before);
    }
}

#[test]
#[ignore = "needs `unshare` and user namespaces, to make a small disk"]
fn on_a_full_disk_submit_fails_clearly_and_the_worker_resumes_when_there_is_room() {
    let judge = Judge::small().on_sqlite().setting("lease_ms = 600\nmax_attempts = 1");
    fs::create_dir(judge.path("data")).unwrap();
    let script = "mount -t tmpfs -o size=8m tmpfs data && echo mounted && exec cat";
    let holder = Background::start(judge.program("unshare").args(["-Urm", "sh", "-c", script]));
    holder.logs("mounted");
    let inside = |line: &str| {
        let mut command = judge.program("nsenter");
        command.args([
            "-U",
            "-m",
            "-w",
            "--preserve-credentials",
            "-t",
            &holder.child.id().to_string(),
            "sh",
            "-c",
        ]);
        command.arg(format!("exec {line}")).env("J", BINARY);
        command
    };
    let run = |line: &str| Ran::of(&mut inside(line), b"22 33 44");

    run("\"$J\" submit small - --wait").exits(0);
    let mut worker = Background::start(&mut inside("\"$J\" worker"));
    worker.logs("in force");
    eventually("the worker is listed", || {
        run("\"$J\" queue").stdout.contains("1 alive")
    });
    let id = run("\"$J\" submit small -").exits(0).stdout;
    run("cp /dev/zero data/filler").says("No space");
    let mut accepted = 2;
    let refused = loop {
        match run("\"$J\" submit small -") {
            ran if ran.code == 0 => accepted += 1,
            ran => break ran,
        }
    };
    assert_eq!(refused.exits(3).says("disk that holds the database is full").stdout, "");
    worker.logs("is full");

    run("rm data/filler").exits(0);
    run("\"$J\" submit small -").exits(0);
    worker.logs(id.trim());
    eventually("the worker has judged them all", || {
        worker.log().matches("verdict=accepted").count() == accepted
    });
    worker.stops_cleanly(Signal::TERM);
}

#[test]
#[ignore = "needs the sqlite3 program"]
fn the_views_answer_questions_in_sqlite3() {
    let judge = Judge::small().on_sqlite();
    judge.write("mine/1.out", "22\n");
    judge.write("mine/3.out", "45\n");
    judge.run("submit small mine --user ada --wait").exits(1);
    let ask = |query: &str| {
        Ran::of(judge.program("sqlite3").args(["data/judged.db", query]), b"")
            .exits(0)
            .stdout
    };
    assert_eq!(
        ask("SELECT user_name, verdict, score FROM verdicts"),
        "ada|wrong_answer|33.3\n"
    );
    assert_eq!(
        ask("SELECT test, verdict, reference_us > 0, compare_us > 0, message FROM test_results"),
        "sample/01|accepted|1|1|\nsecret/02-b|missing|1||\nsecret/03-c|wrong_answer|1|1|line 1: expected 44, got 45\n"
    );
    assert_eq!(
        ask("SELECT name, test, contents FROM files"),
        "mine/1.out|sample/01|22\n\nmine/3.out|secret/03-c|45\n\n"
    );
}
