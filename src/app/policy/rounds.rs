//! What a submitter is shown of a round and of its marks, field by field.

use super::Viewer;
use crate::api::{ProblemMark, RoundView};
use crate::model::{Ranking, Round, Timestamp, Window};

fn view(round: &Round, window: Window, problems: Vec<String>, now: Timestamp) -> RoundView {
    let rules = &round.rules;
    RoundView {
        name: round.name.clone(),
        phase: window.phase(now),
        problems,
        opens: window.opens,
        due: window.due,
        closes: window.closes,
        rules: Ranking::Marks,
        late_per_day: rules.late_per_day,
        counts: rules.counts,
        tries: rules.tries,
        feedback: rules.feedback,
        reveal: rules.reveal,
        board: rules.board,
        groups: None,
        extensions: None,
        warnings: Vec::new(),
    }
}

pub fn staff_view_of(round: &Round, now: Timestamp) -> RoundView {
    RoundView {
        groups: Some(round.rules.groups.clone()),
        ..view(
            round,
            round.window(),
            round.problem_names().map(String::from).collect(),
            now,
        )
    }
}

impl Viewer {
    pub fn view_of_round(&self, round: &Round, now: Timestamp) -> RoundView {
        if self.sees_everything() {
            return staff_view_of(round, now);
        }
        let problems = round
            .problem_names()
            .filter(|_| round.has_opened(now))
            .map(String::from);
        view(round, round.window_for(self.user.id), problems.collect(), now)
    }
}

impl ProblemMark {
    /// As others who see the scoreboard get it.
    pub fn for_others(&self) -> Self {
        Self {
            points: self.points,
            solved: self.solved,
            tries: self.tries,
            pending: self.pending,
            minute: self.minute,
            days_late: self.days_late,
            detail: None,
        }
    }
}
