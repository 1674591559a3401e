//! One reading of one folder's files. Those that are unchanged since the last reading are not opened.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use super::error::{FolderFault, io_fault};
use super::listing::{Entry, Listing, Stamp};
use crate::content::{Content, LARGEST_FILE, Spool};
use crate::model::ContentHash;
use crate::problem::{Files, Setup, TaskSettings};
use crate::text::{bytes, read_decoded};

/// How every other file is read may depend on these.
const MANIFESTS: [&str; 2] = ["problem.toml", "problem.yaml"];

pub type Contents = HashMap<ContentHash, Content>;

/// What earlier readings made of files, by the stamps of all that went into it.
#[derive(Debug, Default)]
pub struct KnownFiles(HashMap<Stamp, ContentHash>);

impl KnownFiles {
    pub fn hashes(&self) -> impl Iterator<Item = ContentHash> {
        self.0.values().copied()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|(stamp, hash)| stamp.0.to_le_bytes().into_iter().chain(hash.0))
            .collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let pairs = bytes.as_chunks::<48>().0.iter().filter_map(|pair| {
            Some((
                Stamp(u128::from_le_bytes(*pair.first_chunk()?)),
                ContentHash(*pair.last_chunk()?),
            ))
        });
        Self(pairs.collect())
    }
}

pub(super) struct Reader<'a> {
    pub listing: &'a Listing,
    pub entries: BTreeMap<&'a str, &'a Entry>,
    before: &'a KnownFiles,
    pub known: KnownFiles,
    pub contents: Contents,
    pub spool: &'a Spool,
    /// A package's `{{name}}` constants.
    pub constants: Vec<(String, String)>,
    pub warnings: RefCell<Vec<String>>,
    read: RefCell<HashSet<String>>,
    pub task: TaskSettings,
    pub folder_setups: BTreeMap<String, Setup>,
}

impl<'a> Reader<'a> {
    pub fn new(listing: &'a Listing, before: &'a KnownFiles, spool: &'a Spool) -> Self {
        let entries = listing.entries.iter().map(|entry| (&*entry.path, entry)).collect();
        Self {
            listing,
            entries,
            before,
            known: KnownFiles::default(),
            contents: Contents::new(),
            spool,
            constants: Vec::new(),
            warnings: RefCell::default(),
            read: RefCell::default(),
            task: TaskSettings::default(),
            folder_setups: BTreeMap::new(),
        }
    }

    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().push(warning);
    }

    /// Notes that a file has been put to use.
    pub fn note_read(&self, path: &str) {
        self.read.borrow_mut().insert(path.into());
    }

    pub fn was_read(&self, path: &str) -> bool {
        self.read.borrow().contains(path)
    }

    pub fn shown(&self, path: &str) -> String {
        self.listing.folder.join(path).display().to_string()
    }

    pub fn invalid(&self, path: &str, cause: impl ToString) -> FolderFault {
        FolderFault::Invalid {
            path: self.shown(path),
            cause: cause.to_string(),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.entries.contains_key(path)
    }

    /// The files within a folder, each with its path from there.
    pub fn under(&self, folder: &str) -> Vec<(&'a str, &'a Entry)> {
        let prefix = format!("{folder}/");
        let after = self
            .entries
            .range::<str, _>((std::ops::Bound::Included(&*prefix), std::ops::Bound::Unbounded));
        after
            .map_while(|(path, &entry)| Some((path.strip_prefix(&prefix)?, entry)))
            .collect()
    }

    /// The paths of the files and folders directly in a folder.
    pub fn children(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = self
            .under(folder)
            .iter()
            .map(|(path, _)| format!("{folder}/{}", path.split('/').next().unwrap_or(path)))
            .collect();
        names.dedup();
        names
    }

    pub fn unreadable(&self, path: &str) -> impl FnOnce(io::Error) -> FolderFault + use<> {
        let full = self.listing.folder.join(path);
        move |error| io_fault(&full)(error)
    }

    fn open(&self, path: &str) -> Result<Content, FolderFault> {
        let content = Content::at(&self.listing.folder.join(path)).map_err(self.unreadable(path))?;
        if content.len() > LARGEST_FILE {
            let [size, limit] = [content.len(), LARGEST_FILE].map(bytes);
            return Err(self.invalid(path, format!("it has {size}, and the limit for one file is {limit}")));
        }
        Ok(content)
    }

    /// A file exactly as it is.
    pub fn content(&self, path: &str) -> Result<Content, FolderFault> {
        self.spool.hold(&self.open(path)?).map_err(self.unreadable(path))
    }

    /// A file without its byte-order mark, and with UTF-16 turned into UTF-8.
    pub fn decoded(&self, path: &str) -> Result<Content, FolderFault> {
        self.spool.decoded(self.content(path)?).map_err(self.unreadable(path))
    }

    /// A source, a statement or a file of settings, with plain line ends and the constants filled in.
    fn source(&self, path: &str) -> Result<Vec<u8>, FolderFault> {
        let file = self.open(path)?;
        let decoded = file.reader().and_then(|reader| read_decoded(reader, file.len()));
        let mut text = match String::from_utf8(decoded.map_err(self.unreadable(path))?) {
            Ok(text) => text.replace("\r\n", "\n"),
            Err(binary) => return Ok(binary.into_bytes()),
        };
        for (name, value) in &self.constants {
            text = text.replace(name, value);
        }
        Ok(text.into())
    }

    pub fn text(&self, path: &str) -> Result<Option<String>, FolderFault> {
        self.note_read(path);
        let source = self.has(path).then(|| self.source(path)).transpose()?;
        Ok(source.map(|bytes| String::from_utf8_lossy(&bytes).into()))
    }

    /// The hashes of what `make` makes of some files, which is called only if they or the manifests have changed.
    pub fn remember<const N: usize>(
        &mut self,
        purpose: &[u8],
        files: &[&Entry],
        make: impl FnOnce(&Self) -> Result<[Content; N], FolderFault>,
    ) -> Result<[ContentHash; N], FolderFault> {
        let manifests = MANIFESTS.into_iter().filter_map(|name| self.entries.get(name).copied());
        let sources: Vec<_> = manifests
            .chain(files.iter().copied())
            .map(|entry| entry.stamp)
            .collect();
        let stamps: [_; N] = std::array::from_fn(|part| Stamp::derived(&[purpose, &[part as u8]].concat(), &sources));
        let known: Option<Vec<_>> = stamps.iter().map(|stamp| self.before.0.get(stamp).copied()).collect();
        let hashes = match known.and_then(|hashes| hashes.try_into().ok()) {
            Some(hashes) => hashes,
            None => {
                let mut hashes = [ContentHash([0; 32]); N];
                for (hash, content) in hashes.iter_mut().zip(make(self)?) {
                    *hash = content.hash().map_err(self.unreadable(&files[0].path))?;
                    self.contents.insert(*hash, content);
                }
                hashes
            }
        };
        files.iter().for_each(|entry| self.note_read(&entry.path));
        self.known.0.extend(stamps.into_iter().zip(hashes));
        Ok(hashes)
    }

    pub fn file(&mut self, entry: &Entry) -> Result<ContentHash, FolderFault> {
        let read = |reader: &Self| {
            let kept = reader.spool.keep(reader.source(&entry.path)?);
            Ok([kept.map_err(reader.unreadable(&entry.path))?])
        };
        Ok(self.remember(b"source", &[entry], read)?[0])
    }

    /// Test data, of which no byte is changed.
    pub fn data_file(&mut self, entry: &Entry) -> Result<ContentHash, FolderFault> {
        Ok(self.remember(b"data", &[entry], |reader| Ok([reader.content(&entry.path)?]))?[0])
    }

    fn all_under(
        &mut self,
        folder: &str,
        read: fn(&mut Self, &Entry) -> Result<ContentHash, FolderFault>,
    ) -> Result<Files, FolderFault> {
        let entries = self.under(folder).into_iter().filter(|(_, entry)| !entry.is_dangling);
        entries
            .map(|(path, entry)| Ok((path.into(), read(self, entry)?)))
            .collect()
    }

    pub fn files(&mut self, folder: &str) -> Result<Files, FolderFault> {
        self.all_under(folder, Self::file)
    }

    pub fn data_files(&mut self, folder: &str) -> Result<Files, FolderFault> {
        self.all_under(folder, Self::data_file)
    }
}
