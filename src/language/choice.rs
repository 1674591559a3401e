//! The one place that picks a program's language.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::role::is_installed_library;
use super::{Languages, SCRIPTS, SourceFile};
use crate::text::listed;

/// How many languages back `like` is followed, which ends a circle.
const LONGEST_LINEAGE: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum NoLanguage {
    #[error("no language has the extension of {0}")]
    Unknown(String),
    #[error("its files are in several languages: {0}")]
    Several(String),
}

fn asks_for_python2(file: &SourceFile) -> bool {
    let first_line = file.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
    first_line.starts_with(b"#!") && memchr::memmem::find(first_line, b"python2").is_some()
}

impl Languages {
    /// A language, then the one that it is like, and so on.
    pub fn lineage<'a>(&'a self, language: &'a str) -> impl Iterator<Item = &'a str> {
        let like = |name: &&str| self.all().get(*name)?.like.as_deref();
        std::iter::successors(Some(language), like).take(LONGEST_LINEAGE)
    }

    /// What a problem has set for a language or for one that it is like, by any of its names.
    pub fn setting_for<'a, T>(&self, language: &str, settings: &'a BTreeMap<String, T>) -> Option<&'a T> {
        self.lineage(language).find_map(|name| {
            let by_other_name = || settings.iter().find(|(key, _)| self.named(key) == Some(name));
            settings.get(name).or_else(|| Some(by_other_name()?.1))
        })
    }

    /// What a problem adds to a program in this language.
    pub fn included<'a, T>(&self, language: &str, includes: &'a BTreeMap<String, T>) -> Option<&'a T> {
        self.setting_for(language, includes).or(includes.get("default"))
    }

    /// The extensions of its own sources, the usual one first.
    pub(super) fn extensions(&self, language: &str) -> Vec<&str> {
        let recipes = self.lineage(language).filter_map(|name| self.all().get(name));
        recipes
            .flat_map(|recipe| &recipe.extensions)
            .map(String::as_str)
            .collect()
    }

    /// `path`, with the language's usual extension if it has none of the language's.
    pub fn as_source(&self, language: &str, path: &str) -> String {
        match self
            .extensions(language)
            .first()
            .filter(|_| !self.is_source(language, path))
        {
            Some(extension) => format!("{path}.{extension}"),
            None => path.into(),
        }
    }

    /// Whether the language's compiler takes a file of this name.
    pub fn is_source(&self, language: &str, path: &str) -> bool {
        let Some(own) = self.of_file(path) else {
            return false;
        };
        let takes = |name: &str| {
            self.all()
                .get(name)
                .is_some_and(|recipe| recipe.also_compiles.iter().any(|other| other == own))
        };
        // A dialect may have been given the extension.
        self.lineage(own).any(|name| name == language)
            || self.lineage(language).any(|name| name == own)
            || takes(language)
    }

    /// For each language that any of the files is in, how many of them it can compile. The most come first.
    fn ranked<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> Result<Vec<(&str, usize)>, NoLanguage> {
        let found: std::collections::BTreeSet<_> = names.clone().filter_map(|name| self.of_file(name)).collect();
        let count = |language| names.clone().filter(|name| self.is_source(language, name)).count();
        let mut ranked: Vec<_> = found.into_iter().map(|language| (language, count(language))).collect();
        ranked.sort_by_key(|&(_, count)| Reverse(count));
        if ranked.is_empty() {
            return Err(NoLanguage::Unknown(listed(names)));
        }
        Ok(ranked)
    }

    /// The language that can compile every source among the files of these names.
    pub fn of_files<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> Result<&str, NoLanguage> {
        let names = names.filter(|name| !is_installed_library(name));
        let sources = names.clone().filter(|name| self.of_file(name).is_some()).count();
        match self.ranked(names)?[..] {
            [(language, count), ..] if count == sources => Ok(language),
            ref several => Err(NoLanguage::Several(listed(several.iter().map(|(name, _)| name)))),
        }
    }

    /// The language of one of a problem's own programs, which may also be a folder of scripts. As in the
    /// package format's own tools, most files decide, and C and C++ win a tie.
    pub fn of_tool(&self, files: &[SourceFile]) -> Result<&str, NoLanguage> {
        if files.iter().any(|file| matches!(&*file.path, "build" | "run")) {
            return Ok(SCRIPTS);
        }
        let ranked = self.ranked(files.iter().map(|file| file.path.as_str()))?;
        match ranked[0].0 {
            "python3" if files.iter().any(asks_for_python2) => Ok("python2"),
            language => Ok(language),
        }
    }

    /// What the package format's own tools run in place of a language, as PyPy for Python 3.
    pub fn in_packages(&self, language: &str) -> Option<&str> {
        self.all().get(language)?.in_packages.as_deref()
    }
}
