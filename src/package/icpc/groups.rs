//! How the results of a package's tests add up.

use std::collections::BTreeSet;

use super::Settings;
use super::tree::{Tree, upwards};
use super::yaml::Node;
use crate::package::error::FolderFault;
use crate::package::reader::Reader;
use crate::problem::{Group, Problem, ScoreRule, Scoring, VerdictRule};
use crate::text::{listed, split_last};

/// What the legacy format says of one folder.
struct LegacyKeys<'a> {
    reader: &'a Reader<'a>,
    tree: &'a Tree,
    name: &'a str,
    /// The `grading` of `problem.yaml`, whose older keys override those of every group.
    grading: Option<&'a Node>,
}

impl LegacyKeys<'_> {
    fn get(&self, key: &str) -> Option<&Node> {
        let overriding = self.grading.and_then(|grading| grading.get(key));
        // This one alone leaves the groups their own.
        let overriding = overriding.filter(|value| value.text() != Some("worst_error"));
        overriding.or_else(|| self.tree.inherited(self.name, &[key]))
    }

    /// Whether a key has one of the words for `yes` and not one of those for `no`, which is the default.
    fn choice(&self, key: &str, no: &[&str], yes: &[&str]) -> Result<bool, FolderFault> {
        let Some(value) = self.get(key) else { return Ok(false) };
        match value.text() {
            Some(word) if no.contains(&word) || yes.contains(&word) => Ok(yes.contains(&word)),
            _ => Err(value.invalid(self.reader, format!("`{key}` must be {} or {}", no[0], yes[0]))),
        }
    }

    fn score(&self, key: &str, default: f64) -> Result<f64, FolderFault> {
        let Some(value) = self.get(key) else { return Ok(default) };
        value
            .number()
            .ok_or_else(|| value.invalid(self.reader, format!("`{key}` must be a number")))
    }

    fn range(&self) -> Result<(f64, f64), FolderFault> {
        let Some(range) = self.get("range") else {
            return Ok((f64::NEG_INFINITY, f64::INFINITY));
        };
        let bounds: Vec<_> = range.words().iter().map(|bound| bound.parse::<f64>()).collect();
        match bounds[..] {
            [Ok(least), Ok(most)] if least <= most => Ok((least, most)),
            _ => Err(range.invalid(self.reader, "`range` must be two numbers, the lower one first")),
        }
    }

    fn group(&self, has_grader: bool) -> Result<Group, FolderFault> {
        let invalid = |cause: String| self.tree.invalid(self.reader, self.name, cause);
        let (least, most) = self.range()?;
        let mut group = Group {
            name: self.name.into(),
            stops_at_failure: !self.choice("on_reject", &["break", "first_error"], &["continue", "grade"])?,
            accept_score: Some(self.score("accept_score", 1.0)?),
            reject_score: self.score("reject_score", 0.0)?,
            min_score: Some(least).filter(|&least| least > 0.0),
            max_score: Some(most).filter(|most| most.is_finite()),
            ..Group::default()
        };
        let flags = self.get("grader_flags").map(Node::words).unwrap_or_default();
        if self.choice("grading", &["default"], &["custom"])? {
            if !has_grader {
                return Err(invalid("it calls for a custom grader, and graders/ has none".into()));
            }
            group.grader_arguments = Some(flags);
            return Ok(group);
        }
        for flag in flags {
            match flag.as_str() {
                "worst_error" | "no_errors" => group.verdict = VerdictRule::WorstError,
                "first_error" => group.verdict = VerdictRule::FirstError,
                "always_accept" => group.verdict = VerdictRule::AlwaysAccept,
                "sum" => group.score = ScoreRule::Sum,
                "avg" => group.score = ScoreRule::Avg,
                "min" => group.score = ScoreRule::Min,
                "max" => group.score = ScoreRule::Max,
                "ignore_sample" => group.ignores_sample = self.name.is_empty(),
                "accept_if_any_accepted" => group.accepts_if_any = true,
                _ => return Err(invalid(format!("`{flag}` is not a flag of the default grader"))),
            }
        }
        Ok(group)
    }
}

fn modern_group(reader: &Reader, tree: &Tree, name: &str) -> Result<Group, FolderFault> {
    let invalid = |cause: &str| tree.invalid(reader, name, cause);
    let mut group = Group {
        name: name.into(),
        verdict: VerdictRule::FirstError,
        ..Group::default()
    };
    if !name.starts_with("secret") {
        group.ignores_sample = name.is_empty();
        return Ok(group);
    }
    // A draft of the format kept these keys in a map, under other names.
    let draft = tree.own(name, "scoring");
    if let Some(draft) = draft {
        draft.check_keys(reader, &["score", "aggregation", "require_pass"], &[])?;
    }
    let setting = |key, draft_key| tree.own(name, key).or_else(|| draft?.get(draft_key));
    let is_secret = name == "secret";
    group.max_score = match setting("max_score", "score") {
        None => is_secret.then_some(100.0),
        Some(value) if value.text() == Some("unbounded") => None,
        Some(value) => {
            let most = value.number().filter(|&most| most >= 0.0);
            Some(most.ok_or_else(|| value.invalid(reader, "`max_score` must be a number or `unbounded`"))?)
        }
    };
    group.score = match setting("score_aggregation", "aggregation").and_then(Node::text) {
        None if is_secret => ScoreRule::Sum,
        None | Some("pass-fail") => ScoreRule::PassFail,
        Some("sum") => ScoreRule::Sum,
        Some("min") => ScoreRule::Min,
        Some(_) => return Err(invalid("`score_aggregation` must be pass-fail, sum or min")),
    };
    if group.score == ScoreRule::PassFail && group.max_score.is_none() {
        return Err(invalid("a pass-fail group needs a `max_score`"));
    }
    group.requires = setting("require_pass", "require_pass")
        .map(Node::words)
        .unwrap_or_default();
    group.stops_at_failure = group.score != ScoreRule::Sum;
    Ok(group)
}

fn modern_groups(reader: &Reader, tree: &Tree, folders: &[&str]) -> Result<Vec<Group>, FolderFault> {
    let is_group =
        |folder: &str| !folder.contains('/') || split_last(folder).0 == "secret" && tree.has_settings(folder);
    let names = folders.iter().filter(|folder| is_group(folder));
    let groups: Vec<_> = names
        .map(|name| modern_group(reader, tree, name))
        .collect::<Result<_, _>>()?;
    for group in &groups {
        let comes_before = |other: &Group| other.name < group.name && !other.holds(&group.name);
        let is_earlier =
            |name: &str| name == "sample" || groups.iter().any(|other| other.name == name && comes_before(other));
        if let Some(needed) = group.requires.iter().find(|needed| !is_earlier(needed)) {
            let earlier = listed(groups.iter().map(|other| &other.name).filter(|name| is_earlier(name)));
            let cause = format!("`require_pass` names `{needed}`, which is not an earlier group; those are: {earlier}");
            return Err(tree.invalid(reader, &group.name, cause));
        }
    }
    Ok(groups)
}

impl Settings {
    /// Also gives each test its setup.
    pub fn read_groups(&self, reader: &mut Reader, problem: &mut Problem) -> Result<(), FolderFault> {
        let names: Vec<_> = problem.tests.iter().map(|test| test.name.clone()).collect();
        let filled: BTreeSet<_> = names.iter().flat_map(|name| upwards(name).skip(1)).collect();
        let folders: BTreeSet<_> = filled.iter().copied().chain(["", "sample", "secret"]).collect();
        let filled = Vec::from_iter(filled);
        let tree = Tree::read(reader, &folders, &names)?;

        if problem.task.compares_tokens() && !self.flags.is_empty() {
            let compare = self.comparison(&[], problem.format);
            problem.compare = compare.map_err(|error| reader.invalid(super::FILE_NAME, error))?;
        }
        for (index, name) in names.iter().enumerate() {
            problem.tests[index].setup = self.setup(reader, &tree, name, problem)?;
        }
        for &folder in folders.iter().skip(1) {
            let setup = self.setup(reader, &tree, folder, problem)?;
            reader.folder_setups.insert(folder.into(), setup);
        }

        // A package that calls itself 2023-07-draft may still score by the legacy rules.
        if problem.scoring == Scoring::Modern && tree.has_legacy_scoring() {
            problem.scoring = Scoring::LegacyChecker;
        }
        if problem.scoring == Scoring::PassFail && folders.iter().any(|name| tree.own(name, "max_score").is_some()) {
            reader.warn("`max_score` is ignored, since problem.yaml does not say `type: scoring`".into());
        }
        if problem.scoring == Scoring::Modern {
            problem.groups = modern_groups(reader, &tree, &filled)?;
        } else if problem.scoring != Scoring::PassFail || tree.has_legacy_scoring() {
            let keys_of = |name| LegacyKeys {
                reader,
                tree: &tree,
                name,
                grading: self.grading.as_ref(),
            };
            let groups = filled.iter().map(|name| keys_of(name).group(problem.grader.is_some()));
            problem.groups = groups.collect::<Result<_, _>>()?;
        }
        Ok(())
    }
}
