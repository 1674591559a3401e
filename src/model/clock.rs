//! The clock that deadlines go by.

use std::path::PathBuf;
use std::time::Duration;

use super::{Timestamp, Zone};

#[derive(Debug, Clone, Default)]
pub enum Clock {
    #[default]
    System,
    /// It stands at the time that this file holds, so that a test can move it under a running server.
    File(PathBuf),
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        self.now_less(Duration::ZERO)
    }

    /// What it showed so long ago.
    pub fn now_less(&self, elapsed: Duration) -> Timestamp {
        let Self::File(file) = self else {
            return Timestamp::now().minus(elapsed);
        };
        let text = std::fs::read_to_string(file).unwrap_or_default();
        Zone::of_site().parse(&text).unwrap_or_else(|_| Timestamp::now())
    }
}
