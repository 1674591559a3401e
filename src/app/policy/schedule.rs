//! A round is the only way in: what a submitter may know of, and where a submission goes.

use std::sync::Arc;

use super::Viewer;
use crate::app::{Classified, ErrorKind};
use crate::model::{Feedback, Phase, Role, Round, RoundId, Scope, Timestamp, User};
use crate::text::{NameError, did_you_mean, folded, listed};

/// Why a round does not take a submission.
#[derive(Debug, thiserror::Error)]
pub enum Barred {
    #[error("{round} opens at {}, and this submission is dated {}", opens.local(), at.local())]
    Early {
        round: String,
        opens: Timestamp,
        at: Timestamp,
    },
    #[error("{round} closed at {}, and this submission is dated {}", closes.local(), at.local())]
    Closed {
        round: String,
        closes: Timestamp,
        at: Timestamp,
    },
    #[error("{user} does not take part in {round}, which is for {groups}")]
    Outsider {
        user: String,
        round: String,
        groups: String,
    },
    #[error("{problem} is not a problem of {round}")]
    OtherProblem { problem: String, round: String },
    #[error("{problem} is in several open rounds, {rounds}: name one with --round, which is `round` in the API")]
    Several { problem: String, rounds: String },
    #[error("no round that has {0} is open to you")]
    NoRound(String),
    #[error("{user} has no tries left for {problem} in {round}, which allows {most}")]
    NoTries {
        user: String,
        problem: String,
        round: String,
        most: u64,
    },
}

impl Classified for Barred {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::OtherProblem { .. } | Self::Several { .. } => ErrorKind::Invalid,
            _ => ErrorKind::Forbidden,
        }
    }
}

/// Every round, oldest first.
pub struct Schedule(Vec<Arc<Round>>);

fn takes_part(user: &User, round: &Round) -> bool {
    round.rules.admits(user.group.as_deref())
}

fn must_be_open(round: &Round, user: &User, at: Timestamp) -> Result<(), Barred> {
    let window = round.window_for(user.id);
    match (window.phase(at), window.opens, window.closes) {
        (Phase::Upcoming, Some(opens), _) => Err(Barred::Early {
            round: round.name.clone(),
            opens,
            at,
        }),
        (Phase::Closed, _, Some(closes)) => Err(Barred::Closed {
            round: round.name.clone(),
            closes,
            at,
        }),
        _ => Ok(()),
    }
}

impl Schedule {
    pub fn new(rounds: Vec<Round>) -> Self {
        Self(rounds.into_iter().map(Arc::new).collect())
    }

    /// Those that have not been removed.
    pub fn rounds(&self) -> impl Iterator<Item = &Arc<Round>> {
        self.0.iter().filter(|round| !round.is_removed)
    }

    /// Newest first.
    pub fn removed(&self) -> impl Iterator<Item = &Arc<Round>> {
        self.0.iter().rev().filter(|round| round.is_removed)
    }

    /// It may have been removed.
    pub fn round(&self, id: RoundId) -> Option<&Arc<Round>> {
        let place = self.0.binary_search_by_key(&id, |round| round.id);
        place.ok().map(|place| &self.0[place])
    }

    /// A submitter knows of the rounds that they take part in, also of those to come.
    pub fn rounds_for(&self, viewer: &Viewer) -> impl Iterator<Item = &Arc<Round>> {
        self.rounds()
            .filter(|round| viewer.sees_everything() || takes_part(&viewer.user, round))
    }

    pub fn find(&self, typed: &str) -> Result<Arc<Round>, NameError> {
        let wanted = folded(typed);
        let names = || self.rounds().map(|round| &round.name);
        let unknown = || {
            let hint = match did_you_mean(typed, names()) {
                hint if hint.is_empty() && names().next().is_some() => format!(": the rounds are {}", listed(names())),
                hint => hint,
            };
            NameError::unknown("round", typed, hint)
        };
        self.rounds()
            .find(|round| folded(&round.name) == wanted)
            .cloned()
            .ok_or_else(unknown)
    }

    /// To a submitter, a round of other groups looks just like one that does not exist.
    pub fn find_for(&self, viewer: &Viewer, typed: &str) -> Result<Arc<Round>, NameError> {
        if viewer.sees_everything() {
            return self.find(typed);
        }
        let found = self.find(typed).ok().filter(|round| takes_part(&viewer.user, round));
        found.ok_or_else(|| NameError::unknown("round", typed, String::new()))
    }

    /// The rounds through which a user sees problems.
    pub fn opened_for(&self, user: &User, now: Timestamp) -> impl Iterator<Item = &Arc<Round>> {
        self.rounds()
            .filter(move |round| round.has_opened(now) && takes_part(user, round))
    }

    /// A problem comes once for each round that has it.
    pub fn problems_for(&self, user: &User, now: Timestamp) -> impl Iterator<Item = &str> {
        self.opened_for(user, now).flat_map(|round| round.problem_names())
    }

    /// Staff have none, since they see everything. A student keeps what they submitted to a round that they have left.
    pub fn scope(&self, viewer: &Viewer, now: Timestamp) -> Option<Scope> {
        (!viewer.sees_everything()).then(|| Scope {
            rounds: self
                .0
                .iter()
                .filter(|round| round.has_opened(now))
                .map(|round| round.id)
                .collect(),
            problems: self.problems_for(&viewer.user, now).map(String::from).collect(),
        })
    }

    /// For a submission in no round, it is the least that any round with its problem gives.
    pub fn feedback(&self, user: &User, round: Option<RoundId>, problem: &str, now: Timestamp) -> Feedback {
        if let Some(round) = round.and_then(|id| self.round(id)) {
            return round.feedback(now);
        }
        let rounds = self.opened_for(user, now).filter(|round| round.has(problem));
        rounds
            .map(|round| round.feedback(now))
            .min()
            .unwrap_or(Feedback::Verdict)
    }

    /// The rounds that would take a submission that names none: the timed ones, or else the others.
    pub fn takers(&self, user: &User, problem: &str, at: Timestamp) -> Vec<Arc<Round>> {
        let takes =
            |round: &&Arc<Round>| round.has(problem) && takes_part(user, round) && round.window_for(user.id).takes(at);
        let (timed, untimed): (Vec<_>, Vec<_>) = self
            .rounds()
            .filter(takes)
            .cloned()
            .partition(|round| round.rules.is_timed());
        if timed.is_empty() { untimed } else { timed }
    }

    /// The round of a submission, which has none if it names none and none is open.
    pub fn place(
        &self,
        user: &User,
        problem: &str,
        named: Option<&Arc<Round>>,
        at: Timestamp,
    ) -> Result<Option<Arc<Round>>, Barred> {
        let Some(round) = named else {
            let mut takers = self.takers(user, problem, at);
            if takers.len() > 1 {
                let rounds = listed(takers.iter().map(|round| &round.name));
                return Err(Barred::Several {
                    problem: problem.into(),
                    rounds,
                });
            }
            return Ok(takers.pop());
        };
        // Staff have no marks, and may try a round at any time.
        if user.role == Role::Student {
            if !takes_part(user, round) {
                let groups = listed(&round.rules.groups);
                return Err(Barred::Outsider {
                    user: user.name.to_string(),
                    round: round.name.clone(),
                    groups,
                });
            }
            // This comes first, or the refusal would tell which problems a round is going to have.
            must_be_open(round, user, at)?;
        }
        if !round.has(problem) {
            return Err(Barred::OtherProblem {
                problem: problem.into(),
                round: round.name.clone(),
            });
        }
        Ok(Some(round.clone()))
    }

    /// Why no round takes a user's submission. It names only one that they can see.
    pub fn why_none(&self, user: &User, problem: &str, at: Timestamp) -> Barred {
        let rounds = self.opened_for(user, at).filter(|round| round.has(problem));
        let last = rounds.max_by_key(|round| round.window_for(user.id).closes);
        last.and_then(|round| must_be_open(round, user, at).err())
            .unwrap_or_else(|| Barred::NoRound(problem.into()))
    }
}
