//! Tests of the command, a module for each topic.

#[path = "../support/mod.rs"]
mod support;
