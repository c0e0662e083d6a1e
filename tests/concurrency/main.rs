//! Hedging and singleflight, through the public API.
#![cfg(feature = "tokio")]

mod budget;
mod hedge_alone;
#[cfg(feature = "macros")]
mod hedge_attribute;
#[cfg(feature = "manifest")]
mod hedge_halted;
mod hedge_managed;
mod hedge_scheduled;
mod script;
mod singleflight;
mod singleflight_stress;

#[cfg(feature = "manifest")]
use test_support::folder;
