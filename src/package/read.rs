//! Reads a folder into a [`Problem`], validating each test. Files that are unchanged since the
//! last reading are not opened.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::sync::Arc;

use super::error::{Faults, FolderFault, io_fault};
use super::listing::{Entry, Listing, Stamp};
use super::validate::Validator;
use super::{Example, Manifest, detect, icpc, statement};
use crate::model::ContentHash;
use crate::problem::{Files, Problem, Program, Setup, TaskSettings, Test};
use crate::text::read_decoded;
use crate::text::{split_last, strip_suffix};
use crate::upload::File;

pub type Contents = HashMap<ContentHash, Arc<Vec<u8>>>;

/// What earlier readings made of files, by the stamps of all that went into it.
#[derive(Debug, Default)]
pub struct KnownFiles(HashMap<Stamp, ContentHash>);

impl KnownFiles {
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|(stamp, hash)| stamp.0.to_le_bytes().into_iter().chain(hash.0))
            .collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let pairs = bytes.chunks_exact(48).filter_map(|pair| {
            Some((
                Stamp(u128::from_le_bytes(*pair.first_chunk()?)),
                ContentHash(*pair.last_chunk()?),
            ))
        });
        Self(pairs.collect())
    }
}

/// A problem, with the contents that were not known before.
pub struct Reading {
    pub problem: Problem,
    pub stamp: Stamp,
    pub known: KnownFiles,
    pub contents: Contents,
    pub examples: Vec<Example>,
    /// By the name of a folder under `data/`, what a test that is added to it would inherit.
    pub folder_setups: BTreeMap<String, Setup>,
}

/// The extensions of a test's files.
const EXTENSIONS: [&str; 3] = [".in", ".ans", ".out"];
/// Under `data/`, a package keeps the tests of its own validators in these.
const NOT_TESTS: [&str; 3] = ["invalid_input", "invalid_output", "valid_output"];

/// Which test a file belongs to, and which of [`EXTENSIONS`] it has. Tests that lie at the top
/// of the folder are secret.
pub(super) fn test_part(path: &str) -> Option<(String, usize)> {
    let (stem, part) = EXTENSIONS
        .iter()
        .enumerate()
        .find_map(|(part, extension)| Some((strip_suffix(path, &[extension])?, part)))?;
    match stem.strip_prefix("data/") {
        Some(name) if name.contains(".files/") || NOT_TESTS.iter().any(|folder| name.starts_with(folder)) => None,
        Some(name) => Some((name.into(), part)),
        None => (!stem.contains('/')).then(|| (format!("secret/{stem}"), part)),
    }
}

/// One reading of one listing.
pub(super) struct Reader<'a> {
    pub listing: &'a Listing,
    pub entries: BTreeMap<&'a str, &'a Entry>,
    before: &'a KnownFiles,
    known: KnownFiles,
    contents: Contents,
    /// A package's `{{name}}` constants.
    pub constants: Vec<(String, String)>,
    pub warnings: Vec<String>,
    pub task: TaskSettings,
    pub folder_setups: BTreeMap<String, Setup>,
}

impl<'a> Reader<'a> {
    fn new(listing: &'a Listing, before: &'a KnownFiles) -> Self {
        let entries = listing.entries.iter().map(|entry| (&*entry.path, entry)).collect();
        Self {
            listing,
            entries,
            before,
            known: KnownFiles::default(),
            contents: Contents::new(),
            constants: Vec::new(),
            warnings: Vec::new(),
            task: TaskSettings::default(),
            folder_setups: BTreeMap::new(),
        }
    }

    pub fn shown(&self, path: &str) -> String {
        self.listing.folder.join(path).display().to_string()
    }

    pub fn invalid(&self, path: &str, cause: impl ToString) -> FolderFault {
        FolderFault::Invalid {
            path: self.shown(path),
            cause: cause.to_string(),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.entries.contains_key(path)
    }

    /// The files within a folder, each with its path from there.
    pub fn under(&self, folder: &str) -> Vec<(&'a str, &'a Entry)> {
        let prefix = format!("{folder}/");
        let after = self
            .entries
            .range::<str, _>((std::ops::Bound::Included(&*prefix), std::ops::Bound::Unbounded));
        after
            .map_while(|(path, &entry)| Some((path.strip_prefix(&prefix)?, entry)))
            .collect()
    }

    /// The paths of the files and folders directly in a folder.
    pub fn children(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = self
            .under(folder)
            .iter()
            .map(|(path, _)| format!("{folder}/{}", path.split('/').next().unwrap_or(path)))
            .collect();
        names.dedup();
        names
    }

    fn open(&self, path: &str) -> Result<File, FolderFault> {
        let full = self.listing.folder.join(path);
        let read = |file: fs::File| read_decoded(&file, file.metadata()?.len());
        let bytes = fs::File::open(&full).and_then(read).map_err(io_fault(&full))?;
        Ok(File {
            name: self.shown(path),
            bytes,
            direct: false,
        })
    }

    /// A source, a statement or a file of settings, with plain line ends and the constants filled in.
    fn source(&self, path: &str) -> Result<Vec<u8>, FolderFault> {
        Ok(match String::from_utf8(self.open(path)?.bytes) {
            Ok(text) => self
                .constants
                .iter()
                .fold(text.replace("\r\n", "\n"), |text, (name, value)| {
                    text.replace(name, value)
                })
                .into(),
            Err(binary) => binary.into_bytes(),
        })
    }

    pub fn text(&self, path: &str) -> Result<Option<String>, FolderFault> {
        self.has(path)
            .then(|| Ok(String::from_utf8_lossy(&self.source(path)?).into()))
            .transpose()
    }

    /// The hashes of what `make` makes of some files, which is called only if they or the manifests have changed.
    fn remember<const N: usize>(
        &mut self,
        files: &[&Entry],
        make: impl FnOnce(&Self) -> Result<[Vec<u8>; N], FolderFault>,
    ) -> Result<[ContentHash; N], FolderFault> {
        let manifests = [Manifest::FILE_NAME, icpc::FILE_NAME]
            .into_iter()
            .filter_map(|name| self.entries.get(name).copied());
        let sources: Vec<_> = manifests
            .chain(files.iter().copied())
            .map(|entry| entry.stamp)
            .collect();
        let stamps: [_; N] = std::array::from_fn(|part| Stamp::derived(&[N as u8, part as u8], &sources));
        let known: Option<Vec<_>> = stamps.iter().map(|stamp| self.before.0.get(stamp).copied()).collect();
        let hashes = match known.and_then(|hashes| hashes.try_into().ok()) {
            Some(hashes) => hashes,
            None => make(self)?.map(|bytes| {
                let hash = ContentHash::of(&bytes);
                self.contents.insert(hash, bytes.into());
                hash
            }),
        };
        self.known.0.extend(stamps.into_iter().zip(hashes));
        Ok(hashes)
    }

    pub fn file(&mut self, entry: &Entry) -> Result<ContentHash, FolderFault> {
        Ok(self.remember(&[entry], |reader| Ok([reader.source(&entry.path)?]))?[0])
    }

    pub fn files(&mut self, folder: &str) -> Result<Files, FolderFault> {
        self.under(folder)
            .into_iter()
            .filter(|(_, entry)| !entry.is_dangling)
            .map(|(path, entry)| Ok((path.into(), self.file(entry)?)))
            .collect()
    }

    /// A folder, or one file. With `headers`, the `.h` files beside that one file come along.
    pub fn program(&mut self, path: &str, headers: bool) -> Result<Program, FolderFault> {
        let path = path.replace('\\', "/");
        let path = path.trim_start_matches("./").trim_end_matches('/');
        let mut files = self.files(path)?;
        if let Some(&entry) = self.entries.get(path) {
            let (folder, name) = split_last(path);
            files.insert(name.into(), self.file(entry)?);
            let is_header = |other: &&Entry| {
                headers && split_last(&other.path).0 == folder && strip_suffix(&other.path, &[".h", ".hpp"]).is_some()
            };
            for header in self.listing.entries.iter().filter(is_header) {
                files.insert(split_last(&header.path).1.into(), self.file(header)?);
            }
        }
        if files.is_empty() {
            return Err(self.invalid(path, "there is no such program"));
        }
        Ok(Program {
            name: path.into(),
            files,
            ..Program::default()
        })
    }

    /// The programs directly in a folder.
    pub fn programs(&mut self, folder: &str) -> Result<Vec<Program>, FolderFault> {
        let is_program = |path: &String| strip_suffix(path, &[".h", ".hpp", ".md", ".txt", ".bak"]).is_none();
        self.children(folder)
            .into_iter()
            .filter(is_program)
            .map(|path| self.program(&path, true))
            .collect()
    }

    fn tests(&mut self, problem: &Problem) -> Result<Vec<Test>, Faults> {
        let is_package = self.has(icpc::FILE_NAME);
        let mut parts: BTreeMap<String, [Option<(String, &Entry)>; 3]> = BTreeMap::new();
        for &entry in self.entries.values().filter(|entry| !(is_package && entry.is_dangling)) {
            if let Some((name, part)) = test_part(&entry.path) {
                let key = if is_package { name.clone() } else { name.to_lowercase() };
                if let Some((_, other)) = parts.entry(key).or_default()[part].replace((name, entry)) {
                    return Err(FolderFault::Clash(self.shown(&other.path), self.shown(&entry.path)).into());
                }
            }
        }
        let validator = Validator::of(problem);
        let mut orphans = Vec::new();
        let mut tests = Faults::collect(parts.into_values().filter_map(|[input, ans, out]| {
            let answer = ans.or(out).map(|(_, entry)| entry);
            let Some((name, input)) = input else {
                // In a package it is the input that declares a test.
                orphans.push(&answer?.path);
                return (!is_package).then(|| Err(FolderFault::NoInput(self.shown(orphans[orphans.len() - 1]))));
            };
            let hashes = self.remember(&[input, answer.unwrap_or(input)], |reader| {
                // The files of a planned test have been validated, and are as they will be stored.
                if let Some((input, answer)) = input
                    .planned
                    .as_ref()
                    .zip(answer.and_then(|entry| entry.planned.as_ref()))
                {
                    return Ok([input.to_vec(), answer.to_vec()]);
                }
                let answer = answer.map(|entry| reader.open(&entry.path)).transpose()?;
                let texts = validator.check(reader.open(&input.path)?, answer)?;
                Ok([texts.input, texts.answer])
            });
            let has_answer = answer.is_some() || problem.reference.is_none();
            Some(hashes.map(|[input, answer]| Test {
                name,
                input,
                answer: has_answer.then_some(answer),
                setup: Setup::default(),
            }))
        }))?;
        if !orphans.is_empty() {
            self.warnings.push(format!(
                "answers with no input are no tests: {}",
                crate::text::listed(orphans)
            ));
        }
        if is_package {
            tests.sort_by(|a, b| a.name.split('/').cmp(b.name.split('/')));
        } else {
            tests.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
        }
        Ok(tests)
    }

    /// A package's settings come first, and `problem.toml` can add to them or change them.
    fn problem(&mut self) -> Result<(Problem, Vec<Example>), Faults> {
        let name = self.listing.folder.file_name().unwrap_or_default().to_string_lossy();
        let mut problem = Problem::named(&name);
        let format = icpc::read_settings(self, &mut problem)?;
        if self.has(Manifest::FILE_NAME) {
            Manifest::read(&self.listing.folder)
                .map_err(FolderFault::from)?
                .apply(self, &mut problem)?;
        } else if format.is_plain() {
            detect::refuse_foreign(self)?;
        }
        problem.task = self
            .task
            .clone()
            .try_into()
            .map_err(|conflict| self.invalid(Manifest::FILE_NAME, conflict))?;
        problem.tests = self.tests(&problem)?;
        let is_untitled = problem.title == name;
        statement::read(self, &mut problem, is_untitled)?;
        format.read_groups(self, &mut problem)?;
        let examples = format.read_examples(self, &mut problem)?;
        problem.warnings = std::mem::take(&mut self.warnings);
        Ok((problem, examples))
    }
}

impl Listing {
    /// The names of the tests in the folder, valid or not.
    pub fn test_names(&self) -> Vec<String> {
        let names = self.entries.iter().filter_map(|entry| test_part(&entry.path));
        let names: BTreeMap<_, _> = names.map(|(name, _)| (name.to_lowercase(), name)).collect();
        names.into_values().collect()
    }

    /// The paths of the files that belong to a test.
    pub fn files_of_test(&self, name: &str) -> Vec<String> {
        let belongs =
            |path: &&String| test_part(path).is_some_and(|(test, _)| test.to_lowercase() == name.to_lowercase());
        self.entries
            .iter()
            .map(|entry| &entry.path)
            .filter(belongs)
            .cloned()
            .collect()
    }

    /// Reads the listed files, which need not hold a test, and fails if any changes meanwhile.
    pub fn read_draft(&self, before: &KnownFiles) -> Result<Reading, Faults> {
        let mut reader = Reader::new(self, before);
        let (problem, examples) = reader.problem()?;
        if Self::scan(&self.folder)?.stamp != self.stamp {
            return Err(FolderFault::Unsettled(self.folder.display().to_string()).into());
        }
        let Reader {
            known,
            contents,
            folder_setups,
            ..
        } = reader;
        Ok(Reading {
            problem,
            stamp: self.stamp,
            known,
            contents,
            examples,
            folder_setups,
        })
    }

    pub fn read(&self, before: &KnownFiles) -> Result<Reading, Faults> {
        let reading = self.read_draft(before)?;
        if reading.problem.tests.is_empty() {
            return Err(FolderFault::NoTests(self.folder.display().to_string()).into());
        }
        Ok(reading)
    }
}
