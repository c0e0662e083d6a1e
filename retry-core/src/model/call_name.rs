//! What tells one retrying call from another.

use alloc::string::{String, ToString};
use core::panic::Location;

/// Where a call is written, or for a managed one what it calls. Its policy plays no part.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "rules"), allow(dead_code))]
pub(crate) enum CallName {
    /// A `rerun` function, as `name (module:line)`.
    Function(&'static str),
    /// Where a schedule or `rerun!` was called.
    Line(&'static Location<'static>),
    /// A managed operation's verb, host, port and path.
    Target(String),
}

impl CallName {
    /// Where the call is written, unless it is a managed one.
    pub fn site(&self) -> Option<String> {
        match self {
            Self::Function(label) => Some(label.to_string()),
            Self::Line(line) => Some(line.to_string()),
            Self::Target(_) => None,
        }
    }

    /// A `rerun` function, as `module::name`.
    pub fn function_path(&self) -> Option<String> {
        let Self::Function(label) = self else { return None };
        let (name, place) = label.split_once(" (")?;
        let (module, _line) = place.rsplit_once(':')?;
        Some([module, name].join("::"))
    }
}
