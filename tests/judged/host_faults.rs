//! What goes wrong with the machine is waited out, and never becomes a verdict or a lost submission.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Resource, Rlimit, Signal, prlimit};

use crate::support::database::postgres_sql;
use crate::support::rigged::{Mishap, become_worker_if_asked};
use crate::support::*;

const SUBMIT: &str = "/api/v1/problems/small/submissions";

#[test]
#[ignore = "needs Python and user namespaces"]
fn a_shortage_of_descriptors_costs_no_attempt_and_loses_no_language() {
    let judge = Judge::sum().setting("max_attempts = 1");
    judge.write("a.py", SUM_PY);
    let mut worker = judge.worker();
    let submit = || judge.ok("submit sum a.py").stdout;
    let mut ids = Vec::new();
    // Each number runs out at another step.
    let open = worker.open_files() as u64;
    let mut limit = Rlimit {
        current: None,
        maximum: Some(1024),
    };
    for spare in 0..24 {
        limit.current = Some(open + spare);
        prlimit(Some(worker.pid()), Resource::Nofile, limit).unwrap();
        ids.push(submit());
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    limit.current = limit.maximum;
    prlimit(Some(worker.pid()), Resource::Nofile, limit).unwrap();
    eventually("all are judged", || judge.count("queue") == 0);
    assert_eq!(judge.count("judgings WHERE verdict = 'accepted'"), ids.len());
    worker.stops_cleanly(Signal::TERM);
    let log = worker.log();
    assert!(
        log.contains("Too many open files") && !log.contains("not installed"),
        "{log}"
    );
}

#[test]
fn a_dead_workers_job_is_taken_over_after_the_clock_has_been_set_back() {
    become_worker_if_asked();
    let judge = Judge::small().setting("lease_ms = 600");
    let id = judge.submit("ada", "22 33 44");
    assert!(!judge.rigged_worker(Mishap::Die, &id).ends().success());
    // To the database, that is the same as every stored time lying an hour ahead.
    judge.sql("UPDATE queue SET held_until = held_until + 3600000");
    judge.sql("UPDATE workers SET alive_until = alive_until + 3600000");
    assert!(judge.spawn(&format!("status {id} --wait")).ends().success());
}

#[test]
fn a_server_acknowledges_nothing_while_its_database_is_away() {
    let judge = Judge::small().on_sqlite();
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    let submit = || ada.upload(SUBMIT, &[("all.txt", b"22 33 44")]);
    submit().is(201);
    for path in ["data", "data/judged.db", "data/judged.db-wal"] {
        fs::rename(judge.path(path), judge.path("aside")).unwrap();
        submit().is(503);
        assert!(!judge.path(path).exists());
        fs::rename(judge.path("aside"), judge.path(path)).unwrap();
        submit().is(201);
    }
    assert_eq!(judge.count("submissions"), 4);
    fs::remove_dir_all(judge.path("data")).unwrap();
    judge.ok("list");
    submit().is(503);
    server.process.logs("deleted, moved or replaced");
}

#[test]
#[ignore = "needs root and setpriv"]
fn doctor_names_a_cache_that_belongs_to_another_user() {
    let judge = Judge::small().on_sqlite();
    fs::copy(BINARY, judge.path("judged")).unwrap();
    fs::create_dir_all(judge.path("data/cache")).unwrap();
    for folder in ["", "data"] {
        fs::set_permissions(judge.path(folder), fs::Permissions::from_mode(0o777)).unwrap();
    }
    let mut doctor = judge.program("setpriv");
    doctor.args("--reuid=nobody --regid=nogroup --clear-groups ./judged doctor".split(' '));
    let ran = Ran::of(&mut doctor, b"")
        .prints("cannot write to data/cache")
        .prints("chown");
    assert_ne!(ran.code, 0);
}

#[test]
#[ignore = "needs root, PostgreSQL, openssl and iproute2"]
fn postgresqls_defaults_for_isolation_and_durability_do_not_matter() {
    let cluster = cluster::Cluster::start(0);
    let url = cluster.local_url("judged");
    for setting in [
        "default_transaction_isolation = 'repeatable read'",
        "synchronous_commit = off",
    ] {
        postgres_sql(&url, &format!("ALTER DATABASE judged SET {setting}")).unwrap();
    }
    let judge = Judge::small().on_postgres(&url);
    judge.write("all.txt", "22 33 44");
    judge.ok("problem publish small");
    judge.sql("ALTER TABLE submissions ADD durability TEXT DEFAULT current_setting('synchronous_commit')");
    let submitters: Vec<_> = (0..12).map(|_| judge.spawn("submit small all.txt")).collect();
    for mut submitter in submitters {
        assert!(submitter.ends().success(), "{}", submitter.log());
    }
    assert_eq!(judge.count("submissions WHERE durability = 'on'"), 12);
}
