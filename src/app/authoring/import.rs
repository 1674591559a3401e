//! Brings a new problem into the problems folder: from a package, a set of tests, or the template.

use std::collections::BTreeSet;
use std::fs;
use std::io::Seek;
use std::path::Path;

use zip::write::{SimpleFileOptions, ZipWriter};

use super::naming::{must_be_problem_name, numbered_name};
use super::prospect::Prospect;
use super::{Authoring, AuthoringError, Result, Trial, usage};
use crate::api::TestChange;
use crate::app::catalog::Offer;
use crate::app::off_thread;
use crate::content::{Content, Spool, scratch_file};
use crate::model::PublishReason;
use crate::package::{Edit, Faults, FolderFault, KnownFiles, Listing, Manifest, bundled, io_fault};
use crate::text::{listed, split_last};
use crate::upload::names::archive_stem;
use crate::upload::pairing::pair_up;
use crate::upload::{File, Intake};

type Tree = Vec<(String, Content)>;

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
                .filter_map(|file| Some((file.name.strip_prefix(root)?.into(), file.into_content())))
                .collect());
        }
        [] => {}
        several => {
            return Err(usage(format!(
                "it holds several problems; import each: {}",
                listed(several)
            )));
        }
    }
    let foreign =
        (files.iter()).filter_map(|file| Some((&file.name, crate::package::foreign(split_last(&file.name).1)?)));
    if let Some((name, cause)) = foreign.min_by_key(|(name, _)| name.matches('/').count()) {
        return Err(usage(format!("{name}: {cause}")));
    }
    let (pairs, others) = pair_up(files)?;
    warnings.extend(
        (!others.is_empty()).then(|| format!("neither an input nor an answer, and left out: {}", listed(others))),
    );
    let mut tree = vec![("problem.toml".into(), bundled::PLAIN_MANIFEST.as_bytes().into())];
    for (number, pair) in (1..).zip(pairs) {
        let group = if pair.input.name.to_lowercase().contains("/sample/") {
            "sample"
        } else {
            "secret"
        };
        let name = numbered_name(group, number, &pair.stem);
        let answer = pair
            .answer
            .ok_or(Faults::from(FolderFault::NoAnswer(pair.input.name)))?;
        tree.extend([
            (format!("data/{name}.in"), pair.input.content),
            (format!("data/{name}.ans"), answer.content),
        ]);
    }
    Ok(tree)
}

/// A problem's files in a hidden folder among the problems, which is gone when this is.
struct Staged {
    hidden: tempfile::TempDir,
    listing: Listing,
}

fn cannot_write(problems: &Path) -> impl Fn(std::io::Error) -> AuthoringError + Copy {
    move |error| AuthoringError::Write(io_fault(problems)(error))
}

/// Fails unless the files can be read as a problem.
fn stage(problems: &Path, name: &str, tree: &Tree, spool: &Spool) -> Result<Staged> {
    let write = cannot_write(problems);
    bundled::make_private_folder(problems).map_err(write)?;
    let hidden = tempfile::tempdir_in(problems).map_err(write)?;
    let folder = hidden.path().join(name);
    fs::create_dir(&folder).map_err(write)?;
    for (path, content) in tree {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| content.write_to(fs::File::create(&path)?))
            .map_err(write)?;
    }
    let valid = Listing::scan(&folder)
        .map_err(Faults::from)
        .and_then(|listing| listing.read(&KnownFiles::default(), spool).map(|_| listing));
    // Nobody knows the hidden folder, so the faults are named by their paths in the problem.
    let listing =
        valid.map_err(|faults| usage(faults.to_string().replace(&format!("{}/", hidden.path().display()), "")))?;
    Ok(Staged { hidden, listing })
}

/// The problem appears whole and readable, or not at all.
fn install(problems: &Path, name: &str, tree: Tree, spool: &Spool) -> Result<()> {
    let staged = stage(problems, name, &tree, spool)?;
    fs::rename(staged.hidden.path().join(name), problems.join(name)).map_err(cannot_write(problems))
}

/// Deleting a file through a link to a folder would delete what is not the problem's.
fn must_have_no_linked_folder(listing: &Listing) -> Result<()> {
    let folders = listing
        .entries
        .iter()
        .flat_map(|entry| Path::new(&entry.path).ancestors().skip(1));
    let folders: BTreeSet<_> = folders.filter(|folder| !folder.as_os_str().is_empty()).collect();
    match folders
        .into_iter()
        .find(|folder| listing.folder.join(folder).is_symlink())
    {
        Some(link) => Err(usage(format!(
            "{} is a link to another folder, so this problem can be replaced only on the server",
            link.display()
        ))),
        None => Ok(()),
    }
}

/// An edit can put a file in the place of a file, and no more.
fn must_fit_folders(listing: &Listing, tree: &Tree) -> Result<()> {
    let clashes = |path: &Path| {
        let mut folders = path.ancestors().skip(1);
        listing.folder.join(path).is_dir() || folders.any(|folder| listing.folder.join(folder).is_file())
    };
    match tree.iter().find(|(path, _)| clashes(Path::new(path))) {
        Some((path, _)) => Err(usage(format!(
            "{path} would turn a folder into a file, or a file into a folder: give it another name"
        ))),
        None => Ok(()),
    }
}

/// The files of a problem, and warnings about what was left out.
fn tree_of(intake: Intake) -> Result<(Tree, Vec<String>)> {
    let is_needed = |link: &&String| {
        ["/data/", "_validator", "/graders/", "/include/"]
            .iter()
            .any(|part| link.contains(part))
    };
    let (needed, spare): (Vec<_>, Vec<_>) = intake.not_followed.iter().partition(is_needed);
    if !needed.is_empty() {
        return Err(usage(format!(
            "these links lead to nothing, or out of the package and its git repository: {}",
            listed(needed)
        )));
    }
    let mut warnings: Vec<_> = (!spare.is_empty())
        .then(|| format!("links that lead out of the package are left out: {}", listed(spare)))
        .into_iter()
        .collect();
    Ok((lay_out(intake.files, &mut warnings)?, warnings))
}

fn name_after(file: &str) -> String {
    archive_stem(file).unwrap_or(file).replace(' ', "-")
}

fn last_part(path: &Path) -> String {
    let whole = std::path::absolute(path).unwrap_or_default();
    whole.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether the folder has this file as it is.
fn holds(folder: &Path, (path, content): &(String, Content)) -> bool {
    let is_same = || std::io::Result::Ok(Content::at(&folder.join(path))?.hash()? == content.hash()?);
    is_same().unwrap_or(false)
}

/// A file that stays the same is left alone, and so keeps its permissions. A link is not, since its target may change.
fn edit_towards(listing: &Listing, tree: Tree) -> Edit {
    let stays = |file: &(String, Content)| holds(&listing.folder, file) && !listing.folder.join(&file.0).is_symlink();
    let (kept, added): (Tree, Tree) = tree.into_iter().partition(stays);
    let kept: BTreeSet<_> = kept.into_iter().map(|(path, _)| path).collect();
    let paths = listing.entries.iter().map(|entry| &entry.path);
    Edit {
        added,
        removed: paths.filter(|path| !kept.contains(*path)).cloned().collect(),
    }
}

impl Authoring {
    async fn create_problem(&self, name: &str, tree: Tree) -> Result<Offer> {
        must_be_problem_name(name)?;
        if let Ok(taken) = self.catalog.name(name).await {
            return Err(usage(format!(
                "there already is a problem {taken}: edit or replace its folder, or choose another name"
            )));
        }
        let problems = self.config.problems.clone();
        let own_name = name.to_owned();
        let spool = self.judge.spool();
        off_thread(move || install(&problems, &own_name, tree, &spool)).await?;
        Ok(self.catalog.settle(name, PublishReason::Ordered).await?)
    }

    pub async fn new_problem(&self, name: &str) -> Result<Offer> {
        let files = bundled::template()
            .into_iter()
            .map(|(path, bytes)| (path, bytes.into()));
        self.create_problem(name, files.collect()).await
    }

    /// Where to collect the files of a whole problem.
    pub fn intake_for_package(&self) -> Intake {
        let mut intake = self.intake();
        intake.verbatim = true;
        intake
    }

    /// The same as [`Self::import_problem`], for an archive called `file` that has been unpacked into `intake`.
    pub async fn import_upload(
        &self,
        intake: Intake,
        file: &str,
        name: Option<String>,
    ) -> Result<(Offer, Vec<String>)> {
        let (tree, warnings) = tree_of(intake)?;
        self.import_tree(&name.unwrap_or_else(|| name_after(file)), tree, warnings)
            .await
    }

    /// A zip of a problem's folder as it is now, which [`Self::replace_package`] takes back.
    pub async fn zip_package(&self, typed: &str) -> Result<(String, fs::File)> {
        let name = self.catalog.name(typed).await?;
        let folder = self.catalog.lock(&name).await?;
        let listing = self.catalog.list_files(&folder).await?;
        let cache = self.config.cache.clone();
        let write = move || -> std::io::Result<fs::File> {
            let mut zip = ZipWriter::new(scratch_file(&cache)?);
            for entry in listing.entries.iter().filter(|entry| !entry.is_dangling) {
                zip.start_file(&entry.path, SimpleFileOptions::default().compression_level(Some(1)))?;
                Content::at(&listing.folder.join(&entry.path))?.write_to(&mut zip)?;
            }
            // An empty manifest changes nothing, and marks the zip as a whole problem.
            if listing.entries.iter().all(|entry| !MANIFESTS.contains(&&*entry.path)) {
                zip.start_file(Manifest::FILE_NAME, SimpleFileOptions::default())?;
            }
            let mut file = zip.finish()?;
            file.rewind().map(|()| file)
        };
        Ok((name, off_thread(write).await?))
    }

    /// Deletes all of a problem's files, and puts those of a package in their place, if that passes its check.
    pub async fn replace_package(&self, typed: &str, intake: Intake, trial: Trial) -> Result<TestChange> {
        let name = self.catalog.name(typed).await?;
        if !intake
            .files
            .iter()
            .any(|file| MANIFESTS.contains(&split_last(&file.name).1))
        {
            return Err(usage(
                "nothing was replaced, because this is no whole package: it has no problem.yaml or problem.toml",
            ));
        }
        let (tree, mut warnings) = tree_of(intake)?;
        let folder = self.catalog.lock(&name).await?;
        let listing = self.catalog.list_files(&folder).await?;
        must_have_no_linked_folder(&listing)?;
        must_fit_folders(&listing, &tree)?;
        let kept: BTreeSet<_> = tree.iter().map(|(path, _)| path).collect();
        let lost: BTreeSet<_> = listing
            .entries
            .iter()
            .map(|entry| &entry.path)
            .filter(|path| !kept.contains(path))
            .collect();
        if !lost.is_empty() {
            warnings.push(format!(
                "the new package lacks these, and replacing deletes them: {}",
                listed(lost)
            ));
        }
        let spool = self.judge.spool();
        let staged = tokio::task::block_in_place(|| stage(&self.config.problems, &name, &tree, &spool))?;
        let prospect = self.prospect(&name, staged.listing.clone(), trial.dry_run).await?;
        prospect.must_not_be_faulty("nothing was replaced", &name)?;
        if let Prospect::Passed(checked) = &prospect {
            let before = self.catalog.in_force(&name).await?;
            let after = &checked.draft.context.problem;
            warnings.extend(
                before
                    .and_then(|before| after.changes_since(&before.revision.problem))
                    .map(|changes| format!("it differs from the present one: {changes}")),
            );
            warnings.extend_from_slice(&checked.draft.context.problem.warnings);
            warnings.extend_from_slice(&checked.findings.warnings);
        }
        let edit = tokio::task::block_in_place(|| edit_towards(&listing, tree));
        let change = TestChange {
            replaced: vec![format!("the files of {name}")],
            problem: name,
            dry_run: trial.dry_run,
            warnings,
            ..TestChange::default()
        };
        self.conclude(change, folder, edit, prospect, trial.preview_limit).await
    }

    /// The files of the problem at `path`, which is called `whole`, and warnings about what was left out.
    fn read_tree(&self, path: &Path, whole: &str) -> Result<(Tree, Vec<String>)> {
        let mut intake = self.intake_for_package();
        intake.add_path(path, whole)?;
        tree_of(intake)
    }

    /// Also returns warnings about what was left out.
    pub async fn import_problem(&self, path: &Path, name: Option<String>) -> Result<(Offer, Vec<String>)> {
        let whole = last_part(path);
        let name = name.unwrap_or_else(|| name_after(&whole));
        let (tree, warnings) = self.read_tree(path, &whole)?;
        self.import_tree(&name, tree, warnings).await
    }

    /// Takes a problem of the site that has this name and these files as it is. Returns warnings.
    pub(in crate::app) async fn import_unless_same(&self, path: &Path, name: &str) -> Result<Vec<String>> {
        let (tree, warnings) = self.read_tree(path, &last_part(path))?;
        let (offer, mut warnings) = match self.catalog.name(name).await {
            Ok(taken) if tree.iter().all(|file| holds(&self.catalog.folder_path(&taken), file)) => {
                (self.catalog.settle(&taken, PublishReason::Noticed).await?, Vec::new())
            }
            Ok(taken) => {
                return Err(usage(format!(
                    "the site has a problem {taken} with other files: give this one another id, or take its package out of the contest's to use the site's"
                )));
            }
            Err(_) => self.import_tree(name, tree, warnings).await?,
        };
        warnings.extend(
            offer
                .usable()
                .err()
                .map(|fault| format!("it cannot be used yet: {fault}")),
        );
        Ok(warnings)
    }

    async fn import_tree(&self, name: &str, tree: Tree, mut warnings: Vec<String>) -> Result<(Offer, Vec<String>)> {
        let offer = self.create_problem(name, tree).await?;
        if let Some(in_force) = &offer.in_force {
            warnings.extend(in_force.revision.problem.warnings.clone());
            let measurements = self.store.measurements(in_force.revision.id).await?;
            warnings.extend(measurements.check_warnings.into_iter().flat_map(|warnings| warnings.0));
        }
        Ok((offer, warnings))
    }
}
