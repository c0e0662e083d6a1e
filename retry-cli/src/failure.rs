//! Why a command failed, and its exit code.

use semantic_retry_core::LoadError;
use std::fmt::Display;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    Done = 0,
    Invalid = 1,
    Usage = 2,
    /// There is no such rule or halt, or there is one already.
    Lookup = 3,
    Write = 4,
    /// The edit may have been made, or is not known to have reached every replica.
    Unconfirmed = 5,
}

#[derive(Debug)]
pub struct CommandError {
    pub exit: Exit,
    pub messages: Vec<String>,
}

pub type CommandResult<T> = Result<T, CommandError>;

impl Exit {
    pub fn because(self, message: impl Display, help: impl Display) -> CommandError {
        CommandError { exit: self, messages: vec![format!("{message}\nhelp: {help}")] }
    }
}

impl From<LoadError> for CommandError {
    fn from(error: LoadError) -> Self {
        Self { exit: Exit::Invalid, messages: error.messages() }
    }
}
