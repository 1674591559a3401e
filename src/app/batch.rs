//! Lets concurrent requests share a query or a commit. There is no timer: whatever arrives while
//! one batch is being served makes up the next.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::{mpsc, oneshot};

use super::{Classified, ErrorKind};
use crate::store::{self, Store, StoreError};

const LARGEST: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    /// It failed every request of the batch.
    #[error(transparent)]
    Store(Arc<StoreError>),
    #[error("the judge met a fault of its own")]
    Panicked,
}

impl Classified for BatchError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Store(error) => error.kind(),
            Self::Panicked => ErrorKind::Judge,
        }
    }
}

type Asker<A> = oneshot::Sender<Result<A, BatchError>>;

pub struct Batcher<Q, A>(mpsc::UnboundedSender<(Q, Asker<A>)>);

impl<Q: Send + 'static, A: Send + 'static> Batcher<Q, A> {
    /// `serve` gives an answer for each question, in order. It runs to its end even if the askers leave.
    pub fn new<F>(store: &Arc<Store>, serve: impl Fn(Arc<Store>, Vec<Q>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = store::Result<Vec<A>>> + Send + 'static,
    {
        let (sender, mut receiver) = mpsc::unbounded_channel::<(Q, Asker<A>)>();
        let store = store.clone();
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while receiver.recv_many(&mut batch, LARGEST).await > 0 {
                let (questions, askers): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                // A panic fails only this batch, whose askers are dropped.
                if let Ok(served) = AssertUnwindSafe(serve(store.clone(), questions)).catch_unwind().await {
                    reply(askers, served);
                }
            }
        });
        Self(sender)
    }

    pub async fn ask(&self, question: Q) -> Result<A, BatchError> {
        let (asker, answer) = oneshot::channel();
        self.0.send((question, asker)).map_err(|_| BatchError::Panicked)?;
        answer.await.map_err(|_| BatchError::Panicked)?
    }
}

/// An asker who has left needs no answer.
fn reply<A>(askers: Vec<Asker<A>>, served: store::Result<Vec<A>>) {
    match served.map_err(Arc::new) {
        Ok(answers) => {
            for (asker, answer) in askers.into_iter().zip(answers) {
                let _ = asker.send(Ok(answer));
            }
        }
        Err(error) => {
            for asker in askers {
                let _ = asker.send(Err(BatchError::Store(error.clone())));
            }
        }
    }
}
