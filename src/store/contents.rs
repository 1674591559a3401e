//! Contents by hash, and what the reference made of each input.

use std::collections::{BTreeMap, HashMap};

use super::db::driver::{Access, Fetch, Tx};
use super::db::sql::{in_runs, row, sql};
use super::{Result, Store, StoreError};
use crate::model::ContentHash;
use crate::package::Contents;

/// Writers take turns, so large problems are stored in transactions of about this size.
const TRANSACTION_BYTES: usize = 8 << 20;

row! {
    #[derive(Debug, Clone, Copy)]
    pub struct ReferenceRun {
        pub input: ContentHash,
        pub output: ContentHash,
        pub run_us: u64,
    }
}

row! {
    struct ContentSize {
        hash: ContentHash,
        size: u64,
    }
}

fn insert(tx: &mut Tx, contents: Vec<(ContentHash, Vec<u8>)>) {
    for run in in_runs(contents) {
        let rows = run.into_iter().map(|(hash, bytes)| [hash.into(), bytes.into()]);
        tx.push(
            sql!("INSERT INTO contents (hash, bytes) VALUES")
                .rows(rows)
                .then(sql!("ON CONFLICT DO NOTHING")),
        );
    }
}

impl Store {
    pub async fn content(&self, hash: ContentHash) -> Result<Vec<u8>> {
        let bytes: Vec<u8> = self
            .db
            .one(sql!("SELECT bytes FROM contents WHERE hash = ?", hash))
            .await?;
        if ContentHash::of(&bytes) == hash {
            Ok(bytes)
        } else {
            Err(StoreError::damaged(format!(
                "the contents stored as {hash} have another hash"
            )))
        }
    }

    pub async fn content_sizes(&self, hashes: Vec<ContentHash>) -> Result<HashMap<ContentHash, u64>> {
        let mut sizes = HashMap::new();
        for run in in_runs(hashes) {
            let query =
                sql!("SELECT hash, CAST(length(bytes) AS BIGINT) AS size FROM contents WHERE hash IN").list(run);
            let found: Vec<ContentSize> = self.db.all(query).await?;
            sizes.extend(found.into_iter().map(|content| (content.hash, content.size)));
        }
        Ok(sizes)
    }

    pub async fn put_contents(&self, contents: Contents) -> Result<()> {
        // Two that store the same contents in the same order cannot deadlock.
        let mut contents = contents.into_iter().collect::<BTreeMap<_, _>>().into_iter().peekable();
        while contents.peek().is_some() {
            let mut batch = Vec::new();
            let mut size = 0;
            while let Some((hash, bytes)) = contents.next_if(|_| size < TRANSACTION_BYTES) {
                size += bytes.len();
                batch.push((hash, bytes.to_vec()));
            }
            let mut tx = self.db.write(Access::Rows).await?;
            insert(&mut tx, batch);
            tx.commit().await?;
        }
        Ok(())
    }

    /// The runs that have been made, by input.
    pub async fn reference_runs(
        &self,
        reference: &str,
        inputs: Vec<ContentHash>,
    ) -> Result<HashMap<ContentHash, ReferenceRun>> {
        let mut runs = HashMap::new();
        for inputs in in_runs(inputs) {
            let query = sql!(
                "SELECT input, output, run_us FROM reference_runs WHERE reference = ? AND input IN",
                reference
            );
            let found: Vec<ReferenceRun> = self.db.all(query.list(inputs)).await?;
            runs.extend(found.into_iter().map(|run| (run.input, run)));
        }
        Ok(runs)
    }

    /// Stores runs whose inputs and outputs are stored, each under the key of its reference.
    pub async fn put_reference_runs(&self, runs: Vec<(String, ReferenceRun)>) -> Result<()> {
        for batch in in_runs(runs) {
            let rows = batch
                .into_iter()
                .map(|(key, run)| [key.into(), run.input.into(), run.output.into(), run.run_us.into()]);
            let insert = sql!("INSERT INTO reference_runs (reference, input, output, run_us) VALUES").rows(rows);
            self.db
                .run(Access::Rows, insert.then(sql!("ON CONFLICT DO NOTHING")))
                .await?;
        }
        Ok(())
    }

    /// Stores a run, unless another worker was first. Returns the output that stands.
    pub async fn put_reference_run(
        &self,
        reference: &str,
        input: ContentHash,
        output: Vec<u8>,
        run_us: u64,
    ) -> Result<Vec<u8>> {
        let hash = ContentHash::of(&output);
        let mut tx = self.db.write(Access::Rows).await?;
        insert(&mut tx, vec![(hash, output.clone())]);
        tx.push(sql!(
            "INSERT INTO reference_runs (reference, input, output, run_us) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            reference,
            input,
            hash,
            run_us
        ));
        if tx.commit().await? == 1 {
            return Ok(output);
        }
        let query = sql!(
            "SELECT output FROM reference_runs WHERE reference = ? AND input = ?",
            reference,
            input
        );
        self.content(self.db.one(query).await?).await
    }
}
