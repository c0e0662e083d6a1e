//! The part of an override that is on a Golem host. Anywhere else it has no size and does nothing.

use super::Override;

/// Keeps an override's rule on the host, from `begin` until `end` or the drop.
#[derive(Debug, Default)]
pub(super) struct Hosted {
    #[cfg(all(feature = "golem", target_family = "wasm"))]
    hold: Option<crate::runtime::golem::Hold>,
}

impl Hosted {
    /// Does nothing the second time.
    #[inline(always)]
    pub fn begin(&mut self, _site: &Override) {
        #[cfg(all(feature = "golem", target_family = "wasm"))]
        if self.hold.is_none() {
            self.hold = crate::runtime::golem::Hold::of(_site);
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
