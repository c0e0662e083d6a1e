//! What surrounds the running code: scoped rules, a registry, a clock and enclosing retry layers.

pub(super) mod frame;
mod hosted;
pub(super) mod layers;
pub(super) mod ledger;
mod overrides;
mod scope;

pub use overrides::{Overridden, Override};
pub(super) use scope::valid;
pub use scope::{Scope, Scoped, with, with_async};
