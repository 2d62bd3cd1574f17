//! The solver against brute force.

mod cases;
mod checks;
mod native;
mod truth;
