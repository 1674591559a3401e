//! Carries errands out, and sends new tests to a worker and back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::new_tests::NewTest;
use super::{Authoring, AuthoringError, Result, usage};
use crate::app::judging::{Errand, GradingContext, JudgingError, Reply, StoredFile, StoredPair};
use crate::app::off_thread;
use crate::content::{Content, Spool};
use crate::model::{ContentHash, ErrandId};
use crate::package::{Contents, TestTexts};
use crate::problem::{Setup, Test};
use crate::store::{ErrandJob, StoreError};
use crate::upload::pairing::{Pair, TestFile};

type JudgingResult<T> = std::result::Result<T, JudgingError>;

/// A [`NewTest`] whose texts are stored.
#[derive(Serialize, Deserialize)]
struct StoredTest {
    file: String,
    stem: String,
    test: Test,
    answer: ContentHash,
    has_own_answer: bool,
}

#[derive(Serialize, Deserialize)]
enum Examined {
    Passed {
        tests: Vec<StoredTest>,
        warnings: Vec<String>,
    },
    Refused(String),
}

async fn add(contents: &mut Contents, content: Content) -> JudgingResult<ContentHash> {
    let (hash, content) = off_thread(move || content.hash().map(|hash| (hash, content))).await?;
    contents.insert(hash, content);
    Ok(hash)
}

async fn add_file(contents: &mut Contents, TestFile { name, content }: TestFile) -> JudgingResult<StoredFile> {
    let content = add(contents, content).await?;
    Ok(StoredFile { name, content })
}

impl Authoring {
    async fn fetch(&self, hash: ContentHash, spool: &Arc<Spool>) -> JudgingResult<Content> {
        let content = self.store.content(hash).await?;
        let spool = spool.clone();
        Ok(off_thread(move || spool.copy(content.reader()?)).await?)
    }

    async fn fetch_file(
        &self,
        StoredFile { name, content }: StoredFile,
        spool: &Arc<Spool>,
    ) -> JudgingResult<TestFile> {
        let content = self.fetch(content, spool).await?;
        Ok(TestFile { name, content })
    }

    /// The same as [`Self::examine`], done by a worker.
    pub(super) async fn have_examined(
        &self,
        context: &GradingContext,
        setup: Setup,
        pairs: Vec<Pair>,
    ) -> Result<(Vec<NewTest>, Vec<String>)> {
        let mut contents = Contents::new();
        let mut stored_pairs = Vec::new();
        for pair in pairs {
            stored_pairs.push(StoredPair {
                stem: pair.stem,
                input: add_file(&mut contents, pair.input).await?,
                answer: match pair.answer {
                    Some(answer) => Some(add_file(&mut contents, answer).await?),
                    None => None,
                },
            });
        }
        let errand = Errand::Examine {
            setup: setup.into(),
            pairs: stored_pairs,
        };
        let (examined, id) = self.judge.delegate_with(context, &errand, contents).await?;
        let fetched = self.fetch_tests(examined).await;
        self.store.forget_errand(id).await?;
        fetched
    }

    async fn fetch_tests(&self, examined: Examined) -> Result<(Vec<NewTest>, Vec<String>)> {
        let (tests, warnings) = match examined {
            Examined::Passed { tests, warnings } => (tests, warnings),
            Examined::Refused(faults) => return Err(usage(faults)),
        };
        let spool = Arc::new(self.judge.spool());
        let mut new_tests = Vec::new();
        for stored in tests {
            new_tests.push(NewTest {
                texts: TestTexts {
                    input: self.fetch(stored.test.input, &spool).await?,
                    answer: self.fetch(stored.answer, &spool).await?,
                },
                file: stored.file,
                stem: stored.stem,
                test: stored.test,
                has_own_answer: stored.has_own_answer,
            });
        }
        Ok((new_tests, warnings))
    }

    async fn examine_stored(
        &self,
        errand: ErrandId,
        context: &GradingContext,
        setup: Setup,
        stored_pairs: Vec<StoredPair>,
    ) -> JudgingResult<Examined> {
        let spool = Arc::new(self.judge.spool());
        let mut pairs = Vec::new();
        for pair in stored_pairs {
            pairs.push(Pair {
                stem: pair.stem,
                input: self.fetch_file(pair.input, &spool).await?,
                answer: match pair.answer {
                    Some(answer) => Some(self.fetch_file(answer, &spool).await?),
                    None => None,
                },
            });
        }
        let (new_tests, warnings) = match self.examine(context, setup, pairs).await {
            Ok(examined) => examined,
            Err(AuthoringError::Judging(error)) => return Err(error),
            Err(refusal) => return Ok(Examined::Refused(refusal.to_string())),
        };
        let mut contents = Contents::new();
        let mut tests = Vec::new();
        for new in new_tests {
            add(&mut contents, new.texts.input).await?;
            tests.push(StoredTest {
                answer: add(&mut contents, new.texts.answer).await?,
                file: new.file,
                stem: new.stem,
                test: new.test,
                has_own_answer: new.has_own_answer,
            });
        }
        self.store.put_for_errand(errand, contents).await?;
        Ok(Examined::Passed { tests, warnings })
    }

    /// For a worker. Returns the reply.
    pub async fn run_errand(&self, job: &ErrandJob, stop: &CancellationToken) -> JudgingResult<String> {
        let context = &GradingContext::of_candidate(&job.problem()?.into()).until(stop);
        let errand = serde_json::from_str(&job.request).map_err(|error| StoreError::Damaged(error.to_string()))?;
        Ok(match errand {
            Errand::Solve(test) => Reply::of(self.judge.store_reference_output(context, &test).await)?.to_json(),
            Errand::Examine { setup, pairs } => {
                Reply::of(self.examine_stored(job.id, context, *setup, pairs).await)?.to_json()
            }
            Errand::Check { name, depth } => Reply::of(self.catalog.check(&name, context, depth).await)?.to_json(),
            Errand::Examples { examples, check } => {
                match self.check_examples(context, examples, *check, |_, _| ()).await {
                    Ok(check) => Reply::Done(check).to_json(),
                    Err(AuthoringError::Judging(error)) => return Err(error),
                    Err(other) => Reply::<()>::GivenUp(other.to_string()).to_json(),
                }
            }
            Errand::Preview { before, time_ms, limit } => {
                let before = self.store.revision(before).await?;
                Reply::of(self.preview(&before, context, time_ms, limit).await)?.to_json()
            }
        })
    }
}
