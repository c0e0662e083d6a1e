//! A program without std, which retries on a clock of its own.
//!
//! It has its own panic handler, so it does not compile if anything brings in std, which has one too.
#![no_std]
#![no_main]

extern crate alloc;

#[cfg(target_os = "none")]
mod bare_metal;
mod checks;
mod clock;
#[cfg(unix)]
mod unix;
