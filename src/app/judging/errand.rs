//! A server with no worker of its own runs no programs. It sends such work to a worker as an errand, and waits.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{GradingContext, Judge, JudgingError, Result};
use crate::api::Check;
use crate::grade::{GradeError, fault};
use crate::language::LanguageError;
use crate::model::{ContentHash, ErrandId, RevisionId};
use crate::package::{Contents, Example};
use crate::problem::{Setup, Test};
use crate::store::{StoreError, nobody_can};

const POLL: Duration = Duration::from_millis(20);

/// How much of a problem a check tries.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Depth {
    WhatChanged,
    Everything,
}

/// Each is about one problem, which is sent along.
#[derive(Serialize, Deserialize)]
pub enum Errand {
    /// Store the reference's output for a test.
    Solve(Box<Test>),
    /// Make tests of these inputs.
    Examine { setup: Box<Setup>, pairs: Vec<StoredPair> },
    /// Check it as a revision.
    Check { name: String, depth: Depth },
    /// Judge its examples, and add what comes of them to `check`.
    Examples { examples: Vec<Example>, check: Box<Check> },
    /// Find the verdicts that would change if the problem followed the revision `before`.
    Preview {
        before: RevisionId,
        time_ms: Option<u64>,
        limit: Option<usize>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct StoredPair {
    pub stem: String,
    pub input: StoredFile,
    pub answer: Option<StoredFile>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredFile {
    pub name: String,
    pub content: ContentHash,
}

#[derive(Serialize, Deserialize)]
pub enum Reply<T> {
    Done(T),
    ProblemFault { program: String, cause: String },
    GivenUp(String),
}

impl<T: Serialize> Reply<T> {
    /// Any failure that is not the problem's is passed on, so that the errand is tried again.
    pub fn of(outcome: Result<T>) -> Result<Self> {
        match outcome {
            Err(JudgingError::Grade(GradeError::Problem { program, cause })) => {
                Ok(Self::ProblemFault { program, cause })
            }
            outcome => outcome.map(Self::Done),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a reply is plain data")
    }
}

impl<T: DeserializeOwned> Reply<T> {
    fn parse(json: &str) -> Result<T> {
        match serde_json::from_str(json).map_err(|error| StoreError::Damaged(error.to_string()))? {
            Self::Done(value) => Ok(value),
            Self::ProblemFault { program, cause } => Err(fault(&program, cause).into()),
            Self::GivenUp(cause) => Err(GradeError::Materials(cause.into()).into()),
        }
    }
}

impl Judge {
    /// Whether this process must leave running programs to workers.
    pub fn delegates(&self) -> bool {
        self.config.worker.is_elsewhere
    }

    async fn await_reply(&self, id: ErrandId) -> Result<String> {
        loop {
            let state = self.store.errand_state(id).await?;
            if let Some(reply) = state.reply {
                return Ok(reply);
            }
            let workers = self.store.live_workers().await?;
            if workers.is_empty() {
                return Err(JudgingError::NoWorker);
            } else if let Some(cause) = nobody_can(&workers, &state.needs) {
                let language = state.needs;
                return Err(GradeError::from(LanguageError::Unavailable { language, cause }).into());
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub(in crate::app) async fn delegate<T: DeserializeOwned>(
        &self,
        context: &GradingContext,
        errand: &Errand,
    ) -> Result<T> {
        let (value, id) = self.delegate_with(context, errand, Contents::new()).await?;
        self.store.forget_errand(id).await?;
        Ok(value)
    }

    /// `contents` are those that the errand names beside its problem's. Those that the reply names are kept
    /// until the caller forgets the errand.
    pub(in crate::app) async fn delegate_with<T: DeserializeOwned>(
        &self,
        context: &GradingContext,
        errand: &Errand,
        contents: Contents,
    ) -> Result<(T, ErrandId)> {
        if self.store.live_workers().await?.is_empty() {
            return Err(JudgingError::NoWorker);
        }
        let request = serde_json::to_string(errand).expect("an errand is plain data");
        let id = self.store.open_errand(&context.problem, request).await?;
        let send_and_wait = async {
            self.store_draft(context).await?;
            self.store.put_contents(contents).await?;
            self.store.queue_errand(id).await?;
            Reply::parse(&self.await_reply(id).await?)
        };
        let outcome = send_and_wait.await;
        if outcome.is_err() {
            self.store.forget_errand(id).await?;
        }
        Ok((outcome?, id))
    }
}
