//! Tells a plain set of tests from a folder in a format that judged does not read.

use super::error::FolderFault;
use super::icpc::domjudge;
use super::reader::Reader;
use crate::text::strip_suffix;

/// Why a file of this name, among loose tests, shows that comparing tokens would judge them wrongly.
pub fn foreign(name: &str) -> Option<&'static str> {
    if ["problem.yml", "problem.yaml.txt", "problem.toml.txt"].contains(&&*name.to_lowercase()) {
        return Some("a problem's settings must be called problem.yaml or problem.toml");
    }
    if ["check", "checker", "chk", "spj", "interactor"].contains(&name.split('.').next()?) {
        return Some("name this checker in a problem.toml, with `checker` and `checker_protocol`");
    }
    ["problem.xml", "task.yaml", "config.yaml"]
        .contains(&name)
        .then_some("judged does not support this kind of manifest: write a problem.toml")
}

/// A folder with no manifest is a problem only if it is plainly a set of tests and nothing more.
pub fn refuse_foreign(reader: &Reader) -> Result<(), FolderFault> {
    let mut top = reader.entries.keys().copied().filter(|path| !path.contains('/'));
    if let Some(fault) = top.clone().find_map(|path| Some(reader.invalid(path, foreign(path)?))) {
        Err(fault)
    } else if top.any(|path| path == domjudge::FILE_NAME || strip_suffix(path, &[".in"]).is_some()) {
        Ok(())
    } else {
        Err(reader.invalid("", "it has neither a problem.toml nor a problem.yaml"))
    }
}
