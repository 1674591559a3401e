//! Puts work into the queue. Its order is settled here, so that claiming is a plain index scan.

use std::collections::{HashMap, HashSet};

use super::Lane;
use crate::model::{ContentHash, Filter, Kind, Layout, Reason, RevisionId, Serial, SubmissionId, Timestamp, UserName};
use crate::store::db::driver::{Access, Fetch, Tx};
use crate::store::db::sql::{Sql, Value, in_runs, json, row, sql};
use crate::store::submissions::conditions;
use crate::store::{Result, Store};

#[derive(Debug, Clone)]
pub struct NewSubmission {
    pub id: SubmissionId,
    pub problem: String,
    pub revision: RevisionId,
    pub user: UserName,
    pub kind: Kind,
    pub language: Option<String>,
    /// Grading it runs a program, whether its own or the problem's.
    pub needs_sandbox: bool,
    pub names: Vec<String>,
    pub layout: Layout,
    pub contents: Vec<u8>,
    pub request_key: Option<RequestKey>,
}

/// Lets a request be repeated without making a second submission.
#[derive(Debug, Clone, Copy)]
pub struct RequestKey {
    pub key: ContentHash,
    /// Of all that was sent.
    pub request: ContentHash,
}

/// The submissions to rejudge: those listed, if any are, that also pass the filter.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub serials: Vec<Serial>,
    pub filter: Filter,
}

#[derive(Clone, Copy)]
pub(in crate::store) enum Priority {
    Fresh,
    /// A rejudge of submissions that someone named.
    Named,
    Bulk,
}

row! {
    struct Turn {
        user_name: String,
        turn: i64,
    }
}

row! {
    /// Where a lane stands, or under the lane -1 the newest serial.
    struct Position {
        lane: i64,
        position: Option<i64>,
    }
}

row! {
    /// The submission that an earlier request made.
    pub struct EarlierRequest {
        pub request: ContentHash,
        pub submission: Serial,
    }
}

row! {
    /// A user's submissions that wait for their first verdict.
    pub struct Backlog {
        pub count: u64,
        pub oldest: Option<Serial>,
    }
}

/// Gives out turns so that users are served in rotation.
///
/// A user's submissions get consecutive turns, and nobody's turn is earlier than the one now being
/// served. So a newcomer goes to the front, however long another user's backlog is.
async fn take_turns(tx: &mut Tx, lane: Lane, serving: Option<i64>, users: &[&str]) -> Result<Vec<i64>> {
    let mut last: HashMap<String, i64> = users.iter().map(|&user| (user.into(), -1)).collect();
    if serving.is_none() {
        tx.push(sql!("DELETE FROM turns WHERE lane = ?", lane));
    } else {
        for names in in_runs(last.keys().cloned().collect()) {
            let query = sql!(
                "SELECT user_name, turn FROM turns WHERE lane = ? AND user_name IN",
                lane
            );
            let turns: Vec<Turn> = tx.all(query.list(names)).await?;
            last.extend(turns.into_iter().map(|turn| (turn.user_name, turn.turn)));
        }
    }
    let next_turn = |user: &&str| {
        let turn = last.get_mut(*user).expect("every user has an entry");
        *turn = serving.unwrap_or(0).max(*turn + 1);
        *turn
    };
    let turns = users.iter().map(next_turn).collect();
    for run in in_runs(last.into_iter().collect()) {
        let rows = run
            .into_iter()
            .map(|(user, turn)| [lane.into(), user.into(), turn.into()]);
        let insert = sql!("INSERT INTO turns (lane, user_name, turn) VALUES").rows(rows);
        tx.push(insert.then(sql!("ON CONFLICT (lane, user_name) DO UPDATE SET turn = excluded.turn")));
    }
    Ok(turns)
}

fn insert<const N: usize>(tx: &mut Tx, statement: &'static str, rows: Vec<[Value; N]>) {
    in_runs(rows).for_each(|run| tx.push(sql!(statement).rows(run)));
}

/// Queues the submissions `s` that meet `condition`, and says how many they were.
///
/// One that is already queued is not queued twice. If it is being graded, that claim loses it,
/// because the result might rest on what has just changed.
pub(in crate::store) async fn requeue(tx: &mut Tx, condition: Sql, reason: Reason, priority: Priority) -> Result<u64> {
    let select = sql!(
        "INSERT INTO queue (submission, number, reason, lane, needs, priority, turn, enqueued_at)
         SELECT s.serial, (SELECT coalesce(max(number), 0) + 1 FROM judgings WHERE submission = s.serial), ?,
                CASE WHEN s.kind = 'program' OR p.answers_need_programs = 1 THEN ?
                     WHEN length(h.contents) <= ? THEN ? ELSE ? END,
                coalesce(s.language, ''), ?, 0, ?
         FROM submissions s JOIN hand_ins h ON h.submission = s.serial JOIN problems p ON p.name = s.problem WHERE",
        reason.as_str(),
        Lane::Program,
        Lane::SMALL_BYTES,
        Lane::Small,
        Lane::Large,
        priority as i64,
        Timestamp::now()
    );
    let conflict = sql!(
        "ON CONFLICT (submission) DO UPDATE SET
             reason = CASE WHEN queue.number = 1 OR excluded.reason = 'problem_changed' THEN queue.reason ELSE excluded.reason END,
             priority = CASE WHEN queue.priority < excluded.priority THEN queue.priority ELSE excluded.priority END,
             lane = excluded.lane, needs = excluded.needs, attempts = 0, token = NULL, held_until = NULL"
    );
    tx.run(select.then(condition).then(conflict)).await
}

impl Store {
    /// Stores submissions with their files and their places in the queue, all or none.
    pub async fn enqueue(&self, submissions: Vec<NewSubmission>) -> Result<Vec<Serial>> {
        Ok(self
            .enqueue_once(submissions, Timestamp::now())
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    /// The same, leaving out each submission whose request's key has been used.
    pub async fn enqueue_once(&self, submissions: Vec<NewSubmission>, now: Timestamp) -> Result<Vec<Option<Serial>>> {
        if submissions.is_empty() {
            return Ok(Vec::new());
        }
        let mut tx = self.db.write(Access::Intake).await?;
        let mut used = HashSet::new();
        for run in in_runs(
            submissions
                .iter()
                .filter_map(|new| Some(new.request_key?.key))
                .collect(),
        ) {
            used.extend(
                tx.all::<ContentHash>(sql!("SELECT key FROM request_keys WHERE key IN").list(run))
                    .await?,
            );
        }
        let is_new: Vec<_> = submissions
            .iter()
            .map(|new| new.request_key.is_none_or(|sent| used.insert(sent.key)))
            .collect();
        let fresh = submissions
            .into_iter()
            .zip(&is_new)
            .filter_map(|(new, is_new)| is_new.then_some(new));
        let mut serials = self.insert_submissions(tx, fresh.collect(), now).await?.into_iter();
        Ok(is_new
            .iter()
            .map(|&is_new| is_new.then(|| serials.next()).flatten())
            .collect())
    }

    async fn insert_submissions(
        &self,
        mut tx: Tx,
        submissions: Vec<NewSubmission>,
        now: Timestamp,
    ) -> Result<Vec<Serial>> {
        let lanes: Vec<_> = submissions.iter().map(Lane::of).collect();
        let used: Vec<_> = Lane::ALL.into_iter().filter(|lane| lanes.contains(lane)).collect();
        // The newest serial, then the turn that each of those lanes is serving.
        let serving = |&lane: &Lane| {
            let select =
                "UNION ALL SELECT ?, min(turn) FROM queue WHERE held_until IS NULL AND lane = ? AND priority = ?";
            Some(sql!(select, lane, lane, Priority::Fresh as i64))
        };
        let query = sql!("SELECT CAST(-1 AS BIGINT) AS lane, max(serial) AS position FROM submissions")
            .then_all(used.iter().map(serving));
        let facts: HashMap<i64, Option<i64>> = tx
            .all::<Position>(query)
            .await?
            .into_iter()
            .map(|row| (row.lane, row.position))
            .collect();
        let serials: Vec<_> = (facts[&-1].unwrap_or(0) + 1..)
            .map(Serial)
            .take(submissions.len())
            .collect();

        let mut places = Vec::new();
        for &lane in &used {
            let members = (0..lanes.len()).filter(|&index| lanes[index] == lane);
            let users: Vec<_> = members.clone().map(|index| submissions[index].user.as_str()).collect();
            for (index, turn) in members.zip(take_turns(&mut tx, lane, facts[&(lane as i64)], &users).await?) {
                let (reason, priority) = (Reason::Submitted.as_str(), Priority::Fresh as i64);
                places.push([
                    serials[index].into(),
                    1_i64.into(),
                    reason.into(),
                    lane.into(),
                    priority.into(),
                    turn.into(),
                    now.into(),
                    submissions[index].language.as_deref().unwrap_or_default().into(),
                ]);
            }
        }
        let first = submissions.first().map(|new| new.id.to_string());
        let (mut rows, mut hand_ins, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for (&serial, new) in serials.iter().zip(submissions) {
            keys.extend(
                new.request_key
                    .map(|sent| [sent.key.into(), sent.request.into(), serial.into()]),
            );
            rows.push([
                serial.into(),
                new.id.into(),
                new.problem.into(),
                new.user.as_str().into(),
                new.kind.as_str().into(),
                new.language.into(),
                new.revision.into(),
                new.revision.into(),
                now.into(),
            ]);
            hand_ins.push([
                serial.into(),
                json(&new.layout).into(),
                new.contents.into(),
                json(&new.names).into(),
            ]);
        }
        insert(
            &mut tx,
            "INSERT INTO submissions (serial, id, problem, user_name, kind, language, seen, held_to, submitted_at) VALUES",
            rows,
        );
        insert(
            &mut tx,
            "INSERT INTO hand_ins (submission, layout, contents, names) VALUES",
            hand_ins,
        );
        insert(
            &mut tx,
            "INSERT INTO queue (submission, number, reason, lane, priority, turn, enqueued_at, needs) VALUES",
            places,
        );
        insert(
            &mut tx,
            "INSERT INTO request_keys (key, request, submission) VALUES",
            keys,
        );
        match self.commit_new_work(tx, &used).await {
            // The connection may have been lost after the commit.
            Err(error) if error.is_outage() => match self.with_id(&first.unwrap_or_default()).await.as_deref() {
                Ok([_]) => Ok(serials),
                _ => Err(error),
            },
            committed => committed.map(|()| serials),
        }
    }

    /// The hash of the request that used a key, and the submission that it made.
    pub async fn request_with_key(&self, key: ContentHash) -> Result<Option<EarlierRequest>> {
        self.db
            .optional(sql!("SELECT request, submission FROM request_keys WHERE key = ?", key))
            .await
    }

    /// How many of a user's submissions wait for their first verdict, and the oldest of those.
    /// None before `from` is looked at.
    pub async fn backlog(&self, user: &str, from: Serial) -> Result<Backlog> {
        let query = sql!(
            "SELECT count(*) AS count, min(s.serial) AS oldest FROM submissions s CROSS JOIN queue q
             WHERE s.user_name = ? AND s.serial >= ? AND q.submission = s.serial AND q.number = 1",
            user,
            from
        );
        self.db.queue().one(query).await
    }

    /// Queues submissions again, and says how many. With `all_tests` they are held to the current
    /// tests, and without it to those that their authors saw.
    pub async fn rejudge(&self, selection: &Selection, all_tests: bool) -> Result<u64> {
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
        let (reason, held_to) = if all_tests {
            (
                Reason::RejudgeAllTests,
                sql!("(SELECT revision FROM problems WHERE name = s.problem)"),
            )
        } else {
            (Reason::Rejudge, sql!("s.seen"))
        };
        let mut tx = self.db.write(Access::Alone).await?;
        let mut count = 0;
        for choice in choices {
            let update = sql!("UPDATE submissions AS s SET held_to =").then(held_to.clone());
            tx.push(
                update
                    .then(sql!("WHERE s.held_to <>"))
                    .then(held_to.clone())
                    .then(sql!("AND"))
                    .then(choice.clone()),
            );
            count += requeue(&mut tx, choice, reason, priority).await?;
        }
        self.commit_requeued(tx).await?;
        Ok(count)
    }
}
