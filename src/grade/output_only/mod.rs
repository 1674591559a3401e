//! Grades answer files.

mod comparer;

use std::ops::Range;
use std::time::Instant;

use super::{Grader, Step};
use crate::compare::{Comparison, Tokens};
use crate::content::with_bytes;
use crate::model::{Judging, Layout, TestResult, Verdict};
use crate::problem::scoring::by_percentage;
use crate::upload::{Bearing, HandIn};
use comparer::Comparer;

/// The files of a hand-in.
pub struct Answers {
    pub layout: Layout,
    pub contents: Vec<u8>,
    /// The indices of the files that were past the output limit, of which only the start is there.
    pub oversize: Vec<usize>,
}

impl Answers {
    fn place_of_file(&self, file: usize) -> Option<Range<usize>> {
        let &(_, length) = self.layout.get(file)?;
        let start = self.layout[..file].iter().map(|&(_, length)| length).sum();
        Some(start..start + length)
    }

    /// Whether one file answers all tests, and is past the output limit.
    pub fn is_one_oversize_file(&self) -> bool {
        self.oversize.contains(&0) && self.layout.first().is_some_and(|(test, _)| test.is_none())
    }

    fn is_oversize(&self, place: &Range<usize>) -> bool {
        let mut places = self.oversize.iter().filter_map(|&file| self.place_of_file(file));
        places.any(|oversize| oversize == *place)
    }
}

fn past_output_limit() -> TestResult {
    TestResult {
        message: Some("the file is larger than the problem's output limit".into()),
        ..TestResult::bare(Verdict::OutputLimitExceeded)
    }
}

impl From<HandIn> for Answers {
    fn from(hand_in: HandIn) -> Self {
        Self {
            layout: hand_in.layout,
            contents: hand_in.contents,
            oversize: hand_in.oversize,
        }
    }
}

/// A test of the current problem, ready to grade against.
pub struct Slot {
    pub bearing: Bearing,
    /// Empty where no file can answer the test, or the key is not plain.
    pub expected: Vec<u8>,
    pub compare: Comparison,
}

/// All that it takes to grade the hand-ins that share a timeline.
pub struct AnswerKey {
    /// It has every expected output, and comparing tokens is all there is to do. Otherwise it takes a [`Grader`].
    pub is_plain: bool,
    pub slots: Vec<Slot>,
    /// How many tests the author saw.
    pub seen_tests: usize,
    /// How many tokens answer each of those, if one file may answer them all.
    pub token_counts: Option<Vec<usize>>,
}

#[derive(Debug, thiserror::Error)]
#[error("the stored list of files does not fit the stored contents")]
pub struct DamagedLayout;

/// Where in the contents each test is answered.
struct Places<'a> {
    answers: &'a Answers,
    /// By the index of the test that the author saw.
    seen: Vec<Option<Range<usize>>>,
    /// If one file answers all tests: how many tokens it has, and how many it should.
    one_file: Option<TokenCount>,
}

#[derive(Clone, Copy)]
struct TokenCount {
    found: usize,
    expected: usize,
}

impl Places<'_> {
    fn of(&self, bearing: Bearing) -> Option<Range<usize>> {
        match bearing {
            Bearing::Seen(test) => self.seen[test].clone(),
            Bearing::Spare(file) => self.answers.place_of_file(file),
            Bearing::Unanswered | Bearing::NotHeld => None,
        }
    }
}

impl AnswerKey {
    /// How many tokens one file for all tests has.
    pub fn total_tokens(&self) -> Option<usize> {
        Some(self.token_counts.as_ref()?.iter().sum())
    }

    /// The file that answers all tests, if one does. A lone file that is called like a test, such as
    /// `output1.txt`, does so when its length is nearer to that of all answers than to that test's.
    pub fn file_for_all<'a>(&self, answers: &'a Answers) -> Option<&'a [u8]> {
        let counts = self.token_counts.as_ref()?;
        let (&(test, length), others) = answers.layout.split_first()?;
        let file = answers
            .contents
            .get(..length)
            .filter(|_| !answers.oversize.contains(&0))?;
        let Some(test) = test else { return Some(file) };
        if counts.len() == 1 || others.iter().any(|(test, _)| test.is_some()) {
            return None;
        }
        let found = Tokens::new(file).count();
        (found.abs_diff(self.total_tokens()?) < found.abs_diff(*counts.get(test)?)).then_some(file)
    }

    fn places<'a>(&self, answers: &'a Answers) -> Result<Places<'a>, DamagedLayout> {
        let mut seen = vec![None; self.seen_tests];
        let mut end = 0_usize;
        for &(test, length) in &answers.layout {
            let start = end;
            end = start.saturating_add(length);
            if let Some(test) = test {
                *seen.get_mut(test).ok_or(DamagedLayout)? = Some(start..end);
            }
        }
        if end != answers.contents.len() {
            return Err(DamagedLayout);
        }
        if answers.is_one_oversize_file() {
            seen.fill(answers.place_of_file(0));
        }
        Ok(match self.file_for_all(answers).zip(self.token_counts.as_ref()) {
            Some((file, counts)) => deal(answers, file, counts),
            None => Places {
                answers,
                seen,
                one_file: None,
            },
        })
    }

    /// Grades by comparing tokens and counting tests. The key must be plain.
    pub fn grade(&self, answers: &Answers) -> Result<Judging, DamagedLayout> {
        self.grade_against(answers, |test, compare| Ok(compare(&self.slots[test].expected)))
    }

    /// `with_expected` calls the function that it is given with the expected output of a test.
    fn grade_against<E: From<DamagedLayout>>(
        &self,
        answers: &Answers,
        mut with_expected: impl FnMut(usize, &mut dyn FnMut(&[u8]) -> TestResult) -> Result<TestResult, E>,
    ) -> Result<Judging, E> {
        let places = self.places(answers)?;
        let mut comparer = Comparer::new(&answers.contents, places.one_file.is_some());
        let mut tests = Vec::with_capacity(self.slots.len());
        for (test, slot) in self.slots.iter().enumerate() {
            tests.push(match places.of(slot.bearing) {
                None if slot.bearing == Bearing::NotHeld => TestResult::bare(Verdict::Skipped),
                None => TestResult::bare(Verdict::Missing),
                Some(place) if answers.is_oversize(&place) => past_output_limit(),
                Some(place) => with_expected(test, &mut |expected| {
                    if !self.is_plain {
                        comparer.clock = Instant::now();
                    }
                    comparer.compare(slot.compare, expected, place.clone())
                })?,
            });
        }
        match places.one_file {
            Some(count) if count.found != count.expected => {
                let message = blame_miscount(&mut tests, count);
                Ok(Judging {
                    message: Some(message),
                    ..by_percentage(tests)
                })
            }
            _ => Ok(by_percentage(tests)),
        }
    }
}

/// Deals the tokens of one file out to the tests in order.
fn deal<'a>(answers: &'a Answers, file: &[u8], counts: &[usize]) -> Places<'a> {
    let mut tokens = Tokens::new(file);
    let mut found = 0;
    let mut seen = Vec::with_capacity(counts.len());
    for &count in counts {
        let start = tokens.offset();
        let dealt = tokens.by_ref().take(count).count();
        found += dealt;
        seen.push((dealt > 0 || count == 0).then_some(start..tokens.offset()));
    }
    let count = TokenCount {
        found: found + tokens.count(),
        expected: counts.iter().sum(),
    };
    Places {
        answers,
        seen,
        one_file: Some(count),
    }
}

/// Notes on one test that the file has too few or too many tokens, and returns the same words.
fn blame_miscount(tests: &mut [TestResult], TokenCount { found, expected }: TokenCount) -> String {
    let miscount = format!("expected {expected} answers in the one file for all tests, found {found}");
    let failed = tests
        .iter()
        .position(|test| matches!(test.verdict, Verdict::WrongAnswer | Verdict::Missing));
    let last_accepted = || tests.iter().rposition(|test| test.verdict == Verdict::Accepted);
    if let Some(blamed) = failed.or_else(|| last_accepted().filter(|_| found > expected)) {
        let test = &mut tests[blamed];
        if test.verdict == Verdict::Accepted {
            test.verdict = Verdict::WrongAnswer;
        }
        test.message = Some(match test.message.take() {
            Some(mismatch) => format!("{mismatch}; {miscount}"),
            None => miscount.clone(),
        });
    }
    miscount
}

impl Grader<'_> {
    /// Grades answer files with the problem's checkers and groups.
    pub fn judge_answers(&self, key: &AnswerKey, answers: &Answers) -> super::Result<Judging> {
        if key.is_plain {
            return Ok(key.grade(answers)?);
        } else if self.problem.is_plainly_compared() {
            return key.grade_against(answers, |test, compare| {
                self.in_slot(Step::Check, |_| {
                    let expected = self.materials.expected(&self.problem.tests[test])?;
                    Ok(with_bytes([&expected], |[expected]| compare(expected))?)
                })
            });
        }
        let mut places = key.places(answers)?;
        // Tokens that are left over make the last answer wrong.
        if let (Some(_), Some(Some(last))) = (places.one_file, places.seen.last_mut()) {
            last.end = answers.layout[0].1;
        }
        let held: Vec<_> = key.slots.iter().map(|slot| slot.bearing != Bearing::NotHeld).collect();
        let judging = self.add_up(&held, true, |index| match places.of(key.slots[index].bearing) {
            Some(place) if answers.is_oversize(&place) => Ok(past_output_limit()),
            Some(place) => self.in_slot(Step::Check, |_| {
                self.check_answer(&self.problem.tests[index], &answers.contents[place.clone()])
            }),
            None => Ok(TestResult::bare(Verdict::Missing)),
        })?;
        Ok(if self.problem.groups.is_empty() {
            by_percentage(judging.tests)
        } else {
            judging
        })
    }
}
