//! A judging's test results as one JSON value, which is far quicker to store than a row each.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::db::driver::Column;
use super::db::sql::{FromRow, Json};
use super::{Result, StoreError};
use crate::model::{Award, Difference, Judging, TestResult, Usage, Verdict};

/// The maps are by the test's index.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Packed<'a> {
    /// A letter for each test.
    verdicts: String,
    compare_us: Vec<u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    messages: BTreeMap<usize, Cow<'a, str>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    judge_messages: BTreeMap<usize, Cow<'a, str>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    stderrs: BTreeMap<usize, Cow<'a, str>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    awards: BTreeMap<usize, Award>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    scores: BTreeMap<usize, f64>,
    /// CPU and wall microseconds, and bytes of memory.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    usage: BTreeMap<usize, [u64; 3]>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    differences: BTreeMap<usize, Cow<'a, Difference>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_ms: Option<u64>,
}

/// The stored results of one judging.
#[derive(Debug, Default)]
pub struct Results {
    pub tests: Vec<TestResult>,
    pub time_ms: Option<u64>,
}

pub fn pack(judging: &Judging) -> String {
    let mut packed = Packed {
        time_ms: judging.time_ms,
        compare_us: judging.tests.iter().map(|test| test.compare_us).collect(),
        ..Packed::default()
    };
    for (index, test) in judging.tests.iter().enumerate() {
        packed.verdicts.push(test.verdict.letter());
        packed
            .messages
            .extend(test.message.as_deref().map(|text| (index, text.into())));
        packed
            .judge_messages
            .extend(test.judge_message.as_deref().map(|text| (index, text.into())));
        if let Some(difference) = test
            .difference
            .as_deref()
            .filter(|_| packed.differences.len() < Difference::KEPT)
        {
            packed.differences.insert(index, Cow::Borrowed(difference));
        }
        let stderr = test
            .stderr
            .as_deref()
            .filter(|_| packed.stderrs.len() < Difference::KEPT);
        packed.stderrs.extend(stderr.map(|text| (index, text.into())));
        packed.awards.extend(test.award.map(|award| (index, award)));
        packed.scores.extend(test.score.map(|score| (index, score)));
        packed.usage.extend(
            test.usage
                .map(|usage| (index, [usage.cpu_us, usage.wall_us, usage.memory_bytes])),
        );
    }
    serde_json::to_string(&packed).expect("strings and numbers are always JSON")
}

impl FromRow for Results {
    fn from_column(column: Column) -> Result<Self> {
        let Json(mut packed) = Json::<Packed>::from_column(column)?;
        let unpack = |(index, (letter, compare_us))| {
            Ok(TestResult {
                verdict: Verdict::from_letter(letter)
                    .ok_or_else(|| StoreError::damaged(format!("`{letter}` is no verdict")))?,
                compare_us,
                message: packed.messages.remove(&index).map(Cow::into_owned),
                judge_message: packed.judge_messages.remove(&index).map(Cow::into_owned),
                stderr: packed.stderrs.remove(&index).map(Cow::into_owned),
                award: packed.awards.remove(&index),
                score: packed.scores.remove(&index),
                difference: packed
                    .differences
                    .remove(&index)
                    .map(|difference| difference.into_owned().into()),
                usage: packed
                    .usage
                    .remove(&index)
                    .map(|[cpu_us, wall_us, memory_bytes]| Usage {
                        cpu_us,
                        wall_us,
                        memory_bytes,
                    }),
            })
        };
        let tests = packed
            .verdicts
            .chars()
            .zip(packed.compare_us)
            .enumerate()
            .map(unpack)
            .collect::<Result<_>>()?;
        Ok(Self {
            tests,
            time_ms: packed.time_ms,
        })
    }
}
