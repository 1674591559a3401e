//! What one hand-in, and one user, may take of the disk.

use std::fs;
use std::io::Write;

use crate::support::*;

const SUBMIT: &str = "/api/v1/problems/small/submissions";
const MIB: usize = 1 << 20;

fn with_limit_of_one_mib() -> Judge {
    let judge = Judge::small();
    let manifest = "problems/small/problem.toml";
    judge.write(manifest, judge.read(manifest) + "[limits]\noutput_mib = 1\n");
    judge
}

fn stored_bytes(judge: &Judge) -> usize {
    judge.sql("SELECT sum(length(contents)) FROM hand_ins")[0]
        .parse()
        .unwrap()
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes[1..]);
    bytes
}

#[test]
fn an_answer_past_the_output_limit_is_judged_so_and_not_stored_whole() {
    let judge = with_limit_of_one_mib();
    let huge = noise(2 * MIB);
    let files: [(&str, &[u8]); 3] = [("1.out", b"22"), ("2.out", &huge), ("3", &huge)];
    files
        .iter()
        .for_each(|(name, bytes)| judge.write(&format!("mine/{name}"), bytes));
    judge.write("mine.zip", archives::zip(&files));
    judge.write("mine.tar.gz", archives::tar_gz(&files));
    for path in ["mine", "mine.zip", "mine.tar.gz"] {
        let ran = judge.run(&format!("submit small {path} --wait --json")).exits(1);
        let submission = ran.says("only its start is kept").json();
        assert_eq!(submission["verdict"], "output_limit_exceeded");
        assert_eq!(submission["score"], 33.3);
        assert_eq!(
            column(&submission["tests"], "verdict"),
            ["accepted", "output_limit_exceeded", "output_limit_exceeded"]
        );
    }
    let for_all = judge.pipe(&huge, "submit small - --wait --json").json();
    assert_eq!(column(&for_all["tests"], "verdict"), ["output_limit_exceeded"; 3]);
    assert!(stored_bytes(&judge) < MIB / 2);
    judge.write("2.out", "\r".repeat(2 * MIB));
    judge.run("submit small 2.out --wait").prints("output_limit_exceeded");

    // What was cut off cannot be judged under a higher limit.
    judge.write(
        "problems/small/problem.toml",
        "reference = 'hdu2612'\naccepts = ['answers']",
    );
    judge.ok("rejudge --problem small");
    judge.ok("worker --drain");
    assert_eq!(judge.count("judgings WHERE verdict = 'output_limit_exceeded'"), 10);
}

#[test]
fn an_answer_at_the_limit_passes_however_it_is_saved() {
    let judge = with_limit_of_one_mib();
    let answer = format!("22{}", "\n".repeat(MIB - 2));
    for (extra, verdict) in [("", "accepted"), ("\n", "output_limit_exceeded")] {
        let text = answer.clone() + extra;
        let crlf = text.replace('\n', "\r\n");
        for bytes in [utf16(&crlf), crlf.into(), text.into()] {
            assert_eq!(judge.grade("small", "1.out", bytes)["tests"][0]["verdict"], verdict);
        }
    }
}

#[test]
fn an_oversize_answer_costs_only_its_own_points_in_a_scored_problem() {
    let judge = Judge::echo(&[1, 2]);
    judge.write(
        "problems/echo/problem.toml",
        "accepts = ['answers']\n[limits]\noutput_mib = 1",
    );
    judge.write("mine/01.out", "1");
    judge.write("mine/02.out", format!("2{}", " ".repeat(MIB)));
    let submission = judge.json("submit echo mine --wait");
    assert_eq!(
        column(&submission["tests"], "verdict"),
        ["accepted", "output_limit_exceeded"]
    );
    assert_eq!(submission["score"], 50.0);
}

#[test]
fn a_limit_with_no_room_for_the_right_answer_is_the_problems_fault() {
    let judge = Judge::empty();
    let answer = "7\n".repeat(MIB);
    judge.write(
        "problems/big/problem.toml",
        "accepts = ['answers']\n[limits]\noutput_mib = 1",
    );
    judge.write_all("problems/big/data/secret", &[("1.in", "1"), ("1.ans", &answer)]);
    judge.ok("problem check big").prints("raise `limits.output_mib`");
    judge.gives("big", "1.out", &answer, "judge_error", "no room for the right answers");
}

#[test]
fn a_large_hand_in_is_stored_compressed_and_comes_back_whole() {
    let judge = Judge::small();
    let padded = format!("33{}", " \n".repeat(2 * MIB));
    judge.write_all("mine", &[("1.out", "22"), ("2.out", &padded), ("3.out", "44")]);
    let id = judge.ok("submit small mine").stdout;
    assert_eq!(judge.judged(&id)["verdict"], "accepted");
    assert!(stored_bytes(&judge) < MIB / 8);
    assert_eq!(judge.count("files WHERE contents IS NULL"), 3);
    judge
        .ok("test remove small 3 --dry-run")
        .prints("0 verdicts would change");
    judge.ok(&format!("rejudge {id}"));
    assert_eq!(judge.count("queue WHERE lane = 1"), 1, "it is still a large one");
    assert_eq!(column(&judge.judged(&id)["history"], "verdict"), ["accepted"; 2]);

    judge.ok(&format!("export {id} --out copy")).prints("copy/3.out");
    assert!(judge.read("copy/2.out") == padded);
    judge.refuses(&format!("export {id} --out copy"), "overwrites nothing");
}

#[test]
fn the_page_of_an_oversize_answer_tells_its_author_the_limit() {
    let judge = with_limit_of_one_mib();
    let server = judge.serve("");
    let ada = server.client(&judge.token("ada"));
    let submission = ada.upload(SUBMIT, &[("2.out", &noise(2 * MIB))]).is(201).json();
    let id = submission["id"].as_str().unwrap();
    judge.judged(id);
    ada.get(&format!("/submissions/{id}")).is(200).shows("at most 1 MiB");
}

#[test]
fn an_export_stays_inside_its_folder_and_loses_no_file() {
    let judge = Judge::small();
    let server = judge.serve("");
    let files: [(&str, &[u8]); 3] = [("../../1.out", b"22"), ("/note.md", b"a"), ("note.md", b"b")];
    let submission = server.client(&judge.token("eve")).upload(SUBMIT, &files).is(201).json();
    judge.ok(&format!(
        "export {} --out deep/copy",
        submission["id"].as_str().unwrap()
    ));
    assert_eq!(judge.read("deep/copy/1.out"), "22");
    assert_eq!(fs::read_dir(judge.path("deep/copy")).unwrap().count(), 3);
}

#[test]
fn a_quota_holds_across_servers_and_only_for_students() {
    let judge = Judge::small().setting("[limits]\nquota_mib = 4");
    let servers = [judge.serve(""), judge.serve("--no-worker")];
    let [eve, ada, tim] = ["eve", "ada", "tim --role staff"].map(|user| judge.token(user));
    let large = noise(3 * MIB / 2);
    let upload = |server: usize, token, bytes: &[u8]| servers[server].client(token).upload(SUBMIT, &[("1.out", bytes)]);
    upload(0, &eve, &large).is(201);
    upload(1, &eve, &large).is(201);
    upload(0, &eve, &large).is(413).shows("take 3.0 MiB of the 4 MiB");
    judge.ok("user list").prints("3.0 MiB");
    // It is the stored size that counts.
    upload(0, &eve, &vec![b' '; 5 * MIB]).is(201);
    upload(0, &ada, &large).is(201);
    (0..3).for_each(|_| drop(upload(0, &tim, &large).is(201)));
    assert_eq!(judge.count("submissions"), 7);
}

#[test]
fn a_small_archive_counts_as_a_large_upload() {
    let judge = Judge::small();
    let server = judge.serve("");
    let [eve, ada] = ["eve", "ada"].map(|user| server.client(&judge.token(user)));
    let large = eve
        .with("content-type", "multipart/form-data; boundary=cut")
        .with("content-length", "1000000");
    let zip = archives::zip(&[("1.out", b"22")]);
    let mut unfinished = Vec::new();
    eventually("the archive is refused", || {
        unfinished.push(large.open(&format!("POST {SUBMIT}")));
        let _ = unfinished.last().unwrap().write_all(b"--cut\r\n");
        eve.upload(SUBMIT, &[("a.zip", &zip)]).status == 429
    });
    eve.upload(SUBMIT, &[("1.out", b"22")]).is(201);
    ada.upload(SUBMIT, &[("a.zip", &zip)]).is(201);
}
