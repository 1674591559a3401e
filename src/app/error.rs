//! What the errors of all use cases have in common.

use std::sync::Arc;

use crate::config::ConfigError;
use crate::model::{BadDuration, BadTime, BadUserName, UnknownWord};
use crate::package::{Faults, FolderFault};
use crate::reference::RecipeError;
use crate::shortage::is_shortage;
use crate::store::StoreError;
use crate::text::NameError;
use crate::upload::pairing::PairingError;
use crate::upload::sheet::SheetError;
use crate::upload::{FilesError, Refusal};

/// It decides a command's exit code and a route's status.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ErrorKind {
    Invalid,
    NotFound,
    Forbidden,
    Conflict,
    TooLarge,
    TooMany,
    /// The database is away or the machine has run short of something, and waiting is the cure.
    Outage,
    /// Any other fault of the judge.
    Judge,
}

impl ErrorKind {
    /// Whether the request was bad, in which case it changed nothing.
    pub fn is_the_requests(self) -> bool {
        !matches!(self, Self::Outage | Self::Judge)
    }
}

pub trait Classified: std::error::Error {
    fn kind(&self) -> ErrorKind;
}

/// A request that makes no sense as it stands.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

macro_rules! invalid_input {
    ($($error:ty),*) => {$(
        impl Classified for $error {
            fn kind(&self) -> ErrorKind {
                ErrorKind::Invalid
            }
        }
    )*};
}

invalid_input!(
    Usage,
    BadDuration,
    BadTime,
    SheetError,
    BadUserName,
    ConfigError,
    PairingError,
    RecipeError,
    UnknownWord
);

impl Classified for FolderFault {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Io { source, .. } if is_shortage(source) => ErrorKind::Outage,
            _ => ErrorKind::Invalid,
        }
    }
}

impl Classified for Faults {
    fn kind(&self) -> ErrorKind {
        let mut kinds = self.0.iter().map(Classified::kind);
        kinds
            .find(|&kind| kind == ErrorKind::Outage)
            .unwrap_or(ErrorKind::Invalid)
    }
}

impl<E: Classified> Classified for Arc<E> {
    fn kind(&self) -> ErrorKind {
        E::kind(self)
    }
}

impl Classified for StoreError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Obstacle(_) => ErrorKind::Invalid,
            _ if self.is_outage() => ErrorKind::Outage,
            _ => ErrorKind::Judge,
        }
    }
}

impl Classified for NameError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Unknown { .. } => ErrorKind::NotFound,
            Self::Ambiguous { .. } => ErrorKind::Invalid,
        }
    }
}

impl Classified for FilesError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::TooLarge { .. } | Self::TooMany { .. } | Self::LargeFile(_) => ErrorKind::TooLarge,
            Self::Unreadable { source, .. } if is_shortage(source) => ErrorKind::Outage,
            Self::Unreadable { .. } | Self::Damaged { .. } => ErrorKind::Invalid,
        }
    }
}

impl Classified for Refusal {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::TooMuchCode { .. } | Self::OversizeInProgram(..) => ErrorKind::TooLarge,
            _ => ErrorKind::Invalid,
        }
    }
}

/// The cache folder cannot be written to, or read back.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the cache folder: {0}; see `judged doctor`")]
pub struct CacheError(#[from] pub std::io::Error);

impl Classified for CacheError {
    fn kind(&self) -> ErrorKind {
        match is_shortage(&self.0) {
            true => ErrorKind::Outage,
            false => ErrorKind::Judge,
        }
    }
}
