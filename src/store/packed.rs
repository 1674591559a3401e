//! A judging's test results as one JSON value, which is far quicker to store than a row each.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::sql::{Columns, FromColumns};
use super::{Result, StoreError};
use crate::model::{TestResult, Verdict};

#[derive(Serialize, Deserialize)]
struct Packed<'a> {
    /// A letter for each test.
    verdicts: String,
    compare_us: Vec<u64>,
    /// By the test's index.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    messages: BTreeMap<usize, Cow<'a, str>>,
}

pub fn pack(tests: &[TestResult]) -> String {
    let messages = tests.iter().enumerate().filter_map(|(index, test)| Some((index, test.message.as_deref()?.into())));
    let packed = Packed {
        verdicts: tests.iter().map(|test| test.verdict.letter()).collect(),
        compare_us: tests.iter().map(|test| test.compare_us).collect(),
        messages: messages.collect(),
    };
    serde_json::to_string(&packed).expect("strings and numbers are always JSON")
}

impl FromColumns for Vec<TestResult> {
    fn take_from(columns: &mut Columns) -> Result<Self> {
        let mut packed: Packed = serde_json::from_str(&columns.take::<String>()?).map_err(StoreError::damaged)?;
        let unpack = |(index, (letter, compare_us))| {
            Ok(TestResult {
                verdict: Verdict::from_letter(letter)
                    .ok_or_else(|| StoreError::damaged(format!("`{letter}` is no verdict")))?,
                compare_us,
                message: packed.messages.remove(&index).map(Cow::into_owned),
            })
        };
        packed.verdicts.chars().zip(packed.compare_us).enumerate().map(unpack).collect()
    }
}
