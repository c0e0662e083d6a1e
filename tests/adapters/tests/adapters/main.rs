//! The adapters, against real servers on loopback.

mod bodies;
mod budget;
mod classify;
mod grpc;
mod hedging;
mod http;
mod http2;
mod postgres;
mod support;
mod tower;
