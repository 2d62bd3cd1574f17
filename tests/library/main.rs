//! Tests of the Rust API, a module for each topic.

#[path = "../support/mod.rs"]
mod support;

mod best_subset;
mod constraints;
mod evaluation;
mod exposure;
mod extending;
mod family;
mod formula;
mod fuzzing;
mod near_best;
mod published_layouts;
mod reading;
mod roles;
mod stability;
mod stepwise;
mod validation;

mod elastic_net;
mod rivals;
mod saved_fit;
mod tuning;

mod compare;
mod replicate_loop;
mod replicate_sources;
mod study_file;
