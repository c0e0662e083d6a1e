//! What the adapters share, beside the [`Retrier`] that runs their requests.

#[cfg(feature = "_http")]
pub mod http;
mod options;
mod witnessed;

pub(crate) use options::*;
pub(crate) use semantic_retry_core::adapter::{Attempt, Request, Retrier};
pub(crate) use witnessed::Witnessed;

use std::pin::Pin;

pub(crate) type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
