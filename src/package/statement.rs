//! Reads what a problem shows its submitters.

use super::error::FolderFault;
use super::listing::Entry;
use super::reader::Reader;
use crate::model::ContentHash;
use crate::problem::{Problem, StandIns, Statement, StatementText, TextFormat};
use crate::text::{split_last, strip_suffix};

/// Where statements are looked for, after which comes the problem's own folder.
const FOLDERS: [&str; 2] = ["statement", "problem_statement"];
const FORMATS: [(&str, TextFormat); 6] = [
    (".md", TextFormat::Markdown),
    (".tex", TextFormat::Tex),
    (".html", TextFormat::Html),
    (".htm", TextFormat::Html),
    (".txt", TextFormat::Plain),
    (".pdf", TextFormat::Pdf),
];
const PICTURES: [&str; 7] = [".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf"];

/// A file that could be a statement, such as `problem.sv.tex`.
struct Candidate<'a> {
    entry: &'a Entry,
    stem: String,
    language: String,
    format: TextFormat,
}

impl<'a> Candidate<'a> {
    fn of(entry: &'a Entry) -> Option<Self> {
        let name = split_last(&entry.path).1;
        let (rest, format) = FORMATS
            .iter()
            .find_map(|(ending, format)| Some((strip_suffix(name, &[ending])?, *format)))?;
        // A statement that names no language is in English.
        let (stem, language) = rest.split_once('.').unwrap_or((rest, "en"));
        let (code, region) = language.split_once(['-', '_']).unwrap_or((language, ""));
        let is_language =
            (2..=3).contains(&code.len()) && code.chars().chain(region.chars()).all(|c| c.is_ascii_alphanumeric());
        is_language.then(|| Self {
            entry,
            stem: stem.to_lowercase(),
            language: code.to_lowercase() + &language[code.len()..].replace('_', "-"),
            format,
        })
    }
}

/// The files that are called `problem`. Without any, it is those of one other name in a statement's folder.
fn candidates<'a>(reader: &Reader<'a>) -> Vec<Candidate<'a>> {
    let directly_in = |folder| {
        reader
            .entries
            .values()
            .filter(move |entry| split_last(&entry.path).0 == folder)
    };
    let files = FOLDERS.into_iter().chain([""]).flat_map(directly_in);
    let mut candidates: Vec<_> = files
        .filter(|entry| !entry.is_dangling)
        .filter_map(|entry| Candidate::of(entry))
        .collect();
    let could_be_meant = |candidate: &&Candidate| {
        let is_written = candidate.format <= TextFormat::Tex && candidate.entry.path.contains('/');
        candidate.stem == "problem" || is_written && !candidate.stem.contains("solution")
    };
    let best = candidates
        .iter()
        .filter(could_be_meant)
        .min_by_key(|candidate| (candidate.stem != "problem", candidate.format));
    let stem = best.map(|candidate| candidate.stem.clone());
    candidates.retain(|candidate| Some(&candidate.stem) == stem.as_ref());
    candidates.sort_by_key(|candidate| (candidate.language != "en", candidate.language.clone(), candidate.format));
    candidates.dedup_by_key(|candidate| (candidate.language.clone(), candidate.format));
    candidates
}

fn is_picture(path: &str) -> bool {
    strip_suffix(path, &PICTURES).is_some()
}

fn hash_of(reader: &mut Reader, entry: &Entry) -> Result<ContentHash, FolderFault> {
    match is_picture(&entry.path) {
        true => reader.data_file(entry),
        false => reader.file(entry),
    }
}

fn read_texts(reader: &mut Reader, statement: &mut Statement) -> Result<(), FolderFault> {
    for Candidate {
        entry,
        language,
        format,
        ..
    } in candidates(reader)
    {
        let content = hash_of(reader, entry)?;
        statement.texts.push(StatementText {
            path: entry.path.clone(),
            language,
            format,
            content,
        });
    }
    let written: Vec<_> = statement
        .texts
        .iter()
        .filter(|text| text.format <= TextFormat::Html)
        .collect();
    let is_usable = |path: &str| {
        let is_beside = |text: &&StatementText| match split_last(&text.path).0 {
            "" => is_picture(path) && !path.starts_with("data/"),
            folder => path.split('/').next() == Some(folder),
        };
        let is_public = is_picture(path) && (path.starts_with("data/sample/") || path.starts_with("attachments/"));
        let is_text = statement.texts.iter().any(|text| text.path == path);
        !is_text && !written.is_empty() && (is_public || written.iter().any(is_beside))
    };
    let entries = reader.entries.values().copied();
    let usable: Vec<_> = entries
        .filter(|entry| !entry.is_dangling && is_usable(&entry.path))
        .collect();
    if written.iter().any(|text| text.format == TextFormat::Tex) {
        let bare = |(name, value): &(String, String)| (name.trim_matches(['{', '}']).into(), value.clone());
        statement.constants = reader.constants.iter().map(bare).collect();
    }
    for entry in usable {
        statement.files.insert(entry.path.clone(), hash_of(reader, entry)?);
    }
    Ok(())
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
    let statement = &mut problem.statement;
    read_texts(reader, statement)?;
    if let Some(text) = statement
        .texts
        .first()
        .filter(|text| is_untitled && text.format == TextFormat::Tex)
        && let Some(title) = title_in(&reader.text(&text.path)?.unwrap_or_default())
    {
        problem.title = title.into();
    }
    statement.attachments = reader.data_files("attachments")?;
    for (name, entry) in reader.under("data/sample") {
        if let Some(sample) = name.strip_suffix(".interaction").filter(|_| !entry.is_dangling) {
            statement
                .interactions
                .insert(format!("sample/{sample}"), reader.file(entry)?);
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
