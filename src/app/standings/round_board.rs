//! Every student's marks in one round, ranked. The board is kept between requests, and only the
//! marks of those whose submissions or standing have changed are worked out again.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Standings;
use super::marking::{BoardProblem, Marks, max_total};
use crate::model::{Person, RevisionId, Role, Round, RoundId, UserId, Verdict};
use crate::store::{Changes, Progress, Result, StoreError, TestVerdicts, Whose};
use crate::text::by_name;

/// Past this many users with changes, it is quicker to start over.
const MOST_USERS: usize = 250;

/// Every student of the site, in order of name.
pub(super) type Students = Arc<[Arc<Person>]>;
pub(super) type Kept = Arc<tokio::sync::Mutex<Option<Arc<RoundBoard>>>>;

#[derive(Clone)]
pub struct RoundRow {
    /// Equal totals share one.
    pub rank: usize,
    pub person: Arc<Person>,
    pub marks: Arc<Marks>,
}

pub struct FailingTest {
    pub name: String,
    /// How many students' marks rest on a submission that fails it.
    pub students: usize,
}

#[derive(Clone)]
struct Entry {
    marks: Arc<Marks>,
    /// For the problem in each place, the revision and the tests that the submission which counts has failed.
    failures: Arc<[(usize, RevisionId, Vec<usize>)]>,
}

pub struct RoundBoard {
    pub round: Arc<Round>,
    pub problems: Vec<BoardProblem>,
    /// In order of name.
    pub rows: Vec<RoundRow>,
    /// It has only one of the round's problems.
    pub(super) is_narrowed: bool,
    progress: Progress,
    /// Of those who have submitted, or have had a mark set.
    entries: HashMap<UserId, Entry>,
}

impl RoundBoard {
    pub fn max_total(&self) -> Option<f64> {
        max_total(&self.problems)
    }

    pub fn ranked(&self) -> Vec<&RoundRow> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|row| row.rank);
        rows
    }

    /// With only one of its problems, and ranked by that.
    pub fn narrowed(&self, problem: &str) -> Self {
        let places: Vec<_> = (0..self.problems.len())
            .filter(|&place| self.problems[place].name == problem)
            .collect();
        let narrow = |row: &RoundRow| RoundRow {
            marks: Marks::of(places.iter().map(|&place| row.marks.problems[place].clone()).collect()).into(),
            ..row.clone()
        };
        let problems = places.iter().map(|&place| self.problems[place].clone()).collect();
        Self {
            is_narrowed: true,
            ..self.excerpt(problems, with_ranks(self.rows.iter().map(narrow).collect()))
        }
    }

    pub fn of_user(&self, user: UserId) -> Self {
        let rows = self.rows.iter().filter(|row| row.person.user.id == user);
        self.excerpt(self.problems.clone(), rows.cloned().collect())
    }

    fn excerpt(&self, problems: Vec<BoardProblem>, rows: Vec<RoundRow>) -> Self {
        Self {
            round: self.round.clone(),
            problems,
            rows,
            is_narrowed: self.is_narrowed,
            progress: self.progress,
            entries: HashMap::new(),
        }
    }

    fn has_terms(&self, round: &Round, problems: &[BoardProblem]) -> bool {
        let revisions = |problems: &[BoardProblem]| Vec::from_iter(problems.iter().map(|problem| problem.revision.id));
        self.round.rules == round.rules
            && self.round.problems == round.problems
            && revisions(&self.problems) == revisions(problems)
    }
}

fn with_ranks(mut rows: Vec<RoundRow>) -> Vec<RoundRow> {
    let mut totals: Vec<_> = rows.iter().map(|row| row.marks.total).collect();
    totals.sort_by(|a, b| b.total_cmp(a));
    for row in &mut rows {
        row.rank = 1 + totals.partition_point(|&total| total > row.marks.total);
    }
    rows
}

impl Standings {
    /// No older than `people`, the count of changes to users.
    async fn students(&self, people: i64) -> Result<Students> {
        let load = async {
            let mut people = self.source.store.people().await?;
            people.retain(|person| person.user.role == Role::Student);
            people.sort_by(|a, b| by_name(a.user.name.as_str(), b.user.name.as_str()));
            Ok(people.into_iter().map(Arc::new).collect())
        };
        self.students.get_or_insert_async(&people, load).await
    }

    async fn entries(
        &self,
        round: &Round,
        problems: &[BoardProblem],
        whose: Whose<'_>,
    ) -> Result<HashMap<UserId, Entry>> {
        let mut all_marks = Vec::new();
        for ((_, user), record) in self.records(whose, &[round]).await? {
            all_marks.push((user, self.marks_of(round, problems, user, record).await?));
            // A large round takes long enough to hold up other requests.
            tokio::task::consume_budget().await;
        }
        let failed_submissions = |marks: &Marks| {
            let failed = marks
                .problems
                .iter()
                .enumerate()
                .filter(|(_, mark)| mark.detail().verdict != Some(Verdict::Accepted));
            Vec::from_iter(failed.filter_map(|(place, mark)| Some((place, mark.counted.last()?.0))))
        };
        let serials = all_marks
            .iter()
            .flat_map(|(_, marks)| failed_submissions(marks))
            .map(|(_, serial)| serial);
        let verdicts = self.source.store.test_verdicts(serials.collect()).await?;
        let verdicts: HashMap<_, _> = verdicts.into_iter().map(|row| (row.serial, row)).collect();
        let failure = |(place, serial)| {
            let row: &TestVerdicts = verdicts.get(&serial)?;
            let tests = row
                .verdicts()
                .enumerate()
                .filter(|(_, verdict)| !matches!(verdict, Some(Verdict::Accepted | Verdict::Skipped)));
            Some((place, row.revision, tests.map(|(test, _)| test).collect()))
        };
        let entry = |(user, marks): (UserId, Marks)| {
            let failures = failed_submissions(&marks).into_iter().filter_map(failure).collect();
            (
                user,
                Entry {
                    marks: marks.into(),
                    failures,
                },
            )
        };
        Ok(all_marks.into_iter().map(entry).collect())
    }

    /// The entries of an earlier board that still hold, with the others made anew. Nothing, if those are too many.
    async fn caught_up(
        &self,
        earlier: &RoundBoard,
        round: &Round,
        progress: Progress,
    ) -> Result<Option<HashMap<UserId, Entry>>> {
        let changed: BTreeSet<_> = match self.source.store.changes(round.id, earlier.progress, progress).await? {
            Changes::Of(users) if users.len() <= MOST_USERS => users,
            _ => return Ok(None),
        };
        let mut entries = earlier.entries.clone();
        if !changed.is_empty() {
            entries.retain(|user, _| !changed.contains(user));
            let users = Vec::from_iter(changed);
            entries.extend(
                self.entries(round, &earlier.problems, Whose::Some(round.id, &users))
                    .await?,
            );
        }
        Ok(Some(entries))
    }

    /// `progress` is read before anything else, so a change that this misses is found the next time.
    async fn next_board(&self, id: RoundId, earlier: Option<&RoundBoard>, progress: Progress) -> Result<RoundBoard> {
        let (round, problems) = match earlier.filter(|board| board.progress.epoch == progress.epoch) {
            Some(board) => (board.round.clone(), board.problems.clone()),
            None => {
                let schedule = self.schedule.at(progress.epoch).await?;
                let round = schedule
                    .round(id)
                    .cloned()
                    .ok_or_else(|| StoreError::Damaged("a round is missing".into()))?;
                let problems = self
                    .board_problems(&round, &self.source.store.problems().await?)
                    .await?;
                (round, problems)
            }
        };
        let kept = match earlier.filter(|board| board.has_terms(&round, &problems)) {
            Some(board) => self.caught_up(board, &round, progress).await?,
            None => None,
        };
        let entries = match kept {
            Some(entries) => entries,
            None => self.entries(&round, &problems, Whose::Round(id)).await?,
        };
        let blank = Arc::new(
            self.marks_of(&round, &problems, UserId::NOBODY, Default::default())
                .await?,
        );
        // One who has left the round's groups keeps the marks that they have.
        let row = |person: &Arc<Person>| {
            let own = entries.get(&person.user.id).map(|entry| &entry.marks);
            let marks = own.or_else(|| round.rules.admits(person.user.group.as_deref()).then_some(&blank))?;
            Some(RoundRow {
                rank: 0,
                person: person.clone(),
                marks: marks.clone(),
            })
        };
        let students = self.students(progress.people).await?;
        let rows = with_ranks(students.iter().filter_map(row).collect());
        Ok(RoundBoard {
            is_narrowed: false,
            round,
            problems,
            rows,
            progress,
            entries,
        })
    }

    /// With everything that was stored before this call.
    pub async fn round_board(&self, round: RoundId) -> Result<Arc<RoundBoard>> {
        let kept = self
            .round_boards
            .get_or_insert_with(&round, || Result::Ok(Kept::default()))?;
        let wanted = self.source.store.progress().await?;
        let mut kept = kept.lock().await;
        if let Some(board) = kept.as_ref().filter(|board| board.progress.has_reached(wanted)) {
            return Ok(board.clone());
        }
        let progress = self.source.store.progress().await?;
        let board = Arc::new(Box::pin(self.next_board(round, kept.as_deref(), progress)).await?);
        Ok(kept.insert(board).clone())
    }

    /// Makes the boards that a first visitor would otherwise wait for, those of the newest rounds first.
    pub async fn warm_up(&self) -> Result<()> {
        let rounds: Vec<_> = self.schedule.fresh().await?.rounds().map(|round| round.id).collect();
        for round in rounds.into_iter().rev().take(super::KEPT_ROUNDS / 4) {
            self.round_board(round).await?;
        }
        Ok(())
    }

    /// For each of the board's problems, the tests that fail, those that fail most first.
    pub async fn failing_tests(&self, board: &RoundBoard) -> Result<Vec<Vec<FailingTest>>> {
        let mut by_revision: HashMap<(usize, RevisionId), Vec<usize>> = HashMap::new();
        let entries = board
            .rows
            .iter()
            .filter_map(|row| board.entries.get(&row.person.user.id));
        for (place, revision, tests) in entries.flat_map(|entry| entry.failures.iter()) {
            let counts = by_revision.entry((*place, *revision)).or_default();
            for &test in tests {
                counts.resize(counts.len().max(test + 1), 0);
                counts[test] += 1;
            }
        }
        let mut by_problem = vec![HashMap::<String, usize>::new(); board.problems.len()];
        for ((place, revision), counts) in by_revision {
            let revision = self.source.store.revision(revision).await?;
            for (test, count) in revision
                .problem
                .tests
                .iter()
                .zip(counts)
                .filter(|&(_, count)| count > 0)
            {
                *by_problem[place].entry(test.name.clone()).or_default() += count;
            }
        }
        let in_order = |counts: HashMap<String, usize>| {
            let mut tests: Vec<_> = counts
                .into_iter()
                .map(|(name, students)| FailingTest { name, students })
                .collect();
            tests.sort_by(|a, b| b.students.cmp(&a.students).then_with(|| by_name(&a.name, &b.name)));
            tests
        };
        Ok(by_problem.into_iter().map(in_order).collect())
    }
}
