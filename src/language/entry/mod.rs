//! The one place that picks where a program starts. `docs/languages.md` states the rule.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::java::{JavaSource, MainMethod};
use super::role::{Role, is_called_main, is_main_stem, stem_of};
use super::{Languages, SourceFile};
use crate::text::{listed, printable};

#[derive(Debug, thiserror::Error)]
pub enum EntryError {
    #[error("the program could start from any of {}", listed(.0))]
    Unclear(Vec<String>),
    #[error(
        "`{}` is not where the program can start, which is {}",
        printable(named),
        starts(candidates)
    )]
    Unknown { named: String, candidates: Vec<String> },
}

fn starts(candidates: &[String]) -> String {
    match candidates {
        [] => "nowhere: it has no main function".into(),
        [only] => printable(only).into(),
        several => format!("one of {}", listed(several)),
    }
}

/// A place that a program could start from.
#[derive(Debug, Clone, Default)]
pub struct Start {
    /// What people call it: its file, or its class where the file has several that could start.
    pub label: String,
    /// The index of its file.
    pub file: usize,
    /// In Java, the class as the JVM names it.
    pub class: Option<String>,
    /// What other files call it.
    stem: String,
    /// How many folders down it lies.
    depth: usize,
    /// It is the lesser one of its file.
    is_secondary: bool,
    role: Role,
    pub(super) is_used: bool,
    uses_others: bool,
    has_main_guard: bool,
    reads_input: bool,
}

/// Also returns the names that the file uses.
fn java_starts(file: &SourceFile, of_file: &Start) -> (Vec<Start>, Vec<String>) {
    let JavaSource { package, classes } = JavaSource::read(&file.path, &file.bytes);
    let mentions = classes
        .iter()
        .flat_map(|class| class.words.iter().filter(|word| **word != class.name));
    let startable: Vec<_> = classes
        .iter()
        .filter(|class| class.main != MainMethod::Absent)
        .collect();
    let ranks: Vec<_> = (startable.iter())
        .map(|class| (class.main == MainMethod::Classic, class.is_public, !class.is_nested()))
        .collect();
    let best = ranks.iter().max();
    let starts = startable.iter().zip(&ranks).map(|(class, rank)| Start {
        label: match startable.len() {
            1 => file.path.clone(),
            _ => class.name.replace('$', "."),
        },
        class: Some(format!("{package}{}", class.name)),
        stem: class.name.split('$').next().unwrap_or_default().into(),
        is_secondary: Some(rank) != best,
        ..of_file.clone()
    });
    (starts.collect(), mentions.cloned().collect())
}

/// Keeps those that pass, unless none does.
fn prefer<T>(starts: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if starts.iter().any(&passes) {
        starts.retain(passes);
    }
}

fn labels(starts: &[Start]) -> Vec<String> {
    starts.iter().map(|start| start.label.clone()).collect()
}

impl Start {
    /// A path may be given from a folder above the program's, or by its end alone.
    fn is_meant_by(&self, named: &str, path: &str) -> bool {
        let ends_with = |whole: &str, end: &str, separator| {
            whole
                .strip_suffix(end)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(separator))
        };
        let named = named.replace('\\', "/").to_lowercase();
        let path = path.to_lowercase();
        let class = self.class.as_ref().map(|class| class.replace('$', ".").to_lowercase());
        ends_with(&path, &named, '/')
            || ends_with(&named, &path, '/')
            || class.is_some_and(|class| ends_with(&class, &named, '.'))
    }

    /// Whether `other` could as well be the solution, though this has come first.
    fn is_rivalled_by(&self, other: &Self) -> bool {
        let is_program = other.reads_input && (!other.is_used || other.has_main_guard);
        if other.file == self.file || !is_program {
            return false;
        }
        if is_main_stem(&self.stem) {
            // An editor's template is called so too, and so is a draft in a folder of old work.
            let is_template = !self.reads_input && !self.uses_others;
            return is_template || other.depth < self.depth;
        }
        !(self.reads_input && other.is_used)
    }
}

/// The one that comes first by its name, or else by who uses whom.
fn favourite(mut starts: Vec<&Start>) -> Option<&Start> {
    prefer(&mut starts, |start| start.stem == "__main__");
    prefer(&mut starts, |start| is_main_stem(&start.stem));
    if let [only] = starts[..] {
        return Some(only);
    }
    let any_guard = starts.iter().any(|start| start.has_main_guard);
    prefer(&mut starts, |start| !start.is_used);
    starts.retain(|start| start.has_main_guard || !any_guard);
    match starts[..] {
        [only] if only.role != Role::PossibleTest => Some(only),
        _ => None,
    }
}

/// The rule, for a program whose author has not said, or not exactly.
fn choose(mut starts: Vec<Start>) -> Result<Start, EntryError> {
    prefer(&mut starts, |start| !start.is_secondary);
    prefer(&mut starts, |start| start.role.could_be_solution());
    let is_unrivalled = |first: &&Start| !starts.iter().any(|other| first.is_rivalled_by(other));
    match favourite(starts.iter().collect()).filter(is_unrivalled) {
        Some(start) => Ok(start.clone()),
        None => Err(EntryError::Unclear(labels(&starts))),
    }
}

/// [`Languages::entry`], for a caller that has the `starts` of the files already.
pub(super) fn entry_among(
    mut starts: Vec<Start>,
    files: &[SourceFile],
    named: Option<&str>,
) -> Result<Option<Start>, EntryError> {
    if let Some(named) = named {
        let candidates = labels(&starts);
        starts.retain(|start| start.is_meant_by(named, &files[start.file].path));
        if starts.is_empty() {
            return Err(EntryError::Unknown {
                named: named.into(),
                candidates,
            });
        }
        prefer(&mut starts, |start| start.label == named);
        // Of the paths that are the end of what was typed, the longest is meant.
        let typed_length = |start: &Start| files[start.file].path.len().min(named.len());
        let longest = starts.iter().map(typed_length).max();
        starts.retain(|start| Some(typed_length(start)) == longest);
    }
    (!starts.is_empty()).then(|| choose(starts)).transpose()
}

impl Languages {
    /// Every place that the program could start from.
    pub(super) fn starts(&self, language: &str, files: &[SourceFile]) -> Vec<Start> {
        let Some(recipe) = self.all().get(language).filter(|recipe| recipe.has_entry()) else {
            return Vec::new();
        };
        let is_lone = files.len() == 1;
        let stems: HashSet<_> = files.iter().map(|file| stem_of(&file.path)).collect();
        let mut starts = Vec::new();
        let mut used = HashSet::new();
        for (index, file) in files.iter().enumerate() {
            if !is_lone && !self.is_source(language, &file.path) {
                continue;
            }
            let stem = stem_of(&file.path);
            let outline = (!is_lone).then(|| recipe.syntax.outline(&file.bytes));
            let outline = outline.unwrap_or_default();
            let of_file = Start {
                label: file.path.clone(),
                file: index,
                stem: stem.into(),
                depth: file.path.matches('/').count(),
                role: Role::of(&file.path, &outline, &stems),
                has_main_guard: outline.has_main_guard,
                reads_input: outline.reads_input,
                ..Start::default()
            };
            let is_program_part = of_file.role.could_be_solution();
            let (own_starts, mut mentions) = match recipe.java_classes {
                true => java_starts(file, &of_file),
                false if is_lone || outline.can_start => (vec![of_file], outline.mentions),
                false => (Vec::new(), outline.mentions),
            };
            mentions.retain(|word| word != stem);
            let uses_others = mentions.iter().any(|word| stems.contains(word.as_str()));
            starts.extend(own_starts.into_iter().map(|start| Start { uses_others, ..start }));
            if is_program_part {
                used.extend(mentions);
            }
        }
        for start in &mut starts {
            start.is_used = used.contains(&start.stem);
        }
        starts
    }

    /// Where a program of format 1 starts if the rule is unclear. That release took `main`, or else the first file.
    pub fn former_entry(&self, language: &str, files: &[SourceFile]) -> Option<String> {
        let Err(EntryError::Unclear(mut candidates)) = self.entry(language, files, None) else {
            return None;
        };
        prefer(&mut candidates, |label| is_called_main(label));
        candidates.into_iter().next()
    }

    /// Where the program starts, which its author may have `named`. There is no such place if it has no
    /// main function, which is for its compiler to say.
    pub fn entry(
        &self,
        language: &str,
        files: &[SourceFile],
        named: Option<&str>,
    ) -> Result<Option<Start>, EntryError> {
        entry_among(self.starts(language, files), files, named)
    }
}
