//! Tests of the command, a module for each topic.

mod fit;
mod manual;
mod output;
mod predict;
#[path = "../support/mod.rs"]
mod support;

mod compare;
mod study;
