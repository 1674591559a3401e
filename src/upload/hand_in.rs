//! Makes a hand-in of some files: tells a program from answers, and finds the test that each answer is for.

use std::collections::BTreeMap;

use super::matching::{TestIndex, find_test};
use super::names::{INPUT_SUFFIXES, answer_stem, is_packed};
use super::{File, Intake, Refusal, SpareFile, UploadLimits, pairing};
use crate::language::Languages;
use crate::model::{Kind, Layout};
use crate::problem::Problem;
use crate::text::{listed, split_last, strip_suffix};

/// Sources in these are told apart from answers even where no language is set up for them.
const OTHER_SOURCES: &[&str] = &[
    ".kt", ".cs", ".hs", ".rb", ".php", ".pas", ".scala", ".swift", ".ts", ".py2",
];

/// Read as answers, these could only be wrong.
const DOCUMENTS: &[&str] = &[
    ".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf", ".xls", ".xlsx", ".png", ".jpg", ".jpeg", ".exe", ".ipynb",
];

const LONGEST_SPARE_PATH: usize = 1000;

/// The files of one submission, as they are stored.
#[derive(Debug, Clone, Default)]
pub struct HandIn {
    /// Present if it is a program.
    pub language: Option<String>,
    pub names: Vec<String>,
    pub layout: Layout,
    /// The files, end to end.
    pub contents: Vec<u8>,
    pub spares: Vec<SpareFile>,
    /// What was odd about the files.
    pub warnings: Vec<String>,
}

/// What a submitter can say about their files.
#[derive(Debug, Clone, Default)]
pub struct HandInOptions {
    /// It is a program in this language, whatever its files are called.
    pub language: Option<String>,
    /// The test that its one file answers, whatever the file is called.
    pub test: Option<String>,
    /// Every file's name starts with this, which names the user and so never a test.
    pub own_name: String,
}

/// Decides what files are, for one problem.
pub struct Sorter<'a> {
    pub languages: &'a Languages,
    pub problem_name: &'a str,
    pub problem: &'a Problem,
    pub options: &'a HandInOptions,
}

impl Intake {
    /// Inputs that are handed back beside the answers are not read.
    pub fn for_hand_in(limits: UploadLimits) -> Self {
        Self::new(limits, |name| strip_suffix(name, INPUT_SUFFIXES).is_none())
    }
}

impl HandIn {
    pub fn kind(&self) -> Kind {
        if self.language.is_some() {
            Kind::Program
        } else {
            Kind::Answers
        }
    }

    /// Each file's name and contents.
    pub fn files(&self) -> impl Iterator<Item = (&String, &[u8])> {
        let mut rest = &self.contents[..];
        let files = self.names.iter().zip(&self.layout);
        files.map(move |(name, &(_, length))| (name, rest.split_off(..length).unwrap_or_default()))
    }

    fn push(&mut self, test: Option<usize>, file: File) {
        self.names.push(file.name);
        self.layout.push((test, file.bytes.len()));
        if self.contents.is_empty() {
            self.contents = file.bytes;
        } else {
            self.contents.extend(file.bytes);
        }
    }
}

/// The parts of a path, as a sandbox takes them.
fn plain_parts(path: &str) -> Vec<String> {
    const LONGEST_PART: usize = 200;
    let shorten = |part: &str| {
        let part = part.replace(char::is_control, "_");
        part[part.ceil_char_boundary(part.len().saturating_sub(LONGEST_PART))..].to_owned()
    };
    path.split('/')
        .filter(|part| !matches!(*part, "" | "." | ".."))
        .map(shorten)
        .collect()
}

/// Names a program's files by their paths from the folder that holds them all.
fn add_sources(hand_in: &mut HandIn, files: Vec<File>) {
    let paths: Vec<_> = files.iter().map(|file| plain_parts(&file.name)).collect();
    let is_shared = |&depth: &usize| {
        paths
            .iter()
            .all(|path| depth + 1 < path.len() && path[depth] == paths[0][depth])
    };
    let shared = (0..).take_while(is_shared).count();
    for (file, path) in files.into_iter().zip(&paths) {
        hand_in.push(
            None,
            File {
                name: path[shared..].join("/"),
                ..file
            },
        );
    }
}

fn must_hold_something(intake: &Intake) -> Result<(), Refusal> {
    match &intake.files[..] {
        [] if intake.unwanted > 0 => Err(Refusal::OnlyInputs),
        [] if intake.not_followed.is_empty() => Err(Refusal::Empty),
        [] => Err(Refusal::OnlyLinks(listed(&intake.not_followed))),
        [file] if is_packed(&file.name) => Err(Refusal::Packed(file.name.clone())),
        _ => Ok(()),
    }
}

impl Sorter<'_> {
    pub fn hand_in(&self, intake: Intake) -> Result<HandIn, Refusal> {
        must_hold_something(&intake)?;
        let mut hand_in = HandIn::default();
        if !intake.not_followed.is_empty() {
            hand_in.warnings.push(format!(
                "links and devices are not followed: {}",
                listed(&intake.not_followed)
            ));
        }
        match self.language_of(&intake.files)? {
            Some(language) => {
                self.must_take_program(language, &intake.files)?;
                hand_in.language = Some(language.into());
                add_sources(&mut hand_in, intake.files);
            }
            None if self.problem.takes(Kind::Answers) => self.add_answers(&mut hand_in, intake.files)?,
            None => return Err(Refusal::TakesNoAnswers(self.problem_name.into())),
        }
        Ok(hand_in)
    }

    /// The language, if the files are a program.
    fn language_of(&self, files: &[File]) -> Result<Option<&str>, Refusal> {
        let unknown = |what| Refusal::UnknownLanguage {
            what,
            known: listed(self.languages.all().keys()),
        };
        if let Some(typed) = &self.options.language {
            return self
                .languages
                .named(typed)
                .map(Some)
                .ok_or_else(|| unknown(format!("`{typed}`")));
        }
        match files {
            [file] if strip_suffix(&file.name, DOCUMENTS).is_some() => Err(Refusal::Document(file.name.clone())),
            [file] => match self
                .languages
                .of_file(&file.name)
                .or_else(|| self.source_saved_as_text(&file.name))
            {
                None if strip_suffix(&file.name, OTHER_SOURCES).is_some() => Err(unknown(file.name.clone())),
                language => Ok(language),
            },
            _ if self.problem.takes(Kind::Answers) => Ok(None),
            _ => Ok(self
                .languages
                .of_files(files.iter().map(|file| file.name.as_str()))
                .ok()),
        }
    }

    /// Notepad adds `.txt` to whatever it saves. But a file that is named for its user says nothing
    /// of a language: `maria.c.txt` holds the answers of maria.c.
    fn source_saved_as_text(&self, name: &str) -> Option<&str> {
        if self.options.test.is_some() || name == self.options.own_name {
            return None;
        }
        self.languages.of_file(strip_suffix(name, &[".txt"])?)
    }

    fn must_take_program(&self, language: &str, files: &[File]) -> Result<(), Refusal> {
        let problem = self.problem_name.to_owned();
        if !self.problem.takes(Kind::Program) {
            return Err(Refusal::TakesNoPrograms {
                problem,
                file: files[0].name.clone(),
            });
        }
        if let Some(allowed) = &self.problem.languages
            && !allowed.iter().any(|name| name == language)
        {
            return Err(Refusal::ForbiddenLanguage {
                problem,
                allowed: listed(allowed),
            });
        }
        let size = files.iter().map(|file| file.bytes.len()).sum();
        let kib = self.problem.limits.code_kib;
        if size as u64 > kib << 10 {
            return Err(Refusal::TooMuchCode { size, kib });
        }
        Ok(())
    }

    /// A file's path without the part that names its user.
    fn path_of<'f>(&self, file: &'f File) -> &'f str {
        file.name.strip_prefix(&self.options.own_name).unwrap_or(&file.name)
    }

    fn add_answers(&self, hand_in: &mut HandIn, mut files: Vec<File>) -> Result<(), Refusal> {
        let tests = &self.problem.tests;
        if let Some(typed) = &self.options.test {
            let test = find_test(tests, typed)?;
            if files.len() > 1 {
                return Err(Refusal::OneTestManyFiles(listed(files.iter().map(|file| &file.name))));
            }
            hand_in.push(Some(test), files.remove(0));
            return Ok(());
        }

        let index = TestIndex::new(tests);
        let mut answers: BTreeMap<usize, File> = BTreeMap::new();
        let mut spares = Vec::new();
        for file in files {
            match index.find(self.path_of(&file))[..] {
                [] if pairing::is_input(self.path_of(&file)) => {}
                [] => spares.push(file),
                [test] => {
                    if let Some(first) = answers.remove(&test) {
                        return Err(Refusal::TwoAnswers {
                            test: tests[test].name.clone(),
                            files: [first.name, file.name],
                        });
                    }
                    answers.insert(test, file);
                }
                ref several => {
                    let tests = listed(several.iter().map(|&test| &tests[test].name));
                    return Err(Refusal::TwoTests { file: file.name, tests });
                }
            }
        }
        if answers.is_empty() {
            return self.add_unnamed(hand_in, spares);
        }
        for (test, file) in answers {
            hand_in.push(Some(test), file);
        }
        self.add_spares(hand_in, spares);
        Ok(())
    }

    /// Takes files of which none is named for a test. A single one holds the answers to all.
    fn add_unnamed(&self, hand_in: &mut HandIn, mut files: Vec<File>) -> Result<(), Refusal> {
        let tests = &self.problem.tests;
        match &files[..] {
            [] => return Err(Refusal::OnlyInputs),
            [_] if self.problem.takes_one_file_for_all() => hand_in.push(None, files.remove(0)),
            [_] if tests.len() == 1 => hand_in.push(Some(0), files.remove(0)),
            [file] => return Err(Refusal::NeedsTokens(file.name.clone())),
            _ => {
                let files = listed(files.iter().map(|file| &file.name));
                return Err(Refusal::NoneMatches {
                    files,
                    example: tests[0].name.clone(),
                });
            }
        }
        Ok(())
    }

    /// Every file is kept. Those that could be answers are noted, since their tests may yet come.
    fn add_spares(&self, hand_in: &mut HandIn, spares: Vec<File>) {
        if spares.is_empty() {
            return;
        }
        let names = listed(spares.iter().map(|file| &file.name));
        hand_in
            .warnings
            .push(format!("named for no test, so kept but not graded: {names}"));
        for file in spares {
            let path = self.path_of(&file);
            let could_be_answer = answer_stem(path).is_some() || !split_last(path).1.contains('.');
            if could_be_answer && path.len() <= LONGEST_SPARE_PATH {
                hand_in.spares.push(SpareFile(hand_in.names.len(), path.into()));
            }
            hand_in.push(None, file);
        }
    }
}
