//! Why a hand-in is not taken.

use crate::language::{EntryError, NoLanguage};
use crate::text::{NameError, listed, printable};

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("there is nothing to grade: it holds no files")]
    Empty,
    #[error(transparent)]
    Test(#[from] NameError),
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
    #[error("{} cannot be opened: hand in its files, or one archive of them whose name ends in .zip or .tar.gz", printable(.0))]
    Packed(String),
    #[error("{} is named for no test, and in this problem one file cannot answer them all: say which test it answers", printable(.0))]
    NeedsTokens(String),
    #[error("{} is not plain text: hand in source code, which a notebook can be exported as, or answers saved as text", printable(.0))]
    Document(String),
    #[error("a test can be named for one file only, not for {0}")]
    OneTestManyFiles(String),
    #[error(
        "{} is a program, and {problem} takes only answer files: run it on `judged problem inputs {problem}` and submit its output",
        printable(file)
    )]
    TakesNoPrograms { problem: String, file: String },
    #[error(
        "{problem} takes only programs, and no language has the extension of {files}: rename the source, or name its language. If these are answers, its setter can allow them with `accepts` in problem.toml"
    )]
    TakesNoAnswers { problem: String, files: String },
    #[error("{} is in no language that is set up here: there are {known}", printable(what))]
    UnknownLanguage { what: String, known: String },
    #[error("{0}: hand in one program, or name its language")]
    Languages(NoLanguage),
    #[error("{0}: say which with --entry, which is `entry` in the API and “Start from” on the page")]
    Entry(#[from] EntryError),
    #[error("an entry is named, but the files are no program: name their language, or leave the entry out")]
    EntryOfAnswers,
    #[error("{problem} takes programs only in {allowed}")]
    ForbiddenLanguage { problem: String, allowed: String },
    #[error(
        "the program has {kib} KiB, and the limit is {limit_kib} KiB: leave out what it does not need. Its largest file is {}",
        printable(largest)
    )]
    TooMuchCode {
        kib: usize,
        limit_kib: u64,
        largest: String,
    },
    #[error("{} is larger than the problem's output limit of {} MiB: leave it out of the program", printable(.0), .1)]
    OversizeInProgram(String, u64),
    #[error("the path {0} is too long: put the file into fewer folders")]
    LongPath(String),
    #[error("two files are called {}: rename one, or hand in their folders as one zip", printable(.0))]
    SamePath(String),
}
