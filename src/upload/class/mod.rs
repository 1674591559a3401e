//! A whole class's hand-ins: an entry for each user, or what a learning management system hands out.

mod listing;
mod lms;

use std::collections::BTreeMap;
use std::path::Path;

use super::matching::TestIndex;
use super::names::{answer_stem, archive_stem, could_be_answer};
use super::{FilesError, Intake};
use crate::language::Languages;
use crate::model::Timestamp;
use crate::problem::Problem;
use listing::Entry;
use lms::{Item, before_renumbering, time_of};

pub use lms::{Lms, Sender};

/// What one person handed in at one time.
pub struct ClassEntry {
    /// The report calls it this, and its files' names start with it.
    pub name: String,
    pub sender: Sender,
    /// The LMS says so.
    pub is_late: bool,
    /// When it was handed in, if the LMS says.
    pub time: Option<Timestamp>,
    /// What tells it from the sender's other hand-ins with the same files. It is empty if nothing does.
    pub version: String,
    /// Each under its own name, which is empty where it is the whole hand-in. There are none if it was only typed.
    files: Vec<(String, Entry)>,
    may_be_renumbered: bool,
}

#[derive(Default)]
pub struct Download {
    pub lms: Option<Lms>,
    pub entries: Vec<ClassEntry>,
    /// What lies among an LMS's files, and is not named as they are.
    pub strays: Vec<String>,
}

/// Without an extension that judged knows, so that `j.doe` stays whole.
fn user_of<'a>(entry: &'a Entry, languages: &Languages) -> &'a str {
    let name = &entry.name;
    let source_stem = || languages.of_file(name).and(Some(name.rsplit_once('.')?.0));
    let stem = archive_stem(name).or_else(|| answer_stem(name)).or_else(source_stem);
    stem.filter(|_| !entry.is_folder()).unwrap_or(name)
}

impl Download {
    pub fn of_folder(folder: &Path, languages: &Languages) -> Result<Self, FilesError> {
        Self::of_entries(listing::of_folder(folder)?, None, languages)
    }

    /// `intake` holds one archive, which it has read verbatim.
    pub fn of_archive(intake: Intake, archive: &str, languages: &Languages) -> Result<Self, FilesError> {
        let member = |file: super::File| {
            (
                file.name.strip_prefix(archive).unwrap_or(&file.name).to_owned(),
                file.into_content(),
            )
        };
        let entries = listing::of_members(intake.files.into_iter().map(member).collect());
        let mut download = Self::of_entries(entries, archive_stem(archive), languages)?;
        download.strays.extend(intake.not_followed);
        Ok(download)
    }

    /// A lone folder is one user's, unless it holds a download or is named as its archive is.
    fn of_entries(entries: Vec<Entry>, wrapper: Option<&str>, languages: &Languages) -> Result<Self, FilesError> {
        if let Some(download) = Self::of_lms(&entries) {
            return Ok(download);
        }
        if let [only] = &entries[..]
            && only.is_folder()
        {
            let children = only.children()?;
            if wrapper == Some(&only.name) || Self::of_lms(&children).is_some() {
                return Self::of_entries(children, None, languages);
            }
        }
        let plain = |entry: Entry| {
            let user = user_of(&entry, languages).to_owned();
            ClassEntry {
                name: entry.name.clone(),
                sender: Sender {
                    ids: vec![user.clone()],
                    name: Some(user.clone()),
                    label: user,
                },
                is_late: false,
                time: None,
                version: String::new(),
                files: vec![(String::new(), entry)],
                may_be_renumbered: false,
            }
        };
        Ok(Self {
            entries: entries.into_iter().map(plain).collect(),
            ..Self::default()
        })
    }

    fn of_lms(entries: &[Entry]) -> Option<Self> {
        let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
        let (lms, readings) = Lms::read(&names)?;
        let mut strays = Vec::new();
        let mut hand_ins = BTreeMap::new();
        for (entry, reading) in entries.iter().zip(readings) {
            let Some(reading) = reading else {
                strays.push(entry.name.clone());
                continue;
            };
            let file = match reading.item {
                Item::File(name) => Some((name, entry.clone())),
                Item::Typed => None,
                Item::Receipt => continue,
            };
            let hand_in = hand_ins
                .entry((reading.sender.clone(), reading.attempt.clone()))
                .or_insert(ClassEntry {
                    name: reading.sender.label.clone(),
                    sender: reading.sender,
                    is_late: false,
                    time: time_of(&reading.attempt),
                    version: reading.attempt,
                    files: Vec::new(),
                    may_be_renumbered: lms == Lms::Canvas,
                });
            hand_in.is_late |= reading.is_late;
            hand_in.version += &reading.upload;
            hand_in.files.extend(file);
        }
        Some(Self {
            lms: Some(lms),
            entries: hand_ins.into_values().collect(),
            strays,
        })
    }
}

impl ClassEntry {
    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// A number at the end of a name is the student's own if it tells two files apart, or if it is needed to find a test.
    fn restored_name(&self, name: &str, problem: &Problem) -> Option<String> {
        let restored = before_renumbering(name).filter(|_| self.may_be_renumbered)?;
        let is_rival =
            |other: &str| other != name && (other == restored || before_renumbering(other).as_ref() == Some(&restored));
        let finds_its_test = || {
            let tests = TestIndex::new(&problem.tests);
            tests.find_by_name(name).is_empty() && !tests.find(&restored).is_empty()
        };
        let is_needless =
            !self.files.iter().any(|(other, _)| is_rival(other)) && (!could_be_answer(name) || finds_its_test());
        is_needless.then_some(restored)
    }

    pub fn read_into(&self, intake: &mut Intake, problem: &Problem) -> Result<(), FilesError> {
        for (own_name, entry) in &self.files {
            let name = match self
                .restored_name(own_name, problem)
                .as_ref()
                .unwrap_or(own_name)
                .as_str()
            {
                "" => self.name.clone(),
                own_name => format!("{}/{own_name}", self.name),
            };
            entry.read_into(intake, &name)?;
        }
        Ok(())
    }
}
