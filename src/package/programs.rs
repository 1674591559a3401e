//! Finds a problem's own programs among its files.

use super::error::FolderFault;
use super::listing::Entry;
use super::reader::Reader;
use crate::problem::Program;
use crate::text::{split_last, strip_suffix};

const HEADERS: [&str; 3] = [".h", ".hpp", ".hh"];
/// Notes, data, and what a compiler has left. Any other ending may be that of a language in `config.toml`.
#[rustfmt::skip]
const NOT_PROGRAMS: [&str; 24] = [
    ".md", ".txt", ".rst", ".tex", ".pdf", ".png", ".html", ".log", ".bak", ".orig", ".zip",
    ".in", ".ans", ".out", ".dat", ".csv", ".json", ".yaml", ".toml",
    ".o", ".gch", ".class", ".pyc", ".exe",
];

fn is_script(path: &str) -> bool {
    matches!(path, "build" | "run")
}

fn could_be_source(path: &str) -> bool {
    let name = split_last(path).1;
    name.contains('.')
        && strip_suffix(name, &HEADERS)
            .or(strip_suffix(name, &NOT_PROGRAMS))
            .is_none()
}

impl Reader<'_> {
    /// A folder, or one file. With `headers`, the header files beside that one file come along.
    pub fn program(&mut self, path: &str, headers: bool) -> Result<Program, FolderFault> {
        let path = path.replace('\\', "/");
        let path = path.trim_start_matches("./").trim_end_matches('/');
        let mut files = self.files(path)?;
        if let Some(&entry) = self.entries.get(path) {
            let (folder, name) = split_last(path);
            files.insert(name.into(), self.file(entry)?);
            let is_header =
                |other: &&Entry| split_last(&other.path).0 == folder && strip_suffix(&other.path, &HEADERS).is_some();
            for header in self.listing.entries.iter().filter(|other| headers && is_header(other)) {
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

    /// The paths of the programs in a folder. One with scripts of its own is itself the program.
    pub fn program_paths(&self, folder: &str) -> Vec<String> {
        if self.under(folder).iter().any(|(path, _)| is_script(path)) {
            return vec![folder.into()];
        }
        let is_program = |path: &String| match self.has(path) {
            true => could_be_source(path),
            false => self
                .under(path)
                .iter()
                .any(|(path, _)| is_script(path) || could_be_source(path)),
        };
        self.children(folder).into_iter().filter(is_program).collect()
    }

    pub fn programs(&mut self, folder: &str) -> Result<Vec<Program>, FolderFault> {
        self.program_paths(folder)
            .iter()
            .map(|path| self.program(path, true))
            .collect()
    }
}
