//! Replaces and removes a problem's tests.

use super::prospect::Prospect;
use super::{Authoring, Result, usage};
use crate::api::TestChange;
use crate::app::catalog::CatalogError;
use crate::app::{Classified, ErrorKind};
use crate::model::PublishReason;
use crate::package::{Edit, Listing};
use crate::problem::Test;
use crate::text::{NameError, listed, split_last};
use crate::upload::matching::find_test;
use crate::upload::pairing::{Pair, TestFile};

/// Whether a change is made, or only worked out.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    pub dry_run: bool,
    /// A dry run looks at this many of the newest submissions, and not at all of them.
    pub preview_limit: Option<usize>,
}

/// The test that is to be deleted or overwritten.
#[derive(Clone, Copy)]
pub enum WantedTest<'a> {
    /// By a part of its name, or by its number.
    Typed(&'a str),
    /// As a page has shown it. If that test has gone since, no other is meant.
    Exact(&'a str),
}

impl WantedTest<'_> {
    fn among(self, names: &[String]) -> Result<&String> {
        let (Self::Typed(wanted) | Self::Exact(wanted)) = self;
        let name = &names[find_test(names, wanted)?];
        // Groups often number their tests alike.
        let path = wanted.to_lowercase();
        let folder = split_last(path.rsplit("data/").next().unwrap_or_default()).0;
        let is_in_folder = split_last(name).0.to_lowercase().ends_with(folder) || folder.starts_with("problems/");
        match self {
            Self::Typed(_) if is_in_folder => Ok(name),
            Self::Exact(_) if name == wanted => Ok(name),
            _ => Err(NameError::unknown("test", wanted, String::new()).into()),
        }
    }
}

/// Changing a file would change every test that is a link to it too.
fn must_be_unshared(listing: &Listing, test: &str, files: &[String]) -> Result<()> {
    match &listing.links_to(files)[..] {
        [] => Ok(()),
        links => Err(usage(format!(
            "{test} stays as it is, because these are links to its files: {}",
            listed(links)
        ))),
    }
}

/// What takes the place of a test's files.
pub struct Replacement {
    /// Without one, the input stays.
    pub input: Option<TestFile>,
    /// Without one, the problem's own programs make it.
    pub answer: Option<TestFile>,
}

impl Authoring {
    /// Deletes a test's files. This also works on a broken test that was never in force.
    pub async fn remove_test(&self, typed_problem: &str, wanted: WantedTest<'_>, trial: Trial) -> Result<TestChange> {
        let dry_run = trial.dry_run;
        let name = self.catalog.name(typed_problem).await?;
        let folder = self.catalog.lock(&name).await?;
        let listing = self.catalog.list_files(&folder).await?;
        match self.catalog.read(&name, listing.clone()).await {
            Err(CatalogError::Unreadable(_)) => {}
            before => self.must_be_up_to_date(&name, &before?, PublishReason::Report).await?,
        }
        let names = listing.test_names();
        let test = wanted.among(&names)?.clone();
        if names.len() == 1 {
            return Err(usage(format!("{test} is the only test of {name}: add another first")));
        }
        let edit = Edit {
            added: Vec::new(),
            removed: [
                listing.files_of_test(&test),
                listing.stand_ins_of(&test),
                listing.settings_of(&test),
            ]
            .concat(),
        };
        must_be_unshared(&listing, &test, &edit.removed)?;
        let prospect = self.prospect(&name, listing.after(&edit), dry_run).await?;
        // Several broken tests can be removed one at a time, but a sound folder is never broken.
        if let Prospect::Faulty(faults) = &prospect
            && !matches!(self.prospect(&name, listing, dry_run).await?, Prospect::Faulty(_))
        {
            return Err(usage(format!(
                "{test} stays, because {name} would not pass its check without it:\n{faults}"
            )));
        }
        let change = TestChange {
            problem: name,
            dry_run,
            removed: vec![test],
            ..TestChange::default()
        };
        self.conclude(change, folder, edit, prospect, trial.preview_limit).await
    }

    /// Pages show the test that is in force, and the folder may be ahead of that.
    async fn is_input_in_force(&self, problem: &str, test: &Test) -> Result<bool> {
        let in_force = self.catalog.in_force(problem).await?;
        let mut tests = in_force.iter().flat_map(|in_force| &in_force.revision.problem.tests);
        Ok(tests.any(|shown| shown.name == test.name && shown.input == test.input))
    }

    /// Gives a test another input or answer. It keeps its name, its group and its settings.
    pub async fn replace_test(
        &self,
        typed_problem: &str,
        test_name: &str,
        new: Replacement,
        trial: Trial,
    ) -> Result<TestChange> {
        let name = self.catalog.name(typed_problem).await?;
        let folder = self.catalog.lock(&name).await?;
        let listing = self.catalog.list_files(&folder).await?;
        let before = self.catalog.read(&name, listing.clone()).await?;
        self.must_be_up_to_date(&name, &before, PublishReason::Report).await?;
        let context = &before.context;
        let test = context.problem.tests.iter().find(|test| test.name == test_name);
        let test = test.ok_or_else(|| NameError::unknown("test", test_name, String::new()))?;
        let stand_ins = listing.stand_ins_of(&test.name);
        let mut removed = listing.files_of_test(&test.name);
        removed.retain(|path| !stand_ins.contains(path));
        must_be_unshared(&listing, &test.name, &removed)?;
        let input = match new.input {
            Some(input) => input,
            None if !self.is_input_in_force(&name, test).await? => {
                return Err(usage(format!(
                    "a change to the input of {} waits to come into force, so give both its input and its answer",
                    test.name
                )));
            }
            None => TestFile {
                name: test.name.clone(),
                content: self.judge.content_once(context, test.input).await?,
            },
        };
        let pair = Pair {
            stem: String::new(),
            input,
            answer: new.answer,
        };
        let has_own_answer = pair.answer.is_some();
        let (mut examined, mut warnings) = match self.examine(context, test.setup.clone(), vec![pair]).await {
            Err(refusal)
                if has_own_answer && context.problem.makes_answers() && refusal.kind() == ErrorKind::Invalid =>
            {
                return Err(usage(format!(
                    "{refusal}\nIf a program of the problem is what is wrong, replace the whole package, with that and the test mended."
                )));
            }
            examined => examined?,
        };
        let texts = examined.remove(0).texts;
        if !stand_ins.is_empty() {
            warnings.push(format!(
                "submitters get these in place of its files, and they stay as they are: {}",
                listed(stand_ins)
            ));
        }
        let edit = Edit {
            removed,
            added: vec![
                (format!("data/{}.in", test.name), texts.input),
                (format!("data/{}.ans", test.name), texts.answer),
            ],
        };
        let prospect = self.prospect(&name, listing.after(&edit), trial.dry_run).await?;
        prospect.must_not_be_faulty(&format!("{} stays as it is", test.name), &name)?;
        let change = TestChange {
            problem: name,
            dry_run: trial.dry_run,
            replaced: vec![test.name.clone()],
            warnings,
            ..TestChange::default()
        };
        self.conclude(change, folder, edit, prospect, trial.preview_limit).await
    }
}
