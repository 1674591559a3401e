//! Adds and removes a problem's tests.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::candidates::Candidate;
use super::preview::Effect;
use super::problems::Published;
use super::{Error, GradingContext, Result, Service, off_thread};
use crate::model::ContentHash;
use crate::package::{Faults, FolderFault, Listing, LockedFolder};
use crate::problem::Test;
use crate::store::PublishReason;
use crate::text::split_last;
use crate::text::{listed, printable};
use crate::upload::matching::{find_test, number_of};
use crate::upload::pairing::Pair;
use crate::upload::{self, Intake};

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

/// What was done to a problem's tests, or what would be.
#[derive(Debug, Default, Serialize, utoipa::ToSchema)]
pub struct TestChange {
    pub problem: String,
    pub dry_run: bool,
    pub added: Vec<Origin>,
    /// Inputs that were left out, each with the test that already has it.
    pub duplicates: Vec<Origin>,
    pub removed: Vec<String>,
    /// The revision in force afterwards.
    #[schema(value_type = Option<String>)]
    pub revision: Option<ContentHash>,
    pub fault: Option<String>,
    pub warnings: Vec<String>,
    pub rejudged: u64,
    /// In a dry run, the submissions that would not stay as they are.
    pub effects: Vec<Effect>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Origin {
    pub name: String,
    pub file: String,
}

/// A number that no other test has, then the words of the input's own name.
pub(super) fn numbered_name(group: &str, number: u64, stem: &str) -> String {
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

fn chosen_name(group: &str, typed: &str) -> Result<String> {
    let name = crate::text::strip_suffix(typed, &[".in"]).unwrap_or(typed);
    let (folder, last) = split_last(name);
    let allowed = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let is_plain = last.starts_with(char::is_alphanumeric) && last.len() <= 200 && last.chars().all(allowed);
    if !is_plain || upload::names::is_litter(last) || !(matches!(folder, "" | "sample") || folder == group) {
        let typed = printable(typed);
        return Err(Error::Usage(format!(
            "`{typed}` cannot be a test's name: start with a letter or digit, and add only those and _ - ."
        )));
    }
    Ok(format!("{}/{last}", if folder.is_empty() { group } else { folder }))
}

impl Service {
    /// Where to collect the files of new tests.
    pub fn test_intake(&self) -> Intake {
        let limits = &self.config.limits;
        Intake::new(
            upload::UploadLimits {
                mib: limits.tests_mib,
                files: limits.tests_files,
                setting: "tests",
            },
            |_| true,
        )
    }

    /// Adds all of `pairs` as one revision, or none of them.
    pub async fn add_tests(&self, typed: &str, pairs: Vec<Pair>, options: &AddOptions) -> Result<TestChange> {
        match pairs.len() {
            0 => {
                return Err(Error::Usage(
                    "there is no input to add: inputs are called like 1.in or input1.txt".into(),
                ));
            }
            count @ 2.. if options.name.is_some() => {
                return Err(Error::Usage(format!("a name is for one test, and there are {count}")));
            }
            _ => {}
        }
        let name = self.problem_name(typed).await?;
        let folder = self.lock_folder(&name).await?;
        let (before, context) = match self.publish(&name, &folder, PublishReason::Noticed).await {
            Ok(Published { revision, .. }) => (Some(revision.clone()), GradingContext::new(revision.problem.clone())),
            Err(Error::Problem(Faults(faults))) if matches!(faults[..], [FolderFault::NoTests(_)]) => {
                (None, self.draft(&name).await?.0)
            }
            Err(Error::Problem(faults)) => {
                return Err(Error::Usage(format!(
                    "mend the folder of {name} before adding to it:\n{faults}"
                )));
            }
            Err(error) => return Err(error),
        };
        let mut problem = (*context.problem).clone();
        let subgroup = options
            .group
            .as_ref()
            .map(|group| format!("secret/{}", group.trim_start_matches("secret/")));
        let group = if options.sample {
            "sample"
        } else {
            subgroup.as_deref().unwrap_or("secret")
        };
        let subgroups: Vec<_> = problem.secret_groups().collect();
        let sibling = problem.tests.iter().find(|test| split_last(&test.name).0 == group);
        if !options.sample && subgroup.as_ref().map_or(!subgroups.is_empty(), |_| sibling.is_none()) {
            return Err(Error::Usage(format!(
                "say which group of {name} gets the test (--group); it has: {}",
                listed(subgroups)
            )));
        }
        let setup = sibling.map(|test| test.setup.clone()).unwrap_or_default();
        let (candidates, warnings) = self.examine(&context, setup, pairs).await?;

        let mut change = TestChange {
            problem: name,
            dry_run: options.dry_run,
            warnings,
            ..TestChange::default()
        };
        let mut number = problem
            .tests
            .iter()
            .filter_map(|test| number_of(&test.name))
            .max()
            .unwrap_or(0);
        // Groups often share tests.
        let rivals = |test: &&Test| subgroup.is_none() || split_last(&test.name).0 == group;
        let mut owners: HashMap<_, _> = problem
            .tests
            .iter()
            .filter(rivals)
            .map(|test| (test.input, test.name.clone()))
            .collect();
        let mut new_files = Vec::new();
        for Candidate {
            file,
            stem,
            texts: [input, answer],
            test,
        } in candidates
        {
            if let Some(owner) = owners.get(&test.input) {
                change.duplicates.push(Origin {
                    name: owner.clone(),
                    file,
                });
                continue;
            }
            number = number.saturating_add(1);
            let name = match &options.name {
                Some(typed) => chosen_name(group, typed)?,
                None => numbered_name(group, number, &stem),
            };
            if options.name.is_some()
                && problem
                    .tests
                    .iter()
                    .any(|test| test.name.to_lowercase() == name.to_lowercase())
            {
                return Err(Error::Usage(format!(
                    "there already is a test {name}, and a test is never overwritten"
                )));
            }
            new_files.extend([(format!("data/{name}.in"), input), (format!("data/{name}.ans"), answer)]);
            owners.insert(test.input, name.clone());
            problem.tests.push(Test {
                name: name.clone(),
                ..test
            });
            change.added.push(Origin { name, file });
        }
        if !options.dry_run && !new_files.is_empty() {
            let folder = off_thread(move || folder.add(&new_files).map(|()| folder))
                .await
                .map_err(Error::Write)?;
            return self.conclude(change, &folder).await;
        }
        if let Some(before) = before {
            problem
                .tests
                .sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
            change.revision = Some(before.hash);
            if options.dry_run {
                let unstored = Arc::new(
                    new_files
                        .into_iter()
                        .map(|(_, bytes)| (ContentHash::of(&bytes), bytes))
                        .collect(),
                );
                let after = GradingContext {
                    unstored,
                    ..GradingContext::new(problem.into())
                };
                change.effects = self.preview(&before, &after, options.preview_limit).await?;
            }
        }
        Ok(change)
    }

    async fn conclude(&self, change: TestChange, folder: &LockedFolder) -> Result<TestChange> {
        let published = self.publish(&change.problem, folder, PublishReason::Edited).await;
        let Published {
            revision,
            fault,
            requeued,
        } = self.or_last_good(&change.problem, published).await?;
        Ok(TestChange {
            revision: Some(revision.hash),
            fault,
            rejudged: requeued,
            ..change
        })
    }

    /// Deletes a test's files. This also works on a broken test that was never in force.
    pub async fn remove_test(&self, typed_problem: &str, typed: &str, dry_run: bool) -> Result<TestChange> {
        let name = self.problem_name(typed_problem).await?;
        let folder = self.lock_folder(&name).await?;
        let published = match self.publish(&name, &folder, PublishReason::Noticed).await {
            Err(error @ Error::OutOfDate { .. }) => return Err(error),
            published => published,
        };
        let Published { revision, fault, .. } = self.or_last_good(&name, published).await?;
        let names = Listing::scan(folder.path())?.test_names();
        let test = names[find_test(&names, typed)?].clone();
        if names.len() == 1 {
            return Err(Error::Usage(format!(
                "{test} is the only test of {name}: add another first"
            )));
        }
        let mut change = TestChange {
            problem: name,
            dry_run,
            removed: vec![test.clone()],
            ..TestChange::default()
        };
        if dry_run {
            let mut after = (*revision.problem).clone();
            after.tests.retain(|kept| kept.name != test);
            change.effects = self
                .preview(&revision, &GradingContext::new(after.into()), None)
                .await?;
            return Ok(TestChange {
                revision: Some(revision.hash),
                fault,
                ..change
            });
        }
        let folder = off_thread(move || folder.remove_test(&test).map(|()| folder))
            .await
            .map_err(Error::Write)?;
        self.conclude(change, &folder).await
    }
}
