//! What surrounds the running code: scoped rules, a registry, a clock and enclosing retry layers.

pub(super) mod frame;
mod scope;

pub use scope::{Overridden, Override, Scope, Scoped, with, with_async};
pub(super) use scope::{Owned, valid};
