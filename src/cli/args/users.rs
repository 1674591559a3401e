//! The commands under `user`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::model::{Role, UserName};

#[derive(Subcommand)]
pub enum UserCommand {
    /// Print a new token for a user, once
    #[command(
        after_help = "Examples:\n  judged user add grace --admin\n  judged user add --from roster.csv > tokens.csv"
    )]
    Add(UserAdd),
    /// List the users
    #[command(after_help = "Example:\n  judged user list")]
    List,
    /// Change a user's full name, number, e-mail, group or other ids. An empty value takes it away
    #[command(after_help = "Example:\n  judged user set ada --group 'Lab 2'")]
    Set(UserSet),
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
    /// Add everyone on a roster (CSV, or a name on each line) who has no access yet and is not revoked, and print it with their tokens
    #[arg(long, value_name = "FILE", conflicts_with = "name")]
    pub from: Option<PathBuf>,
    /// Also take over the names, numbers, e-mails and groups that have changed on the roster
    #[arg(long, requires = "from", conflicts_with = "name")]
    pub update: bool,
    /// The user's group or section. With --from, that of those for whom the roster has none
    #[arg(long)]
    pub group: Option<String>,
    /// student, staff (who see everything, mark and rejudge) or admin (who also change users, rounds and tests)
    /// [default: the role of a user who has access, or else student]
    #[arg(long)]
    pub role: Option<Role>,
    /// The same as --role admin
    #[arg(long, conflicts_with = "role")]
    pub admin: bool,
}

#[derive(Args)]
pub struct UserSet {
    pub name: UserName,
    #[arg(long, value_name = "NAME")]
    pub full_name: Option<String>,
    #[arg(long)]
    pub number: Option<String>,
    #[arg(long)]
    pub email: Option<String>,
    /// Commas separate several
    #[arg(long)]
    pub group: Option<String>,
    /// What else an LMS knows them by, such as logins. Commas separate several
    #[arg(long, value_name = "A,B")]
    pub other_ids: Option<String>,
}
