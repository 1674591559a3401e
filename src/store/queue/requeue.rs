//! Puts stored submissions into the queue again.

use super::{Lane, Priority};
use crate::model::{Filter, Reason, RoundId, Serial, Timestamp};
use crate::store::db::driver::{Access, Fetch, Tx};
use crate::store::db::sql::{Sql, in_runs, sql};
use crate::store::rounds::outside;
use crate::store::submissions::conditions;
use crate::store::{Result, Store, epoch};

/// The submissions to rejudge: those listed, if any are, that also pass the filter.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub serials: Vec<Serial>,
    pub filter: Filter,
}

#[derive(Debug, Default)]
pub struct Requeued {
    pub count: u64,
    /// The closed rounds whose submissions were left out, since the rejudge did not name them.
    pub spared: Vec<RoundId>,
}

/// Which tests a rejudge holds answer files to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HeldTo {
    /// Those that they are held to now.
    Unchanged,
    /// Also those that are in force now.
    AllTests,
    /// Only those that they were held to when they were handed in.
    OriginalTests,
}

impl HeldTo {
    pub fn from_options(all_tests: bool, original_tests: bool) -> Self {
        match (all_tests, original_tests) {
            (true, _) => Self::AllTests,
            (_, true) => Self::OriginalTests,
            _ => Self::Unchanged,
        }
    }
}

/// Queues the submissions `s` that meet `condition`, and says how many they were.
///
/// One that is already queued is not queued twice. If it is being graded, that claim loses it,
/// because the result might rest on what has just changed.
pub(in crate::store) async fn requeue(tx: &mut Tx, condition: Sql, reason: Reason, priority: Priority) -> Result<u64> {
    let select = sql!(
        "INSERT INTO queue (job, number, reason, lane, needs, priority, turn, enqueued_at)
         SELECT s.serial, (SELECT coalesce(max(number), 0) + 1 FROM judgings WHERE submission = s.serial), ?,
                CASE WHEN s.kind = 'program' OR p.answers_need_programs = 1 THEN ?
                     WHEN length(h.contents) + length(s.spare_files) <= ? AND h.inflated_size IS NULL THEN ?
                     ELSE ? END,
                coalesce(s.language, ''), ?, 0, ?
         FROM submissions s JOIN hand_ins h ON h.submission = s.serial JOIN problems p ON p.name = s.problem WHERE",
        reason.as_str(),
        Lane::Program,
        Lane::SMALL_BYTES,
        Lane::Small,
        Lane::Large,
        priority,
        Timestamp::now()
    );
    let conflict = sql!(
        "ON CONFLICT (job) DO UPDATE SET
             reason = CASE WHEN queue.number = 1 OR excluded.reason = 'problem_changed' THEN queue.reason ELSE excluded.reason END,
             priority = CASE WHEN queue.priority < excluded.priority THEN queue.priority ELSE excluded.priority END,
             lane = excluded.lane, needs = excluded.needs, attempts = 0, token = NULL, held_until = NULL"
    );
    epoch::touch(tx, sql!("submissions s WHERE").then(condition.clone()));
    tx.run(select.then(condition).then(conflict)).await
}

/// A round that is rejudged whole, or a whole problem of it, goes by the revisions in force again.
fn catch_up(tx: &mut Tx, Selection { serials, filter }: &Selection) {
    let is_whole = serials.is_empty() && filter.user.is_none() && filter.verdict.is_none();
    if let Some(round) = filter.round.filter(|_| is_whole) {
        let update = sql!(
            "UPDATE round_problems SET held_at = NULL, is_behind = 0 WHERE round_id = ?",
            round
        );
        tx.push(update.then_all([filter.problem.as_deref().map(|name| sql!("AND problem = ?", name))]));
    }
}

impl Store {
    /// How many submissions a rejudge of all that pass the filter would queue.
    pub async fn count_for_rejudge(&self, filter: &Filter, closed: &[RoundId]) -> Result<u64> {
        let query = sql!("SELECT count(*) FROM submissions s WHERE").then(outside(closed));
        self.db.one(query.then(conditions(filter))).await
    }

    /// Queues submissions again.
    pub async fn rejudge(&self, selection: &Selection, held_to: HeldTo) -> Result<Requeued> {
        let filter = sql!("TRUE").then(conditions(&selection.filter));
        let (priority, choices): (_, Vec<_>) = if selection.serials.is_empty() {
            (Priority::Bulk, vec![filter])
        } else {
            let listed = |run| filter.clone().then(sql!("AND s.serial IN")).list(run);
            (
                Priority::Named,
                in_runs(selection.serials.clone()).map(listed).collect(),
            )
        };
        let (reason, revision) = match held_to {
            HeldTo::Unchanged => (Reason::Rejudge, None),
            HeldTo::AllTests => (
                Reason::RejudgeAllTests,
                Some(sql!("(SELECT revision FROM problems WHERE name = s.problem)")),
            ),
            HeldTo::OriginalTests => (Reason::Rejudge, Some(sql!("s.seen"))),
        };
        let mut tx = self.db.write(Access::Alone).await?;
        let mut closed = self.closed_rounds(&mut tx).await?;
        closed.retain(|&round| Some(round) != selection.filter.round);
        let mut requeued = Requeued::default();
        for choice in choices {
            if !closed.is_empty() {
                let rounds =
                    sql!("SELECT DISTINCT s.round_id FROM submissions s WHERE s.round_id + 0").among(closed.clone());
                requeued
                    .spared
                    .extend(tx.all::<RoundId>(rounds.then(sql!("AND")).then(choice.clone())).await?);
            }
            let choice = choice.then(sql!("AND")).then(outside(&closed));
            if let Some(revision) = &revision {
                let update = sql!("UPDATE submissions AS s SET held_to =").then(revision.clone());
                let differs = sql!("WHERE s.held_to <>").then(revision.clone());
                tx.push(update.then(differs).then(sql!("AND")).then(choice.clone()));
            }
            requeued.count += requeue(&mut tx, choice, reason, priority).await?;
        }
        catch_up(&mut tx, selection);
        self.commit_requeued(tx).await?;
        Ok(requeued)
    }
}
