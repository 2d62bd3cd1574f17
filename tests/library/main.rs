//! Tests of the Rust API, a module for each topic.

#[path = "../support/mod.rs"]
mod support;

mod family;
mod fuzzing;
mod reading;
mod roles;
mod stepwise;

mod elastic_net;
