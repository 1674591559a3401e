//! Lets concurrent requests share a query or a commit. There is no timer: whatever arrives while
//! one batch is being served makes up the next.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;

use tokio::sync::{mpsc, oneshot};

use crate::service::{Error, Result, Service};

const LARGEST: usize = 1024;

type Answer<A> = oneshot::Sender<std::result::Result<A, Arc<Error>>>;

pub struct Batcher<Q, A>(mpsc::UnboundedSender<(Q, Answer<A>)>);

impl<Q: Send + 'static, A: Send + 'static> Batcher<Q, A> {
    /// `serve` gives an answer for each question, in order. It runs to its end even if the askers leave.
    pub fn new<F>(service: &Arc<Service>, serve: impl Fn(Arc<Service>, Vec<Q>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Vec<A>>> + Send + 'static,
    {
        let (sender, mut receiver) = mpsc::unbounded_channel::<(Q, Answer<A>)>();
        let service = service.clone();
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while receiver.recv_many(&mut batch, LARGEST).await > 0 {
                let (questions, askers): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                // A panic fails only this batch.
                let served = AssertUnwindSafe(serve(service.clone(), questions)).catch_unwind().await;
                match served.map(|served| served.map_err(Arc::new)) {
                    Ok(Ok(answers)) => askers
                        .into_iter()
                        .zip(answers)
                        .for_each(|(to, answer)| drop(to.send(Ok(answer)))),
                    Ok(Err(error)) => askers.into_iter().for_each(|to| drop(to.send(Err(error.clone())))),
                    Err(_) => {}
                }
            }
        });
        Self(sender)
    }

    pub async fn ask(&self, question: Q) -> Result<A> {
        let (sender, answer) = oneshot::channel();
        let _ = self.0.send((question, sender));
        answer.await.map_err(|_| Error::Panicked)?.map_err(Error::Shared)
    }
}
