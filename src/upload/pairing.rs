//! Sorts a heap of files into inputs and the answers that go with them.

use std::collections::HashMap;

use super::names::{ANSWER_SUFFIXES, INPUT_SUFFIXES};
use super::{File, Intake};
use crate::content::Content;
use crate::text::{listed, split_last, strip_suffix};

/// An input, with its answer if one was given.
pub struct Pair {
    /// The input's own name, without what marks it as an input.
    pub stem: String,
    pub input: TestFile,
    pub answer: Option<TestFile>,
}

pub struct TestFile {
    /// What its owner knows it by.
    pub name: String,
    pub content: Content,
}

impl From<File> for TestFile {
    fn from(mut file: File) -> Self {
        Self {
            name: std::mem::take(&mut file.name),
            content: file.into_content(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PairingError {
    #[error("{} are the same part of one test: keep one", listed(.0))]
    TwoAnswers([String; 2]),
    #[error("{} is an answer with no input beside it: add the input, or leave the answer out", listed(.0))]
    NoInput(Vec<String>),
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Answer,
}

const SUFFIXES: [(Role, &[&str]); 2] = [(Role::Input, INPUT_SUFFIXES), (Role::Answer, ANSWER_SUFFIXES)];
/// The words that mark a file or a folder, as in `input1.txt` or `outputs/1.txt`. Longest first.
const WORDS: [(Role, &[&str]); 2] = [
    (Role::Input, &["inputs", "input", "in"]),
    (Role::Answer, &["outputs", "output", "out", "answers", "answer", "ans"]),
];

fn plain_stem(file: &str) -> Option<&str> {
    strip_suffix(file, &[".txt"]).or((!file.contains('.')).then_some(file))
}

/// The role that a word at the start of `name` gives it, and what follows the word.
fn marked_by_word(name: &str) -> Option<(Role, &str)> {
    WORDS.into_iter().find_map(|(role, words)| {
        let rest = words.iter().find_map(|word| {
            let (start, rest) = name.split_at_checked(word.len())?;
            (start.eq_ignore_ascii_case(word) && !rest.starts_with(char::is_alphabetic)).then_some(rest)
        })?;
        Some((role, rest.trim_start_matches(['_', '-', ' ', '.'])))
    })
}

fn role_of(path: &str) -> Option<(Role, &str)> {
    let (folders, file) = split_last(path);
    let by_suffix = SUFFIXES
        .into_iter()
        .find_map(|(role, suffixes)| Some((role, strip_suffix(file, suffixes)?)));
    if let Some((role, stem)) = by_suffix {
        return Some((role, marked_by_word(stem).map_or(stem, |(_, rest)| rest)));
    }
    let stem = plain_stem(file)?;
    let by_folder = || marked_by_word(split_last(folders).1).filter(|(_, rest)| rest.is_empty());
    marked_by_word(stem).or_else(|| Some((by_folder()?.0, stem)))
}

/// Whether the file's own name marks it as an input, as `1.in` and `input1.txt` do.
pub fn is_input(path: &str) -> bool {
    matches!(role_of(split_last(path).1), Some((Role::Input, _)))
}

/// What an input and its answer have in common.
fn key_of(path: &str, stem: &str) -> String {
    let folders = split_last(path).0.split('/');
    let unmarked = folders.filter(|folder| !matches!(marked_by_word(folder), Some((_, ""))));
    unmarked.chain([stem]).collect::<Vec<_>>().join("/").to_lowercase()
}

/// Takes the files of new tests, and also returns a warning if any are left out. An input called
/// `unnamed` came with no name, and so gives its test none.
pub fn pair_intake(intake: &mut Intake, unnamed: &str) -> Result<(Vec<Pair>, Option<String>), PairingError> {
    let (mut pairs, others) = pair_up(std::mem::take(&mut intake.files))?;
    pairs
        .iter_mut()
        .filter(|pair| pair.input.name == unnamed)
        .for_each(|pair| pair.stem.clear());
    let left_out = listed(others.iter().chain(&intake.not_followed));
    Ok((
        pairs,
        (!left_out.is_empty()).then(|| format!("neither an input nor an answer, and left out: {left_out}")),
    ))
}

/// The pairs, in the order of their inputs, and the names of files that are neither.
pub fn pair_up(files: Vec<File>) -> Result<(Vec<Pair>, Vec<String>), PairingError> {
    let any_input = files
        .iter()
        .any(|file| matches!(role_of(&file.name), Some((Role::Input, _))));
    let mut inputs = Vec::new();
    let mut others = Vec::new();
    let mut answers: HashMap<String, File> = HashMap::new();
    for file in files {
        let own_name = split_last(&file.name).1;
        // A file with no mark is an input if the user named it, or if nothing else is one.
        let unmarked = match plain_stem(own_name) {
            _ if file.is_packed() => None,
            _ if file.direct => Some(own_name.rsplit_once('.').map_or(own_name, |(stem, _)| stem)),
            stem => stem.filter(|_| !any_input),
        };
        match role_of(&file.name).or(unmarked.map(|stem| (Role::Input, stem))) {
            Some((Role::Input, stem)) => inputs.push((key_of(&file.name, stem), stem.to_owned(), file)),
            Some((Role::Answer, stem)) => {
                let name = file.name.clone();
                if let Some(other) = answers.insert(key_of(&name, stem), file) {
                    return Err(PairingError::TwoAnswers([other.name, name]));
                }
            }
            None => others.push(file.name),
        }
    }
    let pair = |(key, stem, input): (String, _, File)| Pair {
        stem,
        input: input.into(),
        answer: answers.remove(&key).map(TestFile::from),
    };
    let pairs = inputs.into_iter().map(pair).collect();
    let mut orphans: Vec<_> = answers.into_values().map(|answer| answer.name).collect();
    orphans.sort();
    if !orphans.is_empty() {
        return Err(PairingError::NoInput(orphans));
    }
    Ok((pairs, others))
}
