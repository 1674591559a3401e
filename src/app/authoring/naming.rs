//! Names for new tests and problems.

use std::collections::HashMap;

use super::{Result, usage};
use crate::model::ContentHash;
use crate::problem::Problem;
use crate::store::EarlierTest;
use crate::text::{printable, split_last, strip_suffix};
use crate::upload::matching::number_of;
use crate::upload::names::is_litter;

const LONGEST_TEST_NAME: usize = 200;
const LONGEST_PROBLEM_NAME: usize = 100;

fn is_plain(name: &str, longest: usize) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    name.starts_with(char::is_alphanumeric) && name.len() <= longest && name.chars().all(is_allowed) && !is_litter(name)
}

fn bad_name(typed: &str, what: &str) -> super::AuthoringError {
    usage(format!(
        "`{}` cannot be a {what}'s name: start with a letter or digit, and add only those and _ - .",
        printable(typed)
    ))
}

/// A number that no other test has, then the words of the input's own name.
pub fn numbered_name(group: &str, number: u64, stem: &str) -> String {
    let words = stem
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .split(|c: char| !c.is_alphanumeric());
    let slug: String = words
        .filter(|word| !word.is_empty())
        .flat_map(|word| ["-", word])
        .collect();
    let slug: String = slug.to_lowercase().chars().take(48).collect();
    format!("{group}/{number:02}{}", slug.trim_end_matches('-'))
}

/// Names new tests so that an answer file keeps meaning the input that it was made for.
pub struct Namer {
    /// By input, the last name that it had.
    former_names: HashMap<ContentHash, String>,
    /// No test has ever had a higher one.
    last_number: u64,
}

impl Namer {
    pub fn new(problem: &Problem, history: Vec<EarlierTest>) -> Self {
        let names = problem
            .tests
            .iter()
            .map(|test| &test.name)
            .chain(history.iter().map(|test| &test.name));
        let last_number = names.filter_map(|name| number_of(name)).max().unwrap_or(0);
        Self {
            former_names: history.into_iter().map(|test| (test.input, test.name)).collect(),
            last_number,
        }
    }

    /// An input that comes back gets its former name, if that is free and in this folder.
    pub fn name(&mut self, folder: &str, input: ContentHash, stem: &str, is_free: impl Fn(&str) -> bool) -> String {
        match self.former_names.remove(&input) {
            Some(former) if split_last(&former).0 == folder && is_free(&former) => former,
            _ => {
                self.last_number = self.last_number.saturating_add(1);
                numbered_name(folder, self.last_number, stem)
            }
        }
    }
}

pub fn chosen_name(group: &str, typed: &str) -> Result<String> {
    let (folder, last) = split_last(strip_suffix(typed, &[".in"]).unwrap_or(typed));
    if !is_plain(last, LONGEST_TEST_NAME) || !(matches!(folder, "" | "sample") || folder == group) {
        return Err(bad_name(typed, "test"));
    }
    Ok(format!("{}/{last}", if folder.is_empty() { group } else { folder }))
}

pub fn must_be_problem_name(name: &str) -> Result<()> {
    if is_plain(name, LONGEST_PROBLEM_NAME) {
        Ok(())
    } else {
        Err(bad_name(name, "problem"))
    }
}
