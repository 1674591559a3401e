//! Reads what a problem shows its submitters.

use super::error::FolderFault;
use super::reader::Reader;
use crate::model::ContentHash;
use crate::problem::{Problem, StandIns};

/// Of several statements, the one with the lowest rank is shown. Anything else has none.
fn rank(name: &str) -> Option<impl Ord + use<>> {
    let format = [".md", ".tex"].iter().position(|ending| name.ends_with(ending))?;
    // A statement that names no language is in English.
    let is_english = name.contains(".en.") || name.matches('.').count() == 1;
    Some((!name.starts_with("problem"), !is_english, format))
}

fn title_in(statement: &str) -> Option<&str> {
    let (_, rest) = statement.split_once("\\problemname{")?;
    let title = rest.split_once('}')?.0.trim();
    Some(title).filter(|title| !title.is_empty() && !title.contains(['\\', '{', '$']))
}

/// The first of a test's files that has one of these endings.
fn first_of(reader: &mut Reader, test: &str, endings: &[&str]) -> Result<Option<ContentHash>, FolderFault> {
    let mut entries = endings
        .iter()
        .filter_map(|ending| reader.entries.get(&*format!("data/{test}{ending}")).copied());
    entries
        .find(|entry| !entry.is_dangling)
        .map(|entry| reader.data_file(entry))
        .transpose()
}

/// A package can keep a sample's own files private by giving others to show.
fn stand_ins(reader: &mut Reader, test: &str) -> Result<StandIns, FolderFault> {
    // With no `.ans` beside it, the `.out` is the answer itself.
    let has_answer = reader.has(&format!("data/{test}.ans"));
    let outputs: &[_] = if has_answer {
        &[".ans.statement", ".out"]
    } else {
        &[".ans.statement"]
    };
    Ok(StandIns {
        shown_input: first_of(reader, test, &[".in.statement"])?,
        shown_output: first_of(reader, test, outputs)?,
        downloaded_input: first_of(reader, test, &[".in.download", ".in.statement"])?,
    })
}

pub fn read(reader: &mut Reader, problem: &mut Problem, is_untitled: bool) -> Result<(), FolderFault> {
    let files = ["statement", "problem_statement"]
        .into_iter()
        .flat_map(|folder| reader.under(folder));
    let statements = files.filter(|(name, entry)| !entry.is_dangling && rank(name).is_some());
    if let Some((_, entry)) = statements.min_by_key(|(name, _)| rank(name)) {
        problem.statement.text = Some(reader.file(entry)?);
        problem.statement.is_tex = entry.path.ends_with(".tex");
        if is_untitled && let Some(title) = title_in(&reader.text(&entry.path)?.unwrap_or_default()) {
            problem.title = title.into();
        }
    }
    for (name, entry) in reader.under("data/sample") {
        if problem.task.is_interactive() && name.ends_with(".interaction") && !entry.is_dangling {
            problem.statement.dialogues.push(reader.file(entry)?);
        }
    }
    for sample in problem.tests.iter().filter(|test| test.is_sample()) {
        let stand_ins = stand_ins(reader, &sample.name)?;
        if stand_ins != StandIns::default() {
            problem.statement.stand_ins.insert(sample.name.clone(), stand_ins);
        }
    }
    Ok(())
}
