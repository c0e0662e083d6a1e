//! What surrounds the running code: scoped rules, a registry, a clock and enclosing retry layers.

pub(super) mod frame;
mod hosted;
pub(super) mod layers;
mod scope;

pub(super) use scope::valid;
pub use scope::{Overridden, Override, Scope, Scoped, with, with_async};
