//! The macros, with their documentation.
