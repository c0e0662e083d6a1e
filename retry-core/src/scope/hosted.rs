//! The part of an override that is on a Golem host. Anywhere else it has no size and does nothing.

use super::Override;

/// A Golem host's rules, which an agent's crate registers before any of its code runs.
#[cfg(all(feature = "golem", target_family = "wasm"))]
#[derive(Debug)]
pub struct HostRules {
    /// Puts the rule of the named function's override on the host, until the result is dropped.
    pub(crate) hold: fn(&str, &crate::NamedPolicy) -> Box<dyn Send + Sync>,
    pub(crate) by_name: fn(&str) -> Option<crate::NamedPolicy>,
}

#[cfg(all(feature = "golem", target_family = "wasm"))]
inventory::collect!(HostRules);

#[cfg(all(feature = "golem", target_family = "wasm"))]
pub(crate) fn host_rules() -> Option<&'static HostRules> {
    inventory::iter::<HostRules>.into_iter().next()
}

/// Keeps an override's rule on the host, from `begin` until `end` or the drop.
#[derive(Default)]
pub(super) struct Hosted {
    #[cfg(all(feature = "golem", target_family = "wasm"))]
    hold: Option<Box<dyn Send + Sync>>,
}

impl Hosted {
    /// Does nothing the second time.
    #[inline(always)]
    pub fn begin(&mut self, _site: &impl Override) {
        #[cfg(all(feature = "golem", target_family = "wasm"))]
        if self.hold.is_none() {
            self.hold = host_rules().map(|host| (host.hold)(_site.function(), &_site.rule()));
        }
    }

    #[inline(always)]
    pub fn end(&mut self) {
        *self = Self::default();
    }
}

/// Keeps its input in a WebAssembly build with the `golem` feature. A procedural macro cannot tell
/// which target it expands for.
#[doc(hidden)]
#[macro_export]
#[cfg(all(feature = "golem", target_family = "wasm"))]
macro_rules! __on_golem {
    ($($tokens:tt)*) => { $($tokens)* };
}

#[doc(hidden)]
#[macro_export]
#[cfg(not(all(feature = "golem", target_family = "wasm")))]
macro_rules! __on_golem {
    ($($tokens:tt)*) => {};
}
