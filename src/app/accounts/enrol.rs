//! Makes users of a roster's rows. A second import adds the newcomers, and changes nobody's access.

use std::collections::{HashMap, HashSet};

use super::directory::{Directory, are_one_name};
use super::{Accounts, Result};
use crate::api::Issued;
use crate::app::Usage;
use crate::model::{Person, Profile, Role, UserId, UserName};
use crate::text::{folded, listed, printable};
use crate::upload::sheet::{Roster, RosterRow};

#[derive(Debug, Clone, Copy, Default)]
pub struct EnrolOptions {
    pub role: Option<Role>,
    /// Those who have access get a further token.
    pub again: bool,
    /// Where the roster differs from what is known of a user, the roster wins.
    pub update: bool,
}

/// What came of a roster.
pub struct Enrolment {
    pub roster: Roster,
    /// The user of each of its rows, but for those that are in doubt.
    pub users: Vec<Option<UserName>>,
    pub issued: Vec<Issued>,
    /// How many were passed over because they have access.
    pub had_access: usize,
    pub warnings: Vec<String>,
}

fn have_one_name(one: &Profile, other: &Profile) -> bool {
    one.full_name
        .as_ref()
        .zip(other.full_name.as_ref())
        .is_none_or(|(one, other)| are_one_name(one, other))
}

/// The users whose number or name is what the row would be called.
fn known_directly<'a>(directory: &'a Directory, row: &RosterRow) -> Vec<&'a Person> {
    let name = row.name.as_str();
    let mut people = directory.with_own_id(name);
    if let Some(&exact) = people.iter().find(|person| person.user.name == row.name) {
        return vec![exact];
    }
    if people.is_empty() && row.profile.ids().next().is_none() {
        people = directory.with_any_id(name);
        people.extend(directory.with_name(name));
        people.retain(|person| person.profile.aliases().contains(&row.name.folded()));
        people.dedup_by_key(|person| person.user.id);
    }
    people
}

/// The users who share some other id with the row, and may well be the same person.
fn known_otherwise<'a>(directory: &'a Directory, row: &RosterRow) -> Vec<&'a Person> {
    let new = &row.profile;
    let sharing = |id: &str| {
        let is_same = |person: &&Person| {
            let has_id = person.user.name.folded() == folded(id) || person.profile.aliases().contains(&folded(id));
            let is_decisive = match new.email.as_deref() == Some(id) {
                // Two people with numbers of their own may share an address.
                true => new.number.is_none() || person.profile.number.is_none(),
                false => new.ids().next() == Some(id) || directory.with_own_id(id).contains(person),
            };
            has_id && (is_decisive || have_one_name(new, &person.profile))
        };
        Vec::from_iter(directory.with_any_id(id).into_iter().filter(is_same))
    };
    new.ids()
        .map(sharing)
        .find(|people| !people.is_empty())
        .unwrap_or_default()
}

/// For each row, the user who it is about, unless it is a newcomer.
fn recognise<'a>(directory: &'a Directory, rows: &[RosterRow]) -> std::result::Result<Vec<Option<&'a Person>>, Usage> {
    let direct: Vec<_> = rows.iter().map(|row| known_directly(directory, row)).collect();
    let claimed: HashSet<_> = direct.iter().flatten().map(|person| person.user.id).collect();
    let mut row_of: HashMap<UserId, usize> = HashMap::new();
    let mut known = Vec::new();
    for (row, mut people) in rows.iter().zip(direct) {
        if people.is_empty() {
            people = known_otherwise(directory, row);
            people.retain(|person| !claimed.contains(&person.user.id));
        }
        if people.len() > 1 {
            let people = listed(people);
            return Err(Usage(format!(
                "row {}: it fits more than one user, {people}: give it a number, or merge them",
                row.number
            )));
        }
        if let Some(person) = people.first()
            && let Some(other) = row_of.insert(person.user.id, row.number)
        {
            return Err(Usage(format!(
                "row {}: it fits the user {person}, and so does row {other}: correct or delete one",
                row.number
            )));
        }
        known.push(people.pop());
    }
    Ok(known)
}

/// What the roster says otherwise than what is known, in words.
fn differences(known: &Profile, new: &Profile) -> Vec<String> {
    let new_ids: Vec<_> = new.ids().map(folded).collect();
    let is_lost = |id: &Option<String>| id.as_ref().is_some_and(|id| !new_ids.contains(&folded(id)));
    let [known_group, new_group] = [known, new].map(|profile| profile.group.as_deref().map(folded));
    let fields = [
        ("name", &known.full_name, &new.full_name, !have_one_name(known, new)),
        ("number", &known.number, &new.number, is_lost(&known.number)),
        ("e-mail", &known.email, &new.email, is_lost(&known.email)),
        ("group", &known.group, &new.group, known_group != new_group),
    ];
    let describe = |(what, known, new, differs): (&str, &Option<String>, &Option<String>, bool)| {
        let (known, new) = known.as_ref().zip(new.as_ref()).filter(|_| differs)?;
        Some(format!("the {what} `{}`, not `{}`", printable(new), printable(known)))
    };
    fields.into_iter().filter_map(describe).collect()
}

fn remark_on(directory: &Directory, row: &RosterRow, known: Option<&Person>, update: bool) -> Option<String> {
    let Some(Person { user, profile }) = known else {
        let namesake = directory.with_own_id(row.profile.full_name.as_ref()?).pop()?;
        let is_unlisted = namesake.profile.ids().next().is_none();
        let other = &namesake.user.name;
        return is_unlisted.then(|| {
            format!(
                "`{}` has the name of the user `{other}`: if they are one person, merge them",
                row.name
            )
        });
    };
    let differences = differences(profile, &row.profile);
    let outcome = match update {
        true => "changed",
        false => "left as it was, unless you import with --update",
    };
    (!differences.is_empty()).then(|| {
        format!(
            "row {} gives {} {}: {outcome}",
            row.number,
            user.name,
            differences.join("; ")
        )
    })
}

impl Accounts {
    /// Makes a user of each newcomer, and completes what is known of the others. Returns each row's user.
    async fn register(
        &self,
        rows: &[RosterRow],
        update: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Option<UserName>>> {
        let directory = self.directory().await?;
        let known = recognise(&directory, rows)?;
        let remarks = rows
            .iter()
            .zip(&known)
            .filter_map(|(row, &known)| remark_on(&directory, row, known, update));
        warnings.extend(remarks);
        let name_of =
            |(row, known): (&RosterRow, &Option<&Person>)| known.map_or(&row.name, |person| &person.user.name).clone();
        let names: Vec<_> = rows.iter().zip(&known).map(name_of).collect();
        self.store.add_users(&names).await?;
        let users = self.find_or_add(&names).await?;
        let mut profiles = Vec::new();
        let mut accepted = Vec::new();
        for ((row, known), user) in rows.iter().zip(known).zip(users) {
            let before = known.map(|person| person.profile.clone()).unwrap_or_default();
            // Under another name the row may be somebody else's, with a slip in their number.
            if !update && !have_one_name(&before, &row.profile) {
                accepted.push(None);
                continue;
            }
            let after = match update || known.is_none() {
                true => row.profile.completed_by(&before),
                false => before.completed_by(&row.profile),
            };
            profiles.extend((after != before).then_some((user.id, after)));
            accepted.push(Some(user.name));
        }
        self.store.set_profiles(&profiles).await?;
        Ok(accepted)
    }

    /// Gives a token to each on the roster who has no access. Revoked users stay out.
    pub async fn enrol(&self, mut roster: Roster, options: EnrolOptions) -> Result<Enrolment> {
        let mut warnings = std::mem::take(&mut roster.warnings);
        let users = self.register(&roster.rows, options.update, &mut warnings).await?;
        let accounts = self
            .accounts_of(&Vec::from_iter(users.iter().flatten().cloned()))
            .await?
            .into_iter();
        let (revoked, welcome): (Vec<_>, Vec<_>) = accounts.partition(|account| account.revoked);
        let (passed_over, chosen): (Vec<_>, Vec<_>) = welcome
            .into_iter()
            .partition(|account| account.has_access && !options.again);
        for account in revoked {
            let name = listed([&account.person.user.name]);
            warnings.push(format!(
                "`{name}` was revoked, and stays out; giving them a token by name lets them back in"
            ));
        }
        Ok(Enrolment {
            issued: self.issue(chosen, options.role).await?,
            had_access: passed_over.len(),
            roster,
            users,
            warnings,
        })
    }
}
