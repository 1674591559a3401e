//! A problem to grade against, which need not be stored.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio_util::sync::CancellationToken;

use crate::content::{Content, Spool};
use crate::grade::Turn;
use crate::model::ContentHash;
use crate::package::Contents;
use crate::problem::{Problem, Revision};

#[derive(Clone)]
pub struct GradingContext {
    pub problem: Arc<Problem>,
    /// What the problem is called as a revision.
    pub hash: ContentHash,
    /// Present for a draft. Grading against one writes nothing to the database.
    pub(super) unstored: Option<Arc<Unstored>>,
    pub stop: CancellationToken,
    /// Present for a submission that shares a worker's slots with others.
    pub(super) turn: Option<Arc<Turn>>,
}

/// What a draft has that the database may lack.
pub(super) struct Unstored {
    pub contents: Contents,
    /// For the outputs of the runs.
    pub spool: Spool,
    runs: Mutex<UnstoredRuns>,
}

/// By the reference's key and the input.
type UnstoredRuns = HashMap<(String, ContentHash), UnstoredRun>;

#[derive(Clone)]
pub(super) struct UnstoredRun {
    pub output: Content,
    pub hash: ContentHash,
    pub run_us: u64,
}

impl Unstored {
    pub fn runs(&self) -> MutexGuard<'_, UnstoredRuns> {
        self.runs.lock().expect("nothing panics while holding the runs")
    }
}

impl GradingContext {
    pub fn of(revision: &Revision) -> Self {
        Self {
            problem: revision.problem.clone(),
            hash: revision.hash,
            unstored: None,
            stop: CancellationToken::new(),
            turn: None,
        }
    }

    /// For a problem that is no revision yet, though its contents are stored.
    pub fn of_candidate(problem: &Arc<Problem>) -> Self {
        Self {
            problem: problem.clone(),
            hash: problem.hash(),
            unstored: None,
            stop: CancellationToken::new(),
            turn: None,
        }
    }

    pub fn of_draft(problem: Problem, contents: Contents, spool: Spool) -> Self {
        let unstored = Unstored {
            contents,
            spool,
            runs: Mutex::default(),
        };
        Self {
            unstored: Some(Arc::new(unstored)),
            ..Self::of_candidate(&Arc::new(problem))
        }
    }

    /// Whatever runs is ended when `stop` is cancelled.
    pub fn until(self, stop: &CancellationToken) -> Self {
        Self {
            stop: stop.clone(),
            ..self
        }
    }

    /// A submission is compiled and tested only while `turn` has a slot.
    pub fn in_turn(self, turn: Option<&Arc<Turn>>) -> Self {
        Self {
            turn: turn.cloned(),
            ..self
        }
    }

    pub(super) fn unstored_content(&self, hash: ContentHash) -> Option<Content> {
        self.unstored.as_ref()?.contents.get(&hash).cloned()
    }
}
