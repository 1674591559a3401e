//! Adds tests to a problem.

use std::collections::HashMap;

use super::naming::{Namer, chosen_name};
use super::new_tests::NewTest;
use super::{Authoring, AuthoringError, Result, usage};
use crate::api::{Origin, TestChange};
use crate::app::catalog::{CatalogError, Draft};
use crate::app::judging::{GradingContext, mismatch};
use crate::content::Content;
use crate::model::{Kind, PublishReason, RevisionId};
use crate::package::Edit;
use crate::problem::{Problem, Test};
use crate::text::{listed, split_last};
use crate::upload::matching::number_of;
use crate::upload::pairing::Pair;

#[derive(Debug, Clone, Default)]
pub struct AddOptions {
    /// The name of the one test, where judged is not to choose it.
    pub name: Option<String>,
    pub sample: bool,
    /// The group within `secret`, for a problem that has such.
    pub group: Option<String>,
    pub dry_run: bool,
    /// A dry run looks at this many of the newest submissions, and not at all of them.
    pub preview_limit: Option<usize>,
}

/// The folder under `data/` that new tests go to.
fn folder_for(name: &str, problem: &Problem, options: &AddOptions) -> Result<String> {
    let groups: Vec<_> = problem.secret_groups().collect();
    let has_tests = |folder: &str| problem.tests.iter().any(|test| split_last(&test.name).0 == folder);
    let chosen = options
        .group
        .as_ref()
        .map(|group| format!("secret/{}", group.trim_start_matches("secret/")));
    match chosen {
        _ if options.sample => Ok("sample".into()),
        Some(folder) if has_tests(&folder) => Ok(folder),
        None if groups.is_empty() => Ok("secret".into()),
        Some(folder) => Err(usage(format!(
            "{name} has no group {}; it has: {}",
            crate::text::printable(&folder),
            listed(groups)
        ))),
        None => Err(usage(format!(
            "say which group of {name} gets the test (--group); it has: {}",
            listed(groups)
        ))),
    }
}

fn must_be_free(name: &str, problem: &Problem) -> Result<()> {
    if problem
        .tests
        .iter()
        .any(|test| test.name.to_lowercase() == name.to_lowercase())
    {
        return Err(usage(format!(
            "there already is a test {name}, and a test is never overwritten"
        )));
    }
    let has_same_number = |test: &&Test| number_of(name).is_some() && number_of(&test.name) == number_of(name);
    match problem
        .tests
        .iter()
        .find(has_same_number)
        .filter(|_| problem.takes(Kind::Answers))
    {
        Some(test) => Err(usage(format!(
            "{name} has the number of {}, so an answer file could be meant for either: choose another name, or none",
            test.name
        ))),
        None => Ok(()),
    }
}

impl Authoring {
    /// Adds all of `pairs` as one revision, or none of them.
    pub async fn add_tests(&self, typed: &str, pairs: Vec<Pair>, options: &AddOptions) -> Result<TestChange> {
        match pairs.len() {
            0 => {
                return Err(usage(
                    "there is no input to add: inputs are called like 1.in or input1.txt",
                ));
            }
            count @ 2.. if options.name.is_some() => {
                return Err(usage(format!("a name is for one test, and there are {count}")));
            }
            _ => {}
        }
        let name = self.catalog.name(typed).await?;
        let folder = self.catalog.lock(&name).await?;
        let listing = self.catalog.list_files(&folder).await?;
        let mend_first =
            |faults: &dyn std::fmt::Display| usage(format!("mend the folder of {name} before adding to it:\n{faults}"));
        let before = match self.catalog.read_unfinished(&name, listing.clone()).await {
            Err(CatalogError::Unreadable(faults)) => return Err(mend_first(&faults)),
            draft => draft?,
        };
        self.must_be_up_to_date(&name, &before, PublishReason::Report).await?;

        let mut change = TestChange {
            problem: name.clone(),
            dry_run: options.dry_run,
            ..TestChange::default()
        };
        let edit = match self.plan_additions(&before, pairs, options, &mut change).await {
            Err(AuthoringError::Judging(fault)) if fault.is_the_problems() => return Err(mend_first(&fault)),
            edit => edit?,
        };
        let prospect = self.prospect(&name, listing.after(&edit), options.dry_run).await?;
        prospect.must_not_be_faulty("nothing was added", &name)?;
        self.conclude(change, folder, edit, prospect, options.preview_limit)
            .await
    }

    /// Examines and names the new tests, and notes in `change` what becomes of each.
    async fn plan_additions(
        &self,
        before: &Draft,
        pairs: Vec<Pair>,
        options: &AddOptions,
        change: &mut TestChange,
    ) -> Result<Edit> {
        let problem = &before.context.problem;
        let folder = folder_for(&change.problem, problem, options)?;
        let setup = before.folder_setups.get(&folder).cloned().unwrap_or_default();
        let (new_tests, warnings) = self.examine(&before.context, setup, pairs).await?;
        change.warnings = warnings;

        // Groups often share tests.
        let is_rival = |test: &&Test| options.group.is_none() || split_last(&test.name).0 == folder;
        let mut owners: HashMap<_, _> = problem
            .tests
            .iter()
            .filter(is_rival)
            .map(|test| (test.input, test.clone()))
            .collect();
        let mut added_answers = HashMap::new();
        let mut namer = Namer::new(
            problem,
            self.store.test_history(&change.problem, RevisionId(i64::MAX)).await?,
        );
        let mut edit = Edit::default();
        for new in new_tests {
            if let Some(owner) = owners.get(&new.test.input) {
                self.must_agree(&before.context, owner, added_answers.get(&owner.input), &new)
                    .await?;
                change.duplicates.push(Origin {
                    name: owner.name.clone(),
                    file: new.file,
                });
                continue;
            }
            let is_free =
                |name: &str| must_be_free(name, problem).is_ok() && change.added.iter().all(|added| added.name != name);
            let name = match &options.name {
                Some(typed) => {
                    chosen_name(&folder, typed).and_then(|name| must_be_free(&name, problem).map(|()| name))?
                }
                None => namer.name(&folder, new.test.input, &new.stem, is_free),
            };
            let answer = new.texts.answer;
            edit.added.push((format!("data/{name}.in"), new.texts.input));
            edit.added.push((format!("data/{name}.ans"), answer.clone()));
            added_answers.insert(new.test.input, answer);
            owners.insert(
                new.test.input,
                Test {
                    name: name.clone(),
                    ..new.test
                },
            );
            change.added.push(Origin { name, file: new.file });
        }
        Ok(edit)
    }

    /// A repeated input is left out only if nothing is lost by that.
    async fn must_agree(
        &self,
        context: &GradingContext,
        owner: &Test,
        added_answer: Option<&Content>,
        new: &NewTest,
    ) -> Result<()> {
        if !new.has_own_answer || owner.answer.is_none_or(|answer| Some(answer) == new.test.answer) {
            return Ok(());
        }
        let kept = match added_answer {
            Some(answer) => answer.clone(),
            None => self.judge.expected(context, owner).await?,
        };
        if mismatch(context.problem.comparison(owner), &kept, &new.texts.answer)
            .await?
            .is_none()
        {
            return Ok(());
        }
        Err(usage(format!(
            "{} has the same input as {1} and a different answer, so nothing was added; to replace the answer, remove {1} first",
            new.file, owner.name
        )))
    }
}
