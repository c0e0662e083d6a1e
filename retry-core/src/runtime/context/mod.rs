//! What surrounds the running code: scoped rules, a registry, a clock and enclosing retry layers.

pub(super) mod frame;
mod hosted;
pub(super) mod layers;
pub(super) mod ledger;
mod overridden;
mod overrides;
mod scope;

pub use overridden::Overridden;
pub use overrides::Override;
pub use scope::{Scope, Scoped, with, with_async};
