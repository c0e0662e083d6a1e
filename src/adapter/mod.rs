//! What the adapters share: their options, their per-destination state, and the one loop.
//!
//! An adapter gives [`Settings::run`] a [`Target`], which describes the request and judges its
//! outcomes, and a [`Sender`], which makes an attempt.

mod destinations;
mod driver;
#[cfg(feature = "_http")]
mod hedging;
#[cfg(feature = "_http")]
pub mod http;
mod settings;

pub(crate) use driver::{Sender, Target, Witnessed};
#[cfg(feature = "_http")]
pub(crate) use hedging::hedging_options;
pub(crate) use settings::{Settings, common_options};

use std::pin::Pin;

pub(crate) type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
