//! Hand-ins as people really make them.

use std::os::unix::fs::symlink;

use crate::support::archives::{tar_gz, zip};
use crate::support::*;

#[test]
fn answers_are_accepted_however_they_were_saved() {
    let judge = Judge::small();
    for saved in as_people_save("22\n33\n44\n") {
        judge.pipe(saved, "submit small - --wait").exits(0);
    }
    for (file, saved) in [
        ("01.OUT", b"\xEF\xBB\xBF22".to_vec()),
        ("2.txt", utf16("33\r\n")),
        ("Output_003.txt", b"44 ".to_vec()),
    ] {
        judge.write(&format!("张三 的作业/{file}"), saved);
    }
    judge.ok("submit small 张三␣的作业/ --wait");
}

#[test]
fn settings_saved_on_windows_are_read() {
    let judge = Judge::small().on_sqlite();
    let configs = as_people_save("database = 'store\\j.db'\n[worker]\nslots = 1\n");
    for (config, manifest) in configs
        .into_iter()
        .zip(as_people_save("title = \"寻路\"\nreference = \"hdu2612\"\n"))
    {
        judge.write("config.toml", config);
        judge.write("problems/small/problem.toml", manifest);
        assert_eq!(judge.ok("problem list").prints("寻路").stderr, "");
    }
    assert!(judge.path("store/j.db").exists());
}

#[test]
fn archives_are_read_through_their_wrapping_and_litter() {
    let judge = Judge::small();
    let members: [(&str, &[u8]); 8] = [
        ("hw\\sample\\01.OUT", b"22"),
        ("./hw/secret/02-B.ans", b"33"),
        ("../../hw/3.out", b"44"),
        ("hw/secret/02-b.in", b"input"),
        ("hw/input3.txt", b"input"),
        ("__MACOSX/hw/2.out", b"junk"),
        ("hw/._3.out", b"junk"),
        ("hw/.DS_Store", b"junk"),
    ];
    judge.write("deep/er/A.ZIP", zip(&members));
    judge.write("a.tar.gz", tar_gz(&members));
    for path in ["deep/er/A.ZIP", "a.tar.gz", "deep"] {
        assert_eq!(judge.ok(&format!("submit small {path} --wait")).stderr, "");
    }
    assert!(!judge.path("hw").exists());
}

#[test]
fn links_are_followed_only_within_a_hand_in() {
    let judge = Judge::small();
    judge.write("key.txt", "33");
    judge.write("mine/.kept", "22");
    symlink(".kept", judge.path("mine/1.out")).unwrap();
    symlink("../key.txt", judge.path("mine/2.out")).unwrap();
    symlink("..", judge.path("mine/up")).unwrap();
    judge.write("mine.tgz", tar_gz(&[("1.out", b"22"), ("2.out", b"->key.txt")]));
    for path in ["mine", "mine.tgz"] {
        let ran = judge
            .run(&format!("submit small {path} --wait --json"))
            .exits(1)
            .says("not followed");
        assert_eq!(
            column(&ran.json()["tests"], "verdict"),
            ["accepted", "missing", "missing"]
        );
    }
}

#[test]
fn hand_ins_past_the_limits_are_refused_in_every_form() {
    let judge = Judge::small().setting("[limits]\nsubmission_mib = 1\nsubmission_files = 3");
    let half = vec![b' '; 600_000];
    let large: [(&str, &[u8]); 2] = [("1.out", &half), ("2.out", &half)];
    let many: [(&str, &[u8]); 4] = [("1.out", b""), ("2.out", b""), ("3.out", b""), ("4.out", b"")];
    for (name, members, message) in [
        ("large", &large[..], "limits.submission_mib"),
        ("many", &many, "limits.submission_files"),
    ] {
        judge.write(&format!("{name}.zip"), zip(members));
        judge.write(&format!("{name}.tgz"), tar_gz(members));
        members
            .iter()
            .for_each(|(file, bytes)| judge.write(&format!("{name}/{file}"), bytes));
        for ending in [".zip", ".tgz", ""] {
            judge.refuses(&format!("submit small {name}{ending}"), message);
        }
    }
    judge.refuses("submit small /dev/zero", "limit of 1 MiB");
}

#[test]
fn an_archive_that_lies_or_is_damaged_is_refused() {
    let judge = Judge::small();
    let mut lying = zip(&[("1.out", &[b' '; 100_000])]);
    let index = lying.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    lying[index + 24..index + 28].copy_from_slice(&2_u32.to_le_bytes());
    judge.write("lying.zip", lying);
    judge.refuses("submit small lying.zip", "cannot read lying.zip");

    let mut damaged = tar_gz(&[("1.out", b"22")]);
    let checksum = damaged.len() - 8;
    damaged[checksum] ^= 1;
    judge.write("damaged.tgz", damaged);
    judge.refuses("submit small damaged.tgz", "cannot read damaged.tgz");
}
