//! Finds the user whom another system means, by an id or by a name in either order.

use std::collections::{BTreeSet, HashMap};

use unicode_normalization::UnicodeNormalization;

use crate::model::{Person, Role};
use crate::text::{folded, letters};

/// Longer names are not rotated all the way.
const MOST_WORDS: usize = 12;

#[derive(Debug, Clone)]
pub enum Identity<'a> {
    /// An id fits, and so does the name if there is one.
    Sure(&'a Person),
    /// The name is nobody's.
    ById(&'a Person),
    ByName(&'a Person),
    Several(Vec<&'a Person>),
    Nobody,
}

pub struct Directory {
    people: Vec<Person>,
    /// By their folded user names and numbers.
    by_own_id: HashMap<String, BTreeSet<usize>>,
    by_any_id: HashMap<String, BTreeSet<usize>>,
    by_name: HashMap<String, BTreeSet<usize>>,
    by_bare_name: HashMap<String, BTreeSet<usize>>,
}

/// The letters of a name from each of its words round to the one before, so that the family name may come first or last.
fn rotations(name: &str) -> impl Iterator<Item = String> {
    let words: Vec<_> = name
        .split([' ', ',', '_'])
        .map(letters)
        .filter(|word| !word.is_empty())
        .collect();
    (0..words.len().min(MOST_WORDS)).map(move |start| words[start..].concat() + &words[..start].concat())
}

fn without_accents(text: &str) -> String {
    text.nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).collect()
}

/// Whether they are one name, whatever the order, the letter case and the punctuation.
pub fn are_one_name(one: &str, other: &str) -> bool {
    let letters = letters(other);
    one == other || rotations(one).any(|rotation| rotation == letters)
}

impl Directory {
    pub fn new(people: Vec<Person>) -> Self {
        let mut by_own_id: HashMap<_, BTreeSet<_>> = HashMap::new();
        let mut by_any_id: HashMap<_, BTreeSet<_>> = HashMap::new();
        let mut by_name: HashMap<_, BTreeSet<_>> = HashMap::new();
        let mut by_bare_name: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (index, Person { user, profile }) in people.iter().enumerate() {
            let own_name = user.name.as_str();
            for id in profile.number.as_deref().into_iter().chain([own_name]) {
                by_own_id.entry(folded(id)).or_default().insert(index);
            }
            // A login is often what an e-mail address starts with.
            let login = profile
                .email
                .as_deref()
                .and_then(|email| Some(email.split_once('@')?.0));
            for id in profile.ids().chain([own_name]).chain(login) {
                by_any_id.entry(folded(id)).or_default().insert(index);
            }
            for name in profile
                .full_name
                .as_deref()
                .into_iter()
                .chain([own_name])
                .flat_map(rotations)
            {
                by_bare_name.entry(without_accents(&name)).or_default().insert(index);
                by_name.entry(name).or_default().insert(index);
            }
        }
        Self {
            people,
            by_own_id,
            by_any_id,
            by_name,
            by_bare_name,
        }
    }

    pub fn people(&self) -> &[Person] {
        &self.people
    }

    /// Whether a roster has said who the students are.
    pub fn has_roster(&self) -> bool {
        let is_listed = |person: &Person| person.user.role == Role::Student && !person.profile.aliases().is_empty();
        self.people.iter().any(is_listed)
    }

    fn found(&self, indices: Option<&BTreeSet<usize>>) -> Vec<&Person> {
        indices
            .into_iter()
            .flatten()
            .map(|&index| &self.people[index])
            .collect()
    }

    /// Those whose user name or number it is.
    pub fn with_own_id(&self, id: &str) -> Vec<&Person> {
        self.found(self.by_own_id.get(&folded(id)))
    }

    pub fn with_any_id(&self, id: &str) -> Vec<&Person> {
        self.found(self.by_any_id.get(&folded(id)))
    }

    /// Some systems drop accents, which counts only where the name as it is fits nobody.
    pub fn with_name(&self, name: &str) -> Vec<&Person> {
        let name = letters(name);
        self.found(
            self.by_name
                .get(&name)
                .or_else(|| self.by_bare_name.get(&without_accents(&name))),
        )
    }

    /// An id decides, unless the name or another id is someone else's: one system's ids may by chance be another's numbers.
    pub fn identify<'a>(&self, ids: impl IntoIterator<Item = &'a str>, name: Option<&str>) -> Identity<'_> {
        let named = name.map(|name| self.with_name(name)).unwrap_or_default();
        let mut with_ids: Vec<&Person> = Vec::new();
        for id in ids {
            let mut people = self.with_any_id(id);
            if let [person] = Vec::from_iter(people.iter().filter(|person| named.contains(person)))[..] {
                return Identity::Sure(person);
            }
            if let [owner] = self.with_own_id(id)[..] {
                people = vec![owner];
            }
            people.retain(|person| !with_ids.contains(person));
            with_ids.extend(people);
        }
        match (&with_ids[..], &named[..]) {
            ([], []) => Identity::Nobody,
            ([], [person]) => Identity::ByName(person),
            ([person], []) if name.and(person.profile.full_name.as_ref()).is_none() => Identity::Sure(person),
            ([person], []) => Identity::ById(person),
            _ => {
                let others = named.iter().filter(|person| !with_ids.contains(person));
                Identity::Several(with_ids.iter().chain(others).copied().collect())
            }
        }
    }
}

impl<'a> Identity<'a> {
    pub fn person(&self) -> Option<&'a Person> {
        match *self {
            Self::Sure(person) | Self::ById(person) | Self::ByName(person) => Some(person),
            Self::Several(_) | Self::Nobody => None,
        }
    }
}

/// Two who are kept apart elsewhere cannot both be one user, so a name alone or an id alone decides for neither.
pub fn doubt_rivals(identities: &mut [Identity]) {
    let mut claims = HashMap::new();
    for person in identities.iter().filter_map(Identity::person) {
        *claims.entry(person.user.id).or_insert(0) += 1;
    }
    for identity in identities {
        if let Identity::ById(person) | Identity::ByName(person) = *identity
            && claims[&person.user.id] > 1
        {
            *identity = Identity::Several(vec![person]);
        }
    }
}
