//! Checks against the results of independent tools in `expected/`, and in `../shared/reference` where that exists.
//! Those that need the latter run with `--ignored`.

#[path = "../support/mod.rs"]
mod support;

mod best_likelihood;
mod best_linear;
mod clinical;
mod formula;
mod near_best;
mod stability;
mod stepwise;
mod validation;

mod glmnet;
mod rivals;

mod hanke;
