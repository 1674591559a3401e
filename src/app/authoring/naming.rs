//! Names for new tests and problems.

use super::{Result, usage};
use crate::text::{printable, split_last, strip_suffix};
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
