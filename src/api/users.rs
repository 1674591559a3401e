//! Users and their tokens.

use std::fmt;

use serde::Serialize;

use crate::model::{Profile, Role, Timestamp, UserName};
use crate::text::counted;

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct UserSummary {
    #[schema(value_type = String)]
    pub name: UserName,
    #[serde(flatten)]
    pub profile: Profile,
    pub role: Role,
    pub admin: bool,
    /// Whether a token or a session of theirs is valid.
    pub active: bool,
    pub revoked: bool,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
}

#[derive(Debug, Serialize)]
pub struct UserWithRoom {
    #[serde(flatten)]
    pub user: UserSummary,
    /// What their submissions take of the quota.
    pub stored_bytes: u64,
}

/// A token, a session or a link. `Debug` does not show it.
#[derive(Serialize)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}

/// A new token. This is the only time that it is shown.
#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Issued {
    #[schema(value_type = String)]
    pub name: UserName,
    pub full_name: Option<String>,
    pub role: Role,
    pub admin: bool,
    #[schema(value_type = String)]
    pub token: Secret,
}

#[derive(Debug, Serialize)]
pub struct Merge {
    pub from: UserName,
    pub into: UserName,
    /// How many submissions were moved.
    pub submissions: u64,
    /// How many tokens were ended, because they would have come to mean something else.
    pub ended_tokens: u64,
}

impl UserSummary {
    /// Whether they can get in, in a word or two.
    pub fn access(&self) -> &'static str {
        if self.active {
            "yes"
        } else if self.revoked {
            "revoked"
        } else {
            "no token"
        }
    }
}

impl fmt::Display for Merge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let submissions = counted(self.submissions as usize, "submission");
        write!(f, "merged {} into {}, with {submissions}", self.from, self.into)?;
        if self.ended_tokens > 0 {
            let tokens = counted(self.ended_tokens as usize, "token");
            write!(
                f,
                "; ended {tokens} of {}, since {} has another role or is revoked",
                self.from, self.into
            )?;
        }
        Ok(())
    }
}
