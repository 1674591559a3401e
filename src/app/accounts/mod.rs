//! Users, their roles, and what lets them in.

mod directory;
mod enrol;
mod entrants;
mod profile;
mod sessions;
mod tokens;

use std::collections::HashMap;
use std::sync::Arc;

use super::epoch::EpochWatch;
use super::policy::Viewer;
use super::{BatchError, Classified, ErrorKind, Usage};
use crate::api::{Merge, UserSummary, UserWithRoom};
use crate::model::{Person, Role, User, UserId, UserName};
use crate::store::{Account, Store, StoreError, Whose};
use crate::text::{NameError, by_name, did_you_mean, listed, unaccented};
use sessions::AuthCache;

pub use directory::{Directory, Identity, doubt_rivals};
pub use enrol::{EnrolOptions, Enrolment};
pub use profile::ProfileChange;
pub use sessions::SESSION_LIFETIME;

#[derive(Debug, thiserror::Error)]
pub enum AccountError {
    #[error(transparent)]
    Name(#[from] NameError),
    #[error("there already is a user `{0}`: if they are the same person, merge the two")]
    NameTaken(UserName),
    #[error("both names mean the user `{0}`, so there is nothing to merge")]
    SameUser(UserName),
    #[error("both users have an override for {0}: undo one of them first")]
    TwoOverrides(String),
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error(transparent)]
    Batch(#[from] BatchError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Classified for AccountError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Name(error) => error.kind(),
            Self::NameTaken(_) | Self::SameUser(_) | Self::TwoOverrides(_) | Self::Usage(_) => ErrorKind::Invalid,
            Self::Batch(error) => error.kind(),
            Self::Store(error) => error.kind(),
        }
    }
}

type Result<T> = std::result::Result<T, AccountError>;

pub struct Accounts {
    store: Arc<Store>,
    auth_cache: AuthCache,
}

/// Users by their folded names, and by whatever else they are called.
struct Namesakes {
    /// Only an upgraded site can have several under one.
    by_name: HashMap<String, Vec<User>>,
    by_alias: HashMap<String, Vec<Person>>,
}

impl Namesakes {
    /// The user with exactly this name, or else the only one who has it in another spelling, or else as an alias.
    fn pick(&self, name: &UserName) -> Result<Option<User>> {
        let users = self.by_name.get(&name.folded()).map_or(&[][..], Vec::as_slice);
        match (users.iter().find(|user| user.name == *name), users) {
            (Some(user), _) | (None, [user]) => Ok(Some(user.clone())),
            (None, []) => match self.by_alias.get(&name.folded()).map_or(&[][..], Vec::as_slice) {
                [] => Ok(None),
                [person] => Ok(Some(person.user.clone())),
                people => Err(NameError::ambiguous("user", name.as_str(), people).into()),
            },
            (None, _) => Err(NameError::ambiguous("user", name.as_str(), users.iter().map(|user| &user.name)).into()),
        }
    }
}

impl Accounts {
    pub(super) fn new(store: &Arc<Store>, epoch: &Arc<EpochWatch>) -> Self {
        Self {
            store: store.clone(),
            auth_cache: AuthCache::new(epoch),
        }
    }

    async fn namesakes(&self, names: &[UserName]) -> Result<Namesakes> {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for user in self.store.users_named(names).await? {
            by_name.entry(user.name.folded()).or_default().push(user);
        }
        let others: Vec<_> = names
            .iter()
            .filter(|name| !by_name.contains_key(&name.folded()))
            .collect();
        let mut by_alias: HashMap<_, Vec<_>> = HashMap::new();
        for person in self.store.people_called(&others).await?.into_values() {
            for alias in person.profile.aliases() {
                by_alias.entry(alias).or_default().push(person.clone());
            }
        }
        Ok(Namesakes { by_name, by_alias })
    }

    pub async fn directory(&self) -> Result<Directory> {
        Ok(Directory::new(self.store.people().await?))
    }

    /// The user who has this name, number, e-mail or full name, whatever its letter case and blanks.
    pub async fn look_up(&self, name: &UserName) -> Result<Option<User>> {
        self.namesakes(std::slice::from_ref(name)).await?.pick(name)
    }

    /// The id to filter by. An unknown name finds nothing, and is no error.
    pub async fn id_of(&self, name: &UserName) -> Result<UserId> {
        Ok(self.look_up(name).await?.map_or(UserId::NOBODY, |user| user.id))
    }

    /// The same, but a submitter is not told whom else a name fits.
    pub async fn id_for(&self, viewer: &Viewer, name: &UserName) -> Result<UserId> {
        match self.id_of(name).await {
            Err(AccountError::Name(_)) if !viewer.sees_everything() => Ok(UserId::NOBODY),
            id => id,
        }
    }

    /// As [`Self::look_up`], but an unknown name is an error that offers the near miss.
    pub async fn find(&self, name: &UserName) -> Result<User> {
        if let Some(user) = self.look_up(name).await? {
            return Ok(user);
        }
        let people = self.store.people().await?;
        let full_names = people.iter().filter_map(|person| person.profile.full_name.as_deref());
        let hint = did_you_mean(
            name.as_str(),
            people.iter().map(|person| person.user.name.as_str()).chain(full_names),
        );
        Err(NameError::unknown("user", name.as_str(), hint).into())
    }

    /// The user whom `name` means, or else all who have each of its words in their name, full name or e-mail.
    pub async fn search(&self, name: &UserName) -> Result<Vec<Person>> {
        match self.look_up(name).await {
            Ok(Some(user)) => return Ok(vec![self.store.person(user.id).await?]),
            Ok(None) | Err(AccountError::Name(_)) => {}
            Err(error) => return Err(error),
        }
        let wanted = unaccented(name.as_str());
        let mut people = self.store.people().await?;
        people.retain(|person| {
            let names = person
                .profile
                .aliases()
                .into_iter()
                .chain([person.user.name.to_string()]);
            let names = unaccented(&names.collect::<Vec<_>>().join(" "));
            wanted.split_whitespace().all(|word| names.contains(word))
        });
        people.sort_by(|a, b| by_name(a.user.name.as_str(), b.user.name.as_str()));
        Ok(people)
    }

    /// A user for each name, in order. A name that nobody has becomes a student with no access.
    pub async fn find_or_add(&self, names: &[UserName]) -> Result<Vec<User>> {
        loop {
            let namesakes = self.namesakes(names).await?;
            let found: Vec<_> = names.iter().map(|name| namesakes.pick(name)).collect::<Result<_>>()?;
            let unknown = names.iter().zip(&found).filter(|(_, user)| user.is_none());
            let unknown: Vec<_> = unknown.map(|(name, _)| name.clone()).collect();
            if unknown.is_empty() {
                return Ok(found.into_iter().flatten().collect());
            }
            self.store.add_users(&unknown).await?;
        }
    }

    pub async fn find_or_add_one(&self, name: &UserName) -> Result<User> {
        Ok(self.find_or_add(std::slice::from_ref(name)).await?.remove(0))
    }

    /// Every user, in order of name.
    pub async fn list(&self) -> Result<Vec<UserSummary>> {
        let summary = |account: Account| UserSummary {
            name: account.person.user.name,
            profile: account.person.profile,
            role: account.person.user.role,
            admin: account.person.user.role == Role::Admin,
            active: account.has_access,
            revoked: account.revoked,
            created_at: account.created_at,
        };
        let mut users: Vec<_> = self.store.accounts().await?.into_iter().map(summary).collect();
        users.sort_by(|a, b| by_name(a.name.as_str(), b.name.as_str()));
        Ok(users)
    }

    /// [`Self::list`], with what each user has stored. It takes time in proportion to all submissions.
    pub async fn list_with_room(&self) -> Result<Vec<UserWithRoom>> {
        let taken = self.store.room_taken().await?;
        let with_room = |user: UserSummary| UserWithRoom {
            stored_bytes: taken.get(user.name.as_str()).copied().unwrap_or(0),
            user,
        };
        Ok(self.list().await?.into_iter().map(with_room).collect())
    }

    /// Ends a user's tokens and sessions at once. Their submissions stay.
    pub async fn revoke(&self, name: &UserName) -> Result<User> {
        let user = self.find(name).await?;
        self.store.revoke(user.id).await?;
        Ok(user)
    }

    /// Returns the user as they were. Their submissions and tokens follow.
    pub async fn rename(&self, old: &UserName, new: &UserName) -> Result<User> {
        let user = self.find(old).await?;
        match self.store.rename_user(user.id, new).await? {
            Some(other) => Err(AccountError::NameTaken(other)),
            None => Ok(user),
        }
    }

    /// Makes one user of two. `into` keeps their name and role.
    pub async fn merge(&self, from: &UserName, into: &UserName) -> Result<Merge> {
        let from = self.find(from).await?;
        let into = self.find(into).await?;
        if from.id == into.id {
            return Err(AccountError::SameUser(into.name));
        }
        let kept = self.store.overrides(Whose::User(into.id)).await?;
        for moved in self.store.overrides(Whose::User(from.id)).await? {
            if kept
                .iter()
                .any(|kept| (kept.round_id, &kept.problem) == (moved.round_id, &moved.problem))
            {
                return Err(AccountError::TwoOverrides(moved.problem));
            }
        }
        let profile = self.store.person(into.id).await?.profile;
        let profile = profile.completed_by(&self.store.person(from.id).await?.profile);
        let merged = self.store.merge_users(from.id, into.id, &profile).await?;
        Ok(Merge {
            from: from.name,
            into: into.name,
            submissions: merged.submissions,
            ended_tokens: merged.ended_tokens,
        })
    }
}

/// A sentence for each set of users whose names differ only in spelling.
pub fn look_alikes(users: &[UserSummary]) -> Vec<String> {
    let mut spellings: HashMap<_, Vec<_>> = HashMap::new();
    for user in users {
        spellings
            .entry(user.name.folded())
            .or_default()
            .push(format!("`{}`", user.name));
    }
    let sentence = |names| {
        format!(
            "{} differ only in spelling: if they are one person, merge them",
            listed(names)
        )
    };
    let mut sentences: Vec<_> = spellings
        .into_values()
        .filter(|names| names.len() > 1)
        .map(sentence)
        .collect();
    sentences.sort();
    sentences
}
