use fastrand::Rng;

use super::*;

fn accepts(flags: &str, expected: &str, found: &str) -> bool {
    let comparison: Comparison = flags.parse().unwrap();
    comparison.check(expected.as_bytes(), found.as_bytes()).is_ok()
}

fn message(flags: &str, expected: &[u8], found: &[u8]) -> String {
    let comparison: Comparison = flags.parse().unwrap();
    comparison.check(expected, found).unwrap_err().describe(found)
}

#[test]
fn spacing_and_case_are_ignored_unless_a_flag_says_otherwise() {
    assert!(accepts("", "66\nYes\n", " 66\x0b\x0c\tyES\r\n\r\n"));
    assert!(!accepts("", "66\n", "66\0"));
    assert!(!accepts("", "é", "É"));
    assert!(!accepts("case_sensitive", "Yes", "yes"));
    assert!(accepts("space_change_sensitive", "a  b\n", "A  B\n"));
    for found in ["a b", " a b\n", "a  b\n", "a b\r\n"] {
        assert!(!accepts("space_change_sensitive", "a b\n", found), "{found:?}");
    }
}

#[test]
fn numbers_are_words_without_a_tolerance() {
    for found in ["66.0", "066", "+66", "6 6"] {
        assert!(!accepts("", "66", found), "{found}");
    }
}

#[test]
fn floats_follow_the_formats_grammar() {
    let long = format!("{}16.{}1", "0".repeat(40), "0".repeat(40));
    for found in ["16.", "+16", ".16e2", "160E-1", "1.6e+1", &long] {
        assert!(accepts("float_tolerance 1e-9", "16", found), "{found}");
    }
    for found in ["0x10", "16e", "16e+", "inf", "nan", ".", "1_6", "16f", "1e999", ""] {
        assert!(!accepts("float_tolerance 1e9", "16", found), "{found}");
    }
    assert!(accepts("float_tolerance 1", "inf word", "INF Word"));
    assert!(!accepts("float_tolerance 1", "inf", "infinity"));
}

#[test]
fn either_tolerance_is_enough_and_the_bound_counts() {
    assert!(accepts("float_absolute_tolerance 0.5", "1", "1.5"));
    assert!(!accepts("float_absolute_tolerance 0.5", "100", "101"));
    assert!(accepts("float_relative_tolerance 0.25", "-8", "-10"));
    assert!(!accepts("float_relative_tolerance 0.25", "0", "0.001"));
    assert!(accepts("float_tolerance 0.25", "0 8", "0.25 10"));
}

#[test]
fn bad_flags_are_refused_and_good_ones_survive_storage() {
    for flags in [
        "float_tolerance 1 float_tolerance 1",
        "float_tolerance 1 float_absolute_tolerance 1",
        "float_relative_tolerance 1 float_tolerance 1",
        "float_tolerance",
        "float_tolerance nan",
        "float_tolerance -1",
        "case_sensitiv",
    ] {
        assert!(flags.parse::<Comparison>().is_err(), "{flags}");
    }
    let comparison: Comparison = "case_sensitive float_tolerance 0.000123".parse().unwrap();
    assert_eq!(comparison.to_string().parse(), Ok(comparison));
}

#[test]
fn a_message_says_where_and_what() {
    assert_eq!(message("", b"66\n88\n", b"66\n8\n"), "line 2: expected 88, got 8");
    assert_eq!(message("", b"1 2 3", b"1 2 4"), "line 1, word 3: expected 3, got 4");
    assert_eq!(
        message("", b"66\n88\n", b"66\n\n"),
        "after line 1: expected 88, but the output ends"
    );
    assert_eq!(
        message("", b"66\n", b""),
        "line 1: expected 66, but the output is empty"
    );
    assert_eq!(
        message("", b"66\n", b"66\n7"),
        "line 2: expected the end of the output, got 7"
    );
    assert_eq!(
        message("space_change_sensitive", b"1\n", b"1\r\n"),
        r#"line 1: expected the spacing "\n", got "\r\n""#
    );
}

#[test]
fn a_message_stays_short_and_shows_the_difference() {
    let long = |middle: &str| format!("{0}{middle}{0}", "a".repeat(100_000));
    let text = message("", long("X").as_bytes(), long("Z").as_bytes());
    assert!(
        text.len() < 130 && text.contains("aXa") && text.contains("aZa"),
        "{text}"
    );
    assert!(message("", b"1", &[0x1b; 100_000]).len() < 300);
}

/// The rule as the format words it, sharing no code with the real thing.
fn plainly_equal(expected: &[u8], found: &[u8], case_sensitive: bool) -> bool {
    let words = |text: &[u8]| -> Vec<Vec<u8>> {
        text.split(|byte| b" \t\n\x0b\x0c\r".contains(byte))
            .filter(|word| !word.is_empty())
            .map(|word| {
                if case_sensitive {
                    word.to_vec()
                } else {
                    word.to_ascii_uppercase()
                }
            })
            .collect()
    };
    words(expected) == words(found)
}

fn spaced(rng: &mut Rng, words: &[Vec<u8>]) -> Vec<u8> {
    let mut text = Vec::new();
    let gap = |text: &mut Vec<u8>, rng: &mut Rng, least: usize| {
        let length = if rng.u8(..30) == 0 {
            rng.usize(40..120)
        } else {
            rng.usize(least..3)
        };
        text.extend((0..length).map(|_| *rng.choice(b" \t\n\x0b\x0c\r").unwrap()));
    };
    for (index, word) in words.iter().enumerate() {
        gap(&mut text, rng, index.min(1));
        text.extend(word);
    }
    gap(&mut text, rng, 0);
    text
}

#[test]
fn the_fast_path_agrees_with_the_plain_rule_and_finds_the_same_place() {
    let mut rng = Rng::with_seed(2612);
    // The bytes on both sides of each range that the vector code tests.
    let letter = |rng: &mut Rng| *rng.choice(b"019aAzZ@[`{\x00\x08\x0e\x1f!\x89\xa0\xc1\xff").unwrap();
    let mut accepted = 0;
    for _ in 0..6000 {
        let longest = *rng.choice(&[2, 9, 110]).unwrap();
        let mut words: Vec<Vec<u8>> = (0..rng.usize(..25))
            .map(|_| (0..rng.usize(1..longest)).map(|_| letter(&mut rng)).collect())
            .collect();
        let expected = spaced(&mut rng, &words);
        let at = rng.usize(..=words.len());
        match (rng.u8(..8), words.get_mut(at)) {
            (0, Some(word)) => word.push(letter(&mut rng)),
            (1, Some(word)) => drop(word.pop()),
            (2, Some(word)) => word.make_ascii_uppercase(),
            (3, Some(word)) => word[0] ^= 0x20,
            (4, _) => words.truncate(at),
            (5, _) => words.insert(at, vec![letter(&mut rng)]),
            _ => {}
        }
        let found = spaced(&mut rng, &words);
        let comparison = Comparison {
            case_sensitive: rng.bool(),
            ..Comparison::default()
        };

        let result = comparison.check(&expected, &found);
        let equal = plainly_equal(&expected, &found, comparison.case_sensitive);
        assert_eq!(result.is_ok(), equal, "{expected:?} {found:?}");
        assert_eq!(result, comparison.walk(Tokens::new(&expected), Tokens::new(&found)));
        let agreement = squeeze::agreement(&expected, &found, !comparison.case_sensitive);
        assert_eq!(agreement == squeeze::Agreement::Whole, equal);
        accepted += usize::from(equal);
    }
    assert!((1500..4500).contains(&accepted), "{accepted} accepted");
}
