//! Frees the revisions and contents that nothing needs.
//!
//! What is needed is worked out with no lock. The rest is then deleted in short transactions, each of which keeps
//! publishers out and first makes sure that none has been at work meanwhile. A publisher whose contents were
//! taken before it could record them stores them again.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use super::contents::{ContentSize, sizes};
use super::db::driver::{Access, Db, Fetch, Tx};
use super::db::sql::{Sql, in_runs, row, sql};
use super::problems::{RevisionRow, revision_row, revisions_until};
use super::{Result, Store};
use crate::model::{ContentHash, Kind, RevisionId};
use crate::package::KnownFiles;
use crate::problem::Problem;

/// Submissions wait during a round, so one deletes no more than this.
const ROUND_BYTES: u64 = 128 << 20;
/// What deleting a small content counts as.
const LEAST_ROW_BYTES: u64 = 32 << 10;
const ROUND_PIECES: usize = 16;
/// It lets other writers in.
const BETWEEN_ROUNDS: Duration = Duration::from_millis(10);

/// What has been freed, or would be.
#[derive(Debug, Default)]
pub struct Freed {
    pub revisions: u64,
    pub contents: u64,
    pub bytes: u64,
}

row! {
    struct AnswerCohort {
        problem: String,
        seen: RevisionId,
        history_until: RevisionId,
    }
}

row! {
    struct Run {
        reference: String,
        input: ContentHash,
        output: ContentHash,
    }
}

row! {
    struct Piece {
        hash: ContentHash,
        start: u64,
    }
}

#[derive(Default)]
struct Needs {
    revisions: HashSet<RevisionId>,
    contents: HashSet<ContentHash>,
    /// The keys of the references whose runs are needed.
    references: HashSet<String>,
}

#[derive(Default)]
struct Garbage {
    revisions: Vec<RevisionId>,
    runs: Vec<Run>,
    contents: Vec<ContentSize>,
}

/// Going by the text finds every hash, whichever field holds it.
fn hashes_in(json: &str) -> impl Iterator<Item = ContentHash> {
    json.split('"').filter_map(|word| word.parse().ok())
}

impl Needs {
    fn add_problem(&mut self, problem: &Problem) {
        self.contents.extend(hashes_in(&problem.to_spec()));
        let keys = problem.tests.iter().filter_map(|test| problem.reference_key(test));
        self.references.extend(keys);
    }

    /// Dealing one file out to a revision's tests takes its answers, or else whatever makes them.
    fn add_answers(&mut self, mut problem: Problem) {
        if !problem.takes(Kind::Answers) {
            return;
        }
        self.contents
            .extend(problem.tests.iter().filter_map(|test| test.answer));
        problem.tests.retain(|test| test.answer.is_none());
        self.add_problem(&problem);
    }

    async fn load(&mut self, db: &Db, id: RevisionId) -> Result<Problem> {
        self.revisions.insert(id);
        let row: RevisionRow = db.one(revision_row(id)).await?;
        Ok(Problem::from_spec(row.version, &row.definition)?)
    }

    /// The revisions that answer files were made for or may have been, and those that an upload may be on its way to.
    async fn answered_revisions(db: &Db) -> Result<BTreeSet<RevisionId>> {
        let two_newest = sql!(
            "SELECT id FROM revisions r
             WHERE (SELECT count(*) FROM revisions n WHERE n.problem = r.problem AND n.id > r.id) < 2"
        );
        let mut revisions = BTreeSet::from_iter(db.all(two_newest).await?);
        let cohorts = sql!("SELECT DISTINCT problem, seen, history_until FROM submissions WHERE kind = 'answers'");
        for cohort in db.all::<AnswerCohort>(cohorts).await? {
            revisions.insert(cohort.seen);
            let earlier = revisions_until(&cohort.problem, cohort.history_until);
            revisions.extend(db.all::<RevisionId>(earlier).await?);
        }
        Ok(revisions)
    }

    async fn find(db: &Db) -> Result<Self> {
        let mut needs = Self::default();
        let named = sql!(
            "SELECT seen FROM submissions UNION SELECT held_to FROM submissions UNION SELECT revision FROM judgings
             UNION SELECT base FROM folders WHERE base IS NOT NULL
             UNION SELECT held_at FROM round_problems WHERE held_at IS NOT NULL"
        );
        needs.revisions.extend(db.all::<RevisionId>(named).await?);
        // The tests on which a mark rests stay as its evidence.
        let whole = sql!("SELECT revision FROM problems UNION SELECT revision FROM judgings WHERE latest = 1");
        for id in db.all(whole).await? {
            let problem = needs.load(db, id).await?;
            needs.add_problem(&problem);
        }
        for id in Self::answered_revisions(db).await? {
            let problem = needs.load(db, id).await?;
            needs.add_answers(problem);
        }
        let waiting =
            sql!("SELECT version, definition FROM candidates UNION ALL SELECT version, definition FROM errands");
        for row in db.all::<Definition>(waiting).await? {
            needs.add_problem(&Problem::from_spec(row.version, &row.definition)?);
        }
        for text in db.all::<String>(sql!("SELECT request || pins FROM errands")).await? {
            needs.contents.extend(hashes_in(&text));
        }
        // The next reading of a folder takes these for stored.
        for stamps in db.all::<Vec<u8>>(sql!("SELECT file_stamps FROM folders")).await? {
            needs.contents.extend(KnownFiles::from_bytes(&stamps).hashes());
        }
        Ok(needs)
    }
}

row! {
    struct Definition {
        version: u64,
        definition: String,
    }
}

impl Garbage {
    async fn find(db: &Db) -> Result<Self> {
        let mut needs = Needs::find(db).await?;
        let mut runs: Vec<Run> = db
            .all(sql!("SELECT reference, input, output FROM reference_runs"))
            .await?;
        let is_needed =
            |run: &mut Run| needs.references.contains(&run.reference) && needs.contents.contains(&run.input);
        let outputs: Vec<_> = runs.extract_if(.., is_needed).map(|run| run.output).collect();
        needs.contents.extend(outputs);

        let mut revisions: Vec<RevisionId> = db.all(sql!("SELECT id FROM revisions")).await?;
        revisions.retain(|id| !needs.revisions.contains(id));
        let mut contents: Vec<ContentSize> = db.all(sizes()).await?;
        contents.retain(|content| !needs.contents.contains(&content.hash));
        Ok(Self {
            revisions,
            runs,
            contents,
        })
    }

    /// Takes what one transaction may delete. Deleting a revision looks through all submissions, so they go singly.
    fn next_round(&mut self) -> Option<Self> {
        let mut round = Self {
            runs: std::mem::take(&mut self.runs),
            ..Self::default()
        };
        let mut bytes = 0;
        while let Some(content) = self.contents.pop_if(|_| bytes < ROUND_BYTES) {
            bytes += content.size.max(LEAST_ROW_BYTES);
            round.contents.push(content);
        }
        if round.contents.is_empty() {
            round.revisions.extend(self.revisions.pop());
        }
        (round.runs.len() + round.contents.len() + round.revisions.len() > 0).then_some(round)
    }

    fn add_to(&self, freed: &mut Freed) {
        freed.revisions += self.revisions.len() as u64;
        freed.contents += self.contents.len() as u64;
        freed.bytes += self.contents.iter().map(|content| content.size).sum::<u64>();
    }

    fn delete(self, tx: &mut Tx) {
        for run in self.runs {
            tx.push(sql!(
                "DELETE FROM reference_runs WHERE reference = ? AND input = ?",
                run.reference,
                run.input
            ));
        }
        for hashes in in_runs(self.contents.iter().map(|content| content.hash).collect()) {
            // A run may have been stored since, and is made again if it is wanted.
            tx.push(sql!("DELETE FROM reference_runs WHERE input IN").list(hashes.clone()));
            tx.push(sql!("DELETE FROM reference_runs WHERE output IN").list(hashes.clone()));
            tx.push(sql!("DELETE FROM contents WHERE hash IN").list(hashes));
        }
        for id in self.revisions {
            tx.push(sql!("DELETE FROM revisions WHERE id = ?", id));
        }
    }
}

/// Its rows change whenever something may have come to be needed. Submissions name only what is kept anyway.
fn publishing_state() -> Sql {
    sql!(
        "SELECT problem || place || stamp || coalesce(reading, '') FROM folders
         UNION ALL SELECT 'candidate ' || id FROM candidates
         UNION ALL SELECT 'errand ' || id || pins FROM errands
         UNION ALL SELECT 'epoch ' || number FROM epoch
         ORDER BY 1"
    )
}

impl Store {
    pub async fn prune(&self, is_dry_run: bool) -> Result<Freed> {
        let mut freed = Freed::default();
        if is_dry_run {
            Garbage::find(&self.db).await?.add_to(&mut freed);
            return Ok(freed);
        }
        self.forget_expired_errands().await?;
        while !self.delete_garbage(&mut freed).await? {}
        self.delete_loose_pieces().await?;
        Ok(freed)
    }

    /// Says whether it has finished. Otherwise a publisher came between.
    async fn delete_garbage(&self, freed: &mut Freed) -> Result<bool> {
        let state: Vec<String> = self.db.all(publishing_state()).await?;
        let mut garbage = Garbage::find(&self.db).await?;
        while let Some(round) = garbage.next_round() {
            let started = Instant::now();
            let mut tx = self.db.write(Access::Alone).await?;
            if tx.all::<String>(publishing_state()).await? != state {
                return Ok(false);
            }
            round.add_to(freed);
            round.delete(&mut tx);
            tx.commit().await?;
            tokio::time::sleep(BETWEEN_ROUNDS.max(started.elapsed() / 2)).await;
        }
        Ok(true)
    }

    /// Those of contents that have been deleted, or whose storing was cut short.
    async fn delete_loose_pieces(&self) -> Result<()> {
        let is_loose = || {
            sql!(
                "NOT EXISTS (SELECT 1 FROM contents c WHERE c.hash = content_pieces.hash)
                 AND NOT EXISTS (SELECT 1 FROM errands
                                 WHERE definition || request || pins LIKE '%' || content_pieces.hash || '%')"
            )
        };
        let loose = sql!("SELECT hash, start FROM content_pieces WHERE").then(is_loose());
        for round in self.db.all::<Piece>(loose).await?.chunks(ROUND_PIECES) {
            let mut tx = self.db.write(Access::Alone).await?;
            for piece in round {
                let delete = sql!(
                    "DELETE FROM content_pieces WHERE hash = ? AND start = ? AND",
                    piece.hash,
                    piece.start
                );
                tx.push(delete.then(is_loose()));
            }
            tx.commit().await?;
            tokio::time::sleep(BETWEEN_ROUNDS).await;
        }
        Ok(())
    }

    /// Gives the room that is free within the database back to the disk. Says whether it could.
    pub async fn shrink(&self) -> Result<bool> {
        match &self.db {
            Db::Sqlite(db) => db.shrink(self.live_workers().await?.is_empty(), BETWEEN_ROUNDS).await,
            Db::Postgres(_) => Ok(false),
        }
    }
}
