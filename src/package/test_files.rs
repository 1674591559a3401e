//! Finds the tests among a folder's files, and validates each.

use std::collections::BTreeMap;

use super::error::{Faults, FolderFault};
use super::icpc;
use super::listing::{Entry, Listing};
use super::reader::Reader;
use super::validate::Validator;
use crate::problem::{Problem, Setup, Test};
use crate::text::{listed, strip_suffix};
use crate::upload::pairing::TestFile;

/// The extensions of a test's files.
const EXTENSIONS: [&str; 3] = [".in", ".ans", ".out"];
/// Under `data/`, the tests of a problem's own validators are in these.
const NOT_TESTS: [&str; 3] = ["invalid_input", "invalid_output", "valid_output"];

/// The package format has a file of any other name treated as absent, such as `1 (copy).in`. Letters
/// beyond ASCII pass, since leaving out a real test is worse than bending that rule.
fn is_fit_for_package(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || !c.is_ascii() || "_-./".contains(c);
    let is_in_place = name.starts_with("sample/") || name.starts_with("secret/");
    is_in_place && name.chars().all(is_allowed) && !name.contains("/-")
}

/// Which test a file belongs to, and which of [`EXTENSIONS`] it has. Outside a package, tests that lie
/// at the top of the folder are secret.
fn test_part(path: &str, is_package: bool) -> Option<(String, usize)> {
    let mut extensions = EXTENSIONS.iter().enumerate();
    let (stem, part) = extensions.find_map(|(part, extension)| Some((strip_suffix(path, &[extension])?, part)))?;
    match stem.strip_prefix("data/") {
        Some(name) if name.contains(".files/") || NOT_TESTS.iter().any(|folder| name.starts_with(folder)) => None,
        Some(name) => (!is_package || is_fit_for_package(name)).then(|| (name.into(), part)),
        None => (!is_package && !stem.contains('/')).then(|| (format!("secret/{stem}"), part)),
    }
}

/// A test's files, each with the name that it gives the test.
type Parts<'a> = [Option<(String, &'a Entry)>; EXTENSIONS.len()];

impl<'a> Reader<'a> {
    fn parts_of_tests(&self, is_package: bool) -> Result<Vec<Parts<'a>>, FolderFault> {
        let mut parts: BTreeMap<String, Parts> = BTreeMap::new();
        for &entry in self.entries.values().filter(|entry| !(is_package && entry.is_dangling)) {
            let Some((name, part)) = test_part(&entry.path, is_package) else {
                continue;
            };
            let key = if is_package { name.clone() } else { name.to_lowercase() };
            if let Some((_, other)) = parts.entry(key).or_default()[part].replace((name, entry)) {
                return Err(FolderFault::Clash(self.shown(&other.path), self.shown(&entry.path)));
            }
        }
        Ok(parts.into_values().collect())
    }

    fn test(
        &mut self,
        problem: &Problem,
        name: String,
        input: &Entry,
        answer: Option<&Entry>,
    ) -> Result<Test, FolderFault> {
        // A built-in solver says for itself what an input may look like.
        let is_literal = self.has(icpc::FILE_NAME) && problem.built_in_solver().is_none();
        let mut validator = Validator::of(problem);
        if is_literal {
            validator = validator.as_written();
        }
        let [input_hash, answer_hash] = self.remember(b"test", &[input, answer.unwrap_or(input)], |reader| {
            // The files of a planned test have been validated, and are as they will be stored.
            if let Some((input, answer)) = input
                .planned
                .as_ref()
                .zip(answer.and_then(|entry| entry.planned.as_ref()))
            {
                return Ok([input.clone(), answer.clone()]);
            }
            let open = |entry: &Entry| {
                let content = if is_literal {
                    reader.content(&entry.path)
                } else {
                    reader.decoded(&entry.path)
                };
                Ok::<_, FolderFault>(TestFile {
                    name: reader.shown(&entry.path),
                    content: content?,
                })
            };
            let texts = validator.check(open(input)?, answer.map(open).transpose()?, reader.spool)?;
            Ok([texts.input, texts.answer])
        })?;
        let has_answer = answer.is_some() || problem.reference.is_none();
        Ok(Test {
            name,
            input: input_hash,
            answer: has_answer.then_some(answer_hash),
            setup: Setup::default(),
        })
    }

    pub fn tests(&mut self, problem: &Problem) -> Result<Vec<Test>, Faults> {
        let is_package = self.has(icpc::FILE_NAME);
        let mut orphans = Vec::new();
        let parts = self.parts_of_tests(is_package)?;
        let mut tests = Faults::collect(parts.into_iter().filter_map(|[input, ans, out]| {
            let answer = ans.or(out).map(|(_, entry)| entry);
            match input {
                Some((name, input)) => Some(self.test(problem, name, input, answer)),
                // In a package it is the input that declares a test.
                None if is_package => {
                    orphans.extend(answer.map(|answer| &answer.path));
                    None
                }
                None => Some(Err(FolderFault::NoInput(self.shown(&answer?.path)))),
            }
        }))?;
        if !orphans.is_empty() {
            orphans.iter().for_each(|path| self.note_read(path));
            self.warn(format!("answers with no input are no tests: {}", listed(orphans)));
        }
        if is_package {
            tests.sort_by(|a, b| a.name.split('/').cmp(b.name.split('/')));
        } else {
            tests.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
        }
        Ok(tests)
    }
}

impl Listing {
    /// Each file of a test, valid or not, after the test's name.
    fn test_files(&self) -> impl Iterator<Item = (String, &String)> {
        let is_package = self.entries.iter().any(|entry| entry.path == icpc::FILE_NAME);
        let paths = self.entries.iter().map(|entry| &entry.path);
        paths.filter_map(move |path| Some((test_part(path, is_package)?.0, path)))
    }

    pub fn test_names(&self) -> Vec<String> {
        let names: BTreeMap<_, _> = self.test_files().map(|(name, _)| (name.to_lowercase(), name)).collect();
        names.into_values().collect()
    }

    /// The paths of the files that submitters get in place of a test's own.
    pub fn stand_ins_of(&self, name: &str) -> Vec<String> {
        let endings = [
            ".in.statement",
            ".ans.statement",
            ".in.download",
            ".ans.download",
            ".interaction",
            ".out",
        ];
        let has = |ending: &str| {
            let path = format!("data/{name}{ending}");
            self.entries.iter().any(|entry| entry.path == path).then_some(path)
        };
        // With no `.ans` beside it, the `.out` is the answer itself.
        let endings = endings
            .into_iter()
            .filter(|&ending| ending != ".out" || name.starts_with("sample/") && has(".ans").is_some());
        endings.filter_map(has).collect()
    }

    /// The paths of a test's own settings and further files, which a new test of its name would inherit.
    pub fn settings_of(&self, name: &str) -> Vec<String> {
        let stem = format!("data/{name}.");
        let is_its = |path: &&String| {
            path.strip_prefix(&stem)
                .is_some_and(|rest| rest == "yaml" || rest.starts_with("files/"))
        };
        self.entries
            .iter()
            .map(|entry| &entry.path)
            .filter(is_its)
            .cloned()
            .collect()
    }

    /// The paths of the other files that lead to one of these, through a link of their own or of a folder.
    pub fn links_to(&self, paths: &[String]) -> Vec<&String> {
        let place = |path: &String| {
            let path = self.folder.join(path);
            Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
        };
        let places: Vec<_> = paths.iter().filter_map(place).collect();
        let others = self
            .entries
            .iter()
            .map(|entry| &entry.path)
            .filter(|path| !paths.contains(path));
        others
            .filter(|path| {
                self.folder
                    .join(path)
                    .canonicalize()
                    .is_ok_and(|real| places.contains(&real))
            })
            .collect()
    }

    /// The paths of the files that belong to a test.
    pub fn files_of_test(&self, name: &str) -> Vec<String> {
        let own = self
            .test_files()
            .filter(|(test, _)| test.to_lowercase() == name.to_lowercase());
        own.map(|(_, path)| path.clone()).collect()
    }
}
