//! Where the database is. Only this file sees the password.

use crate::LoadError;
use sqlx::{ConnectOptions, postgres::PgConnectOptions};
use std::{
    fmt,
    path::{Path, PathBuf},
};

/// What errors call a URL that cannot be read, since any part of it may be the password.
const THE_URL: &str = "the store's URL";
const IS_IT_UP: &str = "check that the database is up, and that the URL is right";
/// What sqlx reads. It would log any other with its value, and go on: after a slip in `sslmode`,
/// without checking the server.
const PARAMETERS: [&str; 12] = [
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

/// A database's URL, which prints without its password.
#[derive(Clone)]
pub struct Address {
    options: PgConnectOptions,
    name: PathBuf,
}

impl Address {
    /// Reads a URL. What it leaves out comes from `PGPASSWORD` and its like, as for `psql`.
    ///
    /// # Errors
    ///
    /// It is not a PostgreSQL URL. The error repeats no part of it.
    pub fn parse(url: &str) -> Result<Self, LoadError> {
        let refuse = |message| {
            let help = "write `postgres://user@host:5432/database`, and the password in PGPASSWORD; \
                in a URL, write `@`, `/`, `?` and `#` as `%40`, `%2F`, `%3F` and `%23`";
            LoadError::new(Path::new(THE_URL), message, help)
        };
        let url = url.trim();
        let rest = url.strip_prefix("postgres://").or_else(|| url.strip_prefix("postgresql://"));
        let rest = rest.ok_or_else(|| refuse("it does not start with `postgres://`"))?;
        // A password with a `/` in it would be read as a port and a database, and printed as those.
        if rest.find(['/', '?', '#']).is_some_and(|end| rest[end..].contains('@')) {
            return Err(refuse("it has an `@` after the host"));
        }
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        // Likewise one that is meant as a parameter, but would be read as part of a name.
        if place.rsplit('@').next().is_some_and(|after_login| after_login.contains(['=', '&'])) {
            return Err(refuse("its parameters do not start with `?`"));
        }
        let is_known =
            |pair: &str| pair.split('=').next().is_some_and(|it| PARAMETERS.contains(&it));
        if !query.split_terminator('&').all(is_known) {
            let help = format!("use only {}", PARAMETERS.join(", "));
            return Err(LoadError::new(Path::new(THE_URL), "it has an unknown parameter", help));
        }
        let options: PgConnectOptions = url
            .parse()
            .map_err(|_| refuse("its host, its port or one of its parameters is not valid"))?;
        let (user, host, port) = (options.get_username(), options.get_host(), options.get_port());
        let name =
            format!("postgres://{user}@{host}:{port}/{}", options.get_database().unwrap_or(user));
        let application = options.get_application_name().unwrap_or("semantic-retry").to_owned();
        let options = options.application_name(&application).disable_statement_logging();
        // PgBouncer refuses this setting, and no float is read.
        Ok(Self { options: options.extra_float_digits(None), name: name.into() })
    }

    /// What errors call the store.
    pub fn name(&self) -> &Path {
        &self.name
    }

    pub(super) fn options(&self) -> &PgConnectOptions {
        &self.options
    }

    /// A failure of the database, or of the way to it.
    pub(super) fn error(&self, error: &sqlx::Error) -> LoadError {
        let Some(refusal) = error.as_database_error() else {
            return LoadError::new(&self.name, error, IS_IT_UP);
        };
        let help = match refusal.code().as_deref() {
            Some("28P01" | "28000") => {
                "check the user, and the password in the URL or in PGPASSWORD"
            }
            Some("42501") => {
                "run `retry-policy history` as a role that may create the schema, and grant this role what the manual's page on fleets lists"
            }
            Some("55P03") => "another session holds a lock on the store's tables: see `pg_locks`",
            _ => IS_IT_UP,
        };
        LoadError::new(&self.name, refusal.message(), help)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}
