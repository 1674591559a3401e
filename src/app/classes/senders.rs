//! Decides whose each entry of a download is. An entry is never given to a user on a guess.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Classes, Result};
use crate::api::EntryOutcome;
use crate::app::Usage;
use crate::app::accounts::{Directory, Identity, doubt_rivals};
use crate::model::{User, UserId, UserName};
use crate::text::{did_you_mean, excerpt, folded, listed};
use crate::upload::{Download, Sender};

#[derive(Clone)]
pub enum Owner {
    /// There are several where staff have said that it is joint work.
    Users(Vec<User>),
    /// On a site with no roster, an entry's name makes a user.
    Newcomer(UserName),
    Unknown(EntryOutcome, String),
}

#[derive(Default)]
pub struct Owners {
    /// By the sender's label.
    pub by_label: HashMap<String, Owner>,
    /// Everyone whose work may be in the download.
    pub accounted_for: HashSet<UserId>,
    pub warnings: Vec<String>,
}

fn unknown(sender: &Sender, outcome: EntryOutcome, cause: String) -> Owner {
    Owner::Unknown(
        outcome,
        format!("{cause}; the match `{}=USER` says whose it is", sender.label),
    )
}

fn owner_of(sender: &Sender, identity: Identity, directory: &Directory) -> Owner {
    match identity {
        Identity::Sure(person) | Identity::ById(person) | Identity::ByName(person) => {
            Owner::Users(vec![person.user.clone()])
        }
        Identity::Several(people) => match people[..] {
            [person] => unknown(
                sender,
                EntryOutcome::Ambiguous,
                format!("it is ambiguous, since another entry fits {person} too"),
            ),
            _ => unknown(
                sender,
                EntryOutcome::Ambiguous,
                format!("it is ambiguous, since it fits {}", listed(people)),
            ),
        },
        Identity::Nobody if directory.has_roster() => unknown(
            sender,
            EntryOutcome::Unmatched,
            "it matches nobody on the roster".into(),
        ),
        Identity::Nobody => unknown(
            sender,
            EntryOutcome::Unmatched,
            "it matches nobody: import the roster first".into(),
        ),
    }
}

impl Classes {
    /// Reads `ENTRY=USER`, by the sender's label. An entry may be given to several users.
    async fn stated_owners(
        &self,
        matches: &[String],
        senders: &BTreeSet<&Sender>,
    ) -> Result<HashMap<String, Vec<User>>> {
        let labels: HashMap<_, _> = senders
            .iter()
            .map(|sender| (folded(&sender.label), &sender.label))
            .collect();
        let mut stated: HashMap<String, Vec<User>> = HashMap::new();
        for text in matches {
            let invalid = |cause: String| Usage(format!("--match `{}`: {cause}", excerpt(text.as_bytes())));
            let (entry, user) = text
                .rsplit_once('=')
                .ok_or_else(|| invalid("write it as ENTRY=USER".into()))?;
            let hint = || did_you_mean(entry, labels.values());
            let label = labels
                .get(&folded(entry))
                .ok_or_else(|| invalid(format!("there is no such entry{}", hint())))?;
            let name = user.parse::<UserName>().map_err(|error| invalid(error.to_string()))?;
            let user = self.accounts.find(&name).await?;
            let users = stated.entry((*label).clone()).or_default();
            if !users.contains(&user) {
                users.push(user);
            }
        }
        Ok(stated)
    }

    /// Where entries are named by hand and there is no roster, a name counts as it is written.
    async fn named_owner(&self, sender: &Sender) -> Result<Owner> {
        let name = match sender.label.parse::<UserName>() {
            Ok(name) => name,
            Err(error) => return Ok(Owner::Unknown(EntryOutcome::Refused, error.to_string())),
        };
        Ok(self
            .accounts
            .look_up(&name)
            .await?
            .map_or(Owner::Newcomer(name), |user| Owner::Users(vec![user])))
    }

    pub(super) async fn owners(
        &self,
        download: &Download,
        directory: &Directory,
        matches: &[String],
    ) -> Result<Owners> {
        let senders: BTreeSet<_> = download.entries.iter().map(|entry| &entry.sender).collect();
        let stated = self.stated_owners(matches, &senders).await?;
        let open: Vec<_> = senders
            .into_iter()
            .filter(|sender| !stated.contains_key(&sender.label))
            .collect();
        let mut owners = Owners::default();
        owners
            .by_label
            .extend(stated.into_iter().map(|(label, users)| (label, Owner::Users(users))));
        if download.lms.is_none() && !directory.has_roster() {
            for sender in open {
                owners
                    .by_label
                    .insert(sender.label.clone(), self.named_owner(sender).await?);
            }
        } else {
            let identify =
                |sender: &&Sender| directory.identify(sender.ids.iter().map(String::as_str), sender.name.as_deref());
            let mut identities: Vec<_> = open.iter().map(identify).collect();
            doubt_rivals(&mut identities);
            for (sender, identity) in open.into_iter().zip(identities) {
                match &identity {
                    Identity::Several(people) => {
                        owners.accounted_for.extend(people.iter().map(|person| person.user.id))
                    }
                    Identity::ById(person) if download.lms.is_some() => {
                        owners.warnings.push(format!(
                            "{}: it goes to {person} by its id, although the name differs",
                            sender.label
                        ));
                    }
                    _ => {}
                }
                owners
                    .by_label
                    .insert(sender.label.clone(), owner_of(sender, identity, directory));
            }
        }
        for owner in owners.by_label.values() {
            if let Owner::Users(users) = owner {
                owners.accounted_for.extend(users.iter().map(|user| user.id));
            }
        }
        Ok(owners)
    }
}
