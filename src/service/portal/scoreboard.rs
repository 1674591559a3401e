//! Everyone's best results, ranked. The tally is kept between requests and brought up to date
//! from the judgings that are new, so its cost does not grow with what is stored.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::{Portal, Viewer};
use crate::model::UserId;
use crate::model::{Filter, JudgingId, RevisionId};
use crate::service::scores::{Tally, in_order};
use crate::service::{Error, Result, Service, Standing};
use crate::text::by_name;
use crate::text::rounded;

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
        in_order(
            self.rows
                .iter()
                .flat_map(|row| row.standings.values().cloned())
                .collect(),
        )
    }

    pub fn row_of(&self, viewer: &Viewer) -> Option<&Arc<BoardRow>> {
        self.rows.iter().find(|row| row.id == viewer.user.id)
    }
}

#[derive(Default)]
pub struct Scoreboard {
    keeper: Arc<tokio::sync::Mutex<Keeper>>,
    latest: Arc<Mutex<Option<Latest>>>,
}

/// The last board, and until when it is served as it is, because it was dear to make.
type Latest = (Arc<Board>, Instant);

#[derive(Default)]
struct Keeper {
    tally: Tally,
    board: Arc<Board>,
    position: JudgingId,
    renames: i64,
    revisions: HashMap<String, RevisionId>,
}

impl Keeper {
    /// Adds the new judgings, and returns the users whose rows have changed. Nothing, if they are too many.
    async fn catch_up(&mut self, service: &Service, until: JudgingId) -> Result<Option<BTreeSet<UserId>>> {
        if self.position == JudgingId(0) || until.0 - self.position.0 > MOST_JUDGINGS {
            return Ok(None);
        }
        let (mut changed, mut rejudged) = (BTreeSet::new(), BTreeSet::new());
        for landed in service.store.landed(self.position, until, &Filter::default()).await? {
            changed.insert(landed.result.user_id);
            if landed.number > 1 {
                rejudged.insert(landed.result.user_id);
            } else {
                self.tally.add(service, landed.result).await?;
            }
        }
        if rejudged.len() > MOST_USERS {
            return Ok(None);
        }
        for user in rejudged {
            self.tally.users.remove(&user);
            self.tally
                .load(
                    service,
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

    async fn refresh(
        mut self,
        service: &Service,
        until: JudgingId,
        revisions: HashMap<String, RevisionId>,
    ) -> Result<Self> {
        if (until, &revisions) == (self.position, &self.revisions) {
            return Ok(self);
        }
        // A new revision may make any result outdated.
        let changed = if self.revisions != revisions {
            None
        } else {
            self.catch_up(service, until).await?
        };
        let changed = match changed {
            Some(users) => users,
            None => {
                self = Self {
                    revisions,
                    ..Self::default()
                };
                self.tally.load(service, &Filter::default(), until).await?;
                self.tally.users.keys().cloned().collect()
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
        let mut problems: Vec<_> = self.revisions.keys().cloned().collect();
        problems.sort_by(|a, b| by_name(a, b));
        Ok(Self {
            board: Arc::new(Board { problems, rows }),
            position: until,
            ..self
        })
    }

    fn row(&self, id: UserId) -> Option<Arc<BoardRow>> {
        let bests = self.tally.users.get(&id)?;
        let user = bests.values().next()?.standing().user;
        let shown = bests
            .iter()
            .filter(|(problem, _)| self.revisions.contains_key(*problem));
        let standings: HashMap<_, _> = shown
            .map(|(problem, best)| (problem.clone(), best.standing()))
            .collect();
        let scores = standings.values().filter_map(|standing| standing.score);
        let points = rounded(scores.fold(0.0, |sum, score| sum + score));
        let solved = standings.values().filter(|standing| standing.is_solved).count();
        Some(Arc::new(BoardRow {
            id,
            user,
            solved,
            points,
            standings,
        }))
    }
}

impl Portal {
    /// Up to date, unless bringing it so takes long. Then others get the last one meanwhile, and
    /// for a while after.
    pub async fn board(&self) -> Result<Arc<Board>> {
        let Scoreboard { keeper, latest } = &self.scoreboard;
        let last = latest.lock().expect("nothing panics while holding the board").clone();
        let is_being_made = keeper.try_lock().is_err();
        match last {
            Some((board, until)) if is_being_made || Instant::now() < until => Ok(board),
            _ => self.exact_board().await,
        }
    }

    /// Nothing while the first is still being made.
    pub async fn board_if_ready(&self) -> Result<Option<Arc<Board>>> {
        let is_ready = self
            .scoreboard
            .latest
            .lock()
            .expect("nothing panics while holding the board")
            .is_some();
        if is_ready {
            self.board().await.map(Some)
        } else {
            Ok(None)
        }
    }

    /// With every verdict that was recorded before this call.
    pub async fn exact_board(&self) -> Result<Arc<Board>> {
        let mut keeper = self.scoreboard.keeper.clone().lock_owned().await;
        let (service, latest) = (self.service.clone(), self.scoreboard.latest.clone());
        // The work is not lost if the one who asked leaves.
        let refresh = tokio::spawn(async move {
            let last = service.store.last_judging().await?;
            let problems = service
                .store
                .problems()
                .await?
                .into_iter()
                .filter(|row| !row.is_withdrawn);
            let (revisions, started) = (problems.map(|row| (row.name, row.revision)).collect(), Instant::now());
            let renames = service.store.epoch().await?.renames;
            if keeper.renames != renames {
                *keeper = Keeper::default();
            }
            *keeper = std::mem::take(&mut *keeper).refresh(&service, last, revisions).await?;
            keeper.renames = renames;
            let until = Instant::now() + 4 * started.elapsed();
            *latest.lock().expect("nothing panics while holding the board") = Some((keeper.board.clone(), until));
            Ok(keeper.board.clone())
        });
        refresh.await.map_err(|_| Error::Panicked)?
    }

    /// The rows that the viewer may see.
    pub fn rows_for<'a>(&self, viewer: &Viewer, board: &'a Board) -> &'a [Arc<BoardRow>] {
        if viewer.sees_everything() || self.service.config.server.public_scoreboard {
            return &board.rows;
        }
        board.row_of(viewer).map_or(&[], std::slice::from_ref)
    }
}
