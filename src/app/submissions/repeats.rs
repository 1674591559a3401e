//! Recognises a hand-in of a class that has gone in before.

use std::collections::HashMap;

use super::{EarlierRequest, Result, Submissions};
use crate::model::{ContentHash, Filter, RoundId, Timestamp};
use crate::upload::HandIn;

/// The stored order of the files follows the tests, which may have changed meanwhile.
fn sorted_files(hand_in: &HandIn) -> Vec<(&String, ContentHash)> {
    let mut files: Vec<_> = hand_in
        .files()
        .map(|(name, bytes)| (name, ContentHash::of(bytes)))
        .collect();
    files.sort();
    files
}

pub(super) fn digest_of_files(problem: &str, hand_in: &HandIn) -> ContentHash {
    ContentHash::of_facts(&(problem, &hand_in.language, &hand_in.entry, sorted_files(hand_in)))
}

pub(super) fn key_of_files(digest: ContentHash, sender: &str, round: Option<RoundId>) -> ContentHash {
    ContentHash::of_facts(&(digest, sender, round))
}

impl Submissions {
    /// For each hand-in, the requests that have brought it into this round, or without one into any, from any of its senders.
    pub async fn earlier_hand_ins(
        &self,
        problem: &str,
        round: Option<RoundId>,
        hand_ins: &[(&[String], &HandIn)],
    ) -> Result<Vec<Vec<EarlierRequest>>> {
        let schedule = self.schedule.current().await?;
        let with_problem = schedule
            .rounds()
            .filter(|round| round.has(problem))
            .map(|round| Some(round.id));
        let rounds = match round {
            Some(_) => vec![round],
            None => with_problem.chain([None]).collect(),
        };
        let keys_of = |&(senders, hand_in): &(&[String], &HandIn)| {
            let digest = digest_of_files(problem, hand_in);
            let of_sender = |sender| rounds.iter().map(move |&round| key_of_files(digest, sender, round));
            Vec::from_iter(senders.iter().map(String::as_str).flat_map(of_sender))
        };
        let keys: Vec<_> = hand_ins.iter().map(keys_of).collect();
        let earlier = self.store.earlier_requests(keys.concat()).await?;
        let earlier: HashMap<_, _> = earlier.into_iter().map(|request| (request.key, request)).collect();
        Ok(keys
            .iter()
            .map(|keys| keys.iter().filter_map(|key| earlier.get(key).copied()).collect())
            .collect())
    }

    /// Whether the newest submission that passes the filter has these very files, and came no later than `at`.
    pub async fn is_newest(&self, filter: &Filter, hand_in: &HandIn, at: Timestamp) -> Result<bool> {
        let newest = self.store.submissions(filter, None, 1).await?.pop();
        let Some(newest) = newest.filter(|row| row.submitted_at <= at) else {
            return Ok(false);
        };
        let stored = self.store.hand_in(newest.serial).await?;
        let has_language = stored.language == hand_in.language
            || stored.language.is_some() && stored.language == hand_in.preferred_language;
        Ok(has_language && stored.entry == hand_in.entry && sorted_files(&stored) == sorted_files(hand_in))
    }
}
