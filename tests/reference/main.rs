//! Checks against the results of independent tools in `../shared/reference`. Run them with `--ignored`.

#[path = "../support/mod.rs"]
mod support;

mod best_likelihood;
mod stepwise;
mod stability;

mod glmnet;

mod hanke;
