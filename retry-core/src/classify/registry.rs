//! The list of all types whose `Classify` can be found at run time, and the search of it.

use super::{
    Classify, NotReady, Permanent, TimedOut, chain::Link, foreign, registration::Registration,
};
use crate::Properties;
use alloc::{boxed::Box, rc::Rc, sync::Arc};
use core::{any::Any, error::Error};

inventory::collect!(Registration);

const BUILT_IN: &[Registration] = &[
    Registration::error::<TimedOut>(),
    Registration::error::<NotReady>(),
    #[cfg(feature = "std")]
    Registration::value_only::<std::io::Error>(),
    Registration::value_only::<Permanent>(),
    Registration::value_only::<Properties>(),
    Registration::value_only::<Box<dyn Error>>(),
    Registration::value_only::<Box<dyn Error + Send>>(),
    Registration::value_only::<Box<dyn Error + Send + Sync>>(),
    Registration::value_only::<Arc<dyn Error>>(),
    Registration::value_only::<Arc<dyn Error + Send + Sync>>(),
    Registration::value_only::<Rc<dyn Error>>(),
    #[cfg(feature = "anyhow")]
    Registration::value_only::<anyhow::Error>(),
];

/// `error`'s own `Classify`, if its type is built in or registered, or is a pointer to such a type.
pub(crate) fn built_in(error: &dyn Any) -> Option<&dyn Classify> {
    all().find_map(|registration| (registration.in_value)(error))
}

/// The `Classify` of one link of a source chain, if it answers for the rest of the chain too.
pub(super) fn registered(link: Link<'_>) -> Option<&dyn Classify> {
    all().find_map(|registration| (registration.in_link)(link))
}

fn all() -> impl Iterator<Item = &'static Registration> {
    BUILT_IN.iter().chain(foreign::BUILT_IN).chain(inventory::iter::<Registration>)
}
