//! A round's board as each viewer gets it, and what staff must know before they rely on it.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::{BoardProblem, Marks, RoundBoard, RoundRow, Standings};
use crate::api::ScoreboardRow;
use crate::app::policy::Viewer;
use crate::model::{Audience, Person, Round, RoundId, Serial};
use crate::store::Result;
use crate::text::{NameError, counted, folded, listed};
use crate::upload::names::plain_parts;

fn scoreboard_row(
    rank: Option<usize>,
    person: &Person,
    problems: &[BoardProblem],
    marks: &Marks,
    is_whole: bool,
) -> ScoreboardRow {
    let shown = problems.iter().zip(&marks.problems).map(|(problem, mark)| {
        let mark = if is_whole {
            mark.shown.clone()
        } else {
            mark.shown.for_others()
        };
        (problem.name.clone(), mark)
    });
    ScoreboardRow {
        rank,
        user: person.user.name.to_string(),
        full_name: person.profile.full_name.clone().filter(|_| is_whole),
        total: marks.total,
        solved: marks.solved,
        penalty: 0,
        problems: shown.collect(),
    }
}

impl RoundBoard {
    /// In rank order, as staff get it.
    pub fn scoreboard(&self) -> Vec<ScoreboardRow> {
        let row = |row: &RoundRow| scoreboard_row(Some(row.rank), &row.person, &self.problems, &row.marks, true);
        self.ranked().into_iter().map(row).collect()
    }

    /// Why these marks may not be final.
    pub fn doubts(&self) -> Vec<String> {
        let whose = |count: fn(&Marks) -> u64| {
            let rows: Vec<_> = self.rows.iter().filter(|row| count(&row.marks) > 0).collect();
            let total: u64 = rows.iter().map(|row| count(&row.marks)).sum();
            (total > 0).then(|| (total as usize, listed(rows.iter().map(|row| &row.person.user.name))))
        };
        let owed = whose(Marks::pending).map(|(count, users)| {
            format!(
                "marks may still change: {} in the queue, and verdicts are still owed to {users}",
                counted(count, "submission")
            )
        });
        let failed = whose(Marks::judge_errors).map(|(count, users)| {
            format!(
                "the judge failed on {} of {users}, so their marks may be too low: mend the cause, and rejudge",
                counted(count, "submission")
            )
        });
        owed.into_iter()
            .chain(failed)
            .chain(self.remark_on_left_out())
            .collect()
    }

    fn remark_on_left_out(&self) -> Option<String> {
        // A site starts with the bundled problems in `practice`, and may not have them.
        if self.is_narrowed || self.round.id == RoundId::PRACTICE {
            return None;
        }
        let is_left_out = |name: &&str| self.problems.iter().all(|problem| problem.name != *name);
        let left_out = listed(self.round.problem_names().filter(is_left_out));
        (!left_out.is_empty()).then(|| format!("{left_out} has never been in force, and is left out of the marks"))
    }

    /// A folder `PROBLEM/USER` for each submission that counts. Where several add up, each has its own within that.
    pub fn source_folders(&self) -> Vec<(String, Serial)> {
        // Some file systems ignore letter case.
        let mut taken = HashSet::from([String::new()]);
        let mut folders = Vec::new();
        for row in &self.rows {
            let name = row.person.user.name.as_str().replace(['/', '\\'], "_");
            let mut user = plain_parts(&name).concat();
            while !taken.insert(folded(&user)) {
                user = format!("{user} ({})", row.person.user.id.0);
            }
            for (problem, mark) in self.problems.iter().zip(&row.marks.problems) {
                let folder = format!("{}/{user}", problem.name);
                match mark.counted[..] {
                    [(serial, _)] => folders.push((folder, serial)),
                    _ => folders.extend(
                        mark.counted
                            .iter()
                            .map(|(serial, id)| (format!("{folder}/{}", id.short()), *serial)),
                    ),
                }
            }
        }
        folders
    }
}

impl Standings {
    /// Who sees everyone's results in a round now, besides staff. Before it opens, nobody does.
    pub fn audience(&self, round: &Round) -> Audience {
        let is_opened_by_site = round.id == RoundId::PRACTICE && self.config.server.public_scoreboard;
        match round.rules.board {
            _ if !round.has_opened(self.config.clock.now()) => Audience::Own,
            Audience::Own if is_opened_by_site => Audience::Members,
            audience => audience,
        }
    }

    /// The round of this name, if anyone may see its board.
    pub async fn public_round(&self, typed: &str) -> Result<Option<Arc<Round>>> {
        let round = self.schedule.fresh().await?.find(typed).ok();
        Ok(round.filter(|round| self.audience(round) == Audience::Public))
    }

    /// A round that the viewer takes part in, or whose board is public.
    pub async fn round_with_board(
        &self,
        viewer: &Viewer,
        typed: &str,
    ) -> Result<std::result::Result<Arc<Round>, NameError>> {
        match self.schedule.current().await?.find_for(viewer, typed) {
            Err(unknown) => Ok(self.public_round(typed).await?.ok_or(unknown)),
            found => Ok(found),
        }
    }

    /// The rows in these places of the ranking and the viewer's own, as far as they may see them, and how many
    /// there are in all. Without a viewer, the round must be public.
    pub async fn scoreboard_for(
        &self,
        viewer: Option<&Viewer>,
        round: &Arc<Round>,
        places: Range<usize>,
    ) -> Result<(Vec<ScoreboardRow>, usize)> {
        if let Some(viewer) = viewer.filter(|viewer| !viewer.sees_everything() && self.audience(round) == Audience::Own)
        {
            let person = self.source.store.person(viewer.user.id).await?;
            let own = self
                .own_rounds(viewer, viewer.user.id, std::slice::from_ref(round))
                .await?;
            return Ok((
                own.iter()
                    .map(|own| scoreboard_row(None, &person, &own.problems, &own.marks, true))
                    .collect(),
                1,
            ));
        }
        let board = self.round_board(round.id).await?;
        let shown = |(place, row): (usize, &RoundRow)| {
            let user = row.person.user.id;
            let is_whole = viewer.is_some_and(|viewer| viewer.sees_work_of(user));
            let is_shown = places.contains(&place) || viewer.is_some_and(|viewer| viewer.user.id == user);
            is_shown.then(|| scoreboard_row(Some(row.rank), &row.person, &board.problems, &row.marks, is_whole))
        };
        Ok((
            board.ranked().into_iter().enumerate().filter_map(shown).collect(),
            board.rows.len(),
        ))
    }
}
