//! The settings in `config.toml`. Every key has a default, and an unknown key is an error.

mod database;
mod server;
mod site;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use crate::language::Languages;
use crate::model::{Clock, Zone};
use crate::text::{TomlError, read_toml};
use crate::upload::UploadLimits;

pub use database::{BadDatabase, Database};
pub use server::{Address, Server};

pub const FILE_NAME: &str = "config.toml";
const DEFAULT_DATABASE: &str = "data/judged.db";
const DEFAULT_PROBLEMS: &str = "problems";
const CLOCK_VARIABLE: &str = "JUDGED_TEST_CLOCK";
const DATABASE_VARIABLE: &str = "JUDGED_DATABASE";

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub database: Database,
    /// The folder that holds a folder for each problem.
    pub problems: PathBuf,
    /// Where builds and precompiled headers are kept. It can be deleted while no worker runs.
    pub cache: PathBuf,
    pub languages: Languages,
    /// The default is the machine's.
    pub time_zone: Option<Zone>,
    #[serde(skip)]
    pub clock: Clock,
    /// The file that this was read from.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    pub worker: Worker,
    pub server: Server,
    pub limits: SiteLimits,
    pub log: Log,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Worker {
    /// How much is graded at once. The default is the number of cores.
    pub slots: Option<NonZeroUsize>,
    /// How often an idle worker looks for work that another process enqueued.
    poll_ms: Option<NonZeroU32>,
    /// How long after a worker's last sign of life its work is taken over.
    #[serde(rename = "lease_ms", deserialize_with = "milliseconds")]
    pub lease: Duration,
    /// The pause after the first fault of the judge. It doubles with each further one.
    #[serde(rename = "retry_ms", deserialize_with = "milliseconds")]
    pub retry: Duration,
    pub max_attempts: NonZeroU32,
    /// This process is a server with no worker, and runs no programs.
    #[serde(skip)]
    pub is_elsewhere: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SiteLimits {
    #[serde(deserialize_with = "storable_mib")]
    pub submission_mib: u32,
    pub submission_files: u32,
    /// For one `test add` or import.
    pub tests_mib: u32,
    pub tests_files: u32,
    /// Over HTTP, for each user who is a student.
    pub waiting_per_user: NonZeroU32,
    pub quota_mib: NonZeroU32,
    pub requests_per_minute: NonZeroU32,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub format: LogFormat,
    pub level: LogLevel,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            database: Database::Sqlite(DEFAULT_DATABASE.into()),
            problems: DEFAULT_PROBLEMS.into(),
            cache: "data/cache".into(),
            languages: Languages::default(),
            time_zone: None,
            clock: Clock::System,
            file: None,
            worker: Worker::default(),
            server: Server::default(),
            limits: SiteLimits::default(),
            log: Log::default(),
        }
    }
}

impl Default for Worker {
    fn default() -> Self {
        Self {
            slots: None,
            poll_ms: None,
            lease: Duration::from_secs(10),
            retry: Duration::from_millis(500),
            max_attempts: NonZeroU32::new(5).expect("5 is not zero"),
            is_elsewhere: false,
        }
    }
}

impl Default for SiteLimits {
    fn default() -> Self {
        Self {
            submission_mib: 256,
            submission_files: 10_000,
            tests_mib: 20_480,
            tests_files: 100_000,
            waiting_per_user: NonZeroU32::new(200).expect("200 is not zero"),
            quota_mib: NonZeroU32::new(512).expect("512 is not zero"),
            requests_per_minute: NonZeroU32::new(1200).expect("1200 is not zero"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    File(#[from] TomlError),
    #[error("${DATABASE_VARIABLE}: {0}")]
    Variable(#[from] BadDatabase),
    #[error(
        "there is no site in this folder or above it: go to the site's folder, give --config, or make a site here with `judged init`"
    )]
    NoSite,
}

impl Config {
    /// Reads the file given, or else the settings of the site that the working folder is in. Then
    /// the environment has its say, and a database that it names needs no site.
    pub fn load(given: Option<&Path>) -> Result<Self, ConfigError> {
        let url = std::env::var_os(DATABASE_VARIABLE).filter(|url| !url.is_empty());
        let mut config = match given {
            Some(file) => Self::read(file)?,
            None => match site::find() {
                Some(site) if site.join(FILE_NAME).is_file() => Self::read(&site.join(FILE_NAME))?,
                Some(site) => Self::default().within(&site),
                None if url.is_some() => Self::default(),
                None => return Err(ConfigError::NoSite),
            },
        };
        if let Some(url) = url {
            config.database = url.to_string_lossy().into_owned().try_into()?;
        }
        if let Some(zone) = &config.time_zone {
            zone.set_for_site();
        }
        if let Some(file) = std::env::var_os(CLOCK_VARIABLE) {
            config.clock = Clock::File(file.into());
        }
        Ok(config)
    }

    /// Reads a file. Paths in it are relative to the file.
    pub fn read(file: &Path) -> Result<Self, TomlError> {
        let config = Self {
            file: Some(file.into()),
            ..read_toml(file)?
        };
        Ok(config.within(file.parent().unwrap_or(Path::new(""))))
    }

    fn within(mut self, folder: &Path) -> Self {
        // A file written on Windows may separate folders with backslashes.
        let resolve = |path: &mut PathBuf| *path = folder.join(path.to_string_lossy().replace('\\', "/"));
        resolve(&mut self.problems);
        resolve(&mut self.cache);
        self.languages.resolve_tools(folder);
        if let Database::Sqlite(path) = &mut self.database {
            resolve(path);
        }
        self
    }

    /// The judge's own files besides its problems, which no sandbox may show.
    pub fn private_paths(&self) -> Vec<PathBuf> {
        let mut paths = vec![self.cache.clone()];
        paths.extend(self.file.clone());
        if let Database::Sqlite(file) = &self.database
            && let Ok(file) = std::path::absolute(file)
        {
            paths.extend(file.parent().map(PathBuf::from));
        }
        paths
    }

    /// The pause between looks at the database. PostgreSQL also tells of new work at once.
    pub fn poll(&self) -> Duration {
        let default = if matches!(self.database, Database::Sqlite(_)) {
            20
        } else {
            500
        };
        Duration::from_millis(self.worker.poll_ms.map_or(default, NonZeroU32::get).into())
    }
}

impl SiteLimits {
    pub fn of_submission(&self) -> UploadLimits {
        UploadLimits {
            mib: self.submission_mib,
            files: self.submission_files,
            setting: Some("submission"),
        }
    }

    pub fn of_tests(&self) -> UploadLimits {
        UploadLimits {
            mib: self.tests_mib,
            files: self.tests_files,
            setting: Some("tests"),
        }
    }
}

impl Worker {
    pub fn slots(&self) -> usize {
        let cores = || std::thread::available_parallelism().ok();
        self.slots.or_else(cores).map_or(1, NonZeroUsize::get)
    }
}

fn milliseconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    NonZeroU32::deserialize(deserializer).map(|ms| Duration::from_millis(ms.get().into()))
}

/// A submission is one value in the database, where a value has under 10⁹ bytes.
fn storable_mib<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        mib @ 1..=600 => Ok(mib),
        _ => Err(serde::de::Error::custom("`submission_mib` must be from 1 to 600")),
    }
}
