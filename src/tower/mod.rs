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

mod http;
mod operation;

pub use self::http::{Buffered, Cloned, Retry, RetryLayer};
pub use crate::shared::{http::replay::ReplayBody, service::ResponseFuture};
pub use operation::{OperationLayer, OperationService};
