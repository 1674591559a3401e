//! Brings a new problem into the problems folder: from a package, a set of tests, or the template.

use std::fs;
use std::path::Path;

use super::problems::Published;
use super::{Error, Result, Service, off_thread};
use crate::package::{Faults, FolderFault, KnownFiles, Listing, bundled, io_fault};
use crate::text::split_last;
use crate::text::{listed, printable};
use crate::upload::names::{archive_stem, is_litter};
use crate::upload::pairing::pair_up;
use crate::upload::{File, Intake};

type Tree = Vec<(String, Vec<u8>)>;

const MANIFESTS: [&str; 3] = ["problem.yaml", "problem.toml", "domjudge-problem.ini"];

/// The files of a package by their paths within it, or else loose tests laid out as a problem.
fn lay_out(files: Vec<File>, warnings: &mut Vec<String>) -> Result<Tree> {
    let mut roots: Vec<_> = files
        .iter()
        .map(|file| split_last(&file.name))
        .filter(|(_, last)| MANIFESTS.contains(last))
        .map(|(folder, _)| format!("{folder}/"))
        .collect();
    roots.sort();
    roots.dedup_by(|inner, outer| inner.starts_with(&**outer));
    match &roots[..] {
        [root] => {
            return Ok(files
                .into_iter()
                .filter_map(|file| Some((file.name.strip_prefix(root)?.into(), file.bytes)))
                .collect());
        }
        [] => {}
        several => {
            return Err(Error::Usage(format!(
                "it holds several problems; import each: {}",
                listed(several)
            )));
        }
    }
    if let Some(cause) = files.iter().find_map(|file| {
        Some(format!(
            "{}: {}",
            file.name,
            crate::package::foreign(split_last(&file.name).1)?
        ))
    }) {
        return Err(Error::Usage(cause));
    }
    let (pairs, others) = pair_up(files)?;
    warnings.extend(
        (!others.is_empty()).then(|| format!("neither an input nor an answer, and left out: {}", listed(others))),
    );
    let mut tree = vec![("problem.toml".into(), bundled::PLAIN_MANIFEST.into())];
    for (number, pair) in (1..).zip(pairs) {
        let group = if pair.input.name.to_lowercase().contains("/sample/") {
            "sample"
        } else {
            "secret"
        };
        let name = super::edit_tests::numbered_name(group, number, &pair.stem);
        let answer = pair.answer.ok_or(FolderFault::NoAnswer(pair.input.name))?;
        tree.extend([
            (format!("data/{name}.in"), pair.input.bytes),
            (format!("data/{name}.ans"), answer.bytes),
        ]);
    }
    Ok(tree)
}

/// The problem appears whole and valid, or not at all.
fn install(problems: &Path, name: &str, tree: Tree) -> Result<()> {
    let write = |error| Error::Write(io_fault(problems)(error));
    fs::create_dir_all(problems).map_err(write)?;
    let hidden = tempfile::tempdir_in(problems).map_err(write)?;
    let folder = hidden.path().join(name);
    fs::create_dir(&folder).map_err(write)?;
    for (path, bytes) in tree {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| fs::write(&path, bytes))
            .map_err(write)?;
    }
    let valid = Listing::scan(&folder)
        .map_err(Faults::from)
        .and_then(|listing| listing.read(&KnownFiles::default()));
    // Nobody knows the hidden folder, so the faults are named by their paths in the problem.
    valid.map_err(|faults| Error::Usage(faults.to_string().replace(&format!("{}/", hidden.path().display()), "")))?;
    fs::rename(folder, problems.join(name)).map_err(write)
}

impl Service {
    async fn create_problem(&self, name: &str, tree: Tree) -> Result<Published> {
        let is_plain = name.starts_with(char::is_alphanumeric)
            && name.len() <= 100
            && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        if !is_plain || is_litter(name) {
            return Err(Error::Usage(format!(
                "`{}` cannot be a problem's name: start with a letter or digit, and add only those and _ - .",
                printable(name)
            )));
        } else if let Ok(taken) = self.problem_name(name).await {
            return Err(Error::Usage(format!(
                "there already is a problem {taken}: choose another name"
            )));
        }
        let (problems, own_name) = (self.config.problems.clone(), name.to_owned());
        off_thread(move || install(&problems, &own_name, tree)).await?;
        self.refresh(name).await
    }

    pub async fn new_problem(&self, name: &str) -> Result<Published> {
        self.create_problem(name, bundled::template()).await
    }

    /// Also returns warnings about what was left out.
    pub async fn import_problem(&self, path: &Path, name: Option<String>) -> Result<(Published, Vec<String>)> {
        let whole = std::path::absolute(path)
            .ok()
            .and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()))
            .unwrap_or_default();
        let name = name.unwrap_or_else(|| archive_stem(&whole).unwrap_or(&whole).replace(' ', "-"));
        let mut intake = Intake {
            verbatim: true,
            ..self.test_intake()
        };
        intake.add_path(path, &whole)?;
        let is_needed = |link: &&String| {
            ["/data/", "_validator", "/graders/", "/include/"]
                .iter()
                .any(|part| link.contains(part))
        };
        let (needed, spare): (Vec<_>, Vec<_>) = intake.not_followed.iter().partition(is_needed);
        if !needed.is_empty() {
            return Err(Error::Usage(format!(
                "these links lead out of the package, or to nothing: {}",
                listed(needed)
            )));
        }
        let mut warnings: Vec<_> = (!spare.is_empty())
            .then(|| format!("links that lead out of the package are left out: {}", listed(spare)))
            .into_iter()
            .collect();
        let published = self
            .create_problem(&name, lay_out(intake.files, &mut warnings)?)
            .await?;
        warnings.extend(published.revision.problem.warnings.clone());
        Ok((published, warnings))
    }
}
