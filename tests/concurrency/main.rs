//! Hedging and singleflight, through the public API.
#![cfg(feature = "tokio")]

mod hedge_alone;
#[cfg(feature = "macros")]
mod hedge_attribute;
mod hedge_managed;
mod hedge_scheduled;
mod script;
mod singleflight;
mod singleflight_stress;
