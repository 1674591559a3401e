//! The comparison against cases that others wrote.

use std::fs;

use judged::compare::Comparison;

#[test]
#[ignore = "needs JUDGED_VALIDATOR_VECTORS, the folder of Kattis/problemtools' default validator tests"]
fn the_problemtools_cases_get_their_verdicts() {
    let folder = std::env::var("JUDGED_VALIDATOR_VECTORS").expect("JUDGED_VALIDATOR_VECTORS is not set");
    let cases: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(cases.len() >= 24);
    for case in cases {
        let comparison: Comparison = fs::read_to_string(case.join("args.txt"))
            .unwrap_or_default()
            .parse()
            .unwrap();
        let [expected, found, code] =
            ["judge.ans", "user.out", "expected_exit_code.txt"].map(|name| fs::read(case.join(name)).unwrap());
        let message = comparison
            .check(&expected, &found)
            .err()
            .map(|mismatch| mismatch.describe(&found));
        assert_eq!(message.is_none(), code.trim_ascii() == b"42", "{case:?}: {message:?}");
        assert!(message.is_none_or(|message| message.len() < 500));
    }
}
