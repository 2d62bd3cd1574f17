//! Checks against the results of independent tools in `../shared/reference`. Run them with `--ignored`.

#[path = "../support/mod.rs"]
mod support;

mod best_likelihood;
mod best_linear;
mod stability;
mod stepwise;

mod glmnet;

mod hanke;
