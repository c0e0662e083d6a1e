//! The list of all types whose `Classify` can be found at run time, and the search of it.

use super::{
    Classify, NotReady, Permanent, Properties, TimedOut, chain::Link, foreign,
    registration::Registration,
};
use std::{
    any::{Any, TypeId},
    cell::RefCell,
    collections::HashMap,
    error::Error,
    io, ptr,
    rc::Rc,
    sync::Arc,
};

inventory::collect!(Registration);

const BUILT_IN: &[Registration] = &[
    Registration::error::<TimedOut>(),
    Registration::error::<NotReady>(),
    Registration::value_only::<io::Error>(),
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
#[cfg_attr(not(feature = "runtime"), expect(dead_code))]
pub(crate) fn built_in(error: &dyn Any) -> Option<&dyn Classify> {
    find(TypeKey::Value(error.type_id()), |registration| (registration.in_value)(error))
}

/// The `Classify` of one link of a source chain, if it answers for the rest of the chain too.
pub(super) fn registered(link: Link<'_>) -> Option<&dyn Classify> {
    let vtable = ptr::from_ref(link).with_addr(0);
    find(TypeKey::Link(vtable), |registration| (registration.in_link)(link))
}

/// Values with equal keys have the same type.
#[derive(PartialEq, Eq, Hash)]
enum TypeKey {
    Value(TypeId),
    /// Stable Rust gives no `TypeId` for a `dyn Error`, so this is a pointer with its address
    /// cleared, which leaves the vtable. Two types cannot share one, since downcasts rely on it.
    Link(*const dyn Error),
}

/// Tries `downcast` with each registration. Each thread remembers which one fitted a type, if any,
/// so only its first failure of that type costs more as more types are registered.
fn find<'a>(
    key: TypeKey,
    downcast: impl Fn(&Registration) -> Option<&'a dyn Classify>,
) -> Option<&'a dyn Classify> {
    thread_local! {
        static SEEN: RefCell<HashMap<TypeKey, Option<&'static Registration>>> = RefCell::default();
    }
    let search = || {
        let mut all =
            BUILT_IN.iter().chain(foreign::BUILT_IN).chain(inventory::iter::<Registration>);
        all.find(|registration| downcast(registration).is_some())
    };
    let remembered = SEEN.try_with(|seen| *seen.borrow_mut().entry(key).or_insert_with(search));
    // A thread that is exiting may have dropped `SEEN` already.
    downcast(remembered.unwrap_or_else(|_| search())?)
}
