//! A submission's tests, sorted into the parts that its score is made of.

use crate::api::{Submission, TestReport};
use crate::model::Part;
use crate::problem::Problem;

pub struct Subtask<'a> {
    pub name: &'a str,
    /// Absent for tests that earn no points of their own.
    pub part: Option<&'a Part>,
    /// The most that the submission's author has had on it.
    pub best: Option<f64>,
    /// Each with its index among all that are shown.
    pub tests: Vec<(usize, &'a TestReport)>,
}

/// `submission` is as its viewer may see it, and `best` has a figure for each of its groups.
pub fn subtasks<'a>(submission: &'a Submission, judged: &Problem, best: &[f64]) -> Vec<Subtask<'a>> {
    let unscored = |name| Subtask {
        name,
        part: None,
        best: None,
        tests: Vec::new(),
    };
    let scored = |(index, part): (usize, &'a Part)| Subtask {
        part: Some(part),
        best: best.get(index).copied(),
        ..unscored(part.name.trim_start_matches("secret/"))
    };
    let mut samples = unscored("Samples");
    let mut parts: Vec<_> = submission.groups.iter().enumerate().map(scored).collect();
    let mut others = unscored(if parts.is_empty() { "Tests" } else { "Other tests" });
    let places: std::collections::HashMap<_, _> = submission.groups.iter().map(|part| &*part.name).zip(0..).collect();
    // A secret test is shown under a number. Where any is left out, all that are shown have their own names.
    let has_all = judged.tests.len() == submission.tests.len();
    for (index, report) in submission.tests.iter().enumerate() {
        let name = if has_all {
            &judged.tests[index].name
        } else {
            &report.name
        };
        let folders = name.match_indices('/').map(|(slash, _)| &name[..slash]);
        let subtask = match folders.chain([&*report.name]).find_map(|name| places.get(name)) {
            Some(&place) => &mut parts[place],
            None if name.starts_with("sample/") => &mut samples,
            None => &mut others,
        };
        subtask.tests.push((index, report));
    }
    let all = [samples].into_iter().chain(parts).chain([others]);
    all.filter(|subtask| subtask.part.is_some() || !subtask.tests.is_empty())
        .collect()
}
