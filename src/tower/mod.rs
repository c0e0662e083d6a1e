//! Retries for [tower](https://docs.rs/tower) services.
//!
//! [`RetryLayer`] is for `http` requests, as hyper's client takes, and knows about methods, statuses
//! and `Retry-After`. [`OperationLayer`] is for requests of any other type.
//!
//! ```
//! use semantic_retry::tower::{Retry, RetryLayer};
//! use tower_layer::Layer;
//!
//! fn with_retries<S>(client: S) -> Retry<S> {
//!     RetryLayer::new().layer(client)
//! }
//! ```
//!
//! The service inside must be `Clone + Send`. The caller's `#[retry]` applies on either side of a
//! `Buffer`. Nothing here turns on a TLS backend: your own dependency on the client does.
//!
//! In the repository, `cargo run -p semantic-retry-examples --example tower` runs a client against
//! a server on loopback.

pub(crate) mod error_body;
mod http;
mod operation;

pub use self::http::{Buffered, Cloned, Retry, RetryLayer};
pub use crate::shared::{
    http::{peek::PeekedBody, replay::ReplayBody},
    service::ResponseFuture,
};
pub use error_body::{ErrorBodyLayer, ErrorBodyService};
pub use operation::{OperationLayer, OperationService};
