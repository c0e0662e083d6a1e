//! The list of all types whose `Classify` can be found at run time, and the search of it.

use super::{
    Classify, NotReady, Permanent, TimedOut,
    chain::Link,
    foreign,
    registration::{AsError, FindInValue, Registration, as_error, in_value},
};
use crate::Properties;
use alloc::{boxed::Box, rc::Rc, sync::Arc};
use core::{any::Any, error::Error};

inventory::collect!(Registration);

/// `error`'s own `Classify`, if its type is built in or registered, or is a pointer to such a type.
pub(crate) fn built_in(error: &dyn Any) -> Option<&dyn Classify> {
    // A chain's walk knows these types itself. In a list of their own, a program that never asks
    // for a bare value does not link them.
    const AS_VALUES: &[FindInValue] = &[
        in_value::<TimedOut>,
        in_value::<NotReady>,
        in_value::<Permanent>,
        in_value::<Properties>,
        in_value::<Box<dyn Error>>,
        in_value::<Box<dyn Error + Send>>,
        in_value::<Box<dyn Error + Send + Sync>>,
        in_value::<Arc<dyn Error>>,
        in_value::<Arc<dyn Error + Send + Sync>>,
        in_value::<Rc<dyn Error>>,
        #[cfg(feature = "std")]
        in_value::<std::io::Error>,
        #[cfg(feature = "anyhow")]
        in_value::<anyhow::Error>,
        #[cfg(feature = "reqwest")]
        in_value::<reqwest_middleware::Error>,
    ];
    let mut all = AS_VALUES.iter().chain(registrations().map(|it| &it.in_value));
    all.find_map(|downcast| downcast(error))
}

/// `error` as an `Error`, or the one that it holds, if its type is built in or registered.
pub(crate) fn known_error(error: &dyn Any) -> Option<Link<'_>> {
    const BUILT_IN: &[AsError] = &[
        as_error::<Permanent>,
        as_error::<Arc<dyn Error + Send + Sync>>,
        |error| Some(&**error.downcast_ref::<Box<dyn Error>>()?),
        |error| Some(&**error.downcast_ref::<Box<dyn Error + Send>>()?),
        |error| Some(&**error.downcast_ref::<Box<dyn Error + Send + Sync>>()?),
        #[cfg(feature = "std")]
        as_error::<std::io::Error>,
        #[cfg(feature = "anyhow")]
        |error| Some(&**error.downcast_ref::<anyhow::Error>()?),
        #[cfg(feature = "reqwest")]
        as_error::<reqwest_middleware::Error>,
    ];
    let mut all = BUILT_IN.iter().chain(registrations().map(|it| &it.as_error));
    all.find_map(|downcast| downcast(error))
}

/// The `Classify` of one link of a source chain, if it answers for the rest of the chain too.
pub(super) fn registered(link: Link<'_>) -> Option<&dyn Classify> {
    registrations().find_map(|registration| (registration.in_link)(link))
}

fn registrations() -> impl Iterator<Item = &'static Registration> {
    foreign::BUILT_IN.iter().chain(inventory::iter::<Registration>)
}
