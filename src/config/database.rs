//! The `database` URL. A password in it is never shown: not by `Display`, `Debug` or any error.

use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

/// Where everything is stored.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub enum Database {
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

/// The driver would log any other with its value, and a misspelt `sslmode` must not pass.
const POSTGRES_OPTIONS: [&str; 12] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

#[derive(Debug, thiserror::Error)]
pub enum BadDatabase {
    #[error("judged cannot use this kind of database: write `sqlite://PATH` or `postgres://USER@HOST/NAME`")]
    Kind,
    #[error("the database must be a file, as in `sqlite://data/judged.db`")]
    NotAFile,
    #[error(
        "the URL is not like `postgres://USER:PASSWORD@HOST:PORT/NAME`; in a password, write / ? # @ as %2F %3F %23 %40"
    )]
    Url,
    #[error("the URL has an unknown option, or a bad value for one; the options are {}", POSTGRES_OPTIONS.join(", "))]
    Option,
}

fn postgres(text: &str) -> Result<Database, BadDatabase> {
    let url = url::Url::parse(text).map_err(|_| BadDatabase::Url)?;
    // Such a URL has a password that ended early, and its rest would be shown as the database's name.
    let in_keys = url.query_pairs().any(|(key, _)| key.contains('@'));
    if url.path().contains('@') || url.fragment().is_some() || in_keys {
        return Err(BadDatabase::Url);
    } else if url.query_pairs().any(|(key, _)| !POSTGRES_OPTIONS.contains(&&*key)) {
        return Err(BadDatabase::Option);
    }
    let mut options = PgConnectOptions::from_url(&url).map_err(|_| BadDatabase::Option)?;
    // The driver would pass the certificate over, and libpq does not.
    if names_authority(&options) && matches!(options.get_ssl_mode(), PgSslMode::Require) {
        options = options.ssl_mode(PgSslMode::VerifyCa);
    }
    Ok(Database::Postgres(options.into()))
}

fn names_authority(options: &PgConnectOptions) -> bool {
    // Only its URL tells, and the driver panics on a host or user that does not fit into one.
    let url = options.clone().host("any").username("any").to_url_lossy();
    url.query_pairs().any(|(key, _)| key == "sslrootcert")
}

impl Database {
    /// Whether the server's certificate must come from an authority that the URL or `$PGSSLROOTCERT` names.
    pub fn names_authority(&self) -> bool {
        matches!(self, Self::Postgres(options) if names_authority(options))
    }
}

impl TryFrom<String> for Database {
    type Error = BadDatabase;

    fn try_from(url: String) -> Result<Self, BadDatabase> {
        let url = url.trim();
        let path = match url
            .split_once("://")
            .map(|(scheme, rest)| (scheme.to_lowercase(), rest))
        {
            Some((scheme, path)) if scheme == "sqlite" => path,
            Some((scheme, _)) if scheme == "postgres" || scheme == "postgresql" => return postgres(url),
            Some(_) => return Err(BadDatabase::Kind),
            // It is meant for a server, and must not become the name of a file.
            None if ["postgres:", "postgresql:", "password=", "host="]
                .iter()
                .any(|mark| url.contains(mark)) =>
            {
                return Err(BadDatabase::Url);
            }
            None => url.strip_prefix("sqlite:").unwrap_or(url),
        };
        // Options such as `?mode=rwc` are not part of the name, and judged chooses its own.
        match path.split_once('?').map_or(path, |(path, _)| path) {
            "" | ":memory:" => Err(BadDatabase::NotAFile),
            path => Ok(Self::Sqlite(path.into())),
        }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(server) => {
                let host = server
                    .get_socket()
                    .map_or(server.get_host().into(), |path| path.to_string_lossy());
                let user = server.get_username();
                let name = server.get_database().unwrap_or_default();
                write!(f, "postgres://{user}@{host}:{}/{name}", server.get_port())
            }
        }
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_url_shows_its_password() {
        for (url, is_valid) in [
            ("postgres://ada:hunter2@db/judged?sslmode=verify-full", true),
            (" PostgreSQL://ada@db/judged?password=hunter2 ", true),
            ("postgres://ada:hunter2@db/judged?sslmode=hunter2", false),
            ("postgres://ada@db/judged?pasword=hunter2", false),
            ("postgres://ada:12/hunter2@db/judged", false),
            ("postgres://ada:12?hunter2@db/judged", false),
            ("postgres://ada:12#hunter2@db/judged", false),
            ("postgres:/ada:hunter2@db/judged", false),
            ("host=db password=hunter2", false),
            ("mysql://ada:hunter2@db/judged", false),
        ] {
            let parsed = Database::try_from(url.to_owned());
            assert_eq!(parsed.is_ok(), is_valid, "{url}");
            let shown = parsed.map_or_else(|error| error.to_string(), |database| format!("{database} {database:?}"));
            assert!(!shown.contains("hunter2"), "{shown}");
        }
    }
}
