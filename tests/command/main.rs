//! Tests of the command, a module for each topic.

mod benchmark;
mod choosing;
mod constraints;
mod data;
mod findings;
mod fit;
mod highs;
mod manual;
mod output;
mod predict;
mod stability;
#[path = "../support/mod.rs"]
mod support;

mod clinical;
mod compare;
mod study;
mod validate;
