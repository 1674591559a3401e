//! What a source is for, in a project that holds more than its program.

use std::collections::HashSet;

use super::syntax::Outline;
use crate::text::split_last;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Program,
    /// People give such a name to solutions and to tests alike.
    PossibleTest,
    /// It is named for another source, as a test of it would be.
    NamedAsTest,
    /// It is no part of the build, which may lack what it needs.
    Test,
    /// A library, or the settings of a tool.
    Support,
}

const TEST_FOLDERS: [&str; 3] = ["test", "tests", "__tests__"];
const SUPPORT_FILES: [&str; 4] = ["__init__.py", "setup.py", "conftest.py", "build.rs"];

pub fn stem_of(path: &str) -> &str {
    let name = split_last(path).1;
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Whether this is the name, without an extension, that the package format gives to an entry point.
pub fn is_main_stem(stem: &str) -> bool {
    ["main", "__main__"].contains(&&*stem.to_lowercase())
}

pub fn is_called_main(path: &str) -> bool {
    is_main_stem(stem_of(path))
}

/// Whether a file belongs to a library that a package manager has put into the project.
pub fn is_installed_library(path: &str) -> bool {
    path.split('/').any(|part| part == "node_modules")
}

/// Whether a file marks the top folder of a project.
pub fn is_project_file(path: &str) -> bool {
    const NAMES: [&str; 6] = [
        "go.mod",
        "Cargo.toml",
        "pom.xml",
        "build.gradle",
        "CMakeLists.txt",
        "pyproject.toml",
    ];
    NAMES.contains(&split_last(path).1)
}

fn is_test_word(word: &str) -> bool {
    TEST_FOLDERS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Below `src/main`, folders are packages, which may have any name.
pub fn is_in_test_folder(path: &str) -> bool {
    let folders = split_last(path).0.split('/');
    folders.take_while(|&folder| folder != "main").any(is_test_word)
}

/// What a test is a test of, by its name.
fn tested_stem(stem: &str) -> Option<&str> {
    let mut suffixes = ["_test", ".test", ".spec", "Test", "Tests"].into_iter();
    stem.strip_prefix("test_")
        .or_else(|| suffixes.find_map(|suffix| stem.strip_suffix(suffix)))
}

impl Role {
    /// `stems` are those of all the program's files.
    pub fn of(path: &str, outline: &Outline, stems: &HashSet<&str>) -> Self {
        let name = split_last(path).1;
        let stem = stem_of(path);
        let is_support = SUPPORT_FILES.contains(&name) || stem.ends_with(".config");
        if is_installed_library(path) || is_support && !outline.reads_input {
            return Self::Support;
        }
        let is_in_tests = is_in_test_folder(path) && !is_called_main(path);
        let has_test_name = is_in_tests || is_test_word(stem) || tested_stem(stem).is_some();
        let is_surely_named = is_in_tests || stem.ends_with(".test") || stem.ends_with(".spec");
        let is_named_for_another = tested_stem(stem).is_some_and(|tested| stems.contains(tested));
        // A solution may have tests of its own within it, and then it also reads the input.
        let has_sign_of_test = outline.uses_test_library || is_surely_named;
        if outline.uses_test_library && has_test_name || has_sign_of_test && !outline.reads_input {
            Self::Test
        } else if is_named_for_another && !outline.reads_input {
            Self::NamedAsTest
        } else if has_test_name {
            Self::PossibleTest
        } else {
            Self::Program
        }
    }

    pub fn could_be_solution(self) -> bool {
        matches!(self, Self::Program | Self::PossibleTest)
    }
}
