//! Changes what is known of one user.

use super::{Accounts, Result};
use crate::app::Usage;
use crate::model::{Person, UserId, UserName};
use crate::text::excerpt;

/// What is absent stays as it is, and what is blank is taken away.
#[derive(Debug, Default)]
pub struct ProfileChange {
    pub full_name: Option<String>,
    pub number: Option<String>,
    pub email: Option<String>,
    pub group: Option<String>,
    /// Commas separate several.
    pub other_ids: Option<String>,
}

impl ProfileChange {
    /// Each field in turn: the option that sets it, and its text unless that is blank.
    fn fields(&self) -> [(&str, Option<Option<&str>>); 5] {
        let fields = [
            ("full-name", &self.full_name),
            ("number", &self.number),
            ("email", &self.email),
            ("group", &self.group),
            ("other-ids", &self.other_ids),
        ];
        fields.map(|(option, typed)| {
            (
                option,
                typed
                    .as_deref()
                    .map(|text| Some(text.trim()).filter(|text| !text.is_empty())),
            )
        })
    }

    pub fn validate(&self) -> std::result::Result<(), Usage> {
        for (option, text) in self.fields() {
            if let Some(text) = text.flatten().filter(|text| text.parse::<UserName>().is_err()) {
                let text = excerpt(text.as_bytes());
                return Err(Usage(format!(
                    "--{option}: `{text}` has a control character, or more than 200 characters"
                )));
            }
        }
        Ok(())
    }
}

impl Accounts {
    pub async fn person(&self, user: UserId) -> Result<Person> {
        Ok(self.store.person(user).await?)
    }

    /// What users have as their groups, each text once.
    pub async fn groups(&self) -> Result<Vec<String>> {
        Ok(self.store.groups().await?)
    }

    pub async fn change_profile(&self, name: &UserName, change: &ProfileChange) -> Result<Person> {
        change.validate()?;
        let mut person = self.person(self.find(name).await?.id).await?;
        if let Some(number) = &change.number
            && let Some(other) = self
                .directory()
                .await?
                .with_own_id(number)
                .iter()
                .find(|other| other.user.id != person.user.id)
        {
            return Err(Usage(format!(
                "--number: {other} has that number: if they are one person, merge them"
            ))
            .into());
        }
        let profile = &mut person.profile;
        let [texts @ .., (_, other_ids)] = change.fields();
        if let Some(ids) = other_ids {
            profile.other_ids = ids
                .unwrap_or_default()
                .split(',')
                .map(str::trim)
                .filter(|id| !id.is_empty())
                .map(String::from)
                .collect();
        }
        let stored = [
            &mut profile.full_name,
            &mut profile.number,
            &mut profile.email,
            &mut profile.group,
        ];
        for (field, (_, text)) in stored.into_iter().zip(texts) {
            if let Some(text) = text {
                *field = text.map(String::from);
            }
        }
        self.store
            .set_profiles(&[(person.user.id, person.profile.clone())])
            .await?;
        Ok(person)
    }
}
