//! The solver against brute force.

mod blocks;
mod cases;
mod checks;
mod constraints;
#[cfg(feature = "highs")]
mod highs;
mod native;
mod truth;
