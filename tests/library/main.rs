//! Tests of the Rust API, a module for each topic.

#[path = "../support/mod.rs"]
mod support;

mod family;
mod stepwise;

mod elastic_net;
