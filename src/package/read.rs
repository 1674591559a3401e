//! Reads a folder into a [`Problem`].

use std::collections::BTreeMap;

use super::error::{Faults, FolderFault};
use super::listing::{Listing, Stamp};
use super::reader::{Contents, KnownFiles, Reader};
use super::{Example, Manifest, detect, icpc, statement};
use crate::content::Spool;
use crate::problem::{PackageFormat, Problem, Setup};

/// A problem, with the contents that were not known before.
pub struct Reading {
    pub problem: Problem,
    pub stamp: Stamp,
    pub known: KnownFiles,
    pub contents: Contents,
    pub examples: Vec<Example>,
    /// By the name of a folder under `data/`, what a test that is added to it would inherit.
    pub folder_setups: BTreeMap<String, Setup>,
}

impl Reader<'_> {
    /// A package's settings come first, and `problem.toml` can add to them or change them.
    fn problem(&mut self) -> Result<(Problem, Vec<Example>), Faults> {
        let name = self.listing.folder.file_name().unwrap_or_default().to_string_lossy();
        let mut problem = Problem::named(&name);
        let settings = icpc::read_settings(self, &mut problem)?;
        if self.has(Manifest::FILE_NAME) {
            self.note_read(Manifest::FILE_NAME);
            Manifest::read(&self.listing.folder)
                .map_err(FolderFault::from)?
                .apply(self, &mut problem)?;
        } else if problem.format == PackageFormat::Plain {
            detect::refuse_foreign(self)?;
        }
        problem.task = self
            .task
            .clone()
            .try_into()
            .map_err(|conflict| self.invalid(Manifest::FILE_NAME, conflict))?;
        settings.refuse_unused_checker(self, &problem)?;
        problem.tests = self.tests(&problem)?;
        let is_untitled = problem.title == name;
        statement::read(self, &mut problem, is_untitled)?;
        settings.read_groups(self, &mut problem)?;
        let examples = settings.read_examples(self, &mut problem)?;
        self.refuse_misspelt_folders()?;
        self.warn_of_strays();
        problem.warnings = self.warnings.take();
        Ok((problem, examples))
    }
}

impl Listing {
    /// Reads the listed files, which need not hold a test, and fails if any changes meanwhile.
    pub fn read_draft(&self, before: &KnownFiles, spool: &Spool) -> Result<Reading, Faults> {
        let mut reader = Reader::new(self, before, spool);
        let (problem, examples) = reader.problem()?;
        if Self::scan(&self.folder)?.stamp != self.stamp {
            return Err(FolderFault::Unsettled(self.folder.display().to_string()).into());
        }
        let Reader {
            known,
            contents,
            folder_setups,
            ..
        } = reader;
        Ok(Reading {
            problem,
            stamp: self.stamp,
            known,
            contents,
            examples,
            folder_setups,
        })
    }

    pub fn read(&self, before: &KnownFiles, spool: &Spool) -> Result<Reading, Faults> {
        let reading = self.read_draft(before, spool)?;
        if reading.problem.tests.is_empty() {
            return Err(FolderFault::NoTests(self.folder.display().to_string()).into());
        }
        Ok(reading)
    }
}
