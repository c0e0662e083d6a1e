//! What the macros' output calls.
