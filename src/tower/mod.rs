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
