//! The rules by which a problem is scored, as its folder states them.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scoring {
    #[default]
    PassFail,
    /// By the legacy rules, with the groups' fixed scores.
    Legacy,
    /// By the legacy rules, where the checker may give the score.
    LegacyChecker,
    /// By the rules of 2025-09.
    Modern,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictRule {
    #[default]
    WorstError,
    FirstError,
    AlwaysAccept,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScoreRule {
    #[default]
    Sum,
    Avg,
    Min,
    Max,
    /// The group's maximum, or nothing.
    PassFail,
}

/// How the results of the tests and groups in one folder add up.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// The path under `data/`, which is empty for the root.
    pub name: String,
    pub stops_at_failure: bool,
    pub verdict: VerdictRule,
    pub accepts_if_any: bool,
    pub ignores_sample: bool,
    pub score: ScoreRule,
    /// What an accepted test scores under the legacy rules, unless its checker says.
    pub accept_score: Option<f64>,
    pub reject_score: f64,
    pub max_score: Option<f64>,
    /// The least that it may score when it is accepted, if that is more than nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_score: Option<f64>,
    /// Groups that must be accepted for this one to be run.
    pub requires: Vec<String>,
    /// Present if the problem's own grader adds this group up.
    pub grader_arguments: Option<Vec<String>>,
}

impl Group {
    /// Whether the test or group of this name lies somewhere within.
    pub fn holds(&self, name: &str) -> bool {
        self.name.is_empty() && !name.is_empty()
            || name.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with('/'))
    }
}
