//! All the SQL, and no grading.
//!
//! Whatever a method here reports as written has been committed durably. Statements are portable,
//! and what is particular to one database is in [`driver`].

mod claim;
mod contents;
mod driver;
mod enqueue;
mod error;
mod packed;
mod problems;
mod queue;
mod record;
mod sql;
mod sqlite;
mod submissions;
mod workers;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::{Notify, watch};

use crate::config::Database;
use crate::model::RevisionId;
use crate::problem::Revision;

pub use claim::{Claim, Request};
pub use contents::ReferenceRun;
pub use enqueue::{NewSubmission, Selection};
pub use error::StoreError;
pub use problems::{Change, Cohort, ProblemRow};
pub use queue::{Job, Lane, Waiting};
pub use record::{Graded, Outcome, Postponement};
pub use sql::Json;
pub use submissions::{HandInRow, JudgingRow, ScoreRow, SubmissionRow};
pub use workers::{QueueFigures, WorkerRow};

pub type Result<T> = std::result::Result<T, StoreError>;

pub struct Store {
    db: driver::Db,
    revisions: Mutex<HashMap<RevisionId, Arc<Revision>>>,
    /// For each lane, rung when this process makes work available in it.
    arrivals: [Notify; Lane::ALL.len()],
    idle: [Mutex<Vec<claim::Idle>>; Lane::ALL.len()],
    recorded: watch::Sender<()>,
}

impl Store {
    /// Opens the database, which is made and migrated if need be.
    pub async fn open(database: &Database) -> Result<Self> {
        Ok(Self {
            db: driver::Db::open(database).await?,
            revisions: Mutex::default(),
            arrivals: Default::default(),
            idle: Default::default(),
            recorded: watch::Sender::new(()),
        })
    }

    /// Closes every connection. The last process to do so leaves the database as a single file.
    pub async fn close(&self) {
        self.db.close().await;
    }

    /// Writes a consistent copy to a new file, while others go on working.
    pub async fn backup(&self, file: &std::path::Path) -> Result<()> {
        self.db.backup(file).await
    }

    /// Says that there may be work in `lane`. A ring with nobody waiting is kept for the next.
    pub fn ring(&self, lane: Lane) {
        self.arrivals[lane as usize].notify_one();
    }

    fn ring_every_lane(&self) {
        self.arrivals.iter().for_each(Notify::notify_one);
    }

    /// Changes whenever this process records judgings.
    pub fn recorded(&self) -> watch::Receiver<()> {
        self.recorded.subscribe()
    }
}
