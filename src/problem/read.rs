//! Reads a folder into a [`Problem`], validating each test. Files that are unchanged since the
//! last reading are not opened.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use super::error::{Faults, FolderFault, io_fault};
use super::listing::{Entry, Listing, Stamp};
use super::{Manifest, Problem, Solver, Test};
use crate::compare::Comparison;
use crate::files::File;
use crate::files::names::strip_suffix;
use crate::model::ContentHash;
use crate::reference::Reference;
use crate::text::read_decoded;

/// What earlier readings made of files, by the stamps of all that went into it.
#[derive(Debug, Default)]
pub struct Known(HashMap<Stamp, ContentHash>);

impl Known {
    pub fn to_bytes(&self) -> Vec<u8> {
        (self.0.iter()).flat_map(|(stamp, hash)| stamp.0.to_le_bytes().into_iter().chain(hash.0)).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let pairs = bytes.chunks_exact(48).filter_map(|pair| {
            Some((Stamp(u128::from_le_bytes(*pair.first_chunk()?)), ContentHash(*pair.last_chunk()?)))
        });
        Self(pairs.collect())
    }
}

/// A problem, with the contents that were not known before.
pub struct Reading {
    pub problem: Problem,
    pub stamp: Stamp,
    pub known: Known,
    pub contents: HashMap<ContentHash, Vec<u8>>,
}

/// Decides whether an input and its answer make a test.
#[derive(Clone, Copy)]
pub struct Validator {
    reference: Option<&'static dyn Reference>,
    compare: Comparison,
}

impl Validator {
    pub fn of(problem: &Problem) -> Self {
        Self { reference: problem.reference.as_ref().and_then(Solver::built_in), compare: problem.compare }
    }

    /// The input and the expected output, as they are stored.
    pub fn check(&self, input: File, answer: Option<File>) -> Result<[Vec<u8>; 2], FolderFault> {
        let Some(reference) = self.reference else {
            let answer = answer.ok_or(FolderFault::NoAnswer(input.name))?;
            return Ok([input.bytes, answer.bytes]);
        };
        let valid =
            (reference.validate(&input.bytes)).map_err(|source| FolderFault::Input { path: input.name, source })?;
        let compare = Comparison { space_change_sensitive: false, ..self.compare };
        if let Some(answer) = answer
            && let Err(mismatch) = compare.check(&valid.output, &answer.bytes)
        {
            let mismatch = mismatch.describe(&answer.bytes);
            return Err(FolderFault::Disagrees { path: answer.name, mismatch });
        }
        Ok([valid.input, valid.output])
    }
}

/// The files of one test.
pub(super) struct TestFiles<'a> {
    pub name: &'a str,
    pub input: &'a Entry,
    pub answer: Option<&'a Entry>,
}

/// Which test a file belongs to, and which of [`EXTENSIONS`] it has.
pub(super) fn test_part(path: &str) -> Option<(&str, usize)> {
    let path = path.strip_prefix("data/")?;
    (EXTENSIONS.iter().enumerate()).find_map(|(part, extension)| Some((strip_suffix(path, &[extension])?, part)))
}

const EXTENSIONS: [&str; 3] = [".in", ".ans", ".out"];

impl Listing {
    fn shown(&self, entry: &Entry) -> String {
        self.folder.join(&entry.path).display().to_string()
    }

    fn open(&self, entry: &Entry) -> Result<File, FolderFault> {
        let path = self.folder.join(&entry.path);
        let read = |file: fs::File| read_decoded(&file, file.metadata()?.len());
        let bytes = fs::File::open(&path).and_then(read).map_err(io_fault(&path))?;
        Ok(File { name: self.shown(entry), bytes, direct: false })
    }

    fn test_files(&self) -> Result<Vec<TestFiles<'_>>, Faults> {
        let mut parts: BTreeMap<String, [Option<(&str, &Entry)>; 3]> = BTreeMap::new();
        for entry in &self.entries {
            if let Some((name, part)) = test_part(&entry.path)
                && let Some((_, other)) = parts.entry(name.to_lowercase()).or_default()[part].replace((name, entry))
            {
                return Err(FolderFault::Clash(self.shown(other), self.shown(entry)).into());
            }
        }
        let mut tests = Faults::collect(parts.into_values().map(|[input, ans, out]| {
            let answer = ans.or(out).map(|(_, entry)| entry);
            let orphan = || FolderFault::NoInput(answer.map(|entry| self.shown(entry)).unwrap_or_default());
            let (name, input) = input.ok_or_else(orphan)?;
            Ok(TestFiles { name, input, answer })
        }))?;
        if tests.is_empty() {
            return Err(FolderFault::NoTests(self.folder.display().to_string()).into());
        }
        tests.sort_by(|a, b| natord::compare(a.name, b.name));
        Ok(tests)
    }

    /// The names of the tests in the folder, valid or not.
    pub fn test_names(&self) -> Vec<String> {
        let names = self.entries.iter().filter_map(|entry| test_part(&entry.path));
        let names: BTreeMap<_, _> = names.map(|(name, _)| (name.to_lowercase(), name.to_owned())).collect();
        names.into_values().collect()
    }

    fn statement(&self) -> Option<&Entry> {
        let is_statement =
            |entry: &&Entry| entry.path.starts_with("statement/") && strip_suffix(&entry.path, &[".md"]).is_some();
        (self.entries.iter().filter(is_statement))
            .min_by_key(|entry| (entry.path != "statement/problem.en.md", &entry.path))
    }

    /// Reads the listed files, and fails if any of them changes meanwhile.
    pub fn read(&self, before: &Known) -> Result<Reading, Faults> {
        let manifest = Manifest::read(&self.folder).map_err(FolderFault::from)?;
        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        let mut reading = Reading {
            problem: manifest.into_problem(&name),
            stamp: self.stamp,
            known: Known::default(),
            contents: HashMap::new(),
        };
        if let Some(entry) = self.statement() {
            let text = String::from_utf8_lossy(&self.open(entry)?.bytes).replace("\r\n", "\n");
            reading.problem.statement = Some(reading.keep(text.into()));
        }
        let validator = Validator::of(&reading.problem);
        let rules = self.entries.iter().find(|entry| entry.path == Manifest::FILE_NAME);
        let tests = self.test_files()?.into_iter().map(|files| {
            let sources = [rules, Some(files.input), files.answer];
            let stamps =
                ["input", "answer"].map(|part| Stamp::derived(part, sources.iter().flatten().map(|entry| entry.stamp)));
            let hashes = match stamps.map(|stamp| before.0.get(&stamp)) {
                [Some(&input), Some(&answer)] => [input, answer],
                _ => {
                    let answer = files.answer.map(|entry| self.open(entry)).transpose()?;
                    validator.check(self.open(files.input)?, answer)?.map(|bytes| reading.keep(bytes))
                }
            };
            reading.known.0.extend(stamps.into_iter().zip(hashes));
            Ok(Test { name: files.name.into(), input: hashes[0], answer: files.answer.map(|_| hashes[1]) })
        });
        reading.problem.tests = Faults::collect(tests)?;
        if Self::scan(&self.folder)?.stamp != self.stamp {
            return Err(FolderFault::Unsettled(self.folder.display().to_string()).into());
        }
        Ok(reading)
    }
}

impl Reading {
    fn keep(&mut self, bytes: Vec<u8>) -> ContentHash {
        let hash = ContentHash::of(&bytes);
        self.contents.insert(hash, bytes);
        hash
    }
}
