//! Which test a file or a typed name means.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::names::answer_stem;
use crate::text::{NameError, did_you_mean, split_last, strip_suffix};

/// The number in a test's name: the digits that its last part starts with, or else ends with.
pub fn number_of(name: &str) -> Option<u64> {
    let last = split_last(name).1;
    let mut runs = last.split(|c: char| !c.is_ascii_digit());
    runs.next()
        .filter(|digits| !digits.is_empty())
        .or_else(|| runs.next_back())?
        .parse()
        .ok()
}

/// The number that a file is called by: digits alone, or after `output`.
fn called_number(stem: &str) -> Option<u64> {
    let digits = stem
        .strip_prefix("output")
        .map_or(stem, |rest| rest.trim_start_matches(['_', '-', ' ', '.']));
    digits
        .bytes()
        .all(|byte| byte.is_ascii_digit())
        .then(|| digits.parse().ok())?
}

/// macOS writes an accent as a character of its own.
fn folded(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.to_lowercase().nfc().collect()
    }
}

/// Finds tests by name, whatever the letter case.
pub struct TestIndex<'a> {
    names: Vec<&'a str>,
    by_last_part: HashMap<String, Vec<usize>>,
    by_number: HashMap<u64, Vec<usize>>,
}

impl<'a> TestIndex<'a> {
    pub fn new(tests: &'a [impl AsRef<str>]) -> Self {
        let names: Vec<_> = tests.iter().map(AsRef::as_ref).collect();
        let mut by_last_part: HashMap<_, Vec<_>> = HashMap::with_capacity(tests.len());
        let mut by_number: HashMap<_, Vec<_>> = HashMap::with_capacity(tests.len());
        for (index, name) in names.iter().enumerate() {
            by_last_part.entry(folded(split_last(name).1)).or_default().push(index);
            if let Some(number) = number_of(name) {
                by_number.entry(number).or_default().push(index);
            }
        }
        Self {
            names,
            by_last_part,
            by_number,
        }
    }

    /// The tests that a file of this path fits best: none, one, or several that fit equally.
    pub fn find(&self, path: &str) -> Vec<usize> {
        self.best_fits(path, true)
    }

    /// As [`Self::find`], but a test's number alone does not fit it.
    pub fn find_by_name(&self, path: &str) -> Vec<usize> {
        self.best_fits(path, false)
    }

    fn best_fits(&self, path: &str, by_number_too: bool) -> Vec<usize> {
        let path = folded(path);
        let (folders, file) = split_last(&path);
        let stem = answer_stem(file).unwrap_or(file);
        let named = self.by_last_part.get(stem).or_else(|| self.by_last_part.get(file));
        let numbered = called_number(stem)
            .filter(|_| by_number_too)
            .and_then(|number| self.by_number.get(&number));
        // Folders that agree with the test's count most, then a name over a number.
        let fit = |index: usize, by_name: bool| {
            let groups = folded(split_last(self.names[index]).0);
            let pairs = groups.rsplit('/').zip(folders.rsplit('/'));
            (
                (pairs.take_while(|(group, folder)| group == folder).count(), by_name),
                index,
            )
        };
        let named = named.into_iter().flatten().map(|&index| fit(index, true));
        let fits: Vec<_> = named
            .chain(numbered.into_iter().flatten().map(|&index| fit(index, false)))
            .collect();
        let best = fits.iter().map(|(fit, _)| *fit).max();
        fits.into_iter()
            .filter(|(fit, _)| Some(*fit) == best)
            .map(|(_, index)| index)
            .collect()
    }
}

/// The first new test whose name would draw the files that now go to another test by its number, and that other.
pub fn usurper<'a>(before: &'a [impl AsRef<str>], after: &'a [impl AsRef<str>]) -> Option<[&'a str; 2]> {
    let before = TestIndex::new(before);
    let after = TestIndex::new(after);
    let old_names: HashSet<_> = before.names.iter().collect();
    after
        .names
        .iter()
        .filter(|name| !old_names.contains(name))
        .find_map(|&new| {
            let file = split_last(new).1;
            let ([old], [now]) = (&before.find(file)[..], &after.find(file)[..]) else {
                return None;
            };
            let old = before.names[*old];
            (after.names[*now] == new && after.names.contains(&old)).then_some([new, old])
        })
}

/// The test that a person means by its name, its last part or its number.
pub fn find_test(tests: &[impl AsRef<str>], typed: &str) -> Result<usize, NameError> {
    let path = strip_suffix(typed, &[".in"]).unwrap_or(typed);
    match TestIndex::new(tests).find(path)[..] {
        [index] => Ok(index),
        [] => {
            let names = tests
                .iter()
                .flat_map(|test| [test.as_ref(), split_last(test.as_ref()).1]);
            Err(NameError::unknown("test", typed, did_you_mean(typed, names)))
        }
        ref several => Err(NameError::ambiguous(
            "test",
            typed,
            several.iter().map(|&index| tests[index].as_ref()),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(names: &[&str], path: &str) -> Vec<usize> {
        TestIndex::new(names).find(path)
    }

    #[test]
    fn a_test_is_found_by_name_last_part_or_number() {
        let names = ["sample/01", "secret/07-maze", "secret/08-open-2x7"];
        for path in [
            "secret/07-maze.out",
            "hw/SECRET/07-Maze.ANS",
            "07-maze",
            "07-maze.in.out",
            "07-maze.out.txt",
            "7.out",
            "007",
            "output_007.txt",
            "Output7.txt",
        ] {
            assert_eq!(find(&names, path), [1], "{path}");
        }
        for path in ["hw7.txt", "7.cpp", "07-open.out", "output.txt", "+7.out", "9.out", ""] {
            assert_eq!(find(&names, path), [0; 0], "{path}");
        }
    }

    #[test]
    fn folders_settle_what_the_last_part_cannot() {
        assert_eq!(find(&["sample/1", "secret/1"], "1.out"), [0, 1]);
        assert_eq!(find(&["sample/1", "secret/1"], "out/secret/1.out"), [1]);
        assert_eq!(find(&["sample/1", "secret/01"], "secret/1.out"), [1]);
        assert_eq!(find(&["secret/a/1", "secret/b/1"], "b/1.out"), [1]);
    }
}
