//! Checks against the results of independent tools in `../shared/reference`. Run them with `--ignored`.

#[path = "../support/mod.rs"]
mod support;

mod stepwise;

mod glmnet;
