//! A site that format 1 wrote opens whole. `tests/fixtures/format-1/make` made it, and recorded what that release said of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use judged::model::ContentHash;
use serde_json::{Map, Value};

use crate::support::*;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/format-1")
        .join(name)
}

fn recorded(name: &str) -> Map<String, Value> {
    serde_json::from_slice(&std::fs::read(fixture(name)).unwrap()).unwrap()
}

fn old_site() -> Judge {
    let judge = Judge::empty();
    Ran::of(judge.program("cp").arg("-r").arg(fixture("site/.")).arg("."), b"").exits(0);
    match judge.postgres {
        Some(_) => {
            _ = judge.sql(
                &std::fs::read_to_string(fixture("postgres.sql"))
                    .unwrap()
                    .replace("SELECT pg_catalog.set_config('search_path', '', false);", ""),
            )
        }
        None => judge.write("data/judged.db", std::fs::read(fixture("sqlite.db")).unwrap()),
    }
    judge
}

/// A later release may add fields, and must keep all the rest.
#[track_caller]
fn assert_keeps(old: &Value, new: &Value, place: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, old) in old {
                assert_keeps(
                    old,
                    new.get(key).unwrap_or_else(|| panic!("{place} lacks {key}")),
                    &format!("{place}.{key}"),
                );
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_keeps(old, new, place));
        }
        (Value::Number(old), Value::Number(new)) => assert_eq!(old.as_f64(), new.as_f64(), "{place}"),
        _ => assert_eq!(old, new, "{place}"),
    }
}

#[track_caller]
fn assert_reports_are_kept(judge: &Judge) {
    for (line, old) in recorded("reports.json") {
        let mut new = judge.ok(&format!("{line} --json")).json();
        if line == "user list" {
            // Format 1 listed only those who had been given a token.
            new.as_array_mut()
                .unwrap()
                .retain(|user| user["active"] == true || user["revoked"] == true);
        }
        assert_keeps(&old, &new, &line);
    }
}

/// The view's rows as text, in order. Its dates are left out, since each database spells them its own way.
fn rows_of_view(judge: &Judge, view: &str, columns: &[&String]) -> Vec<String> {
    let cell = |column: &&String| match (column.as_str(), &judge.postgres) {
        ("contents", Some(_)) => "convert_from(contents, 'UTF8')".into(),
        ("score", _) => "coalesce(CAST(CAST(score AS INTEGER) AS TEXT), 'null')".into(),
        _ => format!("coalesce(CAST({column} AS TEXT), 'null')"),
    };
    let cells: Vec<String> = columns.iter().map(cell).collect();
    let mut rows = judge.sql(&format!("SELECT {} FROM {view}", cells.join(" || '|' || ")));
    rows.sort();
    rows
}

#[test]
fn released_migrations_are_never_edited() {
    let scripts = [
        include_str!("../../migrations/0001_tables.sql"),
        include_str!("../../migrations/0001_sqlite.sql"),
        include_str!("../../migrations/0001_postgres.sql"),
    ];
    assert_eq!(
        ContentHash::of(scripts.concat().as_bytes()).to_string(),
        "9cdd82874628b5df607ba98bf7402b198fa513e47e8697b294cb4166cc16bf43"
    );
}

#[test]
fn every_report_and_view_says_what_it_said() {
    let judge = old_site();
    assert_reports_are_kept(&judge);
    for (view, old) in recorded("views.json") {
        let old = old.as_array().unwrap();
        let columns = old[0].as_object().unwrap().keys();
        let columns: Vec<_> = columns
            .filter(|column| !["submitted", "judged"].contains(&column.as_str()))
            .collect();
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let spell = |row: &Value| {
            columns
                .iter()
                .map(|&column| text(&row[column]))
                .collect::<Vec<_>>()
                .join("|")
        };
        let mut expected: Vec<_> = old.iter().map(spell).collect();
        expected.sort();
        assert_eq!(rows_of_view(&judge, &view, &columns), expected, "{view}");
    }
}

#[test]
fn a_score_of_format_1_knows_what_it_is_out_of() {
    let judge = old_site();
    for line in ["scores scored --user bob", "list --problem scored --user bob"] {
        assert_eq!(judge.json(line)[0]["max_score"], 100.0, "{line}");
    }
}

#[test]
fn tokens_and_queued_work_go_on_and_nobody_is_rejudged() {
    let judge = old_site();
    let before = [judge.count("judgings") + judge.count("queue"), judge.count("revisions")];
    judge.ok("worker --drain");
    assert_eq!([judge.count("judgings"), judge.count("revisions")], before);
    assert_eq!(judge.json("list")[0]["verdict"], "accepted");

    let server = judge.serve("");
    let client = |user| server.client(judge.read(&format!("{user}.token")).trim());
    client("mallory").get("/").is(401);
    client("ada").get("/users").is(403);
    assert_eq!(
        client("ada").get("/api/v1/submissions").json()["submissions"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    client("grace")
        .upload("/api/v1/problems/small/tests", &[("a.in", b"2 3\nY@M\n###\n")])
        .is(201);
    assert_eq!(
        client("ada").judged("small", "all.txt", "22 33 44 55 22")["verdict"],
        "accepted"
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn a_rejudge_after_the_upgrade_gives_the_same_marks() {
    let judge = old_site();
    judge.ok("worker --drain");
    let marks = || judge.ok("scores --csv").stdout;
    let before = marks();
    for problem in ["small", "scored", "derived"] {
        judge.ok(&format!("rejudge --problem {problem}"));
    }
    judge.ok("worker --drain");
    assert_eq!(marks(), before);
}

#[test]
fn an_upgrade_that_fails_or_is_killed_loses_nothing() {
    let judge = old_site();
    let format = || judge.count("_sqlx_migrations");
    // The migration gets far before it finds this name taken.
    judge.sql("CREATE TABLE candidates (obstacle BIGINT)");
    judge.run("list").exits(3);
    assert_eq!((format(), judge.count("submissions WHERE user_name = 'ada'")), (1, 4));
    judge.sql("DROP TABLE candidates");

    let mut delay = Duration::from_micros(500);
    while format() == 1 {
        let upgrade = judge.spawn("list");
        std::thread::sleep(delay);
        drop(upgrade);
        delay = delay.mul_f32(1.2);
    }
    assert_reports_are_kept(&judge);
}

#[test]
fn an_upgraded_site_offers_every_problem_in_practice_with_the_same_marks() {
    let judge = old_site();
    let in_force = judge.json("problem list");
    assert_eq!(
        judge.json("round show practice")["problems"],
        serde_json::json!(column(&in_force, "name"))
    );
    let board = judge.json("scores --round practice");
    let students: Vec<_> = column(&board, "user");
    let standings = judge.json("scores");
    let standings: Vec<_> = standings
        .as_array()
        .unwrap()
        .iter()
        .filter(|standing| students.contains(&standing["user"].as_str().unwrap()))
        .collect();
    assert!(standings.len() > 2);
    for standing in standings
        .into_iter()
        .filter(|standing| column(&in_force, "name").contains(&standing["problem"].as_str().unwrap()))
    {
        let row = course::row_of(&board, standing["user"].as_str().unwrap());
        let points = row["problems"][standing["problem"].as_str().unwrap()]["points"]
            .as_f64()
            .unwrap();
        assert!(
            (points - standing["score"].as_f64().unwrap_or(0.0)).abs() < 1e-4,
            "{standing}"
        );
    }
}
