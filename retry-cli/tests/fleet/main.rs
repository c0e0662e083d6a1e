//! The real command and real replicas, on a real PostgreSQL. `.ci/postgres` runs these.
#![cfg(target_os = "linux")]

mod access;
mod bounds;
mod commands;
mod edits;
mod following;
mod outages;
mod passwords;
mod status;
mod support;
