//! Built-in reference solvers. Each validates, solves, explains and generates the inputs of one problem.
//!
//! To add one, implement [`Reference`] and name it in [`BUILT_IN`].

pub mod hdu2612;

use std::io::{self, BufRead};
use std::ops::Range;

/// Every solver that a manifest can name.
pub const BUILT_IN: &[&dyn Reference] = &[&hdu2612::FindAWay];

/// The built-in solver of that name.
pub fn built_in(name: &str) -> Option<&'static dyn Reference> {
    BUILT_IN.iter().copied().find(|solver| solver.name() == name)
}

pub trait Reference: Sync {
    fn name(&self) -> &'static str;

    /// Stored outputs are filed under this number, so it must rise whenever any output changes.
    fn version(&self) -> u32;

    /// The expected output, or the first fault of the input.
    fn solve(&self, input: &mut dyn BufRead) -> Result<Vec<u8>, InputError>;

    /// The input in the one spelling that is stored and handed out, and its expected output.
    fn validate(&self, input: &[u8]) -> Result<Validated, InputError>;

    /// The solution drawn for a person, with ANSI colours.
    fn explain(&self, input: &mut dyn BufRead) -> Result<String, InputError>;

    /// The parts of the input that these words of the output answer, each drawn with its solution.
    fn pictures(&self, input: &[u8], words: Range<usize>) -> Vec<Picture>;

    /// A valid input. The same recipe and seed give the same bytes.
    fn generate(&self, recipe: &Recipe, seed: u64) -> Result<Generated, RecipeError>;

    /// An input to try a program on, which need not be valid. They grow with `attempt`.
    fn trial_input(&self, attempt: u64) -> Vec<u8>;

    /// Smaller or simpler variants of a valid input, which need not be valid.
    fn smaller_inputs(&self, input: Vec<u8>) -> Box<dyn Iterator<Item = Vec<u8>>>;
}

pub struct Picture {
    /// Made of numbers and fixed words only, so it can go into a page as it is.
    pub svg: String,
    pub caption: String,
}

pub struct Validated {
    pub input: Vec<u8>,
    pub output: Vec<u8>,
}

/// What to generate, in the words of the solver. It chooses whatever is left out.
#[derive(Debug, Clone, Default)]
pub struct Recipe {
    pub shape: Option<String>,
    pub size: Option<String>,
}

pub struct Generated {
    /// A few words for the test's name.
    pub label: String,
    pub input: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum RecipeError {
    #[error("unknown shape `{shape}`: the shapes are {known}{hint}")]
    Shape { shape: String, known: String, hint: String },
    #[error("bad size `{size}`: {rule}")]
    Size { size: String, rule: &'static str },
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("line {line}, column {column}: {cause}")]
    Invalid {
        line: usize,
        column: usize,
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}
