//! The macros, with their documentation. Each page of the manual is also its macro's rustdoc.

#[doc = page!(syntax)]
#[macro_export]
macro_rules! retry_policy {
    ($($policy:tt)*) => {
        $crate::__private::retry_policy!($crate; $($policy)*)
    };
}

#[doc = page!(attribute)]
pub use semantic_retry_macros::retry;

#[doc = page!(rerun)]
#[macro_export]
macro_rules! rerun {
    ($($input:tt)*) => {
        $crate::__private::rerun!($crate; $($input)*)
    };
}

#[doc = page!(classify)]
pub use semantic_retry_macros::Classify;

/// Reads one environment of a manifest at compile time, and gives its rules as an array of
/// [`NamedPolicy`](crate::NamedPolicy), in order of name.
///
/// The path starts at the folder of your `Cargo.toml`. A fault is a compile error that gives the
/// manifest's line, and editing the file, or one that it includes, triggers a rebuild. The array is
/// a constant, so nothing is parsed at run time.
///
/// ```
/// use semantic_retry::{Registry, include_rules};
///
/// let registry = Registry::new();
/// registry.set_all(include_rules!("docs/golem.yaml", "prod"))?;
/// assert_eq!(registry.policy_names(), ["payments", "catch-all"]);
/// # Ok::<(), semantic_retry::Fault>(())
/// ```
///
/// Rules that are set like this are in the code tier, above the store. For operators to be able to
/// replace them, load the manifest as a [`Source`](crate::Source) instead.
#[cfg(feature = "manifest")]
#[macro_export]
macro_rules! include_rules {
    ($($arguments:tt)*) => {
        $crate::__private::include_rules!([$crate] $($arguments)*)
    };
}
