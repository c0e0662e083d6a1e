//! What the macros' output calls.

mod declared;
mod dispatch;
mod fields;
#[cfg(feature = "rules")]
mod lazy;
mod lending;
#[cfg(feature = "rules")]
mod named;
mod outcome;
mod prepared;
mod reported;
#[cfg(feature = "rules")]
mod returned;
mod stopping;
mod values;

#[cfg(feature = "sites")]
pub use crate::rules::sites::DeclaredSite;
pub use crate::{
    __declare_site as declare_site,
    classify::registration,
    drive::{CallSite, Keep, Recall, Reported, Site, Unreported},
    engine::{Call, Options, View},
    time::Mode,
};
pub use dispatch::{Described, Tested, Untested, classifier_of, sources_of};
pub use fields::{FieldHint, FieldStatus, FieldValue};
pub use outcome::{Outcome, Typed};
pub use prepared::{FinishPrepared, Prepared};
pub use reported::{IsReport, source_of};
pub use stopping::{NO_STOP, is_stop, stopped};
pub use values::{AttemptCounter, IsDuration, funded, own_policy};
#[cfg(feature = "rules")]
pub use {
    crate::{
        __on_golem as on_golem,
        scope::{
            ConstantOverride, Override, OverrideSite,
            advice::{RerunAdvice, note_managed_operation},
        },
    },
    lazy::{Fallible, Holder},
    named::{OverrideRule, computed, renamed},
    returned::{Refuse, returned, returning},
    values::default_policy,
};

use crate::TimedOut;

/// Stands in an `if false`, so that a body knows its function's return type.
pub fn declared<T>() -> T {
    unreachable!("only ever named for its type")
}

/// The result of an attempt that was cancelled.
///
/// # Errors
///
/// Always.
pub fn expired<T, E: CanTimeOut>() -> Result<T, E> {
    Err(E::timed_out())
}

/// `From<TimedOut>`, with a better message.
#[diagnostic::on_unimplemented(
    message = "an attempt that is cancelled needs an error, and `{Self}` has none for it",
    label = "this cancels attempts",
    note = "add a variant for it, and `impl From<semantic_retry::TimedOut> for {Self}`"
)]
pub trait CanTimeOut {
    /// The error.
    fn timed_out() -> Self;
}

#[diagnostic::do_not_recommend]
impl<E: From<TimedOut>> CanTimeOut for E {
    fn timed_out() -> Self {
        TimedOut.into()
    }
}
