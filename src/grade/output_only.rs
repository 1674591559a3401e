//! Grades answer files.
//!
//! Three states of the problem matter: the one whose inputs the author saw, the one that the
//! submission is held to, and the current one. They differ only after tests have changed.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use super::Grader;
use crate::compare::{Comparison, Tokens};
use crate::model::{Difference, Judging, Layout, TestResult, Verdict, micros};
use crate::problem::Problem;
use crate::problem::scoring::by_percentage;

#[derive(Debug, Clone, Copy)]
pub struct Versions<'a> {
    pub seen: &'a Problem,
    pub held_to: &'a Problem,
    pub current: &'a Problem,
}

/// How one test of the current problem bears on a submission.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub enum Bearing {
    /// The author saw its input, as the test of this index.
    Seen(usize),
    /// The author never saw it, and is held to it all the same.
    Demanded,
    NotHeld,
}

impl Versions<'_> {
    pub fn bearings(&self) -> Vec<Bearing> {
        let held = self.current.counterparts(self.held_to);
        let bearing = |counterparts| match counterparts {
            (Some(seen), _) => Bearing::Seen(seen),
            (None, Some(_)) => Bearing::Demanded,
            (None, None) => Bearing::NotHeld,
        };
        self.current
            .counterparts(self.seen)
            .into_iter()
            .zip(held)
            .map(bearing)
            .collect()
    }

    /// Whether a judging against `earlier` could differ from one against the current problem.
    pub fn differ_from(&self, earlier: &Problem) -> bool {
        let fingerprint = |current: &Problem| {
            let fingerprints = current.fingerprints(crate::model::Kind::Answers);
            let tests = current.tests.iter().zip(Versions { current, ..*self }.bearings());
            let counted = tests.filter(|(_, bearing)| *bearing != Bearing::NotHeld);
            fingerprints.of_judging(
                &counted
                    .map(|(test, bearing)| (&test.name, bearing, fingerprints.of_test(test)))
                    .collect::<Vec<_>>(),
            )
        };
        fingerprint(self.current) != fingerprint(earlier)
    }
}

/// A test of the current problem, ready to grade against.
pub enum Slot {
    Compare {
        seen: usize,
        expected: Arc<Vec<u8>>,
        compare: Comparison,
    },
    Demanded,
    NotHeld,
}

/// All that it takes to grade the submissions that share their [`Versions`].
pub struct AnswerKey {
    /// Otherwise it takes a [`Grader`].
    pub is_plain: bool,
    pub slots: Vec<Slot>,
    /// How many tokens answer each test that the author saw.
    pub token_counts: Vec<usize>,
}

#[derive(Debug, thiserror::Error)]
#[error("the stored list of files does not fit the stored contents")]
pub struct DamagedLayout;

/// Where in the contents each test that the author saw is answered.
type Places = Vec<Option<Range<usize>>>;

impl AnswerKey {
    pub fn grade(&self, layout: &Layout, contents: &[u8]) -> Result<Judging, DamagedLayout> {
        if let [(None, _)] = layout[..] {
            return Ok(self.grade_one_file(contents));
        }
        Ok(by_percentage(self.compare_all(
            &self.places(layout, contents)?,
            contents,
            false,
        )))
    }

    fn places(&self, layout: &Layout, contents: &[u8]) -> Result<Places, DamagedLayout> {
        let mut places = vec![None; self.token_counts.len()];
        let mut end = 0_usize;
        for &(test, length) in layout {
            let start = end;
            end = start.saturating_add(length);
            *test.and_then(|test| places.get_mut(test)).ok_or(DamagedLayout)? = Some(start..end);
        }
        if end == contents.len() {
            Ok(places)
        } else {
            Err(DamagedLayout)
        }
    }

    /// Deals the tokens of one file out to the tests in order, and counts them.
    fn deal(&self, contents: &[u8]) -> (Places, usize) {
        let mut tokens = Tokens::new(contents);
        let mut found = 0;
        let mut deal = |&count: &usize| {
            let start = tokens.offset();
            let dealt = tokens.by_ref().take(count).count();
            found += dealt;
            (dealt > 0 || count == 0).then_some(start..tokens.offset())
        };
        let places: Places = self.token_counts.iter().map(&mut deal).collect();
        (places, found + tokens.count())
    }

    fn grade_one_file(&self, contents: &[u8]) -> Judging {
        let (places, found) = self.deal(contents);
        let expected: usize = self.token_counts.iter().sum();
        let mut tests = self.compare_all(&places, contents, true);
        if found == expected {
            return by_percentage(tests);
        }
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
                Some(mismatch) if test.verdict == Verdict::WrongAnswer => format!("{mismatch}; {miscount}"),
                _ => miscount.clone(),
            });
        }
        Judging {
            message: Some(miscount),
            ..by_percentage(tests)
        }
    }

    fn compare_all(&self, places: &Places, contents: &[u8], one_file: bool) -> Vec<TestResult> {
        // One reading of the clock ends one comparison and starts the next.
        let mut clock = Instant::now();
        let (mut lines, mut kept) = (LineCounter::default(), 0..Difference::KEPT);
        let judge = |slot: &Slot| match slot {
            Slot::NotHeld => TestResult::bare(Verdict::Skipped),
            Slot::Demanded => TestResult::bare(Verdict::Missing),
            Slot::Compare {
                seen,
                expected,
                compare,
            } => {
                let compare = if one_file { compare.by_tokens() } else { *compare };
                let Some(place) = places[*seen].clone() else {
                    return TestResult::bare(Verdict::Missing);
                };
                let answer = &contents[place.clone()];
                let mut difference = None;
                let message = compare.check(expected, answer).err().map(|mismatch| {
                    difference = kept.next().map(|_| mismatch.difference(expected, answer));
                    let earlier_lines = if one_file {
                        lines.before(contents, place.start)
                    } else {
                        0
                    };
                    mismatch.describe_after(earlier_lines, answer)
                });
                let started = std::mem::replace(&mut clock, Instant::now());
                let verdict = if message.is_none() {
                    Verdict::Accepted
                } else {
                    Verdict::WrongAnswer
                };
                TestResult {
                    compare_us: micros(clock - started).max(1),
                    message,
                    difference,
                    ..TestResult::bare(verdict)
                }
            }
        };
        self.slots.iter().map(judge).collect()
    }
}

impl Grader<'_> {
    /// Grades answer files with the problem's checkers and groups.
    pub fn judge_answers(&self, key: &AnswerKey, layout: &Layout, contents: &[u8]) -> super::Result<Judging> {
        if key.is_plain {
            return Ok(key.grade(layout, contents)?);
        }
        let mut places = match layout[..] {
            [(None, _)] => key.deal(contents).0,
            _ => key.places(layout, contents)?,
        };
        if let ([(None, _)], Some(Some(last))) = (&layout[..], places.last_mut()) {
            last.end = contents.len();
        }
        let held: Vec<_> = key.slots.iter().map(|slot| !matches!(slot, Slot::NotHeld)).collect();
        let judging = self.add_up(&held, true, |index| match &key.slots[index] {
            Slot::NotHeld => Ok(TestResult::bare(Verdict::Skipped)),
            Slot::Compare { seen, .. } if let Some(place) = places[*seen].clone() => {
                self.check_stored(&self.problem.tests[index], &contents[place])
            }
            _ => Ok(TestResult::bare(Verdict::Missing)),
        })?;
        Ok(if self.problem.groups.is_empty() {
            by_percentage(judging.tests)
        } else {
            judging
        })
    }
}

/// Counts lines up to offsets that mostly rise, without starting over for each.
#[derive(Default)]
struct LineCounter {
    offset: usize,
    lines: usize,
}

impl LineCounter {
    fn before(&mut self, text: &[u8], offset: usize) -> usize {
        if offset < self.offset {
            *self = Self::default();
        }
        self.lines += memchr::memchr_iter(b'\n', &text[self.offset..offset]).count();
        self.offset = offset;
        self.lines
    }
}
