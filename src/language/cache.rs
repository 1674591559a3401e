//! Results on disk that can always be made again: builds, precompiled headers and checked runs.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::model::ContentHash;
use crate::sandbox::Bundle;

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Entries older than this are deleted, and made again if they are still wanted.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

/// In an entry that is a folder, how many files it was stored with.
const COUNT: &str = ".count";

/// How the names of files and folders begin while they are being written.
const STAGED: &str = ".tmp";

/// What has been deleted, or would be.
#[derive(Default)]
pub struct Swept {
    pub entries: u64,
    pub bytes: u64,
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn key_of(path: &Path) -> Option<ContentHash> {
    path.file_name()?.to_str()?.parse().ok()
}

/// An old entry, or what a crash has left of one. Nothing else in the folder is touched.
fn is_expired(path: &Path) -> bool {
    let is_staged = path
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(STAGED));
    (key_of(path).is_some() && age(path) > Some(LIFETIME)) || (is_staged && age(path) > Some(DAY))
}

fn is_zip(path: &Path) -> bool {
    let mut start = [0; 2];
    fs::File::open(path)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && start == *b"PK"
}

pub struct DiskCache {
    folder: PathBuf,
    pruned: Once,
}

impl DiskCache {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            pruned: Once::new(),
        }
    }

    /// The key for whatever depends on exactly `facts`.
    pub fn key(facts: &impl Serialize) -> ContentHash {
        ContentHash::of_facts(&(env!("CARGO_PKG_VERSION"), facts))
    }

    /// Also deletes old entries, once, before anything in this process can be using one.
    fn path(&self, key: ContentHash) -> PathBuf {
        self.pruned.call_once(|| {
            let marker = self.folder.join("pruned");
            if age(&marker).is_none_or(|age| age > DAY) && fs::write(&marker, "").is_ok() {
                // Whatever stays is tried again tomorrow.
                let _ = self.delete_where(is_expired, false);
            }
        });
        self.folder.join(key.to_string())
    }

    fn delete_where(&self, is_obsolete: impl Fn(&Path) -> bool, is_dry_run: bool) -> io::Result<Swept> {
        let mut swept = Swept::default();
        if !self.folder.exists() {
            return Ok(swept);
        }
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if !is_obsolete(&path) {
                continue;
            }
            let files = WalkDir::new(&path).into_iter().flatten();
            swept.bytes += files.filter_map(|file| Some(file.metadata().ok()?.len())).sum::<u64>();
            swept.entries += 1;
            let deleted = match path.is_dir() {
                _ if is_dry_run => Ok(()),
                true => fs::remove_dir_all(&path),
                false => fs::remove_file(&path),
            };
            // Another process may have been quicker.
            deleted.or_else(|error| if path.exists() { Err(error) } else { Ok(()) })?;
        }
        Ok(swept)
    }

    /// Deletes what has expired, and each zip archive that is not `wanted`. Whoever has one open can read on.
    pub fn sweep(&self, wanted: &[ContentHash], is_dry_run: bool) -> io::Result<Swept> {
        let is_unwanted = |path: &Path| key_of(path).is_some_and(|key| !wanted.contains(&key)) && is_zip(path);
        self.delete_where(|path| is_expired(path) || is_unwanted(path), is_dry_run)
    }

    fn make_folder(&self) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o770).create(&self.folder)
    }

    /// The real path of an entry that is a folder, unless any of it is gone. Being used keeps it from being deleted.
    pub fn folder(&self, key: ContentHash) -> Option<PathBuf> {
        let path = self.path(key).canonicalize().ok()?;
        let stored: usize = fs::read_to_string(path.join(COUNT)).ok()?.parse().ok()?;
        let entries = WalkDir::new(&path).into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file() && entry.file_name() != COUNT);
        let _ = fs::File::open(&path).and_then(|folder| folder.set_modified(std::time::SystemTime::now()));
        (files.count() >= stored).then_some(path)
    }

    /// The folder appears whole or not at all, and any user in a box can read it.
    pub fn put_folder(&self, key: ContentHash, files: &[(String, Vec<u8>)]) -> io::Result<()> {
        self.make_folder()?;
        let staging = tempfile::TempDir::with_prefix_in(STAGED, &self.folder)?;
        for (name, bytes) in files {
            let path = staging.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(staging.path()))?;
            fs::write(path, bytes)?;
        }
        fs::write(staging.path().join(COUNT), files.len().to_string())?;
        for entry in WalkDir::new(staging.path()) {
            let file = fs::File::open(entry?.path())?;
            file.set_permissions(fs::Permissions::from_mode(0o755))?;
            file.sync_all()?;
        }
        if self.folder(key).is_none() {
            // There may be the remains of one.
            let _ = fs::remove_dir_all(self.path(key));
        }
        match fs::rename(staging.path(), self.path(key)) {
            Err(error) if error.kind() != io::ErrorKind::DirectoryNotEmpty => Err(error),
            _ => Ok(()),
        }
    }

    pub fn bundle(&self, key: ContentHash) -> Option<Bundle> {
        Bundle::load(self.file(key)?).ok()
    }

    pub fn put_bundle(&self, key: ContentHash, bundle: &Bundle) -> io::Result<()> {
        let staged = self.staging_file()?;
        bundle.save(staged.as_file())?;
        self.put_file(key, staged).map(drop)
    }

    pub fn file(&self, key: ContentHash) -> Option<fs::File> {
        fs::File::open(self.path(key)).ok()
    }

    /// A file that vanishes unless it is given to [`Self::put_file`].
    pub fn staging_file(&self) -> io::Result<tempfile::NamedTempFile> {
        self.make_folder()
            .and_then(|()| tempfile::NamedTempFile::with_prefix_in(STAGED, &self.folder))
    }

    pub fn put_file(&self, key: ContentHash, staged: tempfile::NamedTempFile) -> io::Result<fs::File> {
        staged.as_file().sync_all()?;
        staged.persist(self.path(key))?;
        fs::File::open(self.path(key))
    }

    pub fn value<T: DeserializeOwned>(&self, key: ContentHash) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(key)).ok()?).ok()
    }

    /// A value that is not stored, or only in part, is simply made again.
    pub fn put_value(&self, key: ContentHash, value: &impl Serialize) {
        let _ = self
            .make_folder()
            .and_then(|()| fs::write(self.path(key), serde_json::to_vec(value)?));
    }
}
