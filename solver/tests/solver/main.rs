//! The solver against brute force.

mod cases;
mod checks;
#[cfg(feature = "highs")]
mod highs;
mod native;
mod truth;
