//! The files of submissions, under paths that are safe to write.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Seek, Write};

use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Result, Submissions};
use crate::app::{CacheError, off_thread};
use crate::content::{Content, scratch_file};
use crate::model::{ContentHash, Kind, Serial};
use crate::text::read_decoded;
use crate::upload::HandIn;
use crate::upload::names::plain_parts;

/// How many small hand-ins are loaded at once.
const BATCH: usize = 256;
/// The writer of a zip goes back to the start of each member, which costs little while it is in memory.
const ARCHIVE_IN_MEMORY: usize = 32 << 20;

/// How many files of one submission a page lists.
const LISTED_FILES: usize = 300;
/// How much it shows of one source, of one answer, and of all together.
const SOURCE_BYTES: usize = 256 << 10;
const ANSWER_BYTES: usize = 4 << 10;
const SHOWN_BYTES: usize = 1 << 20;

pub struct ShownFile {
    pub path: String,
    pub bytes: u64,
    pub hash: ContentHash,
    /// With plain line ends. A file that is no text has none.
    pub text: Option<String>,
    /// The text is only its start.
    pub is_cut: bool,
}

pub struct ShownFiles {
    /// Absent for answers.
    pub language: Option<String>,
    pub files: Vec<ShownFile>,
    /// How many more there are.
    pub others: usize,
}

impl ShownFiles {
    fn of(hand_in: &HandIn) -> Self {
        let mut room = SHOWN_BYTES;
        let most = if hand_in.kind() == Kind::Program {
            SOURCE_BYTES
        } else {
            ANSWER_BYTES
        };
        let show = |file: ExportedFile| {
            let start = &file.bytes[..file.bytes.len().min(most).min(room)];
            room -= start.len();
            let decoded = read_decoded(start, start.len() as u64).unwrap_or_default();
            ShownFile {
                bytes: file.bytes.len() as u64,
                hash: ContentHash::of(file.bytes),
                text: (!decoded.contains(&0)).then(|| String::from_utf8_lossy(&decoded).replace("\r\n", "\n")),
                is_cut: start.len() < file.bytes.len(),
                path: file.path,
            }
        };
        Self {
            language: hand_in.language.clone(),
            files: exported_files(hand_in)
                .into_iter()
                .take(LISTED_FILES)
                .map(show)
                .collect(),
            others: hand_in.names.len().saturating_sub(LISTED_FILES),
        }
    }
}

pub struct ExportedFile<'a> {
    pub path: String,
    pub bytes: &'a [u8],
    /// It was past the output limit, and only its start was kept.
    pub is_cut: bool,
}

/// A program's paths are its own. Those of answer files begin with wherever the files lay when they were handed in.
fn paths_of(hand_in: &HandIn) -> Vec<String> {
    let paths: Vec<_> = hand_in.names.iter().map(|name| plain_parts(name)).collect();
    let is_shared_folder = |&depth: &usize| {
        paths
            .iter()
            .all(|path| depth + 1 < path.len() && path[depth] == paths[0][depth])
    };
    let shared = match hand_in.kind() {
        Kind::Answers => (0..paths.first().map_or(0, Vec::len))
            .take_while(is_shared_folder)
            .count(),
        Kind::Program => 0,
    };
    paths.iter().map(|path| path[shared..].join("/")).collect()
}

/// No two have one path, and no file has that of a folder.
pub fn exported_files(hand_in: &HandIn) -> Vec<ExportedFile<'_>> {
    let paths = paths_of(hand_in);
    let folders = paths
        .iter()
        .flat_map(|path| path.match_indices('/').map(|(end, _)| path[..end].to_owned()));
    let mut taken: HashSet<_> = folders.chain([String::new()]).collect();
    let mut files = Vec::new();
    for (index, ((_, bytes), mut path)) in hand_in.files().zip(paths).enumerate() {
        while !taken.insert(path.clone()) {
            path = format!("{path} ({})", index + 1);
        }
        files.push(ExportedFile {
            path,
            bytes,
            is_cut: hand_in.oversize.contains(&index),
        });
    }
    files
}

/// Sources are small, so nothing is compressed. With an empty `folder` they lie at the root.
pub fn add_to_zip(zip: &mut ZipWriter<impl Write + Seek>, folder: &str, hand_in: &HandIn) -> io::Result<()> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let separator = if folder.is_empty() { "" } else { "/" };
    exported_files(hand_in).into_iter().try_for_each(|file| {
        zip.start_file(format!("{folder}{separator}{}", file.path), options)?;
        zip.write_all(file.bytes)
    })
}

impl Submissions {
    /// Other tools tell a source by its extension, which pasted text lacks.
    fn named_for_tools(&self, mut hand_in: HandIn) -> HandIn {
        if let (Some(language), [name]) = (&hand_in.language, &mut hand_in.names[..]) {
            *name = self.config.languages.as_source(language, name);
        }
        hand_in
    }

    /// Whether reading a submission's files takes a while.
    pub async fn is_large(&self, serial: Serial) -> Result<bool> {
        Ok(self.store.is_large_hand_in(serial).await?)
    }

    /// A large hand-in is loaded whole, so only one is at a time.
    async fn with_hand_in<T>(&self, serial: Serial, work: impl FnOnce(HandIn) -> T) -> Result<T> {
        let _turn = match self.is_large(serial).await? {
            true => Some(self.showing_large.lock().await),
            false => None,
        };
        Ok(work(self.named_for_tools(self.store.hand_in(serial).await?)))
    }

    /// The files of a submission that [`Self::find_for`] has found for the viewer.
    pub async fn shown_files(&self, serial: Serial) -> Result<ShownFiles> {
        self.with_hand_in(serial, |hand_in| ShownFiles::of(&hand_in)).await
    }

    /// One of them whole, if there is one at this path, or with no path all as a zip.
    pub async fn download(
        &self,
        serial: Serial,
        path: Option<&str>,
    ) -> Result<std::result::Result<Option<Content>, CacheError>> {
        let spool = self.judge.spool();
        let write = |hand_in: HandIn| -> io::Result<_> {
            let Some(path) = path else {
                let mut zip = ZipWriter::new(scratch_file(&self.config.cache)?);
                add_to_zip(&mut zip, "", &hand_in)?;
                return Content::of_own_file(zip.finish()?).map(Some);
            };
            let file = exported_files(&hand_in).into_iter().find(|file| file.path == path);
            file.map(|file| spool.copy(file.bytes)).transpose()
        };
        let written = self.with_hand_in(serial, |hand_in| tokio::task::block_in_place(|| write(hand_in)));
        Ok(written.await?.map_err(CacheError))
    }

    /// Gives `visit` each submission's folder and hand-in in turn, so that few are in memory at once.
    pub async fn each_hand_in<E>(
        &self,
        folders: &[(String, Serial)],
        mut visit: impl FnMut(&str, HandIn) -> std::result::Result<(), E>,
    ) -> Result<std::result::Result<(), E>> {
        for batch in folders.chunks(BATCH) {
            let serials: Vec<_> = batch.iter().map(|&(_, serial)| serial).collect();
            let mut small = self.store.small_hand_ins(&serials).await?;
            for (folder, serial) in batch {
                let hand_in = match small.remove(serial) {
                    Some(hand_in) => hand_in,
                    None => self.store.hand_in(*serial).await?,
                };
                if let Err(error) = visit(folder, self.named_for_tools(hand_in)) {
                    return Ok(Err(error));
                }
            }
        }
        Ok(Ok(()))
    }

    /// The same as a zip in a file with no name.
    pub async fn archive(&self, folders: &[(String, Serial)]) -> Result<std::result::Result<File, CacheError>> {
        let mut file = match scratch_file(&self.config.cache) {
            Ok(file) => file,
            Err(error) => return Ok(Err(error.into())),
        };
        let mut zip = ZipWriter::new(tempfile::spooled_tempfile_in(ARCHIVE_IN_MEMORY, &self.config.cache));
        let add = |folder: &str, hand_in| add_to_zip(&mut zip, folder, &hand_in);
        let added = self.each_hand_in(folders, add).await?;
        let finish = move || -> io::Result<File> {
            let mut archive = added.and_then(|()| Ok(zip.finish()?))?;
            archive.rewind()?;
            io::copy(&mut archive, &mut file)?;
            file.rewind().map(|()| file)
        };
        Ok(off_thread(finish).await.map_err(CacheError))
    }
}
