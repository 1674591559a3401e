//! Users and their tokens. A secret is shown once, and only its hash is kept.

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;

use super::{Error, Result, Service};
use crate::model::{ContentHash, CredentialKind, Timestamp, UserName};
use crate::store::Credential;
use crate::text::did_you_mean;

pub const SESSION_LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);
const LINK_LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// What a spreadsheet may have above the first name.
const HEADINGS: [&str; 7] = ["name", "names", "user", "username", "student", "students", "姓名"];
const LONGEST_LIST: usize = 100_000;

#[derive(Serialize)]
pub struct Issued {
    pub name: String,
    pub admin: bool,
    pub token: String,
}

/// Secrets are random and long, so a fast hash is enough. Pasting may add spaces or capitals.
pub(super) fn hash_of(secret: &str) -> ContentHash {
    ContentHash::of(secret.trim().to_ascii_lowercase().as_bytes())
}

pub(super) fn mint(user: &str, admin: bool, kind: CredentialKind, lifetime: Option<Duration>) -> (String, Credential) {
    let mut random = [0; 24];
    getrandom::fill(&mut random).expect("the system has a source of randomness");
    // The letters keep a spreadsheet from taking it for a number.
    let secret = format!("jd{}", hex::encode(random));
    let expires_at = lifetime.map(|lifetime| Timestamp::now().plus(lifetime));
    let credential = Credential {
        hash: hash_of(&secret),
        user: user.into(),
        admin,
        kind,
        expires_at,
    };
    (secret, credential)
}

/// The names of a class list, one on each line. A spreadsheet's column may be saved as CSV.
pub fn class_list(text: &[u8]) -> Result<Vec<UserName>> {
    let mut names = Vec::new();
    let lines = text
        .split(|&byte| byte == b'\n')
        .flat_map(|line| line.trim_ascii_end().split(|&byte| byte == b'\r'));
    for (number, line) in (1..).zip(lines) {
        let bad = |cause: String| Error::Usage(format!("line {number} of the list: {cause}"));
        let line = str::from_utf8(line)
            .map_err(|_| bad("it is not UTF-8; save the list as UTF-8".into()))?
            .trim();
        let line = line.trim_end_matches([',', ';']);
        let quoted = line
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .filter(|name| !name.contains('"'));
        if quoted.is_none() && line.contains([',', ';', '\t']) {
            return Err(bad(
                "it has several columns; keep one, and put a name that has a comma in double quotes".into(),
            ));
        } else if names.len() == LONGEST_LIST {
            return Err(bad(format!("a list has at most {LONGEST_LIST} names")));
        } else if !(line.is_empty() || names.is_empty() && HEADINGS.contains(&&*line.trim_matches('"').to_lowercase()))
        {
            names.push(
                quoted
                    .unwrap_or(line)
                    .parse()
                    .map_err(|error| bad(format!("{error}")))?,
            );
        }
    }
    if names.is_empty() {
        Err(Error::Usage("the list holds no names".into()))
    } else {
        Ok(names)
    }
}

impl Service {
    /// Gives each name a new token, all or none. With `only_new`, those who have access are passed over.
    pub async fn add_users(&self, names: Vec<UserName>, admin: bool, only_new: bool) -> Result<Vec<Issued>> {
        let users = self.store.users().await?.into_iter();
        let mut known: HashMap<_, _> = users
            .map(|user| (user.name.to_lowercase(), (user.name, user.active)))
            .collect();
        let (mut issued, mut credentials) = (Vec::new(), Vec::new());
        for name in names.iter().map(UserName::as_str) {
            match known.insert(name.to_lowercase(), (name.into(), true)) {
                Some((twin, _)) if twin != name => {
                    return Err(Error::Usage(format!(
                        "`{name}` differs from `{twin}` only in letter case: use one spelling"
                    )));
                }
                Some((_, true)) if only_new => continue,
                _ => {}
            }
            let (token, credential) = mint(name, admin, CredentialKind::Token, None);
            credentials.push(credential);
            issued.push(Issued {
                name: name.into(),
                admin,
                token,
            });
        }
        self.store.add_credentials(credentials).await?;
        Ok(issued)
    }

    /// Spells a name as its account does, so that `Kim.py` counts for `kim`.
    pub async fn account_spelling(&self) -> Result<impl Fn(UserName) -> UserName> {
        let accounts: HashMap<_, _> = self
            .store
            .users()
            .await?
            .into_iter()
            .map(|user| (user.name.to_lowercase(), user.name))
            .collect();
        Ok(move |name: UserName| {
            accounts
                .get(&name.as_str().to_lowercase())
                .and_then(|name| name.parse().ok())
                .unwrap_or(name)
        })
    }

    /// Ends a user's tokens and sessions at once, and returns the name. Their submissions stay.
    pub async fn revoke_user(&self, typed: &str) -> Result<String> {
        let names: Vec<_> = self.store.users().await?.into_iter().map(|user| user.name).collect();
        let Some(name) = names
            .iter()
            .find(|name| name.to_lowercase() == typed.trim().to_lowercase())
        else {
            return Err(Error::Unknown {
                what: "user",
                name: typed.into(),
                hint: did_you_mean(typed, names),
            });
        };
        self.store.revoke(name).await?;
        Ok(name.clone())
    }

    /// A secret that signs in once as `admin`, as long as no admin has a token.
    pub async fn first_link(&self) -> Result<Option<String>> {
        if self.store.has_admin_token().await? {
            return Ok(None);
        }
        let (secret, link) = mint("admin", true, CredentialKind::Link, Some(LINK_LIFETIME));
        self.store.add_credentials(vec![link]).await?;
        Ok(Some(secret))
    }
}
