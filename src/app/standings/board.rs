//! Everyone's best results for staff, whatever the round, ranked. The tally is kept between requests and brought up to date
//! from the judgings that are new, so its cost does not grow with what is stored.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use super::{Source, Standings, Tally, in_order};
use crate::api::Standing;
use crate::model::{Filter, JudgingId, RevisionId, UserId};
use crate::store::Result;
use crate::text::{by_name, rounded};

/// Past this many new judgings, or users with a rejudged submission, it is quicker to start over.
const MOST_JUDGINGS: i64 = 100_000;
const MOST_USERS: usize = 200;

#[derive(Default)]
pub struct Board {
    pub problems: Vec<String>,
    pub rows: Vec<Arc<BoardRow>>,
}

pub struct BoardRow {
    pub id: UserId,
    pub user: String,
    pub solved: usize,
    pub points: f64,
    pub standings: HashMap<String, Standing>,
}

impl Board {
    /// Equal points share a rank.
    pub fn rank(&self, row: &BoardRow) -> usize {
        1 + self.rows.partition_point(|other| other.points > row.points)
    }

    /// In order of problem, then user.
    pub fn standings(&self) -> Vec<Standing> {
        in_order(self.rows.iter().flat_map(|row| row.standings.values().cloned()))
    }
}

#[derive(Default, Clone)]
pub struct Scoreboard {
    keeper: Arc<tokio::sync::Mutex<Keeper>>,
    latest: Arc<Mutex<Option<Latest>>>,
}

#[derive(Clone)]
struct Latest {
    board: Arc<Board>,
    /// A board that was dear to make is served as it is for a while.
    fresh_until: Instant,
}

impl Scoreboard {
    fn latest(&self) -> MutexGuard<'_, Option<Latest>> {
        self.latest.lock().expect("nothing panics while holding the board")
    }
}

/// What every result depends on. When any of it changes, the tally starts over.
#[derive(Default, PartialEq)]
struct Premises {
    recounts: i64,
    revisions: HashMap<String, RevisionId>,
    withdrawn: BTreeSet<String>,
}

impl Premises {
    async fn read(source: &Source) -> Result<Self> {
        let problems = source.store.problems().await?;
        Ok(Self {
            recounts: source.store.epoch().await?.recounts,
            withdrawn: problems
                .iter()
                .filter(|row| row.withdrawn)
                .map(|row| row.name.clone())
                .collect(),
            revisions: problems.into_iter().map(|row| (row.name, row.revision)).collect(),
        })
    }
}

#[derive(Default)]
struct Keeper {
    tally: Tally,
    board: Arc<Board>,
    position: JudgingId,
    premises: Premises,
}

impl Keeper {
    /// Adds the new judgings, and returns the users whose rows have changed. Nothing, if they are too many.
    async fn catch_up(&mut self, source: &Source, until: JudgingId) -> Result<Option<BTreeSet<UserId>>> {
        if self.position == JudgingId(0) || until.0 - self.position.0 > MOST_JUDGINGS {
            return Ok(None);
        }
        let mut changed = BTreeSet::new();
        let mut rejudged = BTreeSet::new();
        for landed in source.store.landed(self.position, until, &Filter::default()).await? {
            changed.insert(landed.result.user_id);
            if landed.number > 1 {
                rejudged.insert(landed.result.user_id);
            } else if !landed.is_void {
                self.tally.add(source, landed.result).await?;
            }
        }
        if rejudged.len() > MOST_USERS {
            return Ok(None);
        }
        for user in rejudged {
            self.tally.0.remove(&user);
            self.tally
                .load(
                    source,
                    &Filter {
                        user: Some(user),
                        ..Filter::default()
                    },
                    until,
                )
                .await?;
        }
        Ok(Some(changed))
    }

    /// It takes the keeper, so that one which fails half-way is not used again.
    async fn refreshed(mut self, source: &Source) -> Result<Self> {
        let until = source.store.last_judging().await?;
        let premises = Premises::read(source).await?;
        if until == self.position && premises == self.premises {
            return Ok(self);
        }
        let changed = if premises == self.premises {
            self.catch_up(source, until).await?
        } else {
            None
        };
        let changed = match changed {
            Some(users) => users,
            None => {
                self = Self {
                    premises,
                    ..Self::default()
                };
                self.tally.load(source, &Filter::default(), until).await?;
                self.tally.0.keys().copied().collect()
            }
        };
        let mut rows: Vec<_> = self
            .board
            .rows
            .iter()
            .filter(|row| !changed.contains(&row.id))
            .cloned()
            .collect();
        rows.extend(changed.into_iter().filter_map(|user| self.row(user)));
        rows.sort_by(|a, b| b.points.total_cmp(&a.points).then_with(|| by_name(&a.user, &b.user)));
        // Marks outlast their problem.
        let is_shown = |name: &&String| {
            !self.premises.withdrawn.contains(*name) || rows.iter().any(|row| row.standings.contains_key(*name))
        };
        let mut problems: Vec<_> = self.premises.revisions.keys().filter(is_shown).cloned().collect();
        problems.sort_by(|a, b| by_name(a, b));
        Ok(Self {
            board: Arc::new(Board { problems, rows }),
            position: until,
            ..self
        })
    }

    fn row(&self, id: UserId) -> Option<Arc<BoardRow>> {
        let standings = self.tally.0.get(&id)?.standings();
        let standings: HashMap<_, _> = standings.map(|standing| (standing.problem.clone(), standing)).collect();
        let scores = standings.values().filter_map(|standing| standing.score);
        Some(Arc::new(BoardRow {
            id,
            user: standings.values().next()?.user.clone(),
            solved: standings.values().filter(|standing| standing.solved).count(),
            points: rounded(scores.fold(0.0, |sum, score| sum + score)),
            standings,
        }))
    }
}

impl Standings {
    /// Up to date, unless bringing it so takes long. Then others get the last one meanwhile, and
    /// for a while after.
    pub async fn board(&self) -> Result<Arc<Board>> {
        let latest = self.scoreboard.latest().clone();
        let is_being_made = self.scoreboard.keeper.try_lock().is_err();
        match latest {
            Some(latest) if is_being_made || Instant::now() < latest.fresh_until => Ok(latest.board),
            _ => self.exact_board().await,
        }
    }

    /// With every verdict that was recorded before this call.
    pub async fn exact_board(&self) -> Result<Arc<Board>> {
        let mut keeper = self.scoreboard.keeper.clone().lock_owned().await;
        let source = self.source.clone();
        let scoreboard = self.scoreboard.clone();
        // The work is not lost if the one who asked leaves.
        let refresh = tokio::spawn(async move {
            let started = Instant::now();
            *keeper = std::mem::take(&mut *keeper).refreshed(&source).await?;
            let fresh_until = Instant::now() + 4 * started.elapsed();
            *scoreboard.latest() = Some(Latest {
                board: keeper.board.clone(),
                fresh_until,
            });
            Ok(keeper.board.clone())
        });
        refresh
            .await
            .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }
}
