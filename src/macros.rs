//! The macros, with their documentation. Each page of the manual is also its macro's rustdoc.

#[doc = include_str!("../docs/syntax.md")]
#[macro_export]
macro_rules! retry_policy {
    ($($policy:tt)*) => {
        $crate::__private::retry_policy!($crate; $($policy)*)
    };
}

#[doc = include_str!("../docs/attribute.md")]
pub use semantic_retry_macros::retry;

#[doc = include_str!("../docs/classify.md")]
pub use semantic_retry_macros::Classify;
