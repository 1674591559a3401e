//! The commands under `user`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::model::{Role, UserName};

#[derive(Subcommand)]
pub enum UserCommand {
    /// Print a new token for a user, once
    #[command(
        after_help = "Examples:\n  judged user add grace --admin\n  judged user add --from class.txt > tokens.csv"
    )]
    Add(UserAdd),
    /// List the users
    #[command(after_help = "Example:\n  judged user list")]
    List,
    /// End all of a user's tokens and sessions at once. Their submissions stay
    #[command(after_help = "Example:\n  judged user revoke ada")]
    Revoke { name: UserName },
    /// Give a user another name. Their submissions and tokens follow
    #[command(after_help = "Example:\n  judged user rename ada 'Ada Lovelace'")]
    Rename { old: UserName, new: UserName },
    /// Make one user of two. The first one's submissions go to the second, and this cannot be undone
    #[command(after_help = "Example:\n  judged user merge bob ada")]
    Merge { from: UserName, into: UserName },
}

#[derive(Args)]
pub struct UserAdd {
    #[arg(required_unless_present = "from")]
    pub name: Option<UserName>,
    /// Add the name on each line that has no access yet and is not revoked, and print the tokens as CSV
    #[arg(long, value_name = "FILE", conflicts_with = "name")]
    pub from: Option<PathBuf>,
    /// student, staff (who see everything and rejudge) or admin (who also change users and tests)
    /// [default: the role of a user who has access, or else student]
    #[arg(long)]
    pub role: Option<Role>,
    /// The same as --role admin
    #[arg(long, conflicts_with = "role")]
    pub admin: bool,
}
