//! `Classify` for the standard library's types, and for `anyhow`.

use super::{Chain, Classify, forward_classify};
use crate::Permanent;
use alloc::{boxed::Box, rc::Rc, string::String, sync::Arc};
use core::{convert::Infallible, error::Error};

forward_classify! {
    [] Permanent => |error| Chain(error);
    [] dyn Error + 'static => |error| Chain(error);
    [] dyn Error + Send + 'static => |error| Chain(error);
    [] dyn Error + Send + Sync + 'static => |error| Chain(error);
    [T: Classify + ?Sized] &T => |error| (**error);
    [T: Classify + ?Sized] Box<T> => |error| (**error);
    [T: Classify + ?Sized] Rc<T> => |error| (**error);
    [T: Classify + ?Sized] Arc<T> => |error| (**error);
}

#[cfg(feature = "anyhow")]
forward_classify! {
    [] anyhow::Error => |error| chain_of_anyhow(error);
}

/// `anyhow!(boxed)` wraps the box in a private error, whose `source` skips the error in the box.
#[cfg(feature = "anyhow")]
fn chain_of_anyhow(error: &anyhow::Error) -> Chain<'_> {
    use core::ptr;
    // What is left of a singleflight's shared error after `anyhow!(error)`.
    let shared = error.downcast_ref::<Arc<anyhow::Error>>();
    if let Some(shared) = shared.filter(|it| ptr::addr_eq(error.root_cause(), *it)) {
        return chain_of_anyhow(shared);
    }
    let boxed = error.downcast_ref::<Box<dyn Error + Send + Sync>>();
    // The downcast also finds a box that was given to `context`, which must not replace the error.
    // Only the private wrapper has both the box's address and the box's source.
    let source = |error: &dyn Error| error.source().map(|source| ptr::from_ref(source).addr());
    let wrapped = boxed.filter(|boxed| {
        error.chain().any(|link| ptr::addr_eq(link, *boxed) && source(link) == source(&***boxed))
    });
    Chain(wrapped.map_or(&**error, |boxed| &**boxed))
}

// A message is not parsed, so these have no properties.
#[diagnostic::do_not_recommend]
impl Classify for String {}
#[diagnostic::do_not_recommend]
impl Classify for str {}
#[diagnostic::do_not_recommend]
impl Classify for () {}
#[diagnostic::do_not_recommend]
impl Classify for Infallible {}
