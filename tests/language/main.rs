//! Policies, predicates, their syntax and the checker: everything that needs no clock.

mod corpus;
mod faults;
mod findings;
mod holes;
mod predicates;
mod properties;
mod waits;

use test_support::{failures, generate};
