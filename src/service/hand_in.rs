//! Works out which of a hand-in's files answers which test.

use std::collections::BTreeMap;

use super::Result;
use super::problems::find_test;
use crate::config::Config;
use crate::files::names::{is_packed, strip_suffix};
use crate::files::{self, File, Intake};
use crate::model::{Kind, SubmissionId, UserName};
use crate::problem::matching::TestIndex;
use crate::problem::{Revision, pairing};
use crate::store::NewSubmission;
use crate::text::{listed, printable};

pub(super) const SOURCE_SUFFIXES: &[&str] = &[".c", ".cc", ".cpp", ".cxx", ".c++", ".rs", ".py", ".java", ".go", ".js"];

/// Files on their way to being one submission.
pub struct HandIn {
    pub intake: Intake,
    pub user: UserName,
    /// The test that its one file answers, whatever the file is called.
    pub test: Option<String>,
    /// Every file's name starts with this, which names the user and so never a test.
    pub own_name: String,
}

/// A submission that is ready to be enqueued.
pub struct Prepared {
    pub submission: NewSubmission,
    pub warnings: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("there is nothing to grade: it holds no files")]
    Empty,
    #[error("there is nothing to grade: it holds only inputs, and no answers")]
    OnlyInputs,
    #[error("there is nothing to grade: it holds only links that lead out of it ({0})")]
    OnlyLinks(String),
    #[error(
        "none of the files is named for a test: {files}. The answer to {example} can be called {example}.out, or by its number"
    )]
    NoneMatches { files: String, example: String },
    #[error("two files answer {test}: {}", listed(files))]
    TwoAnswers { test: String, files: [String; 2] },
    #[error("{} fits more than one test: {tests}", printable(file))]
    TwoTests { file: String, tests: String },
    #[error("{} cannot be opened: hand in its files, or one .zip or .tar.gz of them", printable(.0))]
    Packed(String),
    #[error("{} is named for no test, and this problem's spacing matters, so one file cannot answer them all", printable(.0))]
    NeedsTokens(String),
    #[error("a test can be named for one file only, not for {0}")]
    OneTestManyFiles(String),
    #[error(
        "{} is a program, and {problem} takes only answer files: run it on `judged problem inputs {problem}` and submit its output",
        printable(file)
    )]
    TakesNoPrograms { problem: String, file: String },
    #[error("{0} takes only programs: hand in one source file")]
    TakesNoAnswers(String),
}

impl HandIn {
    pub fn new(config: &Config, user: UserName) -> Self {
        let limits = files::Limits {
            mib: config.limits.submission_mib,
            files: config.limits.submission_files,
            setting: "submission",
        };
        let intake = Intake::new(limits, |name| strip_suffix(name, &[".in", ".in.txt"]).is_none());
        Self { intake, user, test: None, own_name: String::new() }
    }

    pub fn prepare(mut self, revision: &Revision) -> Result<Prepared> {
        let mut warnings = Vec::new();
        if !self.intake.not_followed.is_empty() {
            warnings.push(format!("links and devices are not followed: {}", listed(&self.intake.not_followed)));
        }
        let files = std::mem::take(&mut self.intake.files);
        let answers = self.match_files(files, revision, &mut warnings)?;
        let mut submission = NewSubmission {
            id: SubmissionId::fresh(),
            problem: revision.name.clone(),
            revision: revision.id,
            user: self.user,
            kind: Kind::Answers,
            names: Vec::new(),
            layout: Vec::new(),
            contents: Vec::new(),
        };
        for (test, file) in answers {
            submission.names.push(file.name);
            submission.layout.push((test, file.bytes.len()));
            if submission.contents.is_empty() {
                submission.contents = file.bytes;
            } else {
                submission.contents.extend(file.bytes);
            }
        }
        Ok(Prepared { submission, warnings })
    }

    fn match_files(
        &self,
        mut files: Vec<File>,
        revision: &Revision,
        warnings: &mut Vec<String>,
    ) -> Result<BTreeMap<Option<usize>, File>> {
        let problem = &revision.problem;
        match &files[..] {
            [] if self.intake.unwanted > 0 => return Err(Refusal::OnlyInputs.into()),
            [] if self.intake.not_followed.is_empty() => return Err(Refusal::Empty.into()),
            [] => return Err(Refusal::OnlyLinks(listed(&self.intake.not_followed)).into()),
            [file] if is_packed(&file.name) => return Err(Refusal::Packed(file.name.clone()).into()),
            [file] if strip_suffix(&file.name, SOURCE_SUFFIXES).is_some() => {
                return Err(Refusal::TakesNoPrograms { problem: revision.name.clone(), file: file.name.clone() }.into());
            }
            _ if !problem.accepts.contains(&Kind::Answers) => {
                return Err(Refusal::TakesNoAnswers(revision.name.clone()).into());
            }
            _ => {}
        }
        if let Some(typed) = &self.test {
            let test = find_test(&problem.tests, typed)?;
            if files.len() > 1 {
                return Err(Refusal::OneTestManyFiles(listed(files.iter().map(|file| &file.name))).into());
            }
            return Ok([(Some(test), files.remove(0))].into());
        }

        let index = TestIndex::new(&problem.tests);
        let mut answers = BTreeMap::new();
        let mut strays = Vec::new();
        for file in files {
            let path = file.name.strip_prefix(&self.own_name).unwrap_or(&file.name);
            match index.find(path)[..] {
                [] if pairing::is_input(path) => {}
                [] => strays.push(file),
                [test] => {
                    if let Some(first) = answers.insert(Some(test), file) {
                        let files = [first.name, answers[&Some(test)].name.clone()];
                        return Err(Refusal::TwoAnswers { test: problem.tests[test].name.clone(), files }.into());
                    }
                }
                ref several => {
                    let tests = listed(several.iter().map(|&test| &problem.tests[test].name));
                    return Err(Refusal::TwoTests { file: file.name, tests }.into());
                }
            }
        }
        let stray_names = listed(strays.iter().map(|file| &file.name));
        match (answers.len(), &strays[..]) {
            (0, []) => return Err(Refusal::OnlyInputs.into()),
            (0, [file]) if problem.compare.space_change_sensitive => {
                return Err(Refusal::NeedsTokens(file.name.clone()).into());
            }
            (0, [_]) => drop(answers.insert(None, strays.remove(0))),
            (0, _) => {
                return Err(Refusal::NoneMatches { files: stray_names, example: problem.tests[0].name.clone() }.into());
            }
            (_, []) => {}
            (_, _) => warnings.push(format!("named for no test, and left out: {stray_names}")),
        }
        Ok(answers)
    }
}
