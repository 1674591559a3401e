//! Contents by hash, and what the reference made of each input.
//!
//! A large content is stored in pieces, so that neither writing nor reading it takes much memory or keeps
//! other writers out for long. Its row in `contents` comes last, and says that all pieces are there.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use super::db::driver::{Access, Fetch, Tx};
use super::db::sql::{Sql, in_runs, row, sql};
use super::{Result, Store, StoreError};
use crate::blocking::off_thread;
use crate::content::{Content, Spool, scratch_file};
use crate::model::ContentHash;
use crate::package::Contents;

/// Writers take turns, so no transaction stores much more than this.
const PIECE_BYTES: u64 = 4 << 20;

row! {
    #[derive(Debug, Clone, Copy)]
    pub struct ReferenceRun {
        pub input: ContentHash,
        pub output: ContentHash,
        pub run_us: u64,
    }
}

row! {
    pub(super) struct ContentSize {
        pub hash: ContentHash,
        pub size: u64,
    }
}

row! {
    struct ContentRow {
        bytes: Vec<u8>,
        pieces_size: Option<u64>,
    }
}

pub(super) fn sizes() -> Sql {
    sql!("SELECT hash, coalesce(pieces_size, CAST(length(bytes) AS BIGINT)) AS size FROM contents")
}

/// Fails if `prune` has taken any of these. It cannot do so during a transaction that has [`Access::Verdicts`] or more.
pub(super) async fn must_be_stored(tx: &mut Tx, mut hashes: Vec<ContentHash>) -> Result<()> {
    hashes.sort();
    hashes.dedup();
    for run in in_runs(hashes) {
        let wanted = run.len() as u64;
        if tx
            .one::<u64>(sql!("SELECT count(*) FROM contents WHERE hash IN").list(run))
            .await?
            < wanted
        {
            return Err(StoreError::Pruned);
        }
    }
    Ok(())
}

impl Store {
    /// A large one is copied to a file, which goes when the content is dropped.
    pub async fn content(&self, hash: ContentHash) -> Result<Content> {
        let query = sql!("SELECT bytes, pieces_size FROM contents WHERE hash = ?", hash);
        let row: ContentRow = self.db.optional(query).await?.ok_or(StoreError::Pruned)?;
        let (found, content) = match row.pieces_size {
            Some(size) => self.join_pieces(hash, size).await?,
            None => {
                let spool = Spool::new(&self.scratch_folder);
                let keep = move || io::Result::Ok((ContentHash::of(&row.bytes), spool.keep(row.bytes)?));
                off_thread(keep).await?
            }
        };
        if found != hash {
            let cause = format!("the contents stored as {hash} have another hash");
            return Err(StoreError::damaged(cause));
        }
        Ok(content)
    }

    /// Also returns the hash of what was read.
    async fn join_pieces(&self, hash: ContentHash, size: u64) -> Result<(ContentHash, Content)> {
        let mut file = scratch_file(&self.scratch_folder)?;
        let mut hasher = Box::new(blake3::Hasher::new());
        while hasher.count() < size {
            let query = sql!(
                "SELECT bytes FROM content_pieces WHERE hash = ? AND start = ?",
                hash,
                hasher.count()
            );
            let piece: Vec<u8> = self.db.optional(query).await?.ok_or(StoreError::Pruned)?;
            let append = move || {
                hasher.update(&piece);
                file.write_all(&piece).map(|()| (file, hasher))
            };
            (file, hasher) = off_thread(append).await?;
        }
        Ok((ContentHash(hasher.finalize().into()), Content::of_own_file(file)?))
    }

    pub async fn content_sizes(&self, hashes: Vec<ContentHash>) -> Result<HashMap<ContentHash, u64>> {
        let mut by_hash = HashMap::new();
        for run in in_runs(hashes) {
            let found: Vec<ContentSize> = self.db.all(sizes().then(sql!("WHERE hash IN")).list(run)).await?;
            by_hash.extend(found.into_iter().map(|content| (content.hash, content.size)));
        }
        Ok(by_hash)
    }

    pub async fn put_contents(&self, mut contents: Contents) -> Result<()> {
        let stored = self.content_sizes(contents.keys().copied().collect()).await?;
        contents.retain(|hash, _| !stored.contains_key(hash));
        // Two that store the same contents in the same order cannot deadlock.
        let (large, small): (BTreeMap<_, _>, BTreeMap<_, _>) = contents
            .into_iter()
            .partition(|(_, content)| content.len() > PIECE_BYTES);
        let mut small = small.into_iter().peekable();
        while small.peek().is_some() {
            let mut batch = Vec::new();
            let mut size = 0;
            while let Some((hash, content)) = small.next_if(|_| size < PIECE_BYTES) {
                size += content.len();
                batch.push((hash, content));
            }
            self.put_whole(batch).await?;
        }
        for (hash, content) in large {
            self.put_in_pieces(hash, &content).await?;
        }
        Ok(())
    }

    async fn put_whole(&self, contents: Vec<(ContentHash, Content)>) -> Result<()> {
        let row = |(hash, content): (ContentHash, Content)| Ok([hash.into(), content.to_vec()?.into()]);
        let rows = off_thread(move || contents.into_iter().map(row).collect::<io::Result<Vec<_>>>()).await?;
        let mut tx = self.db.write(Access::Rows).await?;
        for run in in_runs(rows) {
            let insert = sql!("INSERT INTO contents (hash, bytes) VALUES").rows(run);
            tx.push(insert.then(sql!("ON CONFLICT DO NOTHING")));
        }
        tx.commit().await.map(drop)
    }

    async fn put_in_pieces(&self, hash: ContentHash, content: &Content) -> Result<()> {
        for start in (0..content.len()).step_by(PIECE_BYTES as usize) {
            let piece = content.part(start..start + PIECE_BYTES);
            let insert = sql!(
                "INSERT INTO content_pieces (hash, start, bytes) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                hash,
                start,
                off_thread(move || piece.to_vec()).await?
            );
            self.db.run(Access::Rows, insert).await?;
        }
        // Until now, `prune` may have taken pieces for the remains of a crash.
        let finish = sql!(
            "INSERT INTO contents (hash, bytes, pieces_size)
             SELECT ?, ?, ? WHERE (SELECT count(*) FROM content_pieces WHERE hash = ?) = ? ON CONFLICT DO NOTHING",
            hash,
            Vec::new(),
            content.len(),
            hash,
            content.len().div_ceil(PIECE_BYTES)
        );
        self.db.run(Access::Verdicts, finish).await.map(drop)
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

    /// Stores runs whose inputs and outputs are stored, each under the key of its reference. The first run
    /// on an input stands.
    pub async fn put_reference_runs(&self, runs: Vec<(String, ReferenceRun)>) -> Result<()> {
        for batch in in_runs(runs) {
            let mut tx = self.db.write(Access::Verdicts).await?;
            let hashes = batch.iter().flat_map(|(_, run)| [run.input, run.output]);
            must_be_stored(&mut tx, hashes.collect()).await?;
            let rows = batch
                .into_iter()
                .map(|(key, run)| [key.into(), run.input.into(), run.output.into(), run.run_us.into()]);
            let insert = sql!("INSERT INTO reference_runs (reference, input, output, run_us) VALUES").rows(rows);
            tx.push(insert.then(sql!("ON CONFLICT DO NOTHING")));
            tx.commit().await?;
        }
        Ok(())
    }
}
