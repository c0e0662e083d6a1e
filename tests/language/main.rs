//! Policies, predicates, their syntax and the checker: everything that needs no clock.

#[path = "../support/failures.rs"]
mod failures;
#[path = "../support/generate.rs"]
mod generate;

mod corpus;
mod faults;
mod findings;
mod holes;
mod predicates;
mod properties;
mod waits;
