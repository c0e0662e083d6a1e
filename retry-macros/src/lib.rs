//! The macros of `semantic-retry`.
