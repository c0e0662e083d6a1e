//! For `#[serde(with = "semantic_retry::as_text")]`: a `Policy` or an `Option<Policy>` as one line
//! of text, in a program's own configuration.
//!
//! ```
//! use semantic_retry::Policy;
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Config {
//!     #[serde(with = "semantic_retry::as_text")]
//!     retry: Policy,
//!     // Without `default`, serde requires the key.
//!     #[serde(with = "semantic_retry::as_text::strict", default)]
//!     reconnect: Option<Policy>,
//! }
//!
//! let text = "retry = \"exponential(100ms).max_retries(5)\"\n";
//! let config: Config = toml::from_str(text)?;
//! assert_eq!(toml::to_string(&config)?, text);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A format that people read may also hold the form that a plain `Policy` field writes.

use super::deserialize::tree;
use crate::{
    Policy,
    form::{At, Dialect, tree::Node},
};
use sealed::{Field, Text};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// Writes the text that `Display` prints.
///
/// # Errors
///
/// If the policy is invalid.
pub fn serialize<T: Field, S: Serializer>(field: &T, out: S) -> Result<S::Ok, S::Error> {
    field.write(out)
}

/// Reads a policy, as `str::parse` does.
///
/// # Errors
///
/// If it has a fault.
pub fn deserialize<'de, T: Field, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    T::read::<D, false>(input)
}

/// The same, but a [`Finding`](crate::Finding) is an error too, as in [`Policy::parse_strict`].
pub mod strict {
    pub use super::serialize;
    use super::{Deserializer, Field};

    /// Reads a policy.
    ///
    /// # Errors
    ///
    /// If it has a fault or a finding.
    pub fn deserialize<'de, T: Field, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
        T::read::<D, true>(input)
    }
}

mod sealed {
    use super::{Deserializer, Policy, Serializer};

    /// `Policy` or `Option<Policy>`.
    #[diagnostic::on_unimplemented(
        message = "`as_text` is for `Policy` and `Option<Policy>`, not `{Self}`"
    )]
    pub trait Field: Sized {
        fn write<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error>;
        fn read<'de, D: Deserializer<'de>, const STRICT: bool>(input: D) -> Result<Self, D::Error>;
    }

    /// A policy that serde writes and reads as text.
    pub(super) struct Text<const STRICT: bool = false>(pub Policy);
}

impl Field for Policy {
    fn write<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.validate().map_err(ser::Error::custom)?;
        out.collect_str(self)
    }

    fn read<'de, D: Deserializer<'de>, const STRICT: bool>(input: D) -> Result<Self, D::Error> {
        // A binary format may not be able to say what comes next.
        let tree = match input.is_human_readable() {
            true => tree(input)?,
            false => Node::scalar(String::deserialize(input)?, true),
        };
        let root = At::root(&tree, Dialect::Any);
        let policy: Self = root.read().map_err(de::Error::custom)?;
        if STRICT {
            refuse_findings(&policy, root.spelling()).map_err(de::Error::custom)?;
        }
        Ok(policy)
    }
}

/// Text is judged as it was written, where a bare `status` shows a slip that its value does not.
fn refuse_findings(policy: &Policy, text: Option<&str>) -> Result<(), String> {
    // Without brackets it is `never` or `immediate` of the structured form.
    if let Some(text) = text.filter(|text| text.contains('(')) {
        return Policy::parse_strict(text).map(drop).map_err(|error| error.to_string());
    }
    let findings: Vec<_> = policy.lints().iter().map(ToString::to_string).collect();
    if findings.is_empty() { Ok(()) } else { Err(findings.join("\n\n")) }
}

impl Field for Option<Policy> {
    fn write<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.clone().map(Text::<false>).serialize(out)
    }

    fn read<'de, D: Deserializer<'de>, const STRICT: bool>(input: D) -> Result<Self, D::Error> {
        Ok(Option::<Text<STRICT>>::deserialize(input)?.map(|text| text.0))
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.0.write(out)
    }
}

impl<'de, const STRICT: bool> Deserialize<'de> for Text<STRICT> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Policy::read::<D, STRICT>(input).map(Self)
    }
}
