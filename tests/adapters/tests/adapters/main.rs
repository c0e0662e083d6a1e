//! The adapters, against real servers on loopback.

mod any_request;
mod bodies;
mod budget;
mod classify;
mod download;
mod grpc;
mod grpc_transport;
mod hedging;
mod http;
mod http2;
mod migration;
mod options;
mod postgres;
mod public_api;
mod support;
mod tower;
