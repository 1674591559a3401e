//! Works out which of a hand-in's files answers which test.

use std::collections::BTreeMap;

use super::Result;
use super::problems::find_test;
use crate::config::Config;
use crate::language::Languages;
use crate::model::{Kind, SubmissionId, UserName};
use crate::problem::Revision;
use crate::store::NewSubmission;
use crate::text::strip_suffix;
use crate::text::{listed, printable};
use crate::upload::matching::TestIndex;
use crate::upload::names::is_packed;
use crate::upload::pairing;
use crate::upload::{self, File, Intake};

/// Sources in these are told apart from answers even where no language is set up for them.
const OTHER_SOURCES: &[&str] = &[
    ".kt", ".cs", ".hs", ".rb", ".php", ".pas", ".scala", ".swift", ".ts", ".py2",
];

/// Read as answers, these could only be wrong.
const DOCUMENTS: &[&str] = &[
    ".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf", ".xls", ".xlsx", ".png", ".jpg", ".jpeg", ".exe", ".ipynb",
];

/// Files on their way to being one submission.
pub struct HandIn<'a> {
    pub(crate) languages: &'a Languages,
    pub intake: Intake,
    pub user: UserName,
    /// It is a program in this language, whatever its files are called.
    pub language: Option<String>,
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
        "none of the files is named for a test: {files}. The answer to {example} can be called {example}.out, or by its number. If they are a program, name its language"
    )]
    NoneMatches { files: String, example: String },
    #[error("two files answer {test}: {}", listed(files))]
    TwoAnswers { test: String, files: [String; 2] },
    #[error("{} fits more than one test: {tests}", printable(file))]
    TwoTests { file: String, tests: String },
    #[error("{} cannot be opened: hand in its files, or one .zip or .tar.gz of them", printable(.0))]
    Packed(String),
    #[error("{} is named for no test, and only where tokens are compared can one file answer them all", printable(.0))]
    NeedsTokens(String),
    #[error("{} is not plain text: hand in source code, or answers saved as text", printable(.0))]
    Document(String),
    #[error("a test can be named for one file only, not for {0}")]
    OneTestManyFiles(String),
    #[error(
        "{} is a program, and {problem} takes only answer files: run it on `judged problem inputs {problem}` and submit its output",
        printable(file)
    )]
    TakesNoPrograms { problem: String, file: String },
    #[error(
        "{0} takes only programs: hand in one source file, or name its language. Its setter can allow answer files with `accepts` in problem.toml"
    )]
    TakesNoAnswers(String),
    #[error("{} is in no language that is set up here: there are {known}", printable(what))]
    UnknownLanguage { what: String, known: String },
    #[error("{problem} takes programs only in {allowed}")]
    ForbiddenLanguage { problem: String, allowed: String },
    #[error("the program has {size} bytes, and the limit is {kib} KiB")]
    TooMuchCode { size: usize, kib: u64 },
}

/// Names a program's files by their paths from the folder that holds them all. A box takes no other kind of path.
fn as_sources(files: Vec<File>) -> Vec<(Option<usize>, File)> {
    let parts = |file: &File| -> Vec<String> {
        let plain = file.name.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
        plain
            .map(|part| part.replace(|c: char| c.is_control(), "_"))
            .map(|part| part[part.ceil_char_boundary(part.len().saturating_sub(200))..].into())
            .collect()
    };
    let paths: Vec<_> = files.iter().map(parts).collect();
    let shared = (0..)
        .take_while(|&depth| {
            paths
                .iter()
                .all(|path| depth + 1 < path.len() && path[depth] == paths[0][depth])
        })
        .count();
    files
        .into_iter()
        .zip(paths)
        .map(|(file, path)| {
            (
                None,
                File {
                    name: path[shared..].join("/"),
                    ..file
                },
            )
        })
        .collect()
}

impl<'a> HandIn<'a> {
    pub fn limits(config: &Config) -> upload::UploadLimits {
        upload::UploadLimits {
            mib: config.limits.submission_mib,
            files: config.limits.submission_files,
            setting: "submission",
        }
    }

    pub fn new(config: &'a Config, user: UserName) -> Self {
        let intake = Intake::new(Self::limits(config), |name| {
            strip_suffix(name, upload::names::INPUT_SUFFIXES).is_none()
        });
        Self {
            languages: &config.languages,
            language: None,
            intake,
            user,
            test: None,
            own_name: String::new(),
        }
    }

    pub fn prepare(mut self, revision: &Revision) -> Result<Prepared> {
        let mut warnings = Vec::new();
        if !self.intake.not_followed.is_empty() {
            warnings.push(format!(
                "links and devices are not followed: {}",
                listed(&self.intake.not_followed)
            ));
        }
        let files = std::mem::take(&mut self.intake.files);
        let language = self.language_of(&files, revision)?;
        let is_program = language.is_some();
        let answers = if is_program {
            as_sources(files)
        } else {
            self.match_files(files, revision, &mut warnings)?.into_iter().collect()
        };
        let mut submission = NewSubmission {
            id: SubmissionId::fresh(),
            problem: revision.name.clone(),
            revision: revision.id,
            user: self.user,
            kind: if is_program { Kind::Program } else { Kind::Answers },
            language,
            needs_sandbox: is_program || revision.problem.answers_need_programs(),
            names: Vec::new(),
            layout: Vec::new(),
            contents: Vec::new(),
            request_key: None,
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

    /// The language, if the files are a program. It is also here that what is neither is refused.
    fn language_of(&self, files: &[File], revision: &Revision) -> Result<Option<String>> {
        let (problem, name) = (&revision.problem, revision.name.clone());
        let unknown = |what: &str| Refusal::UnknownLanguage {
            what: what.into(),
            known: listed(self.languages.all().keys()),
        };
        let takes_answers = problem.accepts.contains(&Kind::Answers);
        let language = match (files, &self.language) {
            ([], _) if self.intake.unwanted > 0 => Err(Refusal::OnlyInputs),
            ([], _) if self.intake.not_followed.is_empty() => Err(Refusal::Empty),
            ([], _) => Err(Refusal::OnlyLinks(listed(&self.intake.not_followed))),
            ([file], _) if is_packed(&file.name) => Err(Refusal::Packed(file.name.clone())),
            (_, Some(typed)) => self
                .languages
                .named(typed)
                .map(Some)
                .ok_or_else(|| unknown(&format!("`{typed}`"))),
            ([file], _) if strip_suffix(&file.name, DOCUMENTS).is_some() => Err(Refusal::Document(file.name.clone())),
            // Notepad adds `.txt` to whatever it saves.
            ([file], _) => match self
                .languages
                .of_file(&file.name)
                .or_else(|| self.source_saved_as_text(&file.name))
            {
                None if strip_suffix(&file.name, OTHER_SOURCES).is_some() => Err(unknown(&file.name)),
                language => Ok(language),
            },
            _ if takes_answers => Ok(None),
            _ => Ok(self
                .languages
                .of_files(files.iter().map(|file| file.name.as_str()))
                .ok()),
        }?;
        let (size, kib) = (files.iter().map(|file| file.bytes.len()).sum(), problem.limits.code_kib);
        match (language, &problem.languages) {
            (None, _) if takes_answers => Ok(None),
            (None, _) => Err(Refusal::TakesNoAnswers(name)),
            _ if !problem.accepts.contains(&Kind::Program) => Err(Refusal::TakesNoPrograms {
                problem: name,
                file: files[0].name.clone(),
            }),
            (Some(language), Some(allowed)) if !allowed.iter().any(|name| name == language) => {
                Err(Refusal::ForbiddenLanguage {
                    problem: name,
                    allowed: listed(allowed),
                })
            }
            _ if size as u64 > kib << 10 => Err(Refusal::TooMuchCode { size, kib }),
            (language, _) => Ok(language.map(String::from)),
        }
        .map_err(Into::into)
    }

    /// A file that is named for its user says nothing of a language: `maria.c.txt` holds the answers of maria.c.
    fn source_saved_as_text(&self, name: &str) -> Option<&str> {
        self.languages
            .of_file(strip_suffix(name, &[".txt"])?)
            .filter(|_| self.test.is_none() && name != self.own_name)
    }

    fn match_files(
        &self,
        mut files: Vec<File>,
        revision: &Revision,
        warnings: &mut Vec<String>,
    ) -> Result<BTreeMap<Option<usize>, File>> {
        let problem = &revision.problem;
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
                        return Err(Refusal::TwoAnswers {
                            test: problem.tests[test].name.clone(),
                            files,
                        }
                        .into());
                    }
                }
                ref several => {
                    let tests = listed(several.iter().map(|&test| &problem.tests[test].name));
                    return Err(Refusal::TwoTests { file: file.name, tests }.into());
                }
            }
        }
        let by_tokens = problem.checking.programs.is_empty()
            && problem
                .tests
                .iter()
                .all(|test| !problem.comparison(test).space_change_sensitive);
        let stray_names = listed(strays.iter().map(|file| &file.name));
        match (answers.len(), &strays[..]) {
            (0, []) => return Err(Refusal::OnlyInputs.into()),
            (0, [_]) if problem.tests.len() == 1 && !by_tokens => drop(answers.insert(Some(0), strays.remove(0))),
            (0, [file]) if !by_tokens => {
                return Err(Refusal::NeedsTokens(file.name.clone()).into());
            }
            (0, [_]) => drop(answers.insert(None, strays.remove(0))),
            (0, _) => {
                return Err(Refusal::NoneMatches {
                    files: stray_names,
                    example: problem.tests[0].name.clone(),
                }
                .into());
            }
            (_, []) => {}
            (_, _) => warnings.push(format!("named for no test, and left out: {stray_names}")),
        }
        Ok(answers)
    }
}
